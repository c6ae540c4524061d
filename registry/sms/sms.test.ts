import { expect, test } from "vitest";
import { attached, checkAdapter } from "../../tests/platforms/adapters.ts";
import { answerWith, fieldsOf } from "../../tests/platforms/markup.ts";
import { contextOf } from "../../tests/platforms/unsandboxed.ts";
import { loopbackServer } from "../../tests/support.ts";
import { listen } from "./polling.ts";
import { send } from "./twilio.ts";
import { callback, signaturesOf } from "./webhook.ts";

const ACCOUNT = `AC${"0".repeat(32)}`;
const BASE = `/2010-04-01/Accounts/${ACCOUNT}/Messages`;
const KEYS = {
  accountSid: ACCOUNT,
  authToken: "an-auth-token",
  number: "+15550100",
  pollSeconds: 0.1,
  webhookUrl: "https://example.org/hooks/gateways/sms?a=b",
};
const MINUTE = 60_000;

/** A stand-in for Twilio's Message and Media resources. `log` has the newest first. */
async function twilioServer() {
  const state = { log: [], sent: [], errors: [] };
  const server = await loopbackServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, server.url);
    const refuse = (status) => answerWith(response, { message: "No" }, status);
    if (pathname === "/cdn") return response.end(attached.text);
    if (request.headers.authorization !== `Basic ${btoa(`${ACCOUNT}:an-auth-token`)}`) return refuse(401);
    const [, sid, rest] = pathname.slice(BASE.length).split("/");
    const media = state.log.find((each) => each.sid === sid)?.media;
    if (media && rest === "Media.json") return answerWith(response, { media_list: [media] });
    if (media && pathname.endsWith(`/Media/${media.sid}`))
      return response.writeHead(307, { location: "/cdn" }).end();
    if (pathname !== `${BASE}.json`) return refuse(404);
    if (request.method === "GET") {
      const all = state.log.filter(
        ({ to, date_sent }) =>
          to === query.get("To") && Date.parse(date_sent) >= Date.parse(query.get("DateSent>")),
      );
      const start = Number(query.get("PageToken"));
      const end = start + Number(query.get("PageSize"));
      query.set("PageToken", `${end}`);
      const next_page_uri = end < all.length ? `${pathname}?${query}` : null;
      return answerWith(response, { messages: all.slice(start, end), next_page_uri });
    }
    const { From, To, Body } = await fieldsOf(request);
    if (state.errors.length > 0) return refuse(state.errors.shift());
    if (From !== KEYS.number || !/^\+\d+$/.test(To) || !Body || Body.length > 1600) return refuse(400);
    answerWith(response, { sid: `SMout${state.sent.push(Body)}` }, 201);
  });
  function receive(body, { time = Date.now(), ...fields } = {}) {
    state.log.unshift({
      sid: `SM${state.log.length}`,
      from: "+15550101",
      to: KEYS.number,
      body,
      status: "received",
      date_sent: new Date(time).toUTCString(),
      num_media: fields.media ? "1" : "0",
      ...fields,
    });
    return state.log[0];
  }
  return Object.assign(state, { receive, config: { ...KEYS, apiUrl: server.url } });
}

function signed(fields, token = KEYS.authToken, url = KEYS.webhookUrl) {
  const form = new URLSearchParams(fields);
  const headers = { "x-twilio-signature": signaturesOf(token, url, form)[0] };
  return { method: "POST", headers, body: Buffer.from(`${form}`) };
}

async function poll(ctx, cursor = undefined) {
  for await (const { messages, cursor: next } of listen({ cursor }, ctx))
    return { texts: messages.map(({ text }) => text), cursor: next };
}

test("keeps the contract by polling, and answers once what the webhook brings too", async () => {
  const twilio = await twilioServer();
  let hook = "";
  const passed = await checkAdapter({
    gateway: "sms",
    takesFiles: true,
    keepsMessages: true,
    options: { plugins: [import.meta.dirname], config: { sms: twilio.config } },
    async onServing(url) {
      hook = `${url}/hooks/gateways/sms`;
      const fields = { MessageSid: "SMx", From: "+15550101", To: KEYS.number, Body: "Hi" };
      const refused = [
        signed(fields, "another-token"),
        signed(fields, undefined, "https://example.org/another"),
        { ...signed(fields), body: signed({ ...fields, Body: "Ho" }).body },
        { ...signed(fields), headers: {} },
        signed({ Body: "Hi" }),
        signed({ ...fields, Body: "x".repeat(70_000) }),
      ];
      const statuses = await Promise.all(refused.map(async (each) => (await fetch(hook, each)).status));
      expect(statuses).toEqual([403, 403, 403, 403, 400, 400]);
    },
    say: (text, { byStranger, file }) =>
      twilio.receive(text, {
        ...(byStranger && { from: "+15550102" }),
        media: file && { sid: "ME1", content_type: "text/plain" },
      }),
    heard: () => twilio.sent,
    async redeliver() {
      const { sid, from, to, body } = twilio.log[0];
      const response = await fetch(hook, signed({ MessageSid: sid, From: from, To: to, Body: body }));
      expect([response.headers.get("content-type"), await response.text()]).toEqual([
        "text/xml",
        "<Response/>",
      ]);
    },
    failOnce: () => twilio.errors.push(500),
  });
  expect(passed).toHaveLength(8);
});

