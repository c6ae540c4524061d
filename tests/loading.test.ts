import fs from "node:fs";
import path from "node:path";
import { createKernel, definePlugin, textOf } from "agent-kernel";
import { describe, expect, onTestFinished, test } from "vitest";
import { pluginRunning, tempFolder, testKernel, writeFiles } from "./support.ts";

const fine = pluginRunning(`return "fine"`);
const withIndex = (members) => ({
  "index.js": `export default {\n${members},\ncontributes: { tools: [{ name: "run", execute: () => "ran" }] } };`,
});
const infoOf = async (kernel, id) => (await kernel.service("plugins")).info(id);
const toolsOf = async (kernel) => (await (await kernel.service("tools")).list()).map(({ name }) => name);

test("a folder my-plugin with only tools/hello.js gives my-plugin_hello", async () => {
  const kernel = await testKernel({
    consent: false,
    plugins: { "my-plugin": { "tools/hello.js": `export const execute = () => "hi";` } },
  });
  expect((await infoOf(kernel, "my-plugin")).state).toBe("ready");
  expect(await kernel.text("my-plugin_hello")).toBe("hi");
  expect((await infoOf(kernel, "my-plugin")).state).toBe("active");
});

test("a tool with only execute reads a mount, appends, and writes the right bytes back", async () => {
  const notes = tempFolder();
  writeFiles(notes, { "a.md": "héllo 你好\r\n" });
  const body = `
    const ref = { kind: "mount", mountId: "notes", path: "a.md" };
    const { content } = await ctx.resources.read(ref);
    await ctx.resources.write(ref, content.toString("utf-8") + "😀");`;
  const capabilities = ["resource.read:notes/**", "resource.write:notes/**"];
  const kernel = await testKernel({
    config: { mounts: { notes } },
    plugins: { p: pluginRunning(body, { capabilities }) },
  });
  await kernel.text("p_run");
  expect(fs.readFileSync(path.join(notes, "a.md"))).toEqual(Buffer.from("héllo 你好\r\n😀"));
});

test.each([
  ["manifest.json", '\ufeff{\r\n\t"id": "saved",\r\n\t"version": "1.2.0"\r\n}\r\n'],
  ["Manifest.YAML", "\ufeff\r\n# mine\r\nid: saved\r\n\r\nversion: 1.2.0\r\ncapabilities:\r\n"],
])("%s is read as an editor saved it", async (name, text) => {
  const kernel = await testKernel({
    plugins: { "Météo (copy)": { ...fine, [name]: text }, "Météo 2": fine },
  });
  expect(await infoOf(kernel, "saved")).toMatchObject({ version: "1.2.0", state: "ready", warnings: [] });
  expect(await kernel.text("meteo-2_run")).toBe("fine");
});

test.each([
  ['{\n"version": "1.0.0",\n"capabilities": [', "does not parse", "p/manifest.json:3"],
  ['{\n"version": "one"\n}', "version one is not", "p/manifest.json:2"],
  ['{\n\n"capabilities": 5\n}', "capabilities must be array", "p/manifest.json:3"],
  ['{ "id": "My Plugin" }', "id must be up to 40 lower-case", "p/manifest.json:1"],
  ['{ "engines": { "kernel": "^99" } }', "asks for ^99", "p/manifest.json:1"],
  ['{ "hooks": { "tool.before": { "kind": "bail" } } }', "must start with p.", "p/manifest.json:1"],
  [Buffer.from("\ufeff{}", "utf16le"), "not UTF-8", "p/manifest.json"],
])("a bad manifest names its line: %s", async (text, message, at) => {
  const kernel = await testKernel({ plugins: { p: { ...fine, "manifest.json": text }, other: fine } });
  expect(await infoOf(kernel, "p")).toMatchObject({
    state: "failed",
    error: { at, message: expect.stringContaining(message) },
  });
  expect(await kernel.text("other_run")).toBe("fine");
});

test.each([
  ["```json\n{}\n```", "```"],
  ["// mine\n{\n}", "comment"],
  ["id: p\nversion:\u00a01.0.0\nmain: a", "no-break"],
  ["id: p\rmain: a\r", "CR alone"],
])("a slip that is hard to see is named: %j", async (text, hint) => {
  const kernel = await testKernel({ plugins: { p: { ...fine, "manifest.json": text } } });
  expect((await infoOf(kernel, "p")).error.hint).toContain(hint);
});

