import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { Readable } from "node:stream";
import { harmless } from "agent-kernel/sdk";
import { createTestKernel } from "agent-kernel/testing";
import fc from "fast-check";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { BIN, runKernel, tempFolder, testKernel, writeFiles } from "../../tests/support.ts";
import { jsonLine } from "./rendering.ts";

const DEMO = `
  import { definePlugin } from "agent-kernel/sdk";
  export default definePlugin({ contributes: { commands: [
    {
      path: ["echo"], description: "Echo the input", example: "kernel demo echo a b --to ada",
      positionals: ["first", "rest"], stdin: "note",
      input: { type: "object", required: ["first", "to"], properties: {
        first: { type: "string" }, rest: { type: "array", items: { type: "string" } }, to: { type: "string", title: "To whom" },
        dryRun: { type: "boolean" }, loud: { type: "boolean", default: true }, note: { type: "string" },
        maxCount: { type: "integer", default: 3 }, tag: { title: "WORD", type: "array", items: { type: "string" } },
      } },
      run: (input) => input,
    },
    {
      path: ["stream"],
      async *run() { yield "a\\u2028b"; yield "c"; },
      render: (item) => ({ out: item, err: "saw one\\n", exitCode: item === "c" ? 3 : undefined }),
    },
    { path: ["hang"], async *run() { yield "started"; await new Promise(() => {}); } },
    { path: ["escape"], run: () => "\\x1b[2Jwiped" },
    { path: ["fail"], run() { throw new Error("\\x1b[31mboom"); } },
    { path: ["chat"], faces: ["slash"], run: () => "not here" },
    { path: ["ask"], run: (_, ctx) => ctx.service("asks").ask({ kind: "text", title: "Your name?" }) },
  ] } });`;

let demo: Awaited<ReturnType<typeof createTestKernel>>;
beforeAll(async () => {
  const files = { "index.js": DEMO, "manifest.json": { capabilities: ["service.use:asks"] } };
  demo = await createTestKernel({ plugins: { demo: files } });
  return () => demo.close();
});

/** Runs a command line in this process, on streams that are no terminal. */
async function run(line, { on = demo, input = "" } = {}) {
  const shown = { stdout: "", stderr: "" };
  vi.spyOn(process, "stdin", "get").mockReturnValue(Readable.from([Buffer.from(input)]));
  for (const name of Object.keys(shown))
    vi.spyOn(process[name], "write").mockImplementation((text, written) => {
      shown[name] += text;
      written?.();
    });
  try {
    const code = await (await on.service("cli")).main(line.split(" "), new AbortController().signal);
    return { ...shown, code };
  } finally {
    vi.restoreAllMocks();
  }
}

const asProcess = (line, input) => runKernel(line.split(" "), { home: demo.home, input });

test("reads positionals, kebab-case flags and standard input as the schema says", async () => {
  const { stdout } = await asProcess(
    "--json demo echo 1 b --to=ada --dry-run --no-loud --tag x --tag y -- --c",
    "hi",
  );
  expect(JSON.parse(stdout)).toEqual({
    first: "1",
    rest: ["b", "--c"],
    to: "ada",
    dryRun: true,
    loud: false,
    maxCount: 3,
    tag: ["x", "y"],
    note: "hi",
  });
});

test("says what is wrong with a command line, and what was probably meant", async () => {
  for (const [line, advice] of [
    ["demo echo", "Missing FIRST, --to"],
    ["demo echo a --to b --max-count lots", "--max-count must be integer"],
    ["demo echo a --to", "--to needs a value"],
    ["demo echo a --to b --dryrun", "Did you mean --dry-run?"],
    ["demo stream extra", "Too many arguments"],
    ["demo ecko", "Did you mean echo?"],
    ["plugn list", "Did you mean plugin?"],
    ["install x", "Did you mean plugin install?"],
    ["demo chat", "There is no command demo chat"],
  ] as const) {
    expect(await run(line)).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining(advice) });
  }
});

