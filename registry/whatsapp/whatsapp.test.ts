import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { attached, checkAdapter } from "../../tests/platforms/adapters.ts";
import { answerWith, fieldsOf } from "../../tests/platforms/markup.ts";
import { contextOf } from "../../tests/platforms/unsandboxed.ts";
import { contextWith, loopbackServer } from "../../tests/support.ts";
import { download } from "./media.ts";
import { send } from "./sending.ts";
import { callback } from "./webhook.ts";

const KEYS = {
  phoneNumberId: "1001",
  accessToken: "EAAB-1",
  appSecret: "an-app-secret",
  verifyToken: "sesame",
};
const DAY = 86_400_000;

const choicesIn = ({ interactive: { action } }) =>
  action.buttons?.map(({ reply }) => reply) ?? action.sections.flatMap(({ rows }) => rows);

function isValid(message) {
  const { messaging_product, to, recipient, type, text, interactive } = message;
  if (messaging_product !== "whatsapp" || !message[type]) return false;
  if (!/^\d+$/.test(to) && !/^[A-Z]{2}\.\w+$/.test(recipient)) return false;
  if (!interactive) return !text || (text.body.length <= 4096 && !text.preview_url);
  const choices = choicesIn(message);
  const [count, length] = interactive.type === "button" ? [3, 20] : [10, 24];
  return (
    interactive.body.text.length <= 1024 &&
    choices.length <= count &&
    (interactive.type === "list" || new Set(choices.map(({ title }) => title)).size === choices.length) &&
    choices.every(
      ({ title, description = "" }) =>
        title.isWellFormed() && title.length <= length && description.length <= 72,
    )
  );
}

/** A stand-in for the Cloud API, with the limits of Meta's OpenAPI document. Each of `errors` answers one message. */
async function graphServer() {
  const state = { sent: [], uploads: [], read: [], errors: [] };
  const server = await loopbackServer(async (request, response) => {
    const given = await fieldsOf(request);
    const refuse = (status, code) => answerWith(response, { error: { code, message: "No" } }, status);
    if (request.headers.authorization !== `Bearer ${KEYS.accessToken}`) return refuse(401, 190);
    if (request.url === "/attachment") return response.end(attached.text);
    if (request.url === "/v23.0/77")
      return answerWith(response, { url: `${server.url}/attachment`, file_size: 5 });
    if (request.url === "/v23.0/78")
      return answerWith(response, { url: `${server.url}/attachment`, file_size: 9e7 });
    if (request.url === "/v23.0/1001/media" && given.file.type === given.type)
      return answerWith(response, { id: `${state.uploads.push(given.file)}` });
    if (request.url !== "/v23.0/1001/messages") return refuse(400, 100);
    if (given.status === "read")
      return answerWith(response, { success: !!state.read.push(given.message_id) });
    const error = state.errors.shift() ?? (isValid(given) ? undefined : [400, 100]);
    if (error) return refuse(...error);
    answerWith(response, { messages: [{ id: `wamid.${state.sent.push(given)}` }] });
  });
  const config = { ...KEYS, apiUrl: `${server.url}/v23.0` };
  return Object.assign(state, {
    config,
    ctx: contextOf(config, { progress: new Map(), typedAt: new Map() }),
  });
}

let count = 0;
const messageOf = (fields) => ({
  id: `wamid.in${count++}`,
  from: "15550101",
  timestamp: `${Math.floor(Date.now() / 1000)}`,
  type: "text",
  ...fields,
});
const bodyOf = (value) =>
  JSON.stringify({
    object: "whatsapp_business_account",
    entry: [{ changes: [{ field: "messages", value: { metadata: { phone_number_id: "1001" }, ...value } }] }],
  });
