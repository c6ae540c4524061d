import { Readable } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { attached, checkAdapter } from "../../tests/platforms/adapters.ts";
import { answerWith, fieldsOf } from "../../tests/platforms/markup.ts";
import { loopbackServer } from "../../tests/support.ts";
import { deliveryOf, send } from "./daemon.ts";
import { messagesOf } from "./envelopes.ts";
import { listen } from "./events.ts";

const ACCOUNT = "+15550100";
const GROUP_ID = "Pmpi+Ef/Wms=";

const envelopeOf = (dataMessage, timestamp = 1, sourceUuid = "ada") => ({
  sourceUuid,
  sourceNumber: null,
  sourceName: "Ada",
  timestamp,
  dataMessage,
});
const eventOf = (id, envelope) =>
  `id:${id}\nevent:receive\ndata:${JSON.stringify({ envelope, account: ACCOUNT })}\n\n`;

/** A context whose requests get these bodies in turn, a byte at a time. A function in one is called when it is reached. */
function contextGetting(bodies, status = 200) {
  async function* bytesOf(parts) {
    for (const part of parts)
      if (typeof part === "function") part();
      else for (const byte of Buffer.from(part)) yield Uint8Array.of(byte);
  }
  const request = vi.fn(async (_) => ({
    status,
    headers: { "content-type": "text/event-stream" },
    body: bytesOf(bodies.shift()),
  }));
  return {
    config: { get: (key) => ({ url: "http://daemon.invalid/", account: 15550100 })[key] },
    network: { request },
  };
}

test("keeps the contract", async () => {
  const [events, sent, files, streams] = [[], [], [], new Set()];
  let failures = 0;
  const { url } = await loopbackServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, url);
    if (pathname === "/api/v1/events") {
      if (searchParams.get("account") !== ACCOUNT) return void response.writeHead(400).end();
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.write(`:\n${events.slice(Number(request.headers["last-event-id"] ?? Infinity)).join("")}`);
      return void streams.add(response.on("close", () => streams.delete(response)));
    }
    const { method, params } = await fieldsOf(request);
    const answer = (value) => void answerWith(response, { jsonrpc: "2.0", id: 1, ...value });
    if (params.account !== ACCOUNT || params.message?.length > 2000) return answer({ error: { code: -1 } });
    if (method === "getAttachment")
      return answer({ result: { data: btoa(params.id === "f.txt" ? attached.text : "") } });
    if (method === "sendTyping") return answer({ result: {} });
    if (failures-- > 0)
      return answer({ error: { code: -1, data: { response: { results: [{ type: "NETWORK_FAILURE" }] } } } });
    if (params.attachments) files.push(params.attachments[0]);
    else sent.push(params);
    answer({ result: { timestamp: 1, results: [{ type: "SUCCESS" }] } });
  });
  function push(envelope) {
    events.push(eventOf(events.length + 1, envelope));
    for (const stream of streams) stream.write(events.at(-1));
  }
  let last: object;
  function say(text, { byStranger, inGroup, file } = {}) {
    const isMention = inGroup === "mentioning";
    const data = {
      message: isMention ? `\ufffc ${text}` : text,
      mentions: isMention ? [{ number: ACCOUNT, start: 0, length: 1 }] : undefined,
      groupInfo: inGroup && { groupId: GROUP_ID, type: "DELIVER" },
      attachments: file && [{ id: "f.txt", contentType: "text/plain", filename: file.name, size: 5 }],
    };
    last = envelopeOf(data, events.length, byStranger ? "eve" : "ada");
    push(last);
  }
  const passed = await checkAdapter({
    gateway: "signal",
    hasGroups: true,
    takesFiles: true,
    keepsMessages: true,
    say,
    options: {
      plugins: [import.meta.dirname],
      network: "real",
      config: { signal: { url, account: ACCOUNT } },
    },
    heard: () => sent.map(({ message }) => message),
    files: () => files.map((uri) => atob(uri.replace("data:text/plain;filename=note.txt;base64,", ""))),
    redeliver: () => push(last),
    failOnce: () => (failures = 1),
    choose: () => say("1"),
  });
  expect(passed).toHaveLength(11);
  expect(sent.find(({ message }) => message === "Said group.").groupId).toBe(GROUP_ID);
  expect(sent.at(-1).recipient).toEqual(["ada"]);
});

