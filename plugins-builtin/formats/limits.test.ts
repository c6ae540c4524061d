import path from "node:path";
import { createTestKernel, writeFiles } from "agent-kernel/testing";
import { afterAll, expect, test } from "vitest";
import { watchDeadlines } from "../../tests/deadlines.ts";
import { loopbackServer, tempFolder } from "../../tests/support.ts";

const kernel = await createTestKernel({ network: "real" });
afterAll(() => kernel.close());

const many = (length, make) => Array.from({ length }, (_, n) => make(n));
const tool = (n, more) => ({ name: `t${n}`, endpoint: "https://example.org/", ...more });
const withTools = (tools) => ({ "api.yaml": JSON.stringify({ tools }) });
const nested = (depth) => (depth === 0 ? 1 : [nested(depth - 1)]);

async function inspect(files) {
  const folder = path.join(tempFolder(), "p");
  writeFiles(folder, files);
  const plugins = await kernel.service("plugins");
  return plugins.inspect(await plugins.open(folder));
}

test.each([
  ["501 HTTP tools", withTools(many(501, tool)), "500"],
  ["201 placeholders", withTools([tool(0, { body: "{{a}} ".repeat(201) })]), "over 200 placeholders"],
  ["a body that nests 51 deep", withTools([tool(0, { body: nested(51) })]), "over 50 deep"],
  [
    "101 paths under a key of plugin.json",
    { ".claude-plugin/plugin.json": { name: "p", agents: many(101, String) } },
    "agents may have 100 entries",
  ],
])("a plugin with %s is refused", async (_, files, limit) => {
  await expect(inspect(files)).rejects.toThrow(limit);
});

test("a file of 500 HTTP tools, with a body that nests 50 deep, is read", async () => {
  const tools = [...many(499, tool), tool(499, { body: nested(50) })];
  expect((await inspect(withTools(tools))).contributes.tools).toHaveLength(500);
});

const withAgents = (files) => ({
  ".claude-plugin/plugin.json": { name: "p" },
  "skills/a/SKILL.md": "---\nname: a\ndescription: A\n---\nText",
  ...Object.fromEntries(files.map((file) => [`agents/${file}.md`, ""])),
});

test("what is not run is looked for 4 folders deep, and its list is cut at 100 lines", async () => {
  expect((await inspect(withAgents(["b/c/d/near", "b/c/d/e/far"]))).notRun).toEqual([
    expect.stringContaining("agents/b/c/d/near.md"),
  ]);
  expect((await inspect(withAgents(many(101, String)))).notRun.slice(99)).toEqual([
    expect.stringContaining("agents/"),
    "and 1 more",
  ]);
});

test("an HTTP tool waits 60 s for its answer", async () => {
  const { url, requests } = await loopbackServer(() => {});
  await kernel.writePlugin("", withTools([tool(0, { endpoint: url })]));
  const deadlines = watchDeadlines();
  const result = kernel.call("api_t0");
  await expect.poll(() => requests).toHaveLength(1);
  await deadlines.pass(60_000);
  expect((await result).details.error.code).toBe("DEADLINE_EXCEEDED");
});
