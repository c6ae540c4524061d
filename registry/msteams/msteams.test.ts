import { createHmac, generateKeyPairSync, sign } from "node:crypto";
import { AccessToken } from "agent-kernel/sdk";
import { expect, onTestFinished, test, vi } from "vitest";
import { attached, checkAdapter } from "../../tests/platforms/adapters.ts";
import { answerWith, asRead, fieldsOf } from "../../tests/platforms/markup.ts";
import { contextOf } from "../../tests/platforms/unsandboxed.ts";
import { loopbackServer } from "../../tests/support.ts";
import { callback } from "./activities.ts";
import { download } from "./files.ts";
import { edit, send } from "./sending.ts";
import { SigningKeys } from "./signing-keys.ts";

const APP = "11111111-2222-3333-4444-55555555555a";
const BOT = `28:${APP}`;
const [KEY, OTHER] = [0, 1].map(() => generateKeyPairSync("rsa", { modulusLength: 1024 }));
const listed = (kid, { publicKey }, endorsements = ["msteams"]) => ({
  ...publicKey.export({ format: "jwk" }),
  kid,
  endorsements,
});
const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;

/** A stand-in for Microsoft's login and keys, the Bot Connector, and OneDrive. */
async function microsoft() {
  const state = {
    keys: [listed("k1", KEY)],
    fetches: 0,
    logins: 0,
    token: "",
    sent: [],
    uploads: [],
    errors: [],
  };
  const server = await loopbackServer(async (request, response) => {
    const { url, method, headers } = request;
    const given = await fieldsOf(request);
    const refuse = (status) => answerWith(response, { error: {} }, status);
    if (url === "/openid") return answerWith(response, { jwks_uri: `${server.url}/keys` });
    if (url === "/keys") return answerWith(response, { keys: state.keys, fetches: state.fetches++ });
    if (url === "/contoso/oauth2/v2.0/token") {
      const wanted = ["client_credentials", "https://api.botframework.com/.default", APP, "a-client-secret"];
      if (`${[given.grant_type, given.scope, given.client_id, given.client_secret]}` !== `${wanted}`)
        return answerWith(response, { error_description: "AADSTS7000215" }, 401);
      state.token = `token-${++state.logins}`;
      return answerWith(response, { access_token: state.token, expires_in: 3600 });
    }
    if (url === "/drive") {
      if (headers.authorization) return refuse(401);
      if (method === "GET") return response.end(attached.text);
      if (headers["content-range"] !== `bytes 0-${given.raw.length - 1}/${given.raw.length}`)
        return refuse(416);
      return answerWith(response, { id: state.uploads.push(given.raw) }, 201);
    }
    if (headers.authorization !== `Bearer ${state.token}`) return refuse(401);
    if (url === "/amer/v3/attachments/1") return response.end("Picture");
    const [, region, conversation, id] =
      /^\/(\w+)\/v3\/conversations\/([^/]+)\/activities(?:\/(\d+))?$/.exec(url) ?? [];
    if (!conversation || method !== (id ? "PUT" : "POST")) return refuse(404);
    if (given.type === "typing") return answerWith(response, {});
    if (JSON.stringify(given).length * 2 > 100_000) return refuse(413);
    if (state.errors.length > 0) return refuse(state.errors.shift());
    const at = Number(id ?? state.sent.length);
    state.sent[at] = { ...given, region, conversation: decodeURIComponent(conversation) };
    answerWith(response, { id: `${at}` }, 201);
  });
  const serviceUrl = `${server.url}/amer/`;
  function bearer(claims = {}, head = {}, signer = (text) => sign("sha256", text, KEY.privateKey)) {
    const usual = { iss: "https://api.botframework.com", aud: APP, serviceurl: serviceUrl };
    const text = [
      { alg: "RS256", kid: "k1", ...head },
      { ...usual, nbf: inSeconds(0), exp: inSeconds(3600), ...claims },
    ]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    return `Bearer ${text}.${signer(Buffer.from(text)).toString("base64url")}`;
  }
  let count = 0;
  const activityOf = (fields) =>
    JSON.stringify({
      type: "message",
      id: `in${count++}`,
      channelId: "msteams",
      serviceUrl,
      recipient: { id: BOT },
      from: { id: "29:ada" },
      conversation: { id: "a:ada", conversationType: "personal" },
      ...fields,
    });
  const config = {
    appId: APP,
    tenantId: "contoso",
    clientSecret: "a-client-secret",
    apiUrl: `${server.url}/teams`,
    loginUrl: server.url,
    metadataUrl: `${server.url}/openid`,
  };
  const ctx = contextOf(config, { token: new AccessToken(), keys: new SigningKeys() });
  const arrive = async (fields = {}, authorization = bearer()) =>
    (await callback({ headers: { authorization }, body: Buffer.from(activityOf(fields)) }, ctx)).messages;
  return Object.assign(state, { url: server.url, serviceUrl, config, ctx, bearer, activityOf, arrive });
}

