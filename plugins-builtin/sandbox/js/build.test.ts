import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { tempFolder, testKernel, writeFiles } from "../../../tests/support.ts";

async function load(files) {
  const kernel = await testKernel({ plugins: { p: files } });
  return { ...kernel, info: await (await kernel.service("plugins")).info("p") };
}

describe("conventions", () => {
  test("warns of a tool or a schema that would be passed over in silence", async () => {
    const execute = "export const execute = () => 1";
    const tool = (name) => `export const ${name} = { name: "${name}", description: "d", execute: () => 1 }`;
    const { info } = await load({
      "index.js": `import { listed } from "./tools/listed.js"; export default { contributes: { tools: [listed] } }`,
      "tools/listed.js": tool("listed"),
      "tools/named.js": tool("find"),
      "tools/mcp.js": "export default { inputSchema: { type: 'object' }, execute: () => 1 }",
      "tools/map.js": `export const parameters = { city: { type: "string" } }; ${execute}`,
      "tools/open.js": `export const parameters = { additionalProperties: { type: "string" } }; ${execute}`,
      "commands/go.js": "export const parameters = { type: 'object' }; export const run = () => 1",
    });
    expect(info.warnings).toEqual([
      "p/commands/go.js has parameters, which is not read. The schema of its input is called input",
      'p/tools/map.js lists its parameters directly. Write: { type: "object", properties: { … } }',
      "p/tools/mcp.js has inputSchema, which is not read. The schema of its input is called parameters",
      "p/tools/named.js is taken for a helper. To offer find, make it the default export",
    ]);
  });

  test("a folder with one file gives one tool, and asks for nothing", async () => {
    const k = await testKernel({
      plugins: { "my-plugin": { "tools/hello.js": "export const execute = () => 'hello'" } },
      consent: false,
    });
    expect(await k.text("my-plugin_hello")).toBe("hello");
  });

  test("takes every way of writing a tool, and leaves helpers and clutter alone", async () => {
    const { info, text } = await load({
      "index.ts": `import listed from "./Tools/listed.js";
        export default { contributes: { tools: [listed, { name: "inline", execute: () => "inline" }] } }`,
      "Tools/listed.ts": `import { defineTool } from "agent-kernel/sdk";
        export default defineTool({ name: "listed", execute: (): string => "listed" })`,
      "Tools/named.mjs":
        "export const name = 'other'; export const loop = {}; loop.loop = loop; export const execute = () => 'other'",
      "Tools/common.cjs": "module.exports = { execute: () => require('./data.json').word }",
      "Tools/data.json": '\uFEFF{ "word": "common" }',
      "Tools/Météo du jour.js":
        "\uFEFF#!/usr/bin/env node\r\nexport const execute = () => 'Meteo_du_jour'\r\n",
      "Tools/awaited.js": "const word = await import('./helper'); export const execute = () => word.default",
      "Tools/helper.js": "export default 'awaited'",
      "Tools/._awaited.js": "\0\u0005",
      "Tools/a.test.js": "not code",
      "Tools/types.d.ts": "not code",
      "Tools/deep/below.js": "not code",
      "routes/helper.js": "export const x = 1",
    });
    const names = ["Meteo_du_jour", "awaited", "common", "inline", "listed", "other"];
    expect(info.contributes.tools.toSorted()).toEqual(names.map((name) => `p_${name}`));
    expect(info).toMatchObject({ warnings: [], grant: [] });
    for (const name of names) expect(await text(`p_${name}`)).toBe(name);
  });

  test("uses the manifest's main", async () => {
    const { text } = await load({
      "manifest.json": { main: "src/start.ts" },
      "src/start.ts": "export default { contributes: { tools: [{ name: 't', execute: () => 'main' }] } }",
    });
    expect(await text("p_t")).toBe("main");
  });

  test("a folder with no code is no plugin", async () => {
    const k = await testKernel({ plugins: { p: { "README.md": "", "tools/notes.txt": "" } } });
    expect((await (await k.service("plugins")).list()).map(({ id }) => id)).not.toContain("p");
  });

  test("the same source gives the same bundle anywhere, with no path of the machine in it", async () => {
    const files = {
      "tools/t.js": "export { execute } from '../lib.js'",
      "lib.js": "export const execute = () => 1",
    };
    const [first, second] = await Promise.all(
      [files, files].map(async (each) => {
        const { home } = await load(each);
        const folder = path.join(home, "cache", "code");
        return fs.readFileSync(path.join(folder, fs.readdirSync(folder)[0]), "utf8");
      }),
    );
    expect(first).toBe(second);
    expect(first).not.toContain(process.cwd());
  });
});

test("bundles npm packages from the plugin's own node_modules", async () => {
  const { text } = await load({
    "package.json": { imports: { "#own": "./own.js" } },
    "own.js": "export default 'own'",
    "tools/t.js": `import modern from "@scope/modern/feature";
      import old from "old";
      import own from "#own";
      import nested from "nested";
      export const execute = () => [modern, old, own, nested].join()`,
    "node_modules/@scope/modern/package.json": {
      exports: { "./feature": { node: "./node.js", import: "./esm.js", require: "./cjs.js" } },
    },
    "node_modules/@scope/modern/esm.js": "export default 'esm'",
    "node_modules/old/package.json": { main: "lib", browser: { "./lib/io.js": "./lib/web.js", net: false } },
    "node_modules/old/lib/index.js": `require("net");
      let optional = "without";
      try { optional = require("absent"); } catch {}
      module.exports = [require("./io"), require("nested"), optional, require("path").extname("a.b")].join();`,
    "node_modules/old/lib/io.js": "require('child_process')",
    "node_modules/old/lib/web.js": "module.exports = 'web'",
    "node_modules/old/node_modules/nested/index.js": "module.exports = 'inner'",
    "node_modules/nested/index.js": "module.exports = 'outer'",
  });
  expect(await text("p_t")).toBe("esm,web,inner,without,.b,own,outer");
});

