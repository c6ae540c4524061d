import { expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { attached, checkAdapter } from "../../tests/platforms/adapters.ts";
import { parrot } from "../../tests/platforms/chatting.ts";
import { answerWith, asRead, fieldsOf } from "../../tests/platforms/markup.ts";
import { postAsSlack, SIGNING_SECRET } from "../../tests/platforms/slack.ts";
import { servingKernel } from "../../tests/serving.ts";
import { loopbackServer } from "../../tests/support.ts";

/** A stand-in for the Web API and Socket Mode, from their documentation. */
async function slackServer() {
  const state = { sent: [], failures: 0, unacknowledged: new Map(), count: 0, sockets: undefined };
  const server = await loopbackServer(async (request, response) => {
    const [name, given] = [request.url.split("/").at(-1), await fieldsOf(request)];
    if (name === "file")
      return void response.end(request.headers.authorization === "Bearer xoxb-1" ? attached.text : "");
    if (name === "chat.postMessage" && state.failures-- > 0)
      return void answerWith(response, {}, 429, { "retry-after": "1" });
    if (name === "chat.postMessage") state.sent.push(given);
    answerWith(response, {
      ok: true,
      user_id: "UBOT",
      url: `ws://${server.host}/link`,
      ts: `${state.sent.length}.0`,
    });
  });
  const sockets = new WebSocketServer({ server: server.server }).on("connection", (socket) => {
    socket.on("message", (data) => state.unacknowledged.delete(JSON.parse(data).envelope_id));
    for (const envelope of [{ type: "hello" }, ...state.unacknowledged.values()])
      socket.send(JSON.stringify(envelope));
  });
  function push(payload) {
    const envelope = {
      envelope_id: `e${state.count++}`,
      type: payload.event ? "events_api" : "interactive",
      payload,
    };
    state.unacknowledged.set(envelope.envelope_id, envelope);
    for (const socket of sockets.clients) socket.send(JSON.stringify(envelope));
  }
  return Object.assign(state, {
    push,
    url: server.url,
    config: { botToken: "xoxb-1", apiUrl: `${server.url}/api/` },
  });
}

test("keeps the contract in Socket Mode, and acknowledges each envelope", async () => {
  const slack = await slackServer();
  let event: object;
  const passed = await checkAdapter({
    gateway: "slack",
    hasGroups: true,
    takesFiles: true,
    keepsMessages: true,
    options: { config: { slack: { ...slack.config, appToken: "xapp-1" } } },
    say(text, { byStranger, inGroup, file }) {
      const files = file && [{ name: file.name, url_private: `${slack.url}/file` }];
      const where = { user: byStranger ? "U2" : "U1", channel: inGroup ? "C1" : byStranger ? "D2" : "D1" };
      event = {
        type: "message",
        ts: `${slack.count}.1`,
        text: inGroup === "mentioning" ? `<@UBOT> ${text}` : text,
        files,
        ...where,
      };
      slack.push({ event });
    },
    heard: () => slack.sent.map(({ text }) => asRead(text)),
    redeliver: () => slack.push({ event }),
    failOnce: () => (slack.failures = 1),
    choose(label) {
      const { action_id } = JSON.parse(slack.sent.at(-1).blocks)[1].elements.find(
        ({ text }) => text.text === label,
      );
      slack.push({ user: { id: "U1" }, channel: { id: "D1" }, actions: [{ action_id, action_ts: "9.9" }] });
    },
  });
  expect([passed.length, slack.unacknowledged.size]).toEqual([10, 0]);
});

test("G9: a mention that comes as two events and is retried is one turn, answered in its thread", async () => {
  const slack = await slackServer();
  let answer: () => void;
  const gate = new Promise((resolve) => (answer = resolve));
  const config = {
    slack: { ...slack.config, signingSecret: SIGNING_SECRET },
    gateways: { allow: [{ who: "slack:*" }] },
  };
  const { url, kernel } = await servingKernel({
    config,
    model: Array(3).fill((request) => gate.then(() => parrot(request))),
  });
  const event = { channel: "C1", user: "U1", ts: "5.1", text: "<@UBOT> see <https://e.org|e.org> &amp; <b>" };
  // Each is acknowledged while the model has yet to answer.
  for (const type of ["message", "app_mention", "app_mention"])
    expect((await postAsSlack(url, { event: { ...event, type } })).status).toBe(200);
  answer();
  await postAsSlack(url, { event: { ...event, type: "message", user: "UBOT", ts: "5.2" } });
  await postAsSlack(url, {
    event: { ...event, type: "message", ts: "5.3", thread_ts: "5.1", text: "<@UBOT> !new" },
  });
  await expect
    .poll(() => slack.sent)
    .toMatchObject([
      { thread_ts: "5.1", text: "Re: slack:U1: see https://e.org &amp; &lt;b&gt;", unfurl_links: "false" },
      { thread_ts: "5.1", text: expect.stringContaining("new conversation") },
    ]);
  expect(kernel.modelRequests).toHaveLength(1);

  expect(await (await postAsSlack(url, { challenge: "abc" })).text()).toBe("abc");
  expect((await postAsSlack(url, { challenge: "abc" }, undefined, "forged")).status).toBe(403);
  expect((await postAsSlack(url, { challenge: "abc" }, Math.floor(Date.now() / 1000) - 600)).status).toBe(
    403,
  );
});
