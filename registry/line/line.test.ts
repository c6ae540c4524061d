import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { attached, checkAdapter } from "../../tests/platforms/adapters.ts";
import { answerWith, fieldsOf } from "../../tests/platforms/markup.ts";
import { contextOf } from "../../tests/platforms/unsandboxed.ts";
import { loopbackServer } from "../../tests/support.ts";
import plugin from "./index.ts";

const SECRET = "channel-secret";
const [line] = plugin.contributes.gateways;

/** A stand-in for the Messaging API, from its reference. */
async function lineServer() {
  const state = { sent: [], failures: 0, tokens: 0, quota: 100, replyTokens: new Set(), keys: new Set() };
  const { url } = await loopbackServer(async (request, response) => {
    const [name, given] = [request.url.split("/").at(-1), await fieldsOf(request)];
    const refuse = (status, message) => answerWith(response, { message }, status);
    if (name === "token")
      return given.client_id === "17" && given.client_secret === SECRET
        ? answerWith(response, { access_token: `t${++state.tokens}`, expires_in: 900 })
        : refuse(400, "invalid_request");
    if (request.headers.authorization !== `Bearer t${state.tokens}`)
      return refuse(401, "Authentication failed");
    if (name === "content") return response.end(attached.text);
    if (name === "start") return answerWith(response, {}, 202);
    if (state.failures-- > 0) return refuse(500, "Internal server error");
    const [{ text }, key] = [given.messages[0], request.headers["x-line-retry-key"]];
    if (text.length > 5000) return refuse(400, "Length must be between 0 and 5000");
    if (name === "reply" && (key || !state.replyTokens.delete(given.replyToken)))
      return refuse(400, "Invalid reply token");
    if (name === "push") {
      if (!/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(key)) return refuse(400, "Invalid retry key");
      if (state.keys.has(key)) return refuse(409, "The retry key is already accepted");
      if (state.quota-- <= 0) return refuse(429, "You have reached your monthly limit.");
      state.keys.add(key);
    }
    answerWith(response, { sentMessages: [{ id: `s${state.sent.push({ by: name, text })}` }] });
  });
  const config = { channelId: 17, channelSecret: SECRET, apiUrl: url, dataUrl: url };
  return Object.assign(state, { config, ctx: contextOf(config, plugin.activate()) });
}

function signed(events, secret = SECRET) {
  const body = Buffer.from(JSON.stringify({ destination: "U0", events }));
  const headers = { "x-line-signature": createHmac("sha256", secret).update(body).digest("base64") };
  return { method: "POST", headers, body };
}

const eventOf = (message, more = {}) => ({
  type: "message",
  mode: "active",
  timestamp: Date.now(),
  source: { userId: "U1" },
  message: { id: "1", ...message },
  ...more,
});

test("keeps the contract, and pushes only what no reply token can carry", async () => {
  const server = await lineServer();
  let [url, last, count] = ["", undefined, 0];
  const post = async () => expect((await fetch(`${url}/hooks/gateways/line`, last)).status).toBe(200);
  const passed = await checkAdapter({
    gateway: "line",
    hasGroups: true,
    takesFiles: true,
    options: { plugins: [import.meta.dirname], config: { line: server.config } },
    onServing: (given) => (url = given),
    say(text, { byStranger, inGroup, file }) {
      const id = String(++count);
      const mention = { mentionees: [{ index: 0, length: 4, isSelf: true }] };
      const words = inGroup === "mentioning" ? { text: `@bot ${text}`, mention } : { text };
      const message = file ? { type: "file", fileName: file.name } : { type: "text", ...words };
      const source = { userId: byStranger ? "U2" : "U1", groupId: inGroup && "C1" };
      server.replyTokens.add(`r${id}`);
      last = signed([eventOf({ ...message, id }, { source, replyToken: `r${id}` })]);
      return post();
    },
    heard: () => server.sent.map(({ text }) => text),
    redeliver: post,
    failOnce: () => (server.failures = 1),
  });
  expect(passed).toHaveLength(8);
  expect(server.sent.filter(({ by }) => by === "push").map(({ text }) => text[0])).toEqual(["w", "w", "w"]);
});

test("refuses a forged, old or malformed callback", async () => {
  const { ctx } = await lineServer();
  // validateSignature of @line/bot-sdk 11.0.0 takes this for that body.
  const headers = { "x-line-signature": "W3dP9Bhbu4pAfrrGKmS3sZ+m7GXhMWYtP0X+0oJHG4w=" };
  expect(await line.callback({ ...signed([]), headers }, ctx)).toEqual({ messages: [] });
  const old = eventOf({ type: "text", text: "Hi" }, { timestamp: Date.now() - 2 * 86_400_000 });
  for (const request of [signed([], "forged"), { ...signed([]), headers: {} }, signed([old])])
    await expect(line.callback(request, ctx)).rejects.toMatchObject({ code: "CAPABILITY_DENIED" });
  await expect(line.callback(signed("none"), ctx)).rejects.toMatchObject({ code: "INVALID_INPUT" });
});

test("reads mentions, replies to the bot, voice notes, albums and places", async () => {
  const { ctx } = await lineServer();
  const { id } = await line.send({ chat: "C1", text: "Hi", key: "k" }, ctx);
  const inGroup = (message) =>
    eventOf({ type: "text", ...message }, { source: { userId: "U1", groupId: "C1" } });
  const { messages } = await line.callback(
    signed([
      inGroup({ text: "😀@bot hi", mention: { mentionees: [{ index: 2, length: 4, isSelf: true }] } }),
      inGroup({ text: "yes", quotedMessageId: id }),
      inGroup({ text: "@Ada no", quotedMessageId: "x", mention: { mentionees: [{ index: 0, length: 4 }] } }),
      eventOf({ type: "audio" }),
      eventOf({ type: "image", imageSet: { id: "set" } }),
      eventOf({ type: "location", title: "Home", latitude: 35.6, longitude: 139.7 }),
      eventOf({ type: "text", text: "for another channel" }, { mode: "standby" }),
      { type: "follow" },
    ]),
    ctx,
  );
  expect(messages).toMatchObject([
    { text: "😀 hi", isForBot: true },
    { text: "yes", isForBot: true },
    { text: "@Ada no", isForBot: false },
    { attachments: [{ name: "voice.m4a", mimeType: "audio/mp4" }] },
    { album: "set" },
    { text: "[Location: Home, 35.6 139.7]" },
  ]);
});

test("renews an expired token once, pushes a repeat once, and says when the quota is spent", async () => {
  const server = await lineServer();
  const send = (key) => line.send({ chat: "U1", text: key, key, reply: "expired" }, server.ctx);
  await send("a");
  server.tokens++;
  await send("a");
  expect(server).toMatchObject({ tokens: 3, sent: [{ by: "push", text: "a" }] });
  server.quota = 0;
  await expect(send("b")).rejects.toMatchObject({
    code: "INVALID_INPUT",
    message: expect.stringContaining("used up"),
  });
});

test("takes no callback while its secret is empty", async () => {
  await expect(line.callback(signed([], ""), contextOf({ channelSecret: "" }))).rejects.toThrow("signature");
});
