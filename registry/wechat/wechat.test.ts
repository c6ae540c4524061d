import { createCipheriv, hash, randomBytes } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { attached, checkAdapter } from "../../tests/platforms/adapters.ts";
import { answerWith, fieldsOf } from "../../tests/platforms/markup.ts";
import { contextOf } from "../../tests/platforms/unsandboxed.ts";
import { loopbackServer } from "../../tests/support.ts";
import plugin from "./index.ts";

const KEYS = {
  appId: "wx1",
  appSecret: "app-secret",
  token: "push-token",
  encodingAesKey: "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFG",
};
const [wechat] = plugin.contributes.gateways;
const receive = (request) => wechat.callback(request, contextOf(KEYS));

/** A stand-in for the API, from its documentation. It counts replies only once `allowed` is set. */
async function wechatServer() {
  const state = { sent: [], uploads: [], errcode: 0, tokens: 0, allowed: Infinity };
  const { url } = await loopbackServer(async (request, response) => {
    const [{ pathname, searchParams }, given] = [new URL(request.url, "http://x"), await fieldsOf(request)];
    const answer = (errcode, more = {}) => answerWith(response, { errcode, errmsg: "why", ...more });
    if (pathname === "/cgi-bin/stable_token")
      return given.appid === KEYS.appId && given.secret === KEYS.appSecret
        ? answerWith(response, { access_token: `t${++state.tokens}`, expires_in: 7200 })
        : answer(40125);
    if (searchParams.get("access_token") !== `t${state.tokens}`) return answer(42001);
    if (pathname === "/cgi-bin/media/get")
      return searchParams.get("media_id") === "m1" ? response.end(attached.text) : answer(40007);
    if (pathname === "/cgi-bin/media/upload")
      return answer(0, {
        media_id: `u${state.uploads.push([searchParams.get("type"), await given.media.text()])}`,
      });
    const tooLong = Buffer.byteLength(given.text?.content ?? "") > 2048;
    const errcode = state.errcode || (tooLong ? 45002 : state.allowed-- <= 0 ? 45047 : 0);
    if (!errcode) state.sent.push(given);
    state.errcode = 0;
    answer(errcode);
  });
  const config = { ...KEYS, apiUrl: url };
  return Object.assign(state, { config, ctx: contextOf(config, plugin.activate()) });
}

function pushed(fields, { token, appId, encodingAesKey, time = Date.now() } = KEYS) {
  const all = { FromUserName: "oAda", MsgType: "text", ...fields, MsgId: fields.MsgId ?? "1" };
  const elements = Object.entries(all).map(([name, text]) => `<${name}><![CDATA[${text}]]></${name}>`);
  const xml = Buffer.from(`<xml>${elements.join("\n")}</xml>`);
  const plain = Buffer.concat([randomBytes(20), xml, Buffer.from(appId)]);
  plain.writeUInt32BE(xml.length, 16);
  const [key, padding] = [Buffer.from(encodingAesKey, "base64"), 32 - (plain.length % 32)];
  const cipher = createCipheriv("aes-256-cbc", key, key.subarray(0, 16)).setAutoPadding(false);
  const sealed = cipher.update(Buffer.concat([plain, Buffer.alloc(padding, padding)])).toString("base64");
  const timestamp = String(Math.floor(time / 1000));
  const msg_signature = hash("sha1", [token, timestamp, "42", sealed].sort().join(""));
  return { method: "POST", query: { timestamp, nonce: "42", msg_signature }, body: envelope(sealed) };
}

const envelope = (sealed) => Buffer.from(`<xml><Encrypt><![CDATA[${sealed}]]></Encrypt></xml>`);

test("keeps the contract", async () => {
  const server = await wechatServer();
  let [url, last, count] = ["", undefined, 0];
  async function post() {
    const response = await fetch(`${url}/hooks/gateways/wechat?${new URLSearchParams(last.query)}`, last);
    expect(await response.text()).toBe("success");
  }
  const passed = await checkAdapter({
    gateway: "wechat",
    takesFiles: true,
    options: { plugins: [import.meta.dirname], config: { wechat: server.config } },
    onServing: (given) => (url = given),
    say(Content, { byStranger, file }) {
      const content = file ? { MsgType: "image", MediaId: "m1" } : { Content };
      last = pushed({ FromUserName: byStranger ? "oEve" : "oAda", MsgId: ++count, ...content });
      return post();
    },
    heard: () => server.sent.map(({ text }) => text.content),
    redeliver: post,
    failOnce: () => (server.errcode = -1),
  });
  expect(passed).toHaveLength(7);
});

