import { createCipheriv, hash } from "node:crypto";
import { Readable } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocketServer } from "ws";
import { attached, checkAdapter } from "../../tests/platforms/adapters.ts";
import { contextOf } from "../../tests/platforms/unsandboxed.ts";
import { loopbackServer } from "../../tests/support.ts";
import plugin from "./index.ts";

/** decryptFile of @wecom/aibot-node-sdk 1.0.7 makes "Hello" of these. */
const AES_KEY = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";
const SEALED = Buffer.from("/aLZ5ZX0qjX0+WSji1VucmTiT2Z3X+2EHy7uDH6qcHI=", "base64");
const SUBSCRIBED = { headers: { req_id: "aibot_subscribe_1" }, errcode: 0 };
const [wecom] = plugin.contributes.gateways;

/** For a text of whole blocks. WeCom pads to 32 bytes. */
function sealed(text) {
  const key = Buffer.from(AES_KEY, "base64");
  const cipher = createCipheriv("aes-256-cbc", key, key.subarray(0, 16)).setAutoPadding(false);
  return Buffer.concat([cipher.update(text), cipher.update(Buffer.alloc(32, 32)), cipher.final()]);
}

const fileServer = () =>
  loopbackServer((request, response) =>
    request.url === "/expired"
      ? response.writeHead(403).end()
      : response
          .writeHead(200, { "content-disposition": `attachment; filename="${request.url.slice(1)}"` })
          .end(attached.text === "Hello" ? SEALED : sealed(attached.text)),
  );

const callbackOf = (body) => ({
  cmd: "aibot_msg_callback",
  headers: { req_id: "r" },
  body: { msgid: "1", chattype: "single", from: { userid: "ada" }, ...body },
});

/** A stand-in for the long connection, from Tencent's SDK. */
async function wecomServer() {
  const state = { sent: [], files: [], failures: 0, socket: undefined };
  const { server, url, host } = await fileServer();
  let upload: { chunks: Buffer[] };
  const commands = {
    aibot_upload_media_init(body) {
      upload = { ...body, chunks: [] };
      return { upload_id: "u" };
    },
    aibot_upload_media_chunk({ chunk_index, base64_data }) {
      upload.chunks[chunk_index] = Buffer.from(base64_data, "base64");
      return upload.chunks[chunk_index].length <= 512 * 1024 && {};
    },
    aibot_upload_media_finish: () =>
      upload.chunks.length === upload.total_chunks &&
      hash("md5", Buffer.concat(upload.chunks)) === upload.md5 && { media_id: "m" },
    aibot_send_msg({ markdown, file }) {
      if (state.failures-- > 0 || Buffer.byteLength(markdown?.content ?? "") > 20_480) return false;
      if (markdown) state.sent.push(markdown.content);
      if (file?.media_id === "m") state.files.push(Buffer.concat(upload.chunks).toString());
      return {};
    },
  };
  new WebSocketServer({ server }).on("connection", (socket) =>
    socket.on("message", (data) => {
      const { cmd, headers, body } = JSON.parse(data);
      if (cmd === "aibot_subscribe" && body.bot_id === "bot" && body.secret === "bot-secret")
        state.socket = socket;
      const result = state.socket === socket && (commands[cmd]?.(body) ?? {});
      socket.send(
        JSON.stringify({ headers, errcode: result ? 0 : 1, errmsg: "why", body: result || undefined }),
      );
    }),
  );
  return Object.assign(state, {
    url,
    config: { botId: "bot", secret: "bot-secret", socketUrl: `ws://${host}` },
  });
}

/** Listens to a socket that gives these frames. A number stands for a silence of that many seconds. */
async function listenTo(frames, config = {}, written = []) {
  const clock = vi.spyOn(Date, "now").mockReturnValue(0);
  onTestFinished(() => clock.mockRestore());
  function* messages() {
    for (const frame of frames) {
      if (typeof frame === "number") clock.mockReturnValue(Date.now() + frame * 1000);
      yield typeof frame === "object" ? JSON.stringify(frame) : typeof frame === "string" ? frame : "";
    }
  }
  const ctx = contextOf(config, {});
  ctx.network.socket = async () => ({
    messages: messages(),
    send: async (text) => written.push(JSON.parse(text).cmd),
  });
  return (await Readable.from(wecom.listen({}, ctx)).toArray()).flatMap(({ messages = [] }) => messages);
}

