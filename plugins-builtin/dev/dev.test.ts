import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runInProcess } from "../../tests/in-process.ts";
import { BIN, pluginRunning, runKernel, tempFolder, writeFiles } from "../../tests/support.ts";
import { echoDetector } from "./echoes.ts";

/** Only a process of its own can have another environment. */
function author(env?) {
  const [home, cwd] = [tempFolder(), tempFolder()];
  return { home, cwd, kernel: (...args) => (env ? runKernel : runInProcess)(args, { home, cwd, env }) };
}

test.each(["js", "skill", "provider", "gateway"])(
  "the template %s passes its tests as generated",
  async (template) => {
    const { cwd, kernel } = author();
    const made = await kernel("plugin", "new", "greeter", "--template", template);
    expect(made.stdout).toContain("kernel plugin test ./greeter");
    const { stdout, code } = await kernel("plugin", "test", "./greeter");
    expect(stdout).toMatch(/^greeter 0.1.0[^!✗]*✓ \d cases? passed\n$/);
    expect(code).toBe(0);
    expect(fs.existsSync(path.join(cwd, "greeter/.gitignore"))).toBe(template !== "skill");
  },
);

test("new overwrites nothing, and suggests an id in place of one that cannot be", async () => {
  const { home, cwd, kernel } = author();
  writeFiles(cwd, { "mine/README.md": "Mine" });
  expect((await kernel("plugin", "new", "mine")).stderr).toContain("./mine is already there");
  expect((await kernel("plugin", "new", "Météo Now")).stderr).toContain("Try meteo-now");
  expect((await kernel("plugin", "new", "http")).stderr).toContain("reserved");
  expect((await kernel("plugin", "new", path.join(home, "plugins/x"))).stderr).toContain("Make it elsewhere");
  expect(fs.readdirSync(cwd, { recursive: true })).toEqual(["mine", path.join("mine", "README.md")]);
});

test.skipIf(process.platform === "win32")(
  "builds only what the owner vouches for, and says what to install",
  async () => {
    const programs = tempFolder();
    const { home, cwd, kernel } = author({ PATH: programs });
    await kernel("plugin", "new", "mine", "--template", "go");
    expect((await kernel("plugin", "test", "mine")).stderr).toContain("Install Go 1.24");

    fs.writeFileSync(path.join(programs, "go"), "#!/bin/sh\necho the compiler ran >&2; exit 1", {
      mode: 0o755,
    });
    const inHome = path.join(home, "plugins-dev/mine");
    for (const copy of [path.join(cwd, "download"), inHome])
      fs.cpSync(path.join(cwd, "mine"), copy, { recursive: true });
    const said = async (...args) => (await kernel("plugin", "test", ...args)).stderr;
    expect(await said("download")).toMatch(/^✗ download has no module, and was not built[\s\S]*--build/);
    expect(await said("download", "--build")).toMatch(
      /^\$ .* go build .*\nthe compiler ran\n✗ The build failed/,
    );
    expect(await said(inHome, "--build")).toBe("");
  },
);

test("execute runs a folder in a temporary kernel and an installed plugin for real, with log and refusals", async () => {
  const { home, cwd, kernel } = author();
  const plugin = pluginRunning(
    `console.log("looking");
    await ctx.resources.write("out.txt", "x").catch(() => {});
    return String((await ctx.resources.stat(input.path)).exists);`,
    { capabilities: ["resource.read"] },
  );
  writeFiles(path.join(cwd, "source"), plugin);
  const execute = (name) => kernel("plugin", "execute", name, "run", '{"path": "source"}');
  const trail = /info {2}\w+: looking\n.* deny {2}\w+: resource.write:workspace\/out.txt\. Declare it/;
  const tried = await execute("source");
  expect(tried).toMatchObject({ stdout: "false\n", stderr: expect.stringMatching(trail), code: 0 });
  expect(tried.stderr).toContain("kernel plugin dev source");

  writeFiles(path.join(home, "plugins/look"), plugin);
  expect((await execute("look")).stderr).toContain("needs your consent");
  await kernel("plugin", "enable", "look", "--yes");
  expect(await execute("look")).toMatchObject({ stdout: "true\n", stderr: expect.stringMatching(trail) });
  expect((await kernel("plugin", "diagnostics", "look")).stdout).toMatch(trail);
});

test("dev reloads on save, shows what other processes make it log and be refused, and leaves its installed twin", async () => {
  const { home, cwd, kernel } = author();
  const save = (body, capabilities = ["resource.read"]) =>
    writeFiles(path.join(cwd, "notes"), pluginRunning(body, { capabilities }));
  writeFiles(path.join(home, "plugins/notes"), pluginRunning(`return "installed"`));
  save(`return "first"`);
  const child = spawn(process.execPath, [BIN, "plugin", "dev", "notes", "--yes"], {
    cwd,
    env: { KERNEL_HOME: home },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  const shows = (text) => expect.poll(() => output).toMatch(text);
  await shows(
    /read files in the workspace[\s\S]*notes-dev runs from notes[\s\S]*kernel plugin uninstall notes-dev/,
  );

  save("(((");
  await shows(/error notes-dev: [\s\S]*tools\/run.js:3/);
  output = "";
  save(`console.log("second"); await ctx.resources.write("a.txt", "");`);
  await shows("notes-dev: Loaded");
  await kernel("plugin", "execute", "notes", "run");
  await shows("info  notes-dev: second");
  await shows("deny  notes-dev: resource.write:workspace/a.txt");
  save("", ["resource.read", "resource.write"]);
  await shows("kernel plugin enable notes-dev --yes");

  child.kill("SIGINT");
  if (process.platform !== "win32") expect(await once(child, "exit")).toEqual([0, null]);
  await kernel("plugin", "uninstall", "notes-dev");
  expect((await kernel("tool", "call", "notes_run")).stdout).toBe("installed\n");
  expect(fs.readdirSync(path.join(cwd, "notes"))).toEqual(["manifest.json", "tools"]);
});

test("dev shows each save once though a server logs it too, and all that the plugin says", () => {
  const broken = 'Unexpected "=>" (PLUGIN_LOAD_FAILED)\n  notes/tools/run.js:1';
  const log = [
    [0, broken],
    [20, broken],
    [500, "Loaded"],
    [510, "hi"],
    [511, "hi"],
    [520, "Loaded"],
    [3000, "Loaded"],
  ];
  const isEcho = echoDetector();
  const shown = log.filter(([ms, message]) => !isEcho({ time: new Date(ms).toISOString(), message }));
  expect(shown.map(([ms]) => ms)).toEqual([0, 500, 510, 511, 3000]);
});

test("says what a plugin has in the words of an install", async () => {
  const { cwd, kernel } = author();
  writeFiles(cwd, { "empty/tool/a.js": "" });
  const [signs] = /A plugin has .*HTTP tools in YAML.*\n/.exec(
    (await kernel("plugin", "install", "./empty")).stderr,
  );
  expect((await kernel("plugin", "test", "./empty")).stderr).toContain(`${signs}  To start one`);
});

test("execute does not send the author to a config that the temporary kernel does not read", async () => {
  const { cwd, kernel } = author();
  writeFiles(
    path.join(cwd, "p"),
    pluginRunning("return 1", { config: { type: "object", required: ["who"] } }),
  );
  const { stderr } = await kernel("plugin", "execute", "./p", "run");
  expect(stderr).toMatch(/^✗ p.who is required .*\n.*with no config.*: kernel plugin dev .\/p\n$/);
});