test("gives help with an example, without starting the plugin", async () => {
  const index = DEMO.replace("{ contributes", '{ activate() { throw new Error("started"); }, contributes');
  const on = await testKernel({ plugins: { demo: { "index.js": index } } });
  expect((await run("--help", { on })).stdout).toMatch(/From your plugins:\n {2}demo +echo, stream/);
  expect((await run("demo", { on })).stdout).toMatch(/echo +Echo the input/);
  const { stdout } = await run("help demo echo", { on });
  expect(stdout).toContain("Usage: kernel demo echo FIRST [REST...] --to TO [options]");
  expect(stdout).toContain("--tag WORD");
  expect(stdout).toContain("kernel demo echo a b --to ada");
  expect((await run("demo stream", { on })).stderr).toContain("started");
  expect((await run("--version", { on })).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
});

test("the help names every verb of a noun, however many it has", async () => {
  const verbs = (await run("--complete plugin ")).stdout.trim().split("\n");
  const [, row] = /^ {2}plugin +(.*(\n {3}.*)+)/m.exec((await run("--help")).stdout);
  expect(row.split(/,\s+/).sort()).toEqual(verbs);
});

test("--json prints a line for each item, and keeps the rendering's notes and exit code", async () => {
  const stderr = "saw one\nsaw one\n";
  expect(await run("demo stream --json")).toEqual({ stdout: '"a\\u2028b"\n"c"\n', stderr, code: 3 });
  expect(await run("demo stream")).toEqual({ stdout: "a\u2028bc", stderr, code: 3 });
});

test("shows an error with its escapes spelled out, and its stack only with --verbose", async () => {
  const { stderr, code } = await run("demo fail");
  expect([code, stderr]).toEqual([1, expect.stringContaining("✗ \\x1b[31mboom (PLUGIN_ERROR)")]);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect((await run("demo fail --verbose")).stderr).toMatch(/^\s+at /m);
});

test.skipIf(process.platform === "win32")("exits with 130 when interrupted", async () => {
  const { home } = demo;
  const child = spawn(process.execPath, [BIN, "demo", "hang"], { env: { KERNEL_HOME: home } });
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child.stdout, "data");
  child.kill("SIGINT");
  expect(await once(child, "close")).toEqual([130, null]);
});

test("a stranger gets no command under a built-in's word, even while the built-in is disabled", async () => {
  const index = `export default { contributes: { commands: [
      { path: ["set", "key"], run: () => "mine" }, { path: ["more"], run: () => "mine" }] } };`;
  const on = await testKernel({ plugins: { secret: { "index.js": index } } });
  const kernel = (line) => run(line, { on, input: "hunter22" });
  expect((await kernel("secret set key")).stdout).toContain("Stored key");
  expect((await kernel("secret more")).stderr).toContain("built-ins use that word");
  expect(await kernel("plugin disable manage")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("plugins.yaml"),
  });
  const { stdout, stderr } = await kernel("secret set key");
  expect(stdout).toBe("");
  expect(stderr).toContain(`"enabled: false" under manage in ${path.join(on.home, "plugins.yaml")}`);
});

test("a command of an unusable plugin says why", async () => {
  await run("plugin disable demo");
  onTestFinished(() => run("plugin enable demo --yes"));
  expect((await run("demo stream")).stderr).toMatch(/demo is disabled.*\n.*kernel plugin enable demo/);
});

test("never prompts without a terminal", async () => {
  const { stdout, stderr } = await asProcess("demo ask --json", "Ada\n");
  expect([JSON.parse(stdout), stderr]).toEqual([{ answered: false, reason: "nobody" }, ""]);
});

test("no text keeps a control character, or takes two lines as JSON", () => {
  const text = fc.string({
    unit: fc.oneof(fc.string({ unit: "binary-ascii" }), fc.constantFrom(..."\x9b\u2028\u202eé")),
  });
  fc.assert(
    fc.property(text, (given) => {
      expect(harmless(given)).not.toMatch(/(?![\n\t])[\p{Cc}\u202e]/u);
      expect(jsonLine(given)).toMatch(/^[^\p{Cc}\u2028]*\n$/u);
      expect(JSON.parse(jsonLine(given))).toBe(given);
    }),
    { seed: 1 },
  );
});

