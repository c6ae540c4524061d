import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { watchDeadlines, watchIntervals } from "../../tests/deadlines.ts";
import { httpServer, stdioServer, withServers } from "../../tests/mcp-servers.ts";
import { hasJail, tempFolder } from "../../tests/support.ts";
import { entriesIn } from "./commands/pasted.ts";
import { toolFrom } from "./listings.ts";
import { everyPage, offerOf } from "./pages.ts";
import { tamed } from "./schemas.ts";
import { ServerLog } from "./transports/server-log.ts";

const named = (length, value) => Object.fromEntries(Array.from({ length }, (_, i) => [`n${i}`, value]));

test("a list ends at 2,000 items, 200 pages or 8 MB", async () => {
  function endless(perPage, more = {}) {
    let count = 0;
    const page = () => Array.from({ length: perPage }, () => ({ name: `t${count++}`, ...more }));
    return { request: async () => ({ tools: page(), nextCursor: `${count}` }), getServerCapabilities() {} };
  }
  expect(await everyPage(endless(2001), "tools/list", "tools", {})).toHaveLength(2000);
  expect(await everyPage(endless(1), "tools/list", "tools", {})).toHaveLength(200);
  const { tools } = await offerOf(endless(600, { description: "x".repeat(16_000) }), 1000);
  expect(Math.round(JSON.stringify(tools).length / 2 ** 20)).toBe(8);
});

test("a tool's description and schema are cut down to their limits", () => {
  expect(toolFrom({ name: "t", description: "x".repeat(16_001) }).description).toHaveLength(16_000);
  const wordy = { properties: { a: { type: "string", description: "x".repeat(100_000) } } };
  expect(toolFrom({ name: "t", inputSchema: wordy }).parameters.properties).toEqual({
    a: { type: "string" },
  });
  const { properties } = tamed({ properties: named(2000, { type: "string" }) });
  expect([properties.n1998, properties.n1999]).toEqual([{ type: "string" }, {}]);
  const nested = (depth) => (depth > 0 ? { items: nested(depth - 1) } : { type: "string" });
  expect([20, 21].map((depth) => JSON.stringify(tamed(nested(depth))).includes("string"))).toEqual([
    true,
    false,
  ]);
});

test("a long line is not logged, and a block of over 50 servers is not imported", async () => {
  const lines = [];
  const log = new ServerLog({ info: (line) => lines.push(line) }, "s");
  for (const length of [2000, 2001]) log.add("x".repeat(length));
  expect(lines).toEqual([`s: ${"x".repeat(2000)}`, "s: [A line of over 2000 characters]"]);

  function importing(count) {
    const ctx = { service: () => ({ read: async () => ({ value: named(count, { command: "x" }) }) }) };
    return entriesIn(ctx, "the block", Buffer.from("{}"));
  }
  expect(await importing(50)).toHaveLength(50);
  await expect(importing(51)).rejects.toThrow("up to 50 servers");
});

test("in one call a server may ask 50 times, for 50 fields or 16,000 tokens", async () => {
  const code = `on["tools/call"] = async ({ arguments: { method, params, times = 1 } }) => {
    for (let i = 1; i < times; i++) await ask(method, params);
    return said(JSON.stringify(await ask(method, params)));
  };`;
  const config = { policy: { rules: [{ effect: "allow", capability: "mcp.sample:s" }] } };
  const { kernel } = await withServers({ s: stdioServer(code) }, { config, model: [{ text: "Hello" }] });
  const form = (fields) => ({
    method: "elicitation/create",
    params: {
      message: "Who?",
      requestedSchema: { type: "object", properties: named(fields, { type: "string" }) },
    },
  });
  // With nobody to answer it, a form that is taken is cancelled.
  expect(await kernel.text("s_echo", { ...form(50), times: 50 })).toContain("cancel");
  expect(await kernel.text("s_echo", form(51))).toContain("decline");
  expect(await kernel.text("s_echo", { ...form(1), times: 51 })).toContain("may ask 50 times");
  const params = { maxTokens: 16_001, messages: [{ role: "user", content: { type: "text", text: "Hi" } }] };
  await kernel.text("s_echo", { method: "sampling/createMessage", params });
  expect(kernel.modelRequests).toMatchObject([{ maxOutputTokens: 16_000 }]);
});

test("a tool whose name is over 500 characters is left out", () => {
  expect([500, 501].map((length) => toolFrom({ name: "t".repeat(length) })?.name.length)).toEqual([
    500,
    undefined,
  ]);
});

test("a server has 30 s to start, and a call 120 s of silence and an hour in all", async () => {
  let silentOn = "tools/call";
  const heard = [];
  const { url } = await httpServer((_, __, { method }) => method === silentOn && heard.push(method));
  const { kernel, tools } = await withServers({ s: { url } });
  const [intervals, timeouts] = [watchIntervals(), watchDeadlines()];
  async function late(work, timers, ms) {
    const outcome = work.catch((error) => error.message);
    await expect.poll(() => heard.splice(0)).toHaveLength(1);
    await timers.pass(ms);
    return outcome;
  }
  expect(await late(kernel.text("s_echo"), intervals, 120_000)).toContain("silent for 120 s");
  expect(await late(kernel.text("s_echo"), timeouts, 3_600_000)).toContain("took over an hour");

  silentOn = "initialize";
  await (await kernel.service("config")).set(["mcp", "servers"], { mute: { url } });
  await late(tools.list(), intervals, 30_000);
  expect(String(await tools.notices())).toMatch(/mute: it did not answer in time.*startSeconds/s);
});

test.skipIf(!hasJail)("a download has 5 minutes", async () => {
  const command = path.join(tempFolder(), "npx");
  fs.writeFileSync(command, "#!/bin/sh\nexec sleep 600\n", { mode: 0o755 });
  const timers = watchIntervals();
  const { tools } = await withServers({ s: { command, args: ["a-server"] } });
  await Promise.all([tools.list(), timers.pass(300_000)]);
  expect(String(await tools.notices())).toContain("not downloaded within 5 minutes");
});

test("a sign-in has 10 minutes", async () => {
  const server = await httpServer(({ url }, response) => {
    const found = url.includes("oauth-authorization-server") && {
      issuer: server.url,
      authorization_endpoint: `${server.url}/authorize`,
      token_endpoint: `${server.url}/token`,
      response_types_supported: ["code"],
      code_challenge_methods_supported: ["S256"],
    };
    if (found)
      return response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(found));
    return response.writeHead(url === "/mcp" ? 401 : 404).end();
  });
  const { kernel } = await withServers({ s: { url: `${server.url}/mcp`, oauth: { clientId: "c" } } });
  const timers = watchIntervals();
  async function signIn() {
    for await (const _ of await (await kernel.service("commands")).stream("mcp login s"));
  }
  await Promise.all([expect(signIn()).rejects.toThrow("within 10 minutes"), timers.pass(600_000)]);
});