const signed = (body, secret = KEYS.appSecret) => ({
  method: "POST",
  headers: { "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}` },
  body: Buffer.from(body),
});
const arriving = (value, ctx = contextOf(KEYS)) => callback(signed(bodyOf(value)), ctx).messages;

test("keeps the contract, and takes requests from Meta alone", async () => {
  const meta = await graphServer();
  let [hook, last] = ["", ""];
  async function deliver(fields) {
    if (fields) last = bodyOf({ messages: [messageOf(fields)] });
    expect((await fetch(hook, signed(last))).status).toBe(200);
  }
  const passed = await checkAdapter({
    gateway: "whatsapp",
    takesFiles: true,
    options: { plugins: [import.meta.dirname], config: { whatsapp: meta.config } },
    async onServing(url) {
      hook = `${url}/hooks/gateways/whatsapp`;
      const check = (token) => fetch(`${hook}?hub.mode=subscribe&hub.challenge=42&hub.verify_token=${token}`);
      expect(await (await check("sesame")).text()).toBe("42");
      const refused = [
        await check("barley"),
        await fetch(hook, signed(bodyOf({}), "another-secret")),
        await fetch(hook, { method: "POST", body: bodyOf({}) }),
        await fetch(hook, signed('{"entry":7}')),
      ];
      expect(refused.map(({ status }) => status)).toEqual([403, 403, 403, 400]);
    },
    say: (text, { byStranger, file }) =>
      deliver({
        ...(byStranger && { from: "15550102" }),
        ...(file
          ? {
              type: "document",
              document: { id: "77", filename: file.name, mime_type: "text/plain", caption: text },
            }
          : { text: { body: text } }),
      }),
    heard: () => meta.sent.flatMap(({ text, interactive }) => text?.body ?? interactive?.body.text ?? []),
    files: () =>
      Promise.all(
        meta.sent.flatMap(({ document }) => (document ? meta.uploads[document.id - 1].text() : [])),
      ),
    redeliver: () => deliver(undefined),
    failOnce: () => meta.errors.push([500, 131000]),
    choose(label) {
      const offer = meta.sent.at(-1);
      const reply = choicesIn(offer).find(({ title }) => title === label);
      return deliver({ type: "interactive", interactive: { [`${offer.interactive.type}_reply`]: reply } });
    },
  });
  expect(passed).toHaveLength(9);
  expect(meta.read[0]).toMatch(/^wamid\.in/);
});

test("takes a signature made by generateXHub256Sig of Meta's whatsapp 0.0.5-Alpha", () => {
  const headers = {
    "x-hub-signature-256": "sha256=7c78c7b822edc0a473c97189279d0b7219143e335799062097f5c44b2417158b",
  };
  const body = Buffer.from('{"entry":[],"note":"\\u00e9 é 😀"}');
  expect(callback({ method: "POST", headers, body }, contextOf(KEYS))).toEqual({ messages: [] });
});

test("reads voice notes, forwards, places, and people who hide their number", () => {
  const messages = [
    { type: "audio", audio: { id: "5", mime_type: "audio/ogg; codecs=opus", voice: true } },
    { text: { body: "/new" }, context: { frequently_forwarded: true } },
    { type: "location", location: { latitude: 1.5, longitude: -2 } },
    { from: undefined, from_user_id: "US.13", type: "contacts" },
  ].map(messageOf);
  expect(arriving({ messages, contacts: [{ user_id: "US.13", profile: { name: "Ada" } }] })).toMatchObject([
    { text: "", attachments: [{ name: "audio.ogg", mimeType: "audio/ogg", ref: "5" }] },
    { text: "/new", isForwarded: true },
    { text: "[A location: 1.5, -2]" },
    { chat: "US.13", from: { id: "US.13", name: "Ada" }, text: expect.stringContaining("cannot be read") },
  ]);
});

test("leaves out old replays, groups, reactions and other numbers' messages, and logs what failed", () => {
  const old = { timestamp: `${Math.floor((Date.now() - 31 * DAY) / 1000)}` };
  const messages = [old, { timestamp: undefined }, { group_id: "G" }, { type: "reaction" }].map(messageOf);
  const errors = [{ code: 131047, error_data: { details: "Too late" } }];
  const ctx = contextOf(KEYS);
  expect(arriving({ messages, statuses: [{ recipient_id: "1555", errors }, {}] }, ctx)).toEqual([]);
  expect(ctx.warnings).toEqual(["WhatsApp did not deliver to 1555: 131047: Too late"]);
  expect(arriving({ messages: [messageOf({})], metadata: { phone_number_id: "1002" } })).toEqual([]);
});

test("many long choices under a long text all arrive, once, though it is told to slow down", async () => {
  const { ctx, sent, errors } = await graphServer();
  const buttons = Array.from({ length: 25 }, (_, i) => ({ label: "😀".repeat(100), value: `v.${i}` }));
  const message = { chat: "US.13", key: "k", text: "x".repeat(1025), buttons };
  errors.push(undefined, undefined, [400, 131056]);
  expect(await send(message, ctx)).toEqual({ retryAfterSeconds: 10 });
  expect(await send(message, ctx)).toEqual({});
  expect(sent[0]).toMatchObject({ recipient: "US.13", text: { body: message.text } });
  expect(
    sent
      .slice(1)
      .flatMap(choicesIn)
      .map(({ id }) => id),
  ).toEqual(buttons.map(({ value }) => value));

  for (const other of ["No", "Yes"])
    await send(
      { chat: "1", key: "l", text: "?", buttons: ["Yes", other].map((label) => ({ label, value: "v" })) },
      ctx,
    );
  expect(sent.slice(-2).map(({ interactive }) => interactive.type)).toEqual(["button", "list"]);
});

test("a message after the 24 hours is set aside until they write again, and a bad token is waited out", async () => {
  const { ctx, sent, config } = await graphServer();
  const late = { chat: "1", key: "k", text: "Late", reply: { id: "a", time: Date.now() - DAY - 1000 } };
  for (const message of [late, { ...late, reply: undefined }])
    await expect(send(message, ctx)).rejects.toMatchObject({
      code: "INVALID_INPUT",
      hint: expect.stringContaining("resend"),
    });
  await send({ ...late, text: "New", reply: { id: "b", time: Date.now() } }, ctx);
  await send(late, ctx);
  expect(sent.map(({ text }) => text.body)).toEqual(["New", "Late"]);

  config.accessToken = "expired";
  await expect(send(late, ctx)).rejects.toMatchObject({
    code: "NETWORK_FAILED",
    message: expect.stringContaining("190"),
  });
});

test("each file goes as its own kind, and what cannot be carried is refused", async () => {
  const { ctx, sent, uploads } = await graphServer();
  const give = (name, content = "é") =>
    send({ chat: "1", file: { name, content: Buffer.from(content) } }, ctx);
  for (const name of ["a.PNG", "b.ogg", "c é.xlsx", "d.csv"]) await give(name);
  expect(sent).toMatchObject([
    { image: { id: "1" } },
    { audio: { id: "2" } },
    { document: { filename: "c é.xlsx" } },
    { document: { filename: "d.csv" } },
  ]);
  expect(uploads.map(({ type }) => type.split(/[./]/).at(-1))).toEqual(["png", "ogg", "sheet", "plain"]);
  await expect(give("e.zip", "PK\0")).rejects.toThrow("does not carry a file such as e.zip");
  await expect(download({ ref: "78" }, ctx)).rejects.toThrow("over 25 MB");
  await expect(download({ ref: "79" }, ctx)).rejects.toThrow("answered 400");
});

test("answers though its store is full", async () => {
  const { ctx, sent } = await graphServer();
  ctx.store.set = () => Promise.reject(new Error("It is full"));
  await send({ chat: "1", key: "k", text: "Hi", reply: { id: "a", time: Date.now() } }, ctx);
  expect([sent.length, ctx.warnings]).toEqual([1, [expect.stringContaining("It is full")]]);
});

test.runIf(process.env.FULL_SIZE)("watches the 24 hours of 10,000 chats, and answers one more", async () => {
  const { ctx, sent } = await graphServer();
  ctx.store = (await contextWith([])).ctx.store;
  for (let chat = 1; chat < 10_000; chat++) await ctx.store.set(`heard/${chat}`, Date.now());
  for (const chat of ["10000", "10001"])
    await send({ chat, key: chat, text: "Hi", reply: { id: "a", time: Date.now() } }, ctx);
  expect([sent.length, ctx.warnings]).toEqual([2, [expect.stringMatching(/to 10001 .*10000 keys/)]]);
});