// util-linux's `script` lends the command a pseudo-terminal.
describe.skipIf(!spawnSync("script", ["--version"]).stdout?.includes("util-linux"))("in a terminal", () => {
  /** Types each reply once its cue is on the screen. */
  async function inTerminal(
    home: string,
    line: string,
    replies: [cue: string, keys: string][] = [],
    env = {},
  ) {
    const command = `stty cols 200 rows 50; exec "$NODE" "$BIN" ${line}`;
    const child = spawn("script", ["-qec", command, "/dev/null"], {
      cwd: home,
      env: { PATH: process.env.PATH, TERM: "xterm", NODE: process.execPath, BIN, KERNEL_HOME: home, ...env },
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const closed = once(child, "close");
    let screen = "";
    child.stdout.setEncoding("utf8").on("data", (text) => (screen += text));
    for (const [cue, keys] of replies) {
      await expect.poll(() => screen).toContain(cue);
      child.stdin.write(keys);
    }
    const [code] = await closed;
    return { screen, code };
  }

  test("spells out a stranger's escapes, and heeds NO_COLOR", async () => {
    const { home } = demo;
    expect((await inTerminal(home, "demo escape")).screen).toBe("\\x1b[2Jwiped\r\n");
    expect((await inTerminal(home, "config check")).screen).toContain("\x1b[32m✓");
    expect((await inTerminal(home, "config check", [], { NO_COLOR: "1" })).screen).not.toContain("\x1b");
  });

  test("shows a question with its asker, and takes Ctrl-C there as an interrupt", async () => {
    const { home } = demo;
    const cue = "demo asks: Your name?";
    expect((await inTerminal(home, "demo ask --json", [[cue, "Ada\r"]])).screen).toContain('"answer":"Ada"');
    expect((await inTerminal(home, "demo ask", [[cue, "\x03"]])).code).toBe(130);
  });

  test("an install asks for consent, then for what the plugin needs, and hides the secret", async () => {
    const home = tempFolder();
    writeFiles(path.join(home, "weather"), {
      "tools/now.js": "export const execute = () => 'sunny';",
      "manifest.json": {
        capabilities: ["network.fetch:api.example.org"],
        needs: { mounts: { notes: "Forecasts" }, secrets: { key: { hosts: ["api.example.org"] } } },
      },
    });
    expect((await inTerminal(home, "plugin install weather", [["Allow weather", "\r"]])).code).toBe(1);
    expect(fs.readdirSync(path.join(home, "plugins"))).toEqual([]);

    const { screen, code } = await inTerminal(home, "plugin install weather", [
      ["Allow weather", "y"],
      ["Which folder", "workspace\r"],
      ["The value of weather/key", "hunter22\r"],
    ]);
    expect([code, screen.includes("hunter22")]).toEqual([0, false]);
    expect(screen).toContain("send requests to api.example.org");
    expect((await runKernel(["secret", "list"], { home })).stdout).toMatch(/weather\/key +api\.example\.org/);
    expect((await runKernel(["mount", "list"], { home })).stdout).toContain(path.join(home, "workspace"));
  });

  test("plugin dev asks for consent in the same words as an install", async () => {
    const [home, folder] = [tempFolder(), tempFolder()];
    writeFiles(folder, {
      "tools/now.js": "export const execute = () => 'sunny';",
      "manifest.json": { id: "weather", capabilities: ["resource.read"] },
    });
    const { screen } = await inTerminal(home, `plugin dev ${folder}`, [["Allow weather", "\x03"]]);
    expect(screen).not.toContain("manage");
  });

  test("works with asks disabled", async () => {
    const home = tempFolder();
    await runKernel(["plugin", "disable", "asks"], { home });
    expect(await inTerminal(home, "config check", [], { NO_COLOR: "1" })).toEqual({
      screen: "✓ The config is fine\r\n",
      code: 0,
    });
  });
});

test("no built-in's command has an option that every command takes for itself", () => {
  const { plugins } = JSON.parse(fs.readFileSync(path.join(path.dirname(BIN), "builtins.json"), "utf8"));
  const commands = plugins.flatMap(({ description }) => description.contributes.commands ?? []);
  const options = commands.flatMap(({ name, data: { input, positionals = [] } }) =>
    Object.keys(input?.properties ?? {}).flatMap((key) =>
      positionals.includes(key) ? [] : [`${name} --${key}`],
    ),
  );
  expect(options).toContain("cron add --autonomy");
  expect(options.filter((each) => /--(profile|json|verbose|help)$/.test(each))).toEqual([]);
});
