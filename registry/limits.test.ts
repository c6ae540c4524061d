import fs from "node:fs";
import path from "node:path";
import { textOf } from "agent-kernel/sdk";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { watchDeadlines } from "../tests/deadlines.ts";
import { contextOf } from "../tests/platforms/unsandboxed.ts";
import { contextWith, loopbackServer, testKernel } from "../tests/support.ts";
import { exchange } from "./browser/exchange.ts";
import browser from "./browser/index.ts";
import { Window } from "./browser/window.ts";
import { run } from "./computer/programs.ts";
import { send as toDingTalk } from "./dingtalk/client.ts";
import { sourceOf } from "./documents/source.ts";
import { tablesIn } from "./documents/tables.ts";
import { send as toFeishu } from "./feishu/client.ts";
import call from "./home-assistant/tools/call.ts";
import { Engine } from "./local-model/engine.ts";
import { send as toTeams } from "./msteams/sending.ts";
import { send as toQq } from "./qq/client.ts";
import { callback as fromTwilio } from "./sms/webhook.ts";
import { Workspace } from "./virtual-shell/workspace.ts";
import { send as toWeChat } from "./wechat/client.ts";
import { send as toWeCom } from "./wecom/messages.ts";

const MB = 1024 * 1024;

describe.each([
  ["DingTalk", toDingTalk, "a.bin", 20 * MB],
  ["Feishu", toFeishu, "a.bin", 30 * MB],
  ["QQ", toQq, "a.bin", 5 * MB],
  ["a group in Teams", toTeams, "a.png", 1_000_000],
  ["WeChat", toWeChat, "a.png", 10 * MB],
  ["WeChat", toWeChat, "a.mp3", 2 * MB],
  ["WeCom", toWeCom, "a.bin", 20 * MB],
])("to %s", (_, send, name, most) => {
  test(`${name} sets out with ${most} bytes, and is set aside with one more`, async () => {
    const setOut = () => Promise.reject(new Error("It has set out"));
    const state = { use: setOut, token: { use: setOut }, link: { ask: setOut } };
    const ctx = contextOf({ apiUrl: "http://127.0.0.1" }, state);
    const sent = (bytes) =>
      send(
        { chat: "group:1", text: "", reply: { isGroup: true }, file: { name, content: Buffer.alloc(bytes) } },
        ctx,
      );
    await expect(sent(most)).rejects.toThrow("It has set out");
    await expect(sent(most + 1)).rejects.toMatchObject({
      code: "INVALID_INPUT",
      message: expect.stringContaining(name),
    });
  });
});

test("a tool names the argument that is past its limit", async () => {
  const plugins = ["computer", "home-assistant", "media", "voice"].map((id) =>
    path.join(import.meta.dirname, id),
  );
  const tools = await (await testKernel({ plugins })).service("tools");
  const letters = (count) => "a".repeat(count);
  for (const [tool, input, refusal] of [
    ["computer_type", { text: letters(2001) }, /text.*2,?000/],
    ["computer_clipboard_write", { text: letters(3001) }, /text.*3,?000/],
    ["computer_notify", { title: letters(81) }, /title.*80/],
    ["computer_notify", { title: "a", body: letters(1001) }, /body.*1,?000/],
    ["home-assistant_call", { service: "light.toggle", entities: Array(51).fill("light.a") }, /entities.*50/],
    ["home-assistant_recent", { hours: 6.1 }, /6 hours/],
    ["home-assistant_recent", { entity: "light.a", hours: 241 }, /hours.*240/],
    ["home-assistant_wait", { seconds: 101 }, /seconds.*100/],
    ["media_image", { prompt: letters(32_001) }, /prompt.*32,?000/],
    ["media_image", { prompt: "a", images: Array(17).fill("a.png") }, /images.*16/],
    ["media_video", { prompt: "a", seconds: 21 }, /seconds.*20/],
    ["media_video", { prompt: "a", waitSeconds: 601 }, /waitSeconds.*600/],
    ["voice_speak", { text: letters(4001) }, /text.*4,?000/],
  ]) {
    const result = await tools.call(tool, input);
    expect([tool, result.isError, textOf(result)]).toEqual([tool, true, expect.stringMatching(refusal)]);
  }
});

test("what the browser is given, and the lists in a config, are refused just past their limits", async () => {
  const schemas = await (await testKernel()).service("schemas");
  const setting = (id, key) =>
    parse(fs.readFileSync(path.join(import.meta.dirname, id, "manifest.yaml"), "utf8")).config.properties[
      key
    ];
  const argument = (key) =>
    browser.contributes.tools.map(({ parameters }) => parameters.properties?.[key]).find(Boolean);
  for (const [schema, most, each] of [
    [argument("url"), 8000],
    [argument("text"), 100_000],
    [argument("options"), 100, ["a"]],
    [setting("bluebubbles", "addresses"), 20, ["a"]],
    [setting("documents", "fonts"), 8, ["/a"]],
    [setting("home-assistant", "allow"), 200, ["a"]],
    [setting("home-assistant", "allowEvents"), 200, ["a"]],
  ]) {
    const value = each ? Array(most + 1).fill(each[0]) : "a".repeat(most + 1);
    expect(JSON.stringify((await schemas.check(schema, value)).problems)).toMatch(
      new RegExp(`\\b${most}\\b`),
    );
  }
});