test("the log says what came of each folder that is dropped in", async () => {
  const kernel = await testKernel({ watch: true, consent: false });
  await kernel.writePlugin("a", fine);
  await kernel.writePlugin("b", { "index.js": "(" });
  await kernel.writePlugin("c", pluginRunning("", { capabilities: ["resource.read"] }));
  await kernel.writePlugin("a", { "index.js": "(" });
  expect(await (await kernel.service("audit")).logs()).toMatchObject([
    { plugin: "a", message: "Loaded" },
    { plugin: "b", message: expect.stringContaining("b/index.js:1") },
    { plugin: "c", message: expect.stringContaining("kernel plugin enable c") },
    { plugin: "a", message: expect.stringContaining("The last good version stays") },
  ]);
});

test("a misspelt manifest key or capability is pointed out", async () => {
  const manifest = { capabilites: [], capabilities: ["resource.raed"] };
  const kernel = await testKernel({ plugins: { p: pluginRunning("", manifest) } });
  expect((await infoOf(kernel, "p")).warnings.join()).toMatch(
    /Did you mean capabilities\?.*Did you mean resource\.read\?/,
  );
});

test.each([
  ["has a syntax error", { "tools/run.js": "\nexport const execute = () => {{;" }, "bad/tools/run.js:2"],
  ["throws after declaring a tool", withIndex(`activate() { throw new Error("boom"); }`), "bad/index.js:2"],
  [
    "never finishes starting",
    withIndex(`activate: () => new Promise((done) => setTimeout(done, 1e9))`),
    "within 10 s",
  ],
])("X1: a plugin that %s fails alone, and its tool is gone", async (_, files, reason) => {
  const kernel = await testKernel({ plugins: { bad: files, good: fine } });
  const tools = await kernel.service("tools");

  expect((await tools.call("bad_run")).details.error.plugin).toBe("bad");
  expect(await infoOf(kernel, "bad")).toMatchObject({
    state: "failed",
    reason: expect.stringContaining(reason),
  });
  expect(await toolsOf(kernel)).not.toContain("bad_run");
  expect(textOf(await tools.call("good_run"))).toBe("fine");
});

test("X9: an empty folder and a stray file are ignored, and a half-copied plugin loads once complete", async () => {
  const kernel = await testKernel({
    watch: true,
    plugins: { late: { "manifest.json": { main: "main.js" } } },
  });
  fs.mkdirSync(path.join(kernel.home, "plugins/empty"));
  writeFiles(kernel.home, { "plugins/stray.txt": "" });
  const plugins = await kernel.service("plugins");
  await plugins.refresh();
  const folders = (await plugins.list()).filter(({ source }) => source !== "builtin");
  expect(folders).toMatchObject([
    { id: "late", state: "failed", reason: expect.stringContaining("main.js") },
  ]);

  writeFiles(kernel.home, { "plugins/late/main.js": withIndex("activate() {}")["index.js"] });
  await expect.poll(() => toolsOf(kernel)).toContain("late_run");
});

test("X11: of two folders with one id the recorded one loads, and the other gets no grant or data", async () => {
  const files = (word) =>
    pluginRunning(
      `const was = await ctx.store.get("k"); await ctx.store.set("k", 1); return "${word} " + was`,
      { id: "p", capabilities: ["resource.read"] },
    );
  const kernel = await testKernel({ plugins: { p: files("first") } });
  await kernel.text("p_run");
  await kernel.writePlugin("p.bak", files("second"));
  expect(await kernel.text("p_run")).toBe("first 1");
  expect((await infoOf(kernel, "p")).warnings.join()).toMatch(/plugins\/p\.bak .* plugins\/p$/);

  fs.rmSync(path.join(kernel.home, "plugins/p"), { recursive: true });
  const plugins = await kernel.service("plugins");
  await plugins.refresh();
  expect(await plugins.info("p")).toMatchObject({ state: "needs-consent", grant: [] });
  await plugins.enable("p");
  expect(await kernel.text("p_run")).toBe("second undefined");
  await plugins.enable("p", { adopt: true });
  expect((await plugins.info("p")).slot).toBe("p");
});

test("X15: tools keep their plugin's prefix, and a repeat or a reserved name is reported", async () => {
  const search = (word) => `export const name = "search"; export const execute = () => "${word}";`;
  const kernel = await testKernel({
    plugins: {
      a: { "tools/1.js": search("a1"), "tools/2.js": search("a2") },
      b: { "tools/search.js": search("b") },
      tools: fine,
    },
  });
  expect([await kernel.text("a_search"), await kernel.text("b_search")]).toEqual(["a1", "b"]);
  expect((await infoOf(kernel, "a")).warnings).toEqual([
    "a_search was left out of the tools: it is declared twice",
  ]);
  expect(await infoOf(kernel, "tools")).toMatchObject({ source: "builtin" });
  expect(await infoOf(kernel, "tools-clash")).toMatchObject({
    state: "failed",
    reason: expect.stringContaining("reserved"),
  });
});