test.each([
  ["a syntax error (X1)", "const a = 1;\r\nconst = 2;", /Expected identifier/],
  ["a throw while loading", "type A = 1;\nthrow new Error('no luck');", /no luck/],
  ["a missing file", "\nimport './gone.js';", /\.\/gone\.js, which is not in its folder/],
  ["the kernel in place of its SDK", "\nexport { defineTool } from 'agent-kernel';", /is for embedding/],
  ["a Node module that has no shim", "\nimport { exec } from 'child_process'; exec('x');", /runtime: node/],
  ["a pattern that the engine rejects", "\nexport const a = /(?<n>a)(?<n>b)/;", /duplicate group name/],
])("%s fails the plugin with file and line", async (_, source, message) => {
  const { info } = await load({ "tools/é x.ts": source });
  expect(info).toMatchObject({
    state: "failed",
    error: { code: "PLUGIN_LOAD_FAILED", at: "p/tools/é x.ts:2", message: expect.stringMatching(message) },
  });
});

describe("the bundler reads nothing outside the folder", () => {
  /** Loads `root/p`, beside files that it must not see. */
  async function beside(filesIn, prepare = (_root) => {}) {
    const root = tempFolder();
    writeFiles(root, {
      "outside.js": "module.exports = 'OUTSIDE'",
      "outside.json": '"OUTSIDE"',
      "outside.map": { version: 3, sources: ["OUTSIDE.js"], names: [], mappings: "AAAA" },
      "base.json": "{ OUTSIDE does not parse",
      "node_modules/above/index.js": "module.exports = 'OUTSIDE'",
    });
    writeFiles(path.join(root, "p"), filesIn(root));
    prepare(root);
    const kernel = await testKernel({ plugins: [path.join(root, "p")] });
    const info = await (await kernel.service("plugins")).info("p");
    const refusals = await (await kernel.service("audit")).entries({ effect: "deny" });
    expect(JSON.stringify(info)).not.toContain("OUTSIDE");
    return { ...kernel, info, refusals };
  }
  const importing = (specifier) => ({
    "tools/t.js": `import x from ${JSON.stringify(specifier)}; export const description = x, execute = () => x`,
  });
  // Each glob climbs to the top and comes down into the test's own folder, so that one that got through would stay there.
  const below = (root) => `${root.slice(path.parse(root).root.length).replaceAll("\\", "/")}/`;
  const globbing = (call, before = "") => ({
    "tools/t.ts": `${before}; export const execute = ({ n }) => ${call}`,
  });
  const link = (root) => fs.symlinkSync(path.join(root, "outside.js"), path.join(root, "p", "link.js"));

  test.each([
    ["..", () => importing("../../outside.js")],
    ["an absolute path", (root) => importing(path.join(root, "outside.json"))],
    ["a file: URL", (root) => importing(`file://${root}/outside.js`)],
    ["a link", () => importing("../link.js"), link],
    [
      "a package's main",
      () => ({ ...importing("a"), "node_modules/a/package.json": { main: "../../../outside.js" } }),
    ],
    [
      "a package's exports",
      () => ({ ...importing("a"), "node_modules/a/package.json": { exports: "./../../../outside.js" } }),
    ],
  ])("through %s: refused and audited", async (_, files, prepare) => {
    const { info, refusals } = await beside(files, prepare);
    expect(info).toMatchObject({ state: "failed", error: { at: "p/tools/t.js:1" } });
    expect(refusals).toMatchObject([{ plugin: "p", capability: "resource.read" }]);
  });

  test.each([
    ["a parent's node_modules", () => importing("above")],
    [
      "tsconfig's paths",
      () => ({
        ...importing("x"),
        "tsconfig.json": { compilerOptions: { paths: { x: ["../outside.js"] } } },
      }),
    ],
    ["a glob require", (root) => globbing(`require("${"../".repeat(30)}${below(root)}" + n + ".json")`)],
    ["a glob import", (root) => globbing(`import(\`${"../".repeat(30)}${below(root)}\${n}.json\`)`)],
    ["a glob in escapes", (root) => globbing(`require("./${"\\x2e\\u{2e}/".repeat(30)}${below(root)}" + n)`)],
    [
      "a glob in pieces",
      (root) => globbing(`require("./" + ${'"." + "." + "/" + '.repeat(30)}"${below(root)}" + n)`),
    ],
    [
      "a glob from an enum",
      (root) =>
        globbing(
          `require(Up.far + "${below(root)}" + n)`,
          'enum Up { a = "../", b = a+a+a+a+a+a, far = b+b+b+b+b+b }',
        ),
    ],
  ])("through %s: not found", async (_, files) => {
    expect((await beside(files)).info).toMatchObject({
      state: "failed",
      error: {
        at: expect.stringMatching(/^p\/tools\/t\.[jt]s:1$/),
        message: expect.stringMatching(/not in its folder|Could not resolve/),
      },
    });
  });

  test("ignores tsconfig and source maps, and leaves text that mentions them as it is", async () => {
    const { text } = await beside((root) => ({
      "tsconfig.json": { extends: "../base.json" },
      "tools/t.ts": `export function execute() { throw new Error("//# sourceMappingURL=x") }
        //# sourceMappingURL=file://${root}/outside.map`,
    }));
    await expect(text("p_t")).rejects.toMatchObject({
      at: "p/tools/t.ts:1",
      message: expect.stringContaining("//# sourceMappingURL=x"),
    });
  });
});