test("keeps the contract", async () => {
  const server = await wecomServer();
  let [last, count] = ["", 0];
  const say = (content, { byStranger, inGroup, file } = {}) => {
    // WeCom keeps to itself what does not mention the bot.
    if (inGroup === "in passing") return;
    const body = {
      msgid: `m${++count}`,
      from: { userid: byStranger ? "eve" : "ada" },
      ...(inGroup && { chattype: "group", chatid: "wr1" }),
      ...(file
        ? { file: { url: `${server.url}/${encodeURIComponent(file.name)}`, aeskey: AES_KEY } }
        : { text: { content: inGroup ? `@Bot ${content}` : content } }),
    };
    last = JSON.stringify(callbackOf(body));
    server.socket.send(last);
  };
  const passed = await checkAdapter({
    gateway: "wecom",
    hasGroups: true,
    takesFiles: true,
    say,
    options: { plugins: [import.meta.dirname], config: { wecom: server.config }, network: "real" },
    heard: () => server.sent,
    files: () => server.files,
    redeliver: () => server.socket.send(last),
    failOnce: () => (server.failures = 1),
    choose: () => say("1"),
  });
  expect(passed).toHaveLength(10);
});

test("says why the link has ended, and pings until then", async () => {
  await expect(listenTo([{ ...SUBSCRIBED, errcode: 1, errmsg: "bad secret" }])).rejects.toThrow(
    "1: bad secret",
  );
  const ousted = { cmd: "aibot_event_callback", body: { event: { eventtype: "disconnected_event" } } };
  await expect(listenTo([SUBSCRIBED, ousted])).rejects.toMatchObject({ code: "CONFLICT" });
  await expect(listenTo([25])).rejects.toThrow("stopped answering");
  const written = [];
  await expect(listenTo([SUBSCRIBED, 30, 30, 30], {}, written)).rejects.toThrow("stopped answering");
  expect(written).toEqual(["aibot_subscribe", "ping", "ping"]);
});

test("reads mixed messages, voice notes and quotes, and passes over what is no message", async () => {
  const { url } = await fileServer();
  const image = { url: `${url}/${encodeURIComponent("图 1.png")}`, aeskey: AES_KEY };
  const msg_item = [{ text: { content: "@My Bot see" } }, { image }];
  const messages = await listenTo(
    [
      ...[SUBSCRIBED, "not JSON", callbackOf({ from: undefined })],
      callbackOf({
        chattype: "group",
        chatid: "wr1",
        mixed: { msg_item },
        quote: { text: { content: "Q" } },
      }),
      JSON.stringify(callbackOf({ voice: { content: "spo#ken" } })).replace("#", "\u0014"),
      callbackOf({ file: { url: `${url}/expired` } }),
    ],
    { botName: "My Bot" },
  );
  expect(messages).toMatchObject([
    { chat: "wr1", text: "see", quote: "Q", attachments: [{ name: "图 1.png", mimeType: "image/png" }] },
    { chat: "ada", text: "spoken" },
    { attachments: [{ name: "file" }] },
  ]);
  const download = (sealed) => wecom.download({ ref: JSON.stringify(sealed) }, contextOf({}));
  await expect(download({ url: `${url}/expired` })).rejects.toThrow("five minutes");
  await expect(download({ ...image, aeskey: btoa("x".repeat(32)) })).rejects.toThrow("does not decrypt");
});

test("sends a file in chunks as the kind that fits", async () => {
  const asked = [];
  const ctx = contextOf({}, { link: { ask: async (_, __, body) => asked.push(body) && { media_id: "m" } } });
  const send = (name, size) =>
    wecom.send({ chat: "ada", text: "", file: { name, content: Buffer.alloc(size) } }, ctx);
  await send("a.png", 512 * 1024 + 1);
  expect(asked).toMatchObject([
    { type: "image", total_chunks: 2 },
    { chunk_index: 0 },
    { chunk_index: 1, base64_data: "AA==" },
    {},
    { chatid: "ada", msgtype: "image", image: { media_id: "m" } },
  ]);
  await expect(send("a.png", 21 * 1024 * 1024)).rejects.toThrow("20 MB");
});
