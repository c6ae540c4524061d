import { expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { attached, checkAdapter } from "../../tests/platforms/adapters.ts";
import { answerWith, fieldsOf } from "../../tests/platforms/markup.ts";
import { contextOf } from "../../tests/platforms/unsandboxed.ts";
import { loopbackServer } from "../../tests/support.ts";
import { callback, signatureOf } from "./callback.ts";
import { messagesOf } from "./events.ts";

/** The worked example in QQ's documentation of events. */
const SECRET = "DG5g3B4j9X2KOErG";
const CHECK = { plain_token: "Arq0D5A61EgUu4OxUvOp", event_ts: "1725442341" };
const SIGNATURE =
  "87befc99c42c651b3aac0278e71ada338433ae26fcb24307bdc5ad38c1adc2d01bcfcadc0842edac85e85205028a1132afe09280305f13aa6909ffc2d652c706";

/** A stand-in for the API and its socket. Its token expires with the third message, and a message takes 4 answers. */
async function qqServer() {
  const state = { sent: [], files: [], events: [], heard: [], tokens: 0, token: "", failures: 0 };
  const server = await loopbackServer(async (request, response) => {
    const [{ url: path, headers }, given] = [request, await fieldsOf(request)];
    const answer = (json, status?) => void answerWith(response, json, status);
    if (path === "/stored") return void response.end(headers.authorization ? "" : attached.text);
    if (path === "/login" && given.appId === "11111111" && given.clientSecret === SECRET) {
      state.token = `QQBot t-${++state.tokens}`;
      return answer({ access_token: `t-${state.tokens}`, expires_in: "7200" });
    }
    if (headers.authorization !== state.token) return answer({ code: 11244 }, 500);
    if (path === "/gateway") return answer({ url: `ws://${server.host}/websocket` });
    if (path === "/v2/users/ADA/files") return answer({ file_info: state.files.push(atob(given.file_data)) });
    if (state.failures-- > 0) return answer({}, 502);
    const earlier = state.sent.filter(({ msg_id }) => msg_id && msg_id === given.msg_id);
    if (earlier.length >= 4 || earlier.some(({ msg_seq }) => msg_seq === given.msg_seq))
      return answer({ code: 22009 }, 400);
    if (!/^\/v2\/(users\/ADA|groups\/G1)\/messages$/.test(path) || given.content.length > 5000)
      return answer({}, 400);
    if (state.sent.push(given) === 3) state.token = "expired";
    answer({ id: "sent" });
  });
  let open: { send(text: string): void };
  new WebSocketServer({ server: server.server }).on("connection", (socket) => {
    const say = (payload) => socket.send(JSON.stringify(payload));
    say({ op: 10, d: { heartbeat_interval: 5000 } });
    socket.on("message", (text) => {
      const { op, d } = JSON.parse(text);
      state.heard.push(op);
      if (op === 1) return say({ op: 11 });
      if (d.token !== state.token || (op === 2 && d.intents !== 1 << 25)) return socket.close(4014);
      if (op === 6 && d.session_id !== "s1") return socket.close(4006);
      open = socket;
      if (op === 2) return push("READY", { session_id: "s1" });
      for (const event of state.events.slice(d.seq)) say(event);
    });
  });
  function push(t, d) {
    state.events.push({ op: 0, s: state.events.length + 1, t, d });
    open.send(JSON.stringify(state.events.at(-1)));
  }
  const config = { appId: 11111111, appSecret: SECRET, apiUrl: server.url, loginUrl: `${server.url}/login` };
  return Object.assign(state, { push, config, url: server.url });
}

test("keeps the contract, resumes its session, renews an expired token, and takes only signed callbacks", async () => {
  const qq = await qqServer();
  let [hook, count, event] = ["", 0, []];
  async function post(payload, { secret = SECRET, time = String(Math.floor(Date.now() / 1000)) } = {}) {
    const body = Buffer.from(typeof payload === "string" ? payload : JSON.stringify(payload));
    const headers = { "x-signature-timestamp": time, "x-signature-ed25519": signatureOf(secret, time, body) };
    const response = await fetch(hook, { method: "POST", headers, body });
    return response.ok ? response.json() : response.status;
  }
  /** Groups come as callbacks, and the rest on the socket. An answer to a refused one would break the contract. */
  async function say(content, { byStranger, inGroup, file } = {}) {
    const id = `ROBOT1.0_${count++}!`;
    if (inGroup) {
      const t = inGroup === "mentioning" ? "GROUP_AT_MESSAGE_CREATE" : "GROUP_MESSAGE_CREATE";
      const d = { id, content: ` ${content}`, group_openid: "G1", author: { member_openid: "ADA" } };
      const forged = { op: 0, t, d: { ...d, id: "forged", content: "say forged" } };
      const refusals = [
        await post(forged, { secret: "other" }),
        await post(forged, { time: CHECK.event_ts }),
      ];
      expect([...refusals, await post("{")]).toEqual([403, 403, 400]);
      for (const _ of ["first", "replayed"]) expect(await post({ op: 0, t, d })).toEqual({ op: 12, d: 0 });
      return;
    }
    const attachments = file && [{ content_type: "file", filename: file.name, url: `${qq.url}/stored` }];
    event = [
      "C2C_MESSAGE_CREATE",
      { id, content, attachments, author: { user_openid: byStranger ? "EVE" : "ADA" } },
    ];
    qq.push(...event);
  }
  const passed = await checkAdapter({
    gateway: "qq",
    hasGroups: true,
    takesFiles: true,
    keepsMessages: true,
    say,
    options: { plugins: [import.meta.dirname], network: "real", config: { qq: qq.config } },
    async onServing(url) {
      hook = `${url}/hooks/gateways/qq`;
      expect(await post({ op: 13, d: CHECK })).toEqual({
        plain_token: CHECK.plain_token,
        signature: SIGNATURE,
      });
      expect(await post({ op: 13, d: CHECK }, { secret: "other" })).toBe(403);
    },
    heard: () => qq.sent.flatMap(({ msg_type, content }) => (msg_type === 0 ? content : [])),
    files: () => qq.sent.flatMap(({ media }) => qq.files[media?.file_info - 1] ?? []),
    redeliver: () => qq.push(...event),
    failOnce: () => (qq.failures = 1),
    choose: (label) => say(new RegExp(`\\[(\\d+)\\] ${label}`).exec(qq.sent.at(-1).content)[1]),
  });
  expect([passed.length, qq.tokens, qq.heard.filter((op) => op !== 1)]).toEqual([11, 3, [2, 6]]);
  expect(qq.heard).toContain(1);
  // Only what goes beyond a message's 4 answers is sent unasked.
  expect(qq.sent.find(({ content }) => content.includes("w2499"))).not.toHaveProperty("msg_id");
  expect(qq.sent.find(({ content }) => content.includes("Allow this?"))).toHaveProperty("msg_id");
});

test("reads a mention, a quotation and a voice note", () => {
  const voice = { content_type: "voice", url: "//a/silk", voice_wav_url: "//a/wav", asr_refer_text: "你好" };
  const d = {
    id: "m",
    content: "<@ME>",
    group_openid: "G1",
    author: { member_openid: "ADA" },
    attachments: [voice],
    mentions: [{ id: "ME", is_you: true }],
    message_type: 103,
    msg_elements: [{ content: "Earlier" }],
  };
  expect(messagesOf({ t: "GROUP_MESSAGE_CREATE", d }, { latest: new Map() })).toMatchObject([
    {
      chat: "group:G1",
      text: "你好",
      quote: "Earlier",
      isForBot: true,
      attachments: [{ name: "voice.wav", mimeType: "audio/wav", ref: "//a/wav" }],
    },
  ]);
});

test("takes no callback while its secret is empty", () => {
  const request = { headers: { "x-signature-ed25519": SIGNATURE }, body: Buffer.from("{}") };
  expect(() => callback(request, contextOf({ appSecret: "" }))).toThrow("signature is missing or wrong");
});
