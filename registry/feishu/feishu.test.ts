import { createCipheriv, createHash, randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { attached, checkAdapter } from "../../tests/platforms/adapters.ts";
import { answerWith, fieldsOf } from "../../tests/platforms/markup.ts";
import { loopbackServer } from "../../tests/support.ts";
import { messagesOf } from "./events.ts";
import { acknowledgement, frameIn, ping } from "./frames.ts";

const KEY = "an-encrypt-key";

/** @larksuiteoapi/node-sdk 1.74.0 wrote `ping` and `event`, and reads or accepts the others. */
const SDK = {
  ping: "0800100018f681801020002a0c0a0474797065120470696e67",
  event:
    "080710c5ffffffffffffffff0118f681801020012a0d0a047479706512056576656e74420b7b2261223a22e9a39e227d4a024c31",
  ack: "080710c5ffffffffffffffff0118f681801020012a0d0a047479706512056576656e744a024c312a0b0a0662697a5f7274120135420c7b22636f6465223a3230307d",
  check: "BwcHBwcHBwcHBwcHBwcHB6tcK+g5gf/Lb8pYSGMk+6wBNDpBRjHEScBxPwtRyXthiNT0THcrKb52sYEthTEzOw==",
  encrypted:
    "BwcHBwcHBwcHBwcHBwcHB9xKt0o0RyPWppbtw2XxfloOi2vsiR/G0EZ4MbzqYzz3grK28O0cxD9CedcpNztmANppfPGbpzeHaI2H69Fub7JmFKfXMxf1LerTAJTezw5S",
  signature: "eaac169235a267f0cdb6538a1cb0abaf11f5ded960b19386553b2a7bab5c760e",
};

function frameOf(headers, payload) {
  const field = (id, bytes) => {
    const { length } = bytes;
    return Buffer.from([
      id * 8 + 2,
      ...(length < 128 ? [length] : [128 + (length % 128), length >> 7]),
      ...bytes,
    ]);
  };
  const pairs = Object.entries(headers).map((pair) =>
    field(5, Buffer.concat(pair.map((text, i) => field(i + 1, Buffer.from(String(text)))))),
  );
  return Buffer.concat([Buffer.from("0801100118072001", "hex"), ...pairs, field(8, payload)]);
}

let count = 0;
const eventOf = (content, message = {}, from = "ou_ada") => ({
  header: { event_type: "im.message.receive_v1" },
  event: {
    sender: { sender_id: { open_id: from }, sender_type: "user" },
    message: {
      message_id: `om_${count++}`,
      chat_id: `oc_${from}`,
      chat_type: "p2p",
      message_type: "text",
      create_time: String(Date.now()),
      content: JSON.stringify(content),
      ...message,
    },
  },
});
const BOT = { key: "@_user_1", name: "Bot", id: { open_id: "ou_bot" } };

/** A stand-in for the API and the persistent connection. Its token expires with the third message. */
async function feishuServer() {
  const state = {
    sent: [],
    files: [],
    tokens: 0,
    token: "",
    failures: 0,
    pings: 0,
    unacknowledged: new Map(),
  };
  const server = await loopbackServer(async (request, response) => {
    const [path, given] = [request.url.replace("/open-apis/", ""), await fieldsOf(request)];
    const ok = (fields) => void answerWith(response, { code: 0, ...fields });
    const refuse = (code) => void answerWith(response, { code }, 400, { "x-ogw-ratelimit-reset": "0.1" });
    if (path === "/callback/ws/endpoint" && given.AppSecret === "a-secret")
      return ok({
        data: { URL: `ws://${server.host}/?service_id=33554678`, ClientConfig: { PingInterval: 90 } },
      });
    if (path === "auth/v3/tenant_access_token/internal" && given.app_secret === "a-secret") {
      state.token = `t-${++state.tokens}`;
      return ok({ tenant_access_token: state.token, expire: 7200 });
    }
    if (request.headers.authorization !== `Bearer ${state.token}`) return refuse(99991663);
    if (path === "bot/v3/info") return ok({ bot: { open_id: "ou_bot" } });
    if (/^im\/v1\/messages\/om_\d+\/resources\/f1\?type=file$/.test(path))
      return void response.end(attached.text);
    if (path === "im/v1/files") return ok({ data: { file_key: state.files.push(await given.file.text()) } });
    if (state.failures-- > 0) return refuse(230020);
    const content = JSON.parse(given.content);
    const element = content.zh_cn?.content[0][0];
    if (Buffer.byteLength(JSON.stringify(given)) > 30_000) return refuse(230025);
    if (!given.uuid) return refuse(230001);
    if (state.sent.push({ path, ...given, ...content, ...element }) === 3) state.token = "expired";
    ok({ data: { message_id: "om_sent" } });
  });
  const sockets = new WebSocketServer({ server: server.server }).on("connection", (socket) => {
    socket.on("message", (bytes) => {
      if (bytes.toString("hex") === SDK.ping) state.pings++;
      else state.unacknowledged.delete(frameIn(bytes).headers.message_id);
    });
    for (const frame of [...state.unacknowledged.values()].flat()) socket.send(frame);
  });
  /** In two pieces, the second first. */
  function push(event) {
    const [bytes, id] = [Buffer.from(JSON.stringify(event)), `f${count++}`];
    const frames = [bytes.subarray(0, 50), bytes.subarray(50)]
      .map((piece, seq) => frameOf({ type: "event", message_id: id, sum: 2, seq }, piece))
      .reverse();
    state.unacknowledged.set(id, frames);
    for (const socket of sockets.clients) for (const frame of frames) socket.send(frame);
  }
  return Object.assign(state, {
    push,
    config: { appId: "cli_1", encryptSecret: KEY, appSecret: "a-secret", apiUrl: server.url },
  });
}

const sha256 = (text) => createHash("sha256").update(text).digest();
function encrypted(event) {
  const iv = randomBytes(16);
  const cipher = createCipheriv("aes-256-cbc", sha256(KEY), iv);
  const bytes = Buffer.concat([iv, cipher.update(JSON.stringify(event)), cipher.final()]);
  return JSON.stringify({ encrypt: bytes.toString("base64") });
}
async function post(url, body, signature = sha256(`1700000000n1${KEY}${body}`).toString("hex")) {
  const signed = { "x-lark-request-timestamp": "1700000000", "x-lark-request-nonce": "n1" };
  const headers = { ...signed, "x-lark-signature": signature };
  const response = await fetch(`${url}/hooks/gateways/feishu`, { method: "POST", headers, body });
  return [response.status, await response.text()];
}

async function checkCallbacks(url) {
  expect(await post(url, JSON.stringify({ encrypt: SDK.check }), "")).toEqual([200, '{"challenge":"ab-12"}']);
  expect(await post(url, JSON.stringify({ encrypt: SDK.encrypted }), SDK.signature)).toEqual([200, "{}"]);

  const forged = await post(url, encrypted(eventOf({ text: "Forged" })), SDK.signature);
  expect(forged[0]).toBe(403);
  for (const body of ["{", '{"encrypt":"AAAA"}', '{"type":"url_verification","challenge":"a"}'])
    expect(await post(url, body, "")).toEqual(forged);
  expect((await post(url, encrypted(eventOf({ text: "Old" }, { create_time: "1700000000000" }))))[0]).toBe(
    403,
  );
  expect((await post(url, "{"))[0]).toBe(400);
}

test("keeps the contract, acknowledges each event, renews an expired token, and takes only signed callbacks", async () => {
  const feishu = await feishuServer();
  let [event, hook] = [{}, ""];
  const passed = await checkAdapter({
    gateway: "feishu",
    hasGroups: true,
    takesFiles: true,
    keepsMessages: true,
    options: { plugins: [import.meta.dirname], network: "real", config: { feishu: feishu.config } },
    onServing(url) {
      hook = url;
      return checkCallbacks(url);
    },
    /** A group's thread comes as callbacks, each of them twice, and the rest on the socket. */
    async say(text, { byStranger, inGroup, file }) {
      const mentions = inGroup === "mentioning" ? [BOT] : [];
      const where = inGroup && {
        chat_id: "oc_group",
        chat_type: "group",
        thread_id: "omt_1",
        root_id: "om_root",
        mentions,
      };
      event = file
        ? eventOf({ file_key: "f1", file_name: file.name }, { message_type: "file" })
        : eventOf(
            { text: mentions[0] ? `@_user_1 ${text}` : text },
            where,
            byStranger ? "ou_eve" : undefined,
          );
      if (!inGroup) return feishu.push(event);
      for (const body of Array(2).fill(encrypted(event))) await post(hook, body);
    },
    heard: () => feishu.sent.flatMap(({ text }) => text ?? []),
    files: () => feishu.sent.flatMap(({ file_key }) => feishu.files[file_key - 1] ?? []),
    redeliver: () => feishu.push(event),
    failOnce: () => (feishu.failures = 1),
    choose: (label) =>
      feishu.push(eventOf({ text: new RegExp(`\\[(\\d+)\\] ${label}`).exec(feishu.sent.at(-1).text)[1] })),
  });
  expect([passed.length, feishu.unacknowledged.size]).toEqual([11, 0]);
  expect(feishu.sent.filter(({ reply_in_thread }) => reply_in_thread)).toMatchObject([
    { path: "im/v1/messages/om_root/reply", text: "Said group." },
  ]);
  expect(feishu.pings).toBe(2);
});

test("reads and writes frames as the official SDK does, and refuses one that is cut short", () => {
  const bytes = Buffer.from(SDK.event, "hex");
  const frame = frameIn(bytes);
  expect([frame.headers, String(frame.payload)]).toEqual([{ type: "event" }, '{"a":"飞"}']);
  expect([ping(33554678), acknowledgement(frame, 5)].map((each) => each.toString("hex"))).toEqual([
    SDK.ping,
    SDK.ack,
  ]);
  expect(() => frameIn(bytes.subarray(0, -1))).toThrow("cannot be read");
});

test("reads posts, voice notes and videos, and says when it cannot read a message", () => {
  const read = (type, content, mentions = []) =>
    messagesOf(eventOf(content, { message_id: "m", message_type: type, mentions }), "ou_bot")[0];
  const lines = [
    [
      { tag: "at", user_id: "@_user_1" },
      { tag: "at", user_id: "@_user_10" },
    ],
    [
      { tag: "a", text: "here", href: "https://example.org" },
      { tag: "img", image_key: "../i" },
    ],
  ];
  expect(
    read("post", { title: "Look", content: lines }, [BOT, { key: "@_user_10", name: "Bo", id: {} }]),
  ).toMatchObject({
    text: "Look\n@Bo\n[here](https://example.org)",
    attachments: [{ ref: "m/resources/..%2Fi?type=image" }],
  });
  expect(read("audio", { file_key: "v" }).attachments).toMatchObject([
    { name: "voice.ogg", mimeType: "audio/ogg" },
  ]);
  expect(read("media", { file_key: "v", image_key: "i" }).attachments).toMatchObject([
    { ref: "m/resources/v?type=file" },
  ]);
  expect(read("sticker", { file_key: "s" })).toMatchObject({
    text: expect.stringContaining("sticker"),
    attachments: [],
  });
});
