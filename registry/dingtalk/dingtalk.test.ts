import { expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { attached, checkAdapter } from "../../tests/platforms/adapters.ts";
import { answerWith, fieldsOf } from "../../tests/platforms/markup.ts";
import { loopbackServer } from "../../tests/support.ts";
import { messagesOf } from "./messages.ts";

const TOPIC = "/v1.0/im/bot/messages/get";
const FROM_ADA = {
  msgId: "m",
  msgtype: "text",
  conversationType: "1",
  conversationId: "cid+/=",
  senderId: "$:ada",
  senderStaffId: "ada",
  senderCorpId: "ours",
  chatbotCorpId: "ours",
};

/** A stand-in for the API and Stream mode. Its token expires with the third message, and it ends the first socket. */
async function dingtalkServer() {
  const state = {
    sent: [],
    files: [],
    answers: [],
    tokens: 0,
    token: "",
    failures: 0,
    tickets: 0,
    pushed: 0,
  };
  const server = await loopbackServer(async (request, response) => {
    const [{ pathname, searchParams }, given] = [new URL(request.url, server.url), await fieldsOf(request)];
    const answer = (json, status?) => void answerWith(response, json, status);
    const path = pathname.replace("/v1.0/", "");
    if (path === "/stored")
      return void response.end(request.headers["x-acs-dingtalk-access-token"] ? "" : attached.text);
    if (
      path === "gateway/connections/open" &&
      given.clientSecret === "a-secret" &&
      given.subscriptions[0].topic === TOPIC
    )
      return answer({ endpoint: `ws://${server.host}/connect`, ticket: `a+${++state.tickets}` });
    if (path === "oauth2/accessToken" && given.appSecret === "a-secret") {
      state.token = `t-${++state.tokens}`;
      return answer({ accessToken: state.token, expireIn: 7200 });
    }
    if (path === "/upload" && searchParams.get("access_token") === state.token)
      return answer({ errcode: 0, media_id: `@${state.files.push(await given.media.text())}` });
    if (request.headers["x-acs-dingtalk-access-token"] !== state.token || given.robotCode !== "ding1")
      return answer({ code: "InvalidAuthentication" }, 400);
    if (path === "robot/messageFiles/download")
      return answer({ downloadUrl: `${server.url}/${given.downloadCode}` });
    if (state.failures-- > 0) return answer({ code: "ServiceUnavailable" }, 503);
    const isAddressed = path.includes("group")
      ? given.openConversationId === "cid+/="
      : given.userIds[0] === "ada";
    if (!isAddressed || Buffer.byteLength(given.msgParam) > 15_000)
      return answer({ code: "invalidParameter" }, 400);
    if (state.sent.push(JSON.parse(given.msgParam)) === 3) state.token = "expired";
    answer({ processQueryKey: "k" });
  });
  const verifyClient = ({ req }) =>
    new URL(req.url, server.url).searchParams.get("ticket") === `a+${state.tickets}`;
  const waiting = [];
  let open: { send(text: string): void };
  function push(topic, data) {
    waiting.push(
      JSON.stringify({ headers: { topic, messageId: `f${state.pushed++}` }, data: JSON.stringify(data) }),
    );
    if (open) for (const frame of waiting.splice(0)) open.send(frame);
  }
  new WebSocketServer({ server: server.server, verifyClient }).on("connection", (socket) => {
    if (state.tickets === 1)
      return socket.send('{"type":"SYSTEM","headers":{"topic":"disconnect"},"data":"{}"}');
    open = socket.on("message", (text) => state.answers.push(JSON.parse(text)));
    push("ping", { opaque: "o1" });
  });
  const config = {
    clientId: "ding1",
    clientSecret: "a-secret",
    apiUrl: server.url,
    uploadUrl: `${server.url}/upload`,
  };
  return Object.assign(state, { push, config });
}

test("keeps the contract, answers each frame, connects again when told to, and renews an expired token", async () => {
  const dingtalk = await dingtalkServer();
  let message: object;
  function say(text, { byStranger, inGroup, file } = {}) {
    message = {
      ...FROM_ADA,
      msgId: `m${dingtalk.pushed}`,
      senderStaffId: byStranger ? "eve" : "ada",
      ...(inGroup && { conversationType: "2", isInAtList: inGroup === "mentioning" }),
      ...(file
        ? { msgtype: "file", content: { fileName: file.name, downloadCode: "stored" } }
        : { text: { content: ` ${text}` } }),
    };
    dingtalk.push(TOPIC, message);
  }
  const passed = await checkAdapter({
    gateway: "dingtalk",
    hasGroups: true,
    takesFiles: true,
    say,
    options: { plugins: [import.meta.dirname], network: "real", config: { dingtalk: dingtalk.config } },
    heard: () => dingtalk.sent.flatMap(({ content }) => content ?? []),
    files: () => dingtalk.sent.flatMap(({ mediaId }) => dingtalk.files[mediaId?.slice(1) - 1] ?? []),
    redeliver: () => dingtalk.push(TOPIC, message),
    failOnce: () => (dingtalk.failures = 1),
    choose: (label) => say(new RegExp(`\\[(\\d+)\\] ${label}`).exec(dingtalk.sent.at(-1).content)[1]),
  });
  expect([passed.length, dingtalk.tokens, dingtalk.answers.length]).toEqual([10, 2, dingtalk.pushed]);
  expect(dingtalk.answers).toContainEqual(expect.objectContaining({ code: 200, data: '{"opaque":"o1"}' }));
});

test("never takes someone of another organisation for staff with the same id", () => {
  const outsider = { ...FROM_ADA, senderCorpId: "theirs", senderId: "$:eve" };
  expect(messagesOf(outsider)).toEqual([]);
  expect(messagesOf({ ...outsider, conversationType: "2" })).toMatchObject([{ from: { id: "$:eve" } }]);
});

test("reads rich text, and a voice note as its transcript", () => {
  const richText = [{ text: "See " }, { type: "picture", downloadCode: "p" }, { text: "this" }];
  expect(messagesOf({ ...FROM_ADA, msgtype: "richText", content: { richText } })).toMatchObject([
    { text: "See this", attachments: [{ name: "picture", ref: "p" }] },
  ]);
  expect(
    messagesOf({ ...FROM_ADA, msgtype: "audio", content: { downloadCode: "v", recognition: "你好" } }),
  ).toMatchObject([{ text: "你好", attachments: [] }]);
});
