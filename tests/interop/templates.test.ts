import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { expect, test } from "vitest";
import { PROJECT, runKernel, runNode, tempFolder } from "../support.ts";
import { goEnv, rustEnv } from "./toolchains.ts";

// npm keeps the user's settings and cache, but not those of the project that is running these tests.
const npmEnv = async () =>
  Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(config_(local_)?prefix|package|lifecycle)/.test(name),
    ),
  );

const LANGUAGES = [
  { template: "rust", source: "src/lib.rs", says: "$ cargo build", examples: ["markdown", "snippet-store"] },
  { template: "go", source: "main.go", says: "go build", examples: ["weather"] },
  {
    template: "assemblyscript",
    source: "assembly/index.ts",
    says: "asc --outFile",
    examples: ["hello", "json-formatter"],
  },
];

async function author(template) {
  const own = await { rust: rustEnv, go: goEnv, assemblyscript: npmEnv }[template]();
  const [home, cwd] = [tempFolder(), path.join(tempFolder(), "Zoë's plugins")];
  fs.mkdirSync(cwd);
  const env = { ...own, HOME: os.homedir(), KERNEL_HOME: home };
  return { cwd, kernel: (...args) => runKernel(args, { cwd, env }) };
}

test.each(LANGUAGES)(
  "the template $template passes as generated, and is built again only after an edit",
  async ({ template, source, says }) => {
    const { cwd, kernel } = await author(template);
    await kernel("plugin", "new", "my-greeter", "--template", template);
    const first = await kernel("plugin", "test", "my-greeter");
    expect(first, first.stderr).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("✓ 3 cases passed"),
    });
    expect(first.stderr).toContain(says);
    expect(await kernel("plugin", "execute", "my-greeter", "greet", '{"name": "Ada"}')).toEqual({
      stdout: "Hello, Ada!\n",
      stderr: "",
      code: 0,
    });

    const file = path.join(cwd, "my-greeter", source);
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/!(?=["`])/, "?"));
    expect((await kernel("plugin", "test", "my-greeter")).stdout).toContain("actual:   'Hello, Ada?'");
    fs.appendFileSync(file, "\n(((");
    expect(await kernel("plugin", "test", "my-greeter")).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(new RegExp(`${path.basename(source)}.*The build failed`, "s")),
    });
  },
);

test.each(LANGUAGES.flatMap(({ template, examples }) => examples.map((name) => ({ template, name }))))(
  "the example $name passes its cases, and uses all that it declares",
  async ({ template, name }) => {
    const { cwd, kernel } = await author(template);
    const filter = (file) => !/[\\/](target|node_modules)$|\.wasm$/.test(file);
    fs.cpSync(path.join(PROJECT, "examples", name), path.join(cwd, "examples", name), {
      recursive: true,
      filter,
    });
    fs.symlinkSync(path.join(PROJECT, "sdk"), path.join(cwd, "sdk"), "junction");
    const { stdout, stderr } = await kernel("plugin", "test", `examples/${name}`, "--build");
    expect(stdout, stderr).toMatch(/^[^!✗]*✓ \d cases? passed\n$/);
  },
);

test.each([
  ["js", "tools/greet.js"],
  ["ts", "tools/greet.ts"],
  ["node", "tools/squeeze.ts"],
])("the template %s passes its tests, and has its types with nothing installed", async (template, source) => {
  const cwd = tempFolder();
  await runKernel(["plugin", "new", "typed", "--template", template], { cwd });
  expect(await runKernel(["plugin", "test", "typed"], { cwd })).toMatchObject({ code: 0 });
  const check = () =>
    runNode([path.join(PROJECT, "node_modules/typescript/bin/tsc"), "--pretty", "false", "-p", "typed"], {
      cwd,
    });
  expect(await check()).toMatchObject({ stdout: "", code: 0 });

  const file = path.join(cwd, "typed", source);
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/execute\(\{ /, "$&nmae, "));
  expect((await check()).stdout).toContain("Property 'nmae' does not exist");
});

test.each(["provider", "gateway"])("the template %s has no type errors", async (template) => {
  const cwd = tempFolder();
  await runKernel(["plugin", "new", "typed", "--template", template], { cwd });
  const tsc = path.join(PROJECT, "node_modules/typescript/bin/tsc");
  expect(await runNode([tsc, "-p", "typed"], { cwd })).toMatchObject({ stdout: "", code: 0 });
});

test("the example gzip passes its cases in the jail", async () => {
  const { stdout } = await runKernel(["plugin", "test", path.join(PROJECT, "examples/gzip")]);
  expect(stdout).toContain("✓ 1 case passed");
});
