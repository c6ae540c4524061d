import { createCipheriv, createDecipheriv, hash } from "node:crypto";
import { EventEmitter, once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { attached, checkAdapter } from "../../tests/platforms/adapters.ts";
import { answerWith, fieldsOf } from "../../tests/platforms/markup.ts";
import { contextOf } from "../../tests/platforms/unsandboxed.ts";
import { loopbackServer, PROJECT, tempFolder } from "../../tests/support.ts";
import plugin from "./index.ts";

/** encryptAesEcb of @tencent-weixin/openclaw-weixin 2.4.9 made this of "Hello". */
const SEALED = Buffer.from("YUiUJwq4DHLcqMbnatA0mw==", "base64");
const KEY = "00112233445566778899aabbccddeeff";
const {
  gateways: [bot],
  commands: [login],
} = plugin.contributes;

function sealed(text) {
  const cipher = createCipheriv("aes-128-ecb", Buffer.from(KEY, "hex"), null);
  return Buffer.concat([cipher.update(text), cipher.final()]);
}

/** A stand-in for the API and its CDN, from Tencent's description of the protocol. */
async function botServer() {
  const state = { sent: [], log: [], calls: [], statuses: [], typing: [], failures: 0, upload: {} };
  const news = new EventEmitter();
  const methods = {
    async getupdates({ get_updates_buf }) {
      const from = Number(get_updates_buf);
      if (from >= state.log.length) await once(news, "message");
      return { msgs: state.log.slice(from), get_updates_buf: String(state.log.length) };
    },
    sendmessage({ msg }) {
      const isSound = msg.context_token && !(msg.item_list[0].text_item?.text.length > 4000);
      return state.failures-- > 0 || !isSound ? { ret: -2 } : { ret: 0, message_id: state.sent.push(msg) };
    },
    getuploadurl: (given) => Object.assign(state.upload, given) && { upload_param: "up" },
    getconfig: () => ({ ret: 0, typing_ticket: "ticket" }),
    sendtyping: ({ status }) => state.typing.push(status) && { ret: 0 },
    notifystart: () => ({ ret: 0 }),
  };
  const { url } = await loopbackServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://x");
    const [name, { authorization }] = [path.basename(pathname), request.headers];
    state.calls.push(`${name} ${searchParams.get("verify_code") ?? ""}`.trim());
    if (pathname.startsWith("/cdn/") && authorization) return response.writeHead(400).end();
    if (name === "download") return response.end(attached.text === "Hello" ? SEALED : sealed(attached.text));
    if (name === "upload") {
      state.upload.sealed = await buffer(request);
      return response.writeHead(200, { "x-encrypted-param": "down" }).end();
    }
    if (name === "get_bot_qrcode")
      return answerWith(response, { qrcode: "q", qrcode_img_content: "https://e.org/q" });
    if (name === "get_qrcode_status") return answerWith(response, state.statuses.shift());
    if (authorization !== "Bearer bot-token" || request.headers.authorizationtype !== "ilink_bot_token")
      return answerWith(response, { errcode: -14 });
    const answer = JSON.stringify(await methods[name](await fieldsOf(request)));
    response.end(answer.replace(/"message_id":"(\d+)"/g, '"message_id":$1'));
  });
  function push(message) {
    // As numbers, ids this large would be rounded into one.
    const message_id = String(2n ** 62n + BigInt(state.log.length));
    state.log.push({
      message_id,
      from_user_id: "ada",
      message_type: 1,
      context_token: "context",
      ...message,
    });
    news.emit("message");
  }
  function files() {
    const { file_item } = state.sent.findLast(({ item_list }) => item_list[0].type === 4).item_list[0];
    const decipher = createDecipheriv("aes-128-ecb", Buffer.from(atob(file_item.media.aes_key), "hex"), null);
    const content = Buffer.concat([decipher.update(state.upload.sealed), decipher.final()]);
    expect(state.upload).toMatchObject({
      media_type: 3,
      rawfilemd5: hash("md5", content),
      filesize: state.upload.sealed.length,
    });
    return [content.toString()];
  }
  const config = { token: "bot-token", apiUrl: url, cdnUrl: `${url}/cdn` };
  return Object.assign(state, { url, push, files, config });
}

async function firstMessages(ctx, cursor) {
  for await (const { messages } of bot.listen({ cursor }, ctx)) if (messages) return messages;
}