test("keeps the contract, and uploads a file once, for the chat that it was offered in", async () => {
  const teams = await microsoft();
  let [hook, last] = ["", ""];
  async function post(body, token = teams.bearer()) {
    const headers = { authorization: token };
    return (await fetch(hook, { method: "POST", headers, body })).status;
  }
  async function deliver(fields) {
    if (fields) last = teams.activityOf(fields);
    expect(await post(last)).toBe(200);
  }
  const cardOf = (kind) =>
    teams.sent
      .flatMap(({ attachments = [] }) => attachments)
      .findLast(({ contentType }) => contentType.endsWith(kind));
  const passed = await checkAdapter({
    gateway: "msteams",
    hasGroups: true,
    takesFiles: true,
    options: { plugins: [import.meta.dirname], config: { msteams: teams.config } },
    async onServing(url) {
      hook = `${url}/hooks/gateways/msteams`;
      const forged = teams.bearer({}, {}, (text) => sign("sha256", text, OTHER.privateKey));
      const body = teams.activityOf({});
      expect([await post(body, forged), await post(body, ""), await post("[]")]).toEqual([403, 403, 400]);
    },
    say: (text, { byStranger, inGroup, file }) =>
      deliver({
        text,
        ...(byStranger && {
          from: { id: "29:eve" },
          conversation: { id: "a:eve", conversationType: "personal" },
        }),
        ...(inGroup && {
          conversation: { id: "19:g@thread.tacv2;messageid=5", conversationType: "channel" },
        }),
        ...(inGroup === "mentioning" && {
          text: `<at>Bot</at> ${text}`,
          entities: [{ type: "mention", text: "<at>Bot</at>", mentioned: { id: BOT } }],
        }),
        attachments: file && [
          {
            contentType: "application/vnd.microsoft.teams.file.download.info",
            name: file.name,
            content: { downloadUrl: `${teams.url}/drive` },
          },
        ],
      }),
    heard: () => teams.sent.flatMap(({ text }) => (text ? asRead(text) : [])),
    redeliver: () => deliver(undefined),
    failOnce: () => teams.errors.push(502),
    choose(label) {
      const actions = cardOf("adaptive").content.body.flatMap((row) => row.actions);
      return deliver({ value: actions.find(({ title }) => title === label).data });
    },
    async files() {
      const context = cardOf("consent").content.acceptContext;
      const value = {
        action: "accept",
        context,
        uploadInfo: { name: "note.txt", uploadUrl: `${teams.url}/drive` },
      };
      const accept = (id) =>
        post(teams.activityOf({ type: "invoke", name: "fileConsent/invoke", value, conversation: { id } }));
      expect([await accept("a:eve"), await accept("a:ada"), await accept("a:ada")]).toEqual([404, 200, 404]);
      return teams.uploads;
    },
  });
  expect(passed).toHaveLength(10);
  expect([teams.logins, teams.fetches, cardOf("file.info").name]).toEqual([1, 1, "note.txt"]);
  expect(teams.sent.find(({ text }) => text === "Said group.")).toMatchObject({
    region: "amer",
    conversation: "19:g@thread.tacv2;messageid=5",
  });
});

test("refuses a token that is wrong in any one way, and allows for clocks that differ", async () => {
  const { arrive, bearer, keys, url } = await microsoft();
  keys.push(listed("web", KEY, ["webchat"]), listed("bare", KEY, []));
  const pem = KEY.publicKey.export({ type: "spki", format: "pem" });
  for (const [why, token, fields] of [
    ["no JWT", bearer().replace("Bearer", "Basic")],
    ["no JWT", "Bearer a.b.c"],
    ["no JWT", bearer({}, { alg: "none" }, () => Buffer.alloc(0))],
    ["RS256", bearer({}, { alg: "HS256" }, (text) => createHmac("sha256", pem).update(text).digest())],
    ["not from the Bot Connector", bearer({ iss: "https://sts.windows.net/contoso/" })],
    ["another app", bearer({ aud: APP.replace("1", "9") })],
    ["another app", bearer({ aud: undefined })],
    ["expired", bearer({ exp: inSeconds(-310) })],
    ["expired", bearer({ exp: undefined })],
    ["not hold yet", bearer({ nbf: inSeconds(400) })],
    ["no serviceUrl", bearer({ serviceurl: undefined }), { serviceUrl: undefined }],
    ["another serviceUrl", bearer(), { serviceUrl: `${url}/emea/` }],
    ["does not list", bearer({}, { kid: "k9" })],
    ["wrong signature", bearer({}, {}, (text) => sign("sha256", text, OTHER.privateKey))],
    ["not endorsed", bearer({}, { kid: "web" })],
    ["not endorsed", bearer({}, { kid: "bare" })],
    ["only for Teams", bearer(), { channelId: "webchat" }],
  ])
    await expect(arrive(fields, token), why).rejects.toMatchObject({
      code: "CAPABILITY_DENIED",
      message: expect.stringContaining(why),
    });
  for (const claims of [{ exp: inSeconds(-200) }, { nbf: inSeconds(200) }])
    expect(await arrive({}, bearer(claims))).toHaveLength(1);
});

