import { expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { attached, checkAdapter } from "../../tests/platforms/adapters.ts";
import { answerWith, fieldsOf } from "../../tests/platforms/markup.ts";
import { loopbackServer } from "../../tests/support.ts";

// The stand-in follows Discord's documentation: a new session is told nothing of what came before it.
test("keeps the contract, calls nobody, and sends no message over 2,000 characters", async () => {
  const [said, sent, files] = [[], [], []];
  let [failures, sequence] = [0, 0];
  const server = await loopbackServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, server.url);
    const [given, [, channel] = []] = [
      await fieldsOf(request),
      /channels\/(\d+)\/messages$/.exec(pathname) ?? undefined,
    ];
    if (pathname === "/file") return void response.end(attached.text);
    if (pathname.endsWith("gateway/bot"))
      return void answerWith(response, {
        url: `ws://${server.host}`,
        shards: 1,
        session_start_limit: { remaining: 9, max_concurrency: 1, reset_after: 9e6 },
      });
    if (!channel) return void response.writeHead(204).end();
    if (request.method === "GET")
      return void answerWith(
        response,
        said
          .filter(
            ({ id, channel_id }) => channel_id === channel && Number(id) > Number(searchParams.get("after")),
          )
          .reverse(),
      );
    if (failures-- > 0) return void answerWith(response, { retry_after: 0.2 }, 429, { "retry-after": "1" });
    if (given["files[0]"]) files.push(await given["files[0]"].text());
    else sent.push(given);
    answerWith(response, { id: "1" });
  });
  const sockets = new WebSocketServer({ server: server.server }).on("connection", (socket) => {
    socket.send(JSON.stringify({ op: 10, d: { heartbeat_interval: 40_000 } }));
    socket.on("message", (data) => {
      const { op } = JSON.parse(data);
      if (op === 1) socket.send('{"op":11}');
      if (op === 2)
        dispatch(
          "READY",
          { user: { id: "99" }, session_id: "s", resume_gateway_url: `ws://${server.host}` },
          Object.assign(socket, { isReady: true }),
        );
    });
  });
  function dispatch(t, d, only?) {
    for (const socket of only ? [only] : sockets.clients)
      if (socket.isReady) socket.send(JSON.stringify({ op: 0, t, d, s: ++sequence }));
  }
  const passed = await checkAdapter({
    gateway: "discord",
    hasGroups: true,
    takesFiles: true,
    keepsMessages: true,
    options: { config: { discord: { token: "the-token", apiUrl: `${server.url}/api` } } },
    say(text, { byStranger, inGroup, file }) {
      const isCalled = inGroup === "mentioning";
      said.push({
        id: String(said.length + 1),
        type: 0,
        author: { id: byStranger ? "2" : "1", username: "u" },
        guild_id: inGroup && "7",
        channel_id: inGroup ? "30" : byStranger ? "20" : "10",
        content: isCalled ? `<@99> ${text}` : text,
        mentions: isCalled ? [{ id: "99" }] : [],
        attachments: file ? [{ filename: file.name, url: `${server.url}/file` }] : [],
      });
      dispatch("MESSAGE_CREATE", said.at(-1));
    },
    heard: () => sent.map(({ content }) => content),
    files: () => files,
    redeliver: () => dispatch("MESSAGE_CREATE", said.at(-1)),
    failOnce: () => (failures = 1),
    choose(label) {
      const data = sent.at(-1).components[0].components.find((button) => button.label === label);
      dispatch("INTERACTION_CREATE", {
        id: "900",
        token: "t",
        type: 3,
        channel: { id: "10" },
        user: { id: "1" },
        data,
      });
    },
  });
  expect(passed).toHaveLength(11);
  for (const message of sent) {
    expect(message).toMatchObject({ allowed_mentions: { parse: [] }, enforce_nonce: true });
    expect([message.content.length <= 2000, message.nonce.length <= 25]).toEqual([true, true]);
  }
});