test("keeps the contract", async () => {
  const server = await botServer();
  const folder = path.join(tempFolder(), "wechat-bot");
  fs.cpSync(import.meta.dirname, folder, { recursive: true });
  // The kernel has the plugin's one package too.
  fs.cpSync(path.join(PROJECT, "node_modules/uqr"), path.join(folder, "node_modules/uqr"), {
    recursive: true,
  });
  function say(text, { byStranger, file } = {}) {
    const media = { encrypt_query_param: "p", aes_key: btoa(KEY) };
    const item = file ? { file_item: { file_name: file.name, media } } : { text_item: { text } };
    server.push({ from_user_id: byStranger ? "eve" : "ada", item_list: [item] });
  }
  const passed = await checkAdapter({
    gateway: "wechat-bot",
    takesFiles: true,
    keepsMessages: true,
    say,
    files: server.files,
    options: { plugins: [folder], config: { "wechat-bot": server.config } },
    heard: () => server.sent.flatMap(({ item_list: [item] }) => item.text_item?.text ?? []),
    redeliver: () => server.push(server.log.at(-1)),
    failOnce: () => (server.failures = 1),
    choose: () => say("1"),
  });
  expect(passed).toHaveLength(10);
});

test("reads pictures, voice notes and quotes from the start, when the cursor is another sign-in's", async () => {
  const server = await botServer();
  const ctx = contextOf(server.config, plugin.activate());
  const media = {
    full_url: `${server.url}/cdn/download`,
    aes_key: Buffer.from(KEY, "hex").toString("base64"),
  };
  for (const item of [
    { image_item: { aeskey: KEY, media: { ...media, aes_key: "" } } },
    { voice_item: { media, encode_type: 6 } },
    { voice_item: { media, text: "spoken" } },
    { text_item: { text: '"message_id": 7' }, ref_msg: { message_item: { text_item: { text: "Q" } } } },
  ])
    server.push({ item_list: [item] });
  server.push({ message_type: 2 });
  server.push({ group_id: "g" });
  const messages = await firstMessages(ctx, ["another", "5"]);
  expect(messages).toMatchObject([
    { id: "4611686018427387904", attachments: [{ name: "photo.jpg" }] },
    { id: "4611686018427387905", attachments: [{ name: "voice.silk", mimeType: "audio/silk" }] },
    { text: "spoken", attachments: [] },
    { text: '"message_id": 7', quote: "Q" },
  ]);
  for (const { attachments } of messages.slice(0, 2))
    expect(String(await bot.download(attachments[0], ctx))).toBe("Hello");
});

test("ends the typing with its reply, and writes first with the last reply's token", async () => {
  const server = await botServer();
  const ctx = contextOf(server.config, plugin.activate());
  await bot.typing({ chat: "ada", reply: "c1" }, ctx);
  await bot.send({ chat: "ada", key: "a", text: "Hi", reply: "c1" }, ctx);
  await bot.send({ chat: "ada", key: "b", file: { name: "a.png", content: Buffer.alloc(16) } }, ctx);
  expect(server).toMatchObject({ typing: [1, 2], upload: { media_type: 1 } });
  expect(server.sent[1]).toMatchObject({
    context_token: "c1",
    item_list: [{ type: 2, image_item: { mid_size: 32 } }],
  });
});

test("leaves the server alone once its token is stale, until it has another", async () => {
  const server = await botServer();
  const config = { ...server.config, token: "stale" };
  const ctx = contextOf(config, plugin.activate());
  for (const _ of [1, 2])
    await expect(firstMessages(ctx)).rejects.toMatchObject({ hint: expect.stringContaining("login") });
  expect(server.calls).toHaveLength(1);
  config.token = "bot-token";
  server.push({});
  expect(await firstMessages(ctx)).toHaveLength(1);
});

test("signs in with the phone's digits, prints only the token, and then uses the host that it was given", async () => {
  const server = await botServer();
  const answers = ["11", " 42 "];
  const ctx = contextOf(server.config, plugin.activate(), {
    setTimeout: (callback) => callback(),
    service: () => ({ ask: async () => ({ answered: true, answer: answers.shift() }) }),
  });
  server.statuses.push(
    ...["wait", "need_verifycode", "need_verifycode", "scaned"].map((status) => ({ status })),
    { status: "confirmed", bot_token: "bot-token", baseurl: `${server.url}/` },
    { status: "expired" },
  );
  const shown = (await Readable.from(login.run({}, ctx)).toArray()).map(login.render);
  expect(shown[0].err).toMatch(/█[\s\S]*https:\/\/e\.org\/q/);
  expect(shown.map(({ out }) => out).join("")).toBe("bot-token\n");
  expect(server.calls.slice(1).map((call) => call.split(" ")[1])).toEqual([
    undefined,
    undefined,
    "11",
    "42",
    undefined,
  ]);
  await expect(Readable.from(login.run({}, ctx)).toArray()).rejects.toThrow("expired");
  server.config.apiUrl = undefined;
  expect(await bot.send({ chat: "ada", text: "Hi", reply: "c" }, ctx)).toEqual({ id: "1" });
});