test("follows Microsoft's keys as they change, and cannot be made to fetch them over and over", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const teams = await microsoft();
  const after = (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);
  const outcomeOf = (kid) =>
    teams.arrive({}, teams.bearer({}, { kid })).then(
      () => "taken",
      ({ code }) => code,
    );
  expect(await Promise.all(["k1", "k1", "k2"].map(outcomeOf))).toEqual([
    "taken",
    "taken",
    "CAPABILITY_DENIED",
  ]);
  teams.keys.push(listed("k2", KEY));
  expect([await outcomeOf("k2"), teams.fetches]).toEqual(["CAPABILITY_DENIED", 1]);
  after(301);
  expect([await outcomeOf("k2"), teams.fetches]).toEqual(["taken", 2]);

  teams.keys = undefined;
  after(301);
  expect([await outcomeOf("k3"), await outcomeOf("k1")]).toEqual(["NETWORK_FAILED", "taken"]);
  after(86_400);
  expect([await outcomeOf("k1"), await outcomeOf("k1"), teams.fetches]).toEqual([
    "NETWORK_FAILED",
    "NETWORK_FAILED",
    4,
  ]);
  teams.keys = [listed("k2", KEY)];
  after(11);
  expect([await outcomeOf("k1"), await outcomeOf("k2")]).toEqual(["CAPABILITY_DENIED", "taken"]);
});

test("reads mentions, quotations, bots and pasted pictures, and gives its token to no other host", async () => {
  const { arrive, ctx, serviceUrl } = await microsoft();
  const elsewhere = await loopbackServer((_, response) => response.end());
  const [message] = await arrive({
    text: '<quoted messageId="3"/> ask <at>Bob</at>',
    from: { id: "28:another" },
    conversation: { id: "19:g", conversationType: "groupChat" },
    entities: [
      { type: "mention", text: "<at>Bob</at>", mentioned: { id: "29:bob" } },
      { type: "quotedReply", quotedReply: { senderId: BOT, preview: "Earlier" } },
    ],
    attachments: [
      { contentType: "text/html", content: "<p>ask</p>" },
      { contentType: "image/*", contentUrl: `${serviceUrl}v3/attachments/1` },
      { contentType: "image/png", contentUrl: `${elsewhere.url}/1` },
    ],
  });
  expect(message).toMatchObject({
    text: "ask @Bob",
    quote: "Earlier",
    isGroup: true,
    isForBot: true,
    from: { isBot: true },
    attachments: [{ name: "image" }, { name: "image.png" }],
  });
  expect(`${await download(message.attachments[0], ctx)}`).toBe("Picture");
  await expect(download(message.attachments[1], ctx)).rejects.toThrow("gets no token");
  await expect(send({ chat: "a", text: "Hi", reply: { serviceUrl: elsewhere.url } }, ctx)).rejects.toThrow(
    "no token",
  );
  expect(elsewhere.requests).toEqual([]);
  expect(await arrive({ type: "conversationUpdate" })).toEqual([]);
});

test("edits a draft, shows a small picture, and gets a new token once when its own is refused", async () => {
  const teams = await microsoft();
  const { ctx, sent } = teams;
  const { id } = await send({ chat: "a:ada", text: "Dra" }, ctx);
  teams.token = "revoked";
  await edit({ chat: "a:ada", text: "Draft", id }, ctx);
  const give = (name) =>
    send({ chat: "19:g", reply: { isGroup: true }, file: { name, content: Buffer.from("x") } }, ctx);
  await give("a.png");
  await expect(give("a.pdf")).rejects.toThrow("to a group only pictures");
  expect(sent).toMatchObject([
    { text: "Draft", textFormat: "xml", region: "teams" },
    { attachments: [{ contentUrl: "data:image/png;base64,eA==" }] },
  ]);
  expect(teams.logins).toBe(2);

  teams.errors.push(401, 401);
  await expect(send({ chat: "a:ada", text: "Hi" }, ctx)).rejects.toThrow("answered 401");
  expect(teams.logins).toBe(3);
  Object.assign(teams, { token: "revoked" }).config.clientSecret = "expired";
  await expect(send({ chat: "a:ada", text: "Hi" }, ctx)).rejects.toThrow("AADSTS7000215");
});