test("opens the next stream before it leaves one that is near its hour, and loses nothing between them", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const said = (id, message) => eventOf(id, envelopeOf({ message }, id));
  const later = () => vi.setSystemTime(Date.now() + 51 * 60_000);
  const ctx = contextGetting([
    [said(1, "é😀"), later, ":\n", said(2, "between"), ":\n", said(9, "never read")],
    [said(3, "after")],
  ]);
  const arrivals = await Readable.from(listen({}, ctx)).toArray();
  expect(arrivals.flatMap(({ messages = [] }) => messages.map(({ text }) => text))).toEqual([
    "é😀",
    "between",
    "after",
  ]);
  expect(ctx.network.request.mock.calls.map(([{ headers }]) => headers["last-event-id"])).toEqual(["0", "1"]);
});

test("says what to look at when the daemon does not have the account", async () => {
  await expect(Readable.from(listen({}, contextGetting([[]], 400))).toArray()).rejects.toMatchObject({
    hint: expect.stringContaining("listAccounts"),
  });
});

test("reads the whole of a long message, spells its mentions, and names a voice note", async () => {
  const ctx = contextGetting([
    [JSON.stringify({ result: { data: Buffer.from("😀 \ufffc and \ufffc: all").toString("base64") } })],
  ]);
  const data = {
    message: "😀 \ufffc and",
    mentions: [
      { number: "+15550199", start: 3, length: 1 },
      { number: ACCOUNT, start: 9, length: 1 },
    ],
    attachments: [
      { id: "a", contentType: "text/x-signal-plain", filename: null, size: 20 },
      { id: "b", contentType: "audio/aac", filename: null, size: 9 },
    ],
  };
  expect(await messagesOf(envelopeOf(data), ctx)).toMatchObject([
    {
      text: "😀 @+15550199 and : all",
      isForBot: true,
      attachments: [{ name: "audio.aac", mimeType: "audio/aac", ref: "b" }],
    },
  ]);
});

test("takes a reply to the agent as meant for it, and leaves out receipts, reactions and its own", async () => {
  const ctx = contextGetting([]);
  const quote = { authorNumber: ACCOUNT, text: "Earlier" };
  expect(await messagesOf(envelopeOf({ message: "Why?", quote }), ctx)).toMatchObject([
    { isForBot: true, quote: "Earlier" },
  ]);
  for (const envelope of [
    envelopeOf(undefined),
    envelopeOf({ message: null, reaction: { emoji: "👍" } }),
    { ...envelopeOf({ message: "Mine" }), sourceNumber: ACCOUNT },
  ])
    expect(await messagesOf(envelope, ctx)).toEqual([]);
});

test("tries again only what reached nobody and may yet", () => {
  const failed = (...results) => ({
    error: { code: -1, message: "Failed", data: { response: { results } } },
  });
  expect(deliveryOf({ result: { results: [{ type: "NETWORK_FAILURE" }, { type: "SUCCESS" }] } })).toEqual({});
  expect(deliveryOf(failed({ type: "RATE_LIMIT_FAILURE", retryAfterSeconds: 7 }))).toEqual({
    retryAfterSeconds: 7,
  });
  for (const [answer, code] of [
    [failed({ type: "IDENTITY_FAILURE" }), "INVALID_INPUT"],
    [{ result: { results: [{ type: "UNREGISTERED_FAILURE" }] } }, "INVALID_INPUT"],
    [{ error: { code: -1, message: "Group not found", data: null } }, "INVALID_INPUT"],
    [{ error: { code: -32603, message: "Failed to send message", data: null } }, "NETWORK_FAILED"],
  ])
    expect(() => deliveryOf(answer)).toThrow(expect.objectContaining({ code }));
});

test("sets aside a file that is empty or too large", async () => {
  for (const size of [0, 20 * 2 ** 20 + 1])
    await expect(
      send({ chat: "ada", text: "", file: { name: "a", content: new Uint8Array(size) } }, contextGetting([])),
    ).rejects.toMatchObject({ code: "INVALID_INPUT" });
});