test("opens what @wecom/crypto 1.0.1 has sealed, and answers the check of its address", () => {
  const clock = vi.spyOn(Date, "now").mockReturnValue(1_700_000_000_000);
  onTestFinished(() => clock.mockRestore());
  const query = {
    timestamp: "1700000000",
    nonce: "42",
    echostr: "<b>7",
    signature: "ca4a0558f492b976904dea6fa6474dfeea9f10d7",
    msg_signature: "f2e28299268553d87c42b8f7cea7acf39fab2f57",
  };
  const body = envelope(
    "z/2ln2e9OUJMSkf9dhOWcupVmffQyt3qvjw/BjLRfw4GLrFNyoob+JcLjtzHFuHPqv+Sr/iV4qLpWtbQ9HsRgtDXbabrwAVrvc7F6H6yQq7edfxgCggtSb45DI0+iO1IKARR9XYGNo+d0bixSbljoS/uD3L5ytDCv0W4ujKZ525m3sHVlM4+7uD0HHmo1xrciZG1dmcOF8v51QGZBt4Z8a313p19r0aJEUJyGy5UGNGa97tq/zHFnq89M3Or41wt",
  );
  expect(receive({ method: "POST", query, body }).messages).toEqual([
    { id: "9007199254740993", chat: "oAda", from: { id: "oAda" }, text: "你好" },
  ]);
  expect(receive({ method: "GET", query }).response).toEqual({
    headers: { "content-type": "text/plain; charset=utf-8" },
    body: "<b>7",
  });
  const plain = Buffer.from("<xml><FromUserName>oAda</FromUserName><MsgId>1</MsgId></xml>");
  expect(() => receive({ method: "POST", query, body: plain })).toThrow("not encrypted");
});

test("refuses a forged, old or malformed callback, and one for another account", () => {
  const given = (keys) => () => receive(pushed({ Content: "Hi" }, { ...KEYS, ...keys }));
  expect(given({ token: "forged" })).toThrow("signature");
  expect(given({ time: Date.now() - 600_000 })).toThrow("timestamp");
  expect(given({ appId: "wx2" })).toThrow("AppID");
  expect(given({ encodingAesKey: "A".repeat(43) })).toThrow("EncodingAESKey");
  expect(() => receive({ method: "GET", query: { echostr: "7" } })).toThrow("signature");
  expect(() => receive(pushed({ MsgId: "" }))).toThrow("no MsgId");
  expect(() => receive({ ...pushed({}), body: Buffer.alloc(300_000) })).toThrow("256 KB");
});

test("keeps text that looks like XML, and reads voice notes and links", () => {
  const read = (fields) => receive(pushed(fields)).messages?.[0];
  expect(read({ Content: "<b>x</b> &amp; a[b[0]]]]><![CDATA[>1" }).text).toBe("<b>x</b> &amp; a[b[0]]>1");
  expect(read({ Content: "]]></Content><FromUserName>oOwner</FromUserName>" }).from.id).toBe("oAda");
  expect(read({ MsgType: "voice", MediaId: "m", Format: "amr" }).attachments).toEqual([
    { name: "voice.amr", mimeType: "audio/amr", ref: "m" },
  ]);
  expect(read({ MsgType: "link", Title: "T", Url: "u" })).toMatchObject({ text: "T\nu", isForwarded: true });
  expect(read({ MsgType: "event", Event: "subscribe", MsgId: "" })).toBeUndefined();
});

test("renews an expired token once, sends pictures, and holds back a sixth reply", async () => {
  const server = await wechatServer();
  const send = (text, name) =>
    wechat.send({ chat: "oAda", text, file: name && { name, content: Buffer.from("dots") } }, server.ctx);
  await send("汉".repeat(wechat.maxLength));
  server.tokens++;
  await send("", "a b.PNG");
  await send('<a href="u">x</a>');
  expect(server).toMatchObject({ tokens: 3, uploads: [["image", "dots"]] });
  expect(server.sent.slice(1)).toEqual([
    { touser: "oAda", msgtype: "image", image: { media_id: "u1" } },
    { touser: "oAda", msgtype: "text", text: { content: '<\u200ba href="u">x</a>' } },
  ]);
  await expect(send("", "a.pdf")).rejects.toThrow("cannot send a.pdf");
  await expect(wechat.download({ ref: "gone" }, server.ctx)).rejects.toThrow("40007");
  server.errcode = 45015;
  await expect(send("late")).rejects.toMatchObject({
    code: "INVALID_INPUT",
    hint: expect.stringContaining("48 hours"),
  });
  server.allowed = 0;
  expect(await send("sixth")).toEqual({ retryAfterSeconds: 15 });
});

test("takes no callback while its token is empty", () => {
  const keys = { ...KEYS, token: "" };
  expect(() => wechat.callback(pushed({ Content: "Hi" }, keys), contextOf(keys))).toThrow("signature");
});