test("Twilio's webhook takes 200 fields", () => {
  const posted = (fields) => () =>
    fromTwilio({ headers: {}, body: Buffer.from(Array(fields).fill("a=b").join("&")) }, contextOf({}));
  expect(posted(200)).toThrow("signature");
  expect(posted(201)).toThrow("200 fields");
});

test("a page gets a response of 32 MB", async () => {
  const fetched = (bytes) =>
    exchange(
      { network: { request: async () => ({ status: 200, headers: {}, body: [Buffer.alloc(bytes)] }) } },
      {},
      false,
    );
  expect(Buffer.byteLength((await fetched(32 * MB)).body, "base64")).toBe(32 * MB);
  await expect(fetched(32 * MB + 1)).rejects.toThrow("may be 32 MB");
});

test("a document may have 200,000 characters, and a spreadsheet 50 tables", async () => {
  const read = (count) =>
    sourceOf(
      { resources: { read: async () => ({ content: Buffer.from("汉".repeat(count)) }) } },
      { path: "a.md" },
    );
  expect((await read(200_000)).text).toHaveLength(200_000);
  await expect(read(200_001)).rejects.toThrow("over 200,000 characters");
  const tables = (count) => tablesIn({ blocks: Array(count).fill({ type: "table" }) });
  expect(tables(50)).toHaveLength(50);
  expect(() => tables(51)).toThrow("over 50 tables");
});

test("a script in the virtual shell may write 64 MB", async () => {
  const workspace = new Workspace({ write: async () => {} });
  await workspace.writeFile("/a", Buffer.alloc(64 * MB));
  await expect(workspace.writeFile("/b", "x")).rejects.toThrow("EFBIG");
  expect([...workspace.notes]).toEqual([expect.stringContaining("64 MB")]);
});

test("32 requests wait for the local model", async () => {
  const engine = new Engine(contextOf({ keepMinutes: 0 }));
  // Each is cancelled when its turn comes, so no model is loaded.
  const signal = AbortSignal.abort(new Error("Its turn came"));
  const ask = () => engine.use({}, 1, signal).catch(({ message }) => message);
  expect(await Promise.all(Array.from({ length: 33 }, ask))).toEqual([
    ...Array(32).fill("Its turn came"),
    "32 requests are waiting for the local model",
  ]);
});

test("the browser saves a download of 32 MB", async () => {
  const saved = (bytes) => {
    const request = async () => ({ status: 200, headers: {}, body: [Buffer.alloc(bytes)] });
    return exchange({ network: { request } }, {}, true);
  };
  expect((await saved(10 * MB)).responseCode).toBe(200);
  await expect(saved(32 * MB + 1)).rejects.toThrow("may be 32 MB");
});

test("a page's request is given up after 60 s", async () => {
  const { host, url, requests } = await loopbackServer(() => {});
  const { ctx } = await contextWith([`network.fetch:${host}`]);
  const deadlines = watchDeadlines();
  const outcome = exchange(ctx, { url, method: "GET", headers: {} }, false).catch((error) => error);
  await expect.poll(() => requests).toHaveLength(1);
  await deadlines.pass(60_000);
  expect(await outcome).toMatchObject({ code: "DEADLINE_EXCEEDED" });
});

test("a ninth tab closes the oldest", () => {
  const [pages, closed, listeners] = [[], [], {}];
  const on = (name, listener) => Object.assign(listeners, { [name]: listener });
  new Window({ on, pages: () => pages, setDefaultTimeout() {}, setDefaultNavigationTimeout() {} }, {});
  for (let n = 1; n <= 9; n++) {
    pages.push({ on() {}, close: async () => closed.push(n) });
    listeners.page(pages.at(-1));
  }
  expect(closed).toEqual([1]);
});

test("a program on the desktop may give 12 MB, and take 60 s", async () => {
  const ran = (eventsOf) =>
    run({ process: { spawn: async (_, __, options) => eventsOf(options) } }, "maim", []);
  const giving = (bytes) => () => [
    { type: "stdout", data: Buffer.alloc(bytes) },
    { type: "exit", exitCode: 0 },
  ];
  const taking = (ms) => (options) => [
    { type: "exit", exitCode: 0, reason: ms > options.timeoutMs ? "timeout" : undefined },
  ];
  expect((await ran(giving(12 * MB))).length).toBe(12 * MB);
  await expect(ran(giving(12 * MB + 1))).rejects.toThrow("over 12 MB");
  expect((await ran(taking(60_000))).length).toBe(0);
  await expect(ran(taking(60_001))).rejects.toThrow("did not finish in 60 s");
});

test("a call to Home Assistant may reach 500 entities, with a group's members", async () => {
  function called(count) {
    const members = Array.from({ length: count - 1 }, (_, n) => `light.n${n}`);
    const answerTo = (url) =>
      url.endsWith("/services")
        ? [{ domain: "light", services: { toggle: {} } }]
        : { attributes: url.endsWith("light.all") ? { entity_id: members } : {} };
    const request = async ({ url }) => ({
      status: 200,
      headers: { "content-type": "application/json" },
      body: [Buffer.from(JSON.stringify(answerTo(url)))],
    });
    const ctx = contextOf({ url: "http://127.0.0.1", allow: [] }, undefined, {
      network: { request },
      secrets: { ref: () => "" },
      authorize: () => Promise.reject(new Error("It has set out")),
    });
    return call.execute({ service: "light.toggle", entities: ["light.all"] }, ctx);
  }
  await expect(called(500)).rejects.toThrow("It has set out");
  await expect(called(501)).rejects.toThrow("may reach 500 entities");
});