describe("dependencies", () => {
  const needing = (dependencies, version) => pluginRunning(`return "fine"`, { dependencies, version });

  test("start first", async () => {
    const started = [];
    const object = (id, dependencies) =>
      definePlugin({
        id,
        manifest: { dependencies },
        activate: () => void started.push(id),
        contributes: { tools: [{ name: "run", execute() {} }] },
      });
    const kernel = await testKernel({
      objects: [object("a", { b: "*" }), object("b", { c: "*" }), object("c"), object("idle")],
    });
    await kernel.text("a_run");
    expect(started).toEqual(["c", "b", "a"]);
  });

  test("are waited for until a fitting version is there and enabled", async () => {
    const kernel = await testKernel({ plugins: { app: needing({ geo: "^2" }) } });
    expect(await infoOf(kernel, "app")).toMatchObject({
      state: "waiting",
      reason: expect.stringContaining("not installed"),
    });
    await kernel.writePlugin("geo", needing({}, "1.9.0"));
    await expect(kernel.text("app_run")).rejects.toThrow("geo ^2, and 1.9.0 is installed");
    await kernel.writePlugin("geo", needing({}, "2.1.0"));
    expect(await kernel.text("app_run")).toBe("fine");
    await (await kernel.service("plugins")).disable("geo");
    await expect(kernel.text("app_run")).rejects.toThrow("geo is disabled");
  });

  test("in a cycle are named, and stop nothing else", async () => {
    const kernel = await testKernel({ plugins: { a: needing({ b: "*" }), b: needing({ a: "*" }), c: fine } });
    for (const id of ["a", "b"]) expect((await infoOf(kernel, id)).reason).toContain("cycle: a → b → a");
    expect(await kernel.text("c_run")).toBe("fine");
  });
});

describe("the cached index", () => {
  async function reopened(kernel, options) {
    const again = await createKernel({ home: kernel.home, watch: false, ...options });
    onTestFinished(() => again.close());
    return again;
  }

  test("lists tools without starting the sandbox", async () => {
    const again = await reopened(await testKernel({ plugins: { p: fine } }));
    expect(await toolsOf(again)).toContain("p_run");
    expect((await infoOf(again, "sandbox")).state).toBe("ready");
  });

  test("can be deleted or damaged at any time", async () => {
    const kernel = await testKernel({ plugins: { p: fine } });
    fs.rmSync(path.join(kernel.home, "cache"), { recursive: true });
    expect(await kernel.text("p_run")).toBe("fine");
    writeFiles(kernel.home, { "cache/index.json": '{"kernel":' });
    expect(await toolsOf(await reopened(kernel))).toContain("p_run");
  });

  test("tells another process of a failure", async () => {
    const kernel = await testKernel({ plugins: { p: withIndex(`activate() { throw new Error("boom"); }`) } });
    await kernel.call("p_run");
    expect(await infoOf(await reopened(kernel), "p")).toMatchObject({
      state: "failed",
      reason: expect.stringContaining("boom"),
    });
  });
});

test("disabling any built-in leaves the rest working or waiting", async () => {
  const kernel = await testKernel({
    plugins: { p: fine },
    files: { a: "text" },
    model: Array(100).fill({ text: "hi" }),
  });
  const plugins = await kernel.service("plugins");
  const builtins = (await plugins.list()).filter(({ source }) => source === "builtin").map(({ id }) => id);
  expect(builtins.length).toBeGreaterThan(10);

  for (const id of builtins) {
    await plugins.disable(id);
    const states = Object.fromEntries((await plugins.list()).map((each) => [each.id, each.state]));
    const canRun = (...ids) => ids.every((each) => ["ready", "active"].includes(states[each]));
    expect(
      Object.keys(states).filter((each) => !canRun(each) && states[each] !== "waiting"),
      id,
    ).toEqual([id]);
    if (canRun("tools", "p")) expect(await kernel.text("p_run"), id).toBe("fine");
    if (canRun("tools", "files")) expect(await kernel.text("read", { path: "a" }), id).toContain("|text");
    if (canRun("agent"))
      expect((await (await kernel.service("agent")).run({ prompt: "x" })).text, id).toBe("hi");
    await plugins.enable(id);
  }
});