test("signs as getExpectedTwilioSignature of twilio 6.3.1 does, with the port and without", () => {
  const fields = {
    To: "+15550100",
    From: "+15550101",
    Body: "é 😀 a+b&c=d\n",
    MessageSid: "SM1",
    NumMedia: "0",
  };
  const form = new URLSearchParams([...Object.entries(fields), ["a", "2"], ["a", "1"]]);
  expect(signaturesOf("an-auth-token", `${KEYS.webhookUrl}#rc=2`, form)).toEqual([
    "dzktP8Kgys0UXOiBnSIuwvvyxhQ=",
    "mOdA+hTaP3OqtUj/K/F01XDaKr8=",
  ]);
});

test("the webhook takes a file's id and not its host, only for this number, and only once it is set up", () => {
  const request = (To) =>
    signed({
      MessageSid: "MM1",
      From: "+15550101",
      To,
      NumMedia: "1",
      MediaUrl0: "https://example.org/Media/ME1",
      MediaContentType0: "audio/mp4",
    });
  expect(callback(request(KEYS.number), contextOf(KEYS)).messages).toMatchObject([
    { text: "", attachments: [{ name: "audio.m4a", mimeType: "audio/mp4", ref: "/MM1/Media/ME1" }] },
  ]);
  expect(callback(request("+15550199"), contextOf(KEYS)).messages).toBeUndefined();
  expect(() => callback(request(KEYS.number), contextOf({ ...KEYS, webhookUrl: undefined }))).toThrow(
    "signature",
  );
});

test("polling starts at the present, and gives each message once, in order, however late it is listed", async () => {
  const { receive, config } = await twilioServer();
  const ctx = contextOf(config);
  receive("ancient", { time: Date.now() - 8 * 1440 * MINUTE });
  receive("before", { time: Date.now() - 30 * MINUTE });
  expect((await poll(ctx)).texts).toEqual([]);

  const late = receive("late", { time: Date.now() - 5 * MINUTE, status: "receiving", num_media: "1" });
  const texts = Array.from({ length: 120 }, (_, i) => receive(`${i}`).body);
  const first = await poll(ctx, { since: 0, seen: [] });
  expect(first.texts).toEqual(["before", ...texts]);
  late.status = "received";
  const second = await poll(ctx, first.cursor);
  expect([second.texts, (await poll(ctx, second.cursor)).texts]).toEqual([["late"], []]);
});

test("after an outage it reads the latest 1,000 messages of 7 days", async () => {
  const { receive, config } = await twilioServer();
  const ctx = contextOf(config);
  const all = async () => (await poll(ctx, { since: 0, seen: [] })).texts;
  receive("too old", { time: Date.now() - (7 * 1440 + 1) * MINUTE });
  receive("old", { time: Date.now() - (7 * 1440 - 1) * MINUTE });
  expect(await all()).toEqual(["old"]);
  const texts = Array.from({ length: 1000 }, (_, i) => receive(`${i}`).body);
  expect([await all(), ctx.warnings]).toEqual([texts, [expect.stringContaining("oldest are not read")]]);
});

test("says when to wait, what is hopeless, and that the token is wrong", async () => {
  const { errors, config } = await twilioServer();
  errors.push(429);
  expect(await send({ chat: "+1", text: "Hi" }, contextOf(config))).toEqual({ retryAfterSeconds: 5 });
  await expect(send({ chat: "Bank", text: "Hi" }, contextOf(config))).rejects.toMatchObject({
    code: "INVALID_INPUT",
  });
  await expect(poll(contextOf({ ...config, authToken: "wrong" }))).rejects.toMatchObject({
    hint: expect.stringContaining("kernel gateway add sms"),
  });
});

test("takes no callback while its token is empty", () => {
  const request = signed({ MessageSid: "SM1", From: "+15550101", To: KEYS.number }, "");
  expect(() => callback(request, contextOf({ ...KEYS, authToken: "" }))).toThrow("signature");
});
