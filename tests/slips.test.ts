import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { pluginRunning, runKernel, testKernel, writeFiles } from "./support.ts";

const TOOL = "export const execute = () => 1";

test.each([
  [{ "tools/a.js": "export function excute() {}" }, "p/tools/a.js exports no execute"],
  [{ "commands/a.js": "export function execute() {}" }, "p/commands/a.js exports no run"],
  [{ "routes/a.js": "export function handler() {}" }, "p/routes/a.js exports no handle"],
  [{ "index.js": "export default { tools: [] }" }, "It belongs under contributes"],
  [{ "index.js": "export default { hook: {} }" }, "Did you mean hooks?"],
  [{ "tools/a.js": "export default () => 1" }, "It offers nothing"],
])("an author is warned of %j", async (files, warning) => {
  const kernel = await testKernel({ plugins: { p: files } });
  expect((await (await kernel.service("plugins")).info("p")).warnings.join()).toContain(warning);
});

test.each(["export default { execute: () => 1 }", "export default function execute() { return 1 }"])(
  "named exports count beside: %s",
  async (source) => {
    const files = {
      "tools/a.js": `export const parameters = { required: ["n"] };\n${source}`,
      "tools/helper.js": "export const add = 1",
    };
    const kernel = await testKernel({ plugins: { p: files } });
    expect(await kernel.text("p_a", { n: 1 })).toBe("1");
    await expect(kernel.text("p_a")).rejects.toThrow("n is required");
    expect((await (await kernel.service("plugins")).info("p")).warnings).toEqual([]);
  },
);

test.each([
  [`return { value: ctx.store.get("k") }`, "Await it first"],
  [`await ctx.store.set("k", new Map())`, "Object.fromEntries"],
  [`return new Response("hi")`, "A Response cannot cross"],
])("what would silently become {} is refused: %s", async (body, message) => {
  await expect((await testKernel({ plugins: { p: pluginRunning(body) } })).text("p_run")).rejects.toThrow(
    message,
  );
});

test("work that a call did not wait for is logged", async () => {
  const stuck = { id: "stuck", provides: { stuck: () => ({ wait: () => new Promise(() => {}) }) } };
  const kernel = await testKernel({
    objects: [stuck],
    plugins: { p: pluginRunning(`ctx.service("stuck").wait()`, { requires: ["stuck"] }) },
  });
  await kernel.text("p_run");
  const audit = await kernel.service("audit");
  await expect
    .poll(() => audit.logs({ plugin: "p" }))
    .toMatchObject([{ message: expect.stringContaining("Await it") }]);
});

test("a burst of slow calls from one plugin leaves the host its turns", async () => {
  const burst = { calls: 0, longest: 0 };
  const work = async () => {
    if (burst.calls++ === 0) setImmediate(() => Object.assign(burst, { calls: 0 }));
    burst.longest = Math.max(burst.longest, burst.calls);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
  };
  const body = `await ctx.service("slow").work(); await Promise.all(Array.from({ length: 200 }, () => ctx.service("slow").work()))`;
  const kernel = await testKernel({
    objects: [{ id: "slow", provides: { slow: () => ({ work }) } }],
    plugins: { p: pluginRunning(body, { requires: ["slow"] }) },
  });
  await kernel.text("p_run");
  expect(burst.longest).toBeLessThan(10);
});

test.each([
  ["capabilities: ['resource.read:./a.txt']", "Write resource.read:workspace/a.txt"],
  ["capabilities: ['resource.write:*.txt']", "Write resource.write:workspace/*.txt"],
  ["capabilities: ['resource.read:~/notes']", "Ask for one under needs.mounts"],
  ["capabilities: ['network.fetch:https://api.example.org/v1']", "alone: network.fetch:api.example.org"],
  ["capabilities:\n  - network.fetch: example.org", "Remove the space after its colon"],
  ["config: { units: { type: string } }", "units belongs under config.properties"],
])("an author is told what is amiss in %j", async (manifest, advice) => {
  const kernel = await testKernel();
  writeFiles(path.join(kernel.home, "plugins/p"), { "manifest.yaml": manifest, "tools/a.js": TOOL });
  const plugins = await kernel.service("plugins");
  await plugins.refresh();
  const { warnings, error } = await plugins.info("p");
  expect([...warnings, error?.hint].join()).toContain(advice);
});

test("no built-in, and no scope that can match, is taken for a slip", async () => {
  const scopes = [
    "workspace/*.txt",
    "**",
    "*/a",
    "/srv/a",
    "C:\\a",
    "notes/a",
    "Été 2.0/a",
    "笔记",
    "a.b",
    "session-files",
  ];
  const manifest = {
    capabilities: [
      "resource.read",
      "network.fetch:*.example.org:8443",
      ...scopes.map((each) => `resource.read:${each}`),
    ],
    needs: { mounts: { "a.b": "Notes" } },
    config: { propertyNames: { type: "string" } },
  };
  const kernel = await testKernel();
  writeFiles(path.join(kernel.home, "plugins/p"), {
    "manifest.json": JSON.stringify(manifest),
    "tools/a.js": TOOL,
  });
  const plugins = await kernel.service("plugins");
  await plugins.refresh();
  expect((await plugins.list()).flatMap(({ warnings }) => warnings)).toEqual([]);
});

test("what was dropped in and is no plugin is named by plugin list and doctor", async () => {
  const { home } = await testKernel();
  const files = {
    "a.js": TOOL,
    "loose/b.js": TOOL,
    "good/tools/c.js": TOOL,
    ".DS_Store": "",
    "Thumbs.db": "",
  };
  writeFiles(path.join(home, "plugins"), files);
  const said = /passed over in plugins\/: a\.js, loose\W+A plugin has .*tools\//;
  expect((await runKernel(["plugin", "list"], { home })).stderr).toMatch(said);
  expect((await runKernel(["doctor"], { home })).stdout).toMatch(said);
  const installing = await runKernel(["plugin", "install", "a.js"], {
    home,
    cwd: path.join(home, "plugins"),
  });
  expect(installing.stderr).toMatch(/a\.js is not a plugin.*A plugin has/s);
});

test("doctor gives the plugins that a failed one holds up one line", async () => {
  const { home } = await testKernel();
  writeFiles(home, { "config.yaml": "models: { providers: { a: { apiKey: '${secret:k}' } } }" });
  const { stdout } = await runKernel(["doctor"], { home });
  expect(stdout.match(/^✗ plugins: .*/gm)).toEqual([
    expect.stringContaining("the secret k, which is not stored"),
    expect.stringMatching(/Waiting for another plugin: acp, agent/),
  ]);
});

test("a section that was emptied is filled a key a line again", async () => {
  const kernel = await testKernel();
  writeFiles(kernel.home, { "config.yaml": "mounts: {}\nlog: {}\n" });
  await (await kernel.service("config")).set(["mounts", "a"], "/a");
  expect(fs.readFileSync(path.join(kernel.home, "config.yaml"), "utf8")).toBe("mounts:\n  a: /a\nlog: {}\n");
});

test("a result's details may be null", async () => {
  const kernel = await testKernel({
    plugins: { p: pluginRunning(`return { content: "a", details: null }`) },
  });
  expect((await kernel.call("p_run")).details).toBeNull();
});
