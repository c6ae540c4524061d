import { Readable } from "node:stream";
import { expect, test, vi } from "vitest";
import { WebSocketServer } from "ws";
import { attached, checkAdapter } from "../../tests/platforms/adapters.ts";
import { answerWith, fieldsOf } from "../../tests/platforms/markup.ts";
import { loopbackServer } from "../../tests/support.ts";
import { quieted } from "./client.ts";
import { listen } from "./events.ts";
import { messagesOf } from "./posts.ts";

const BOT = { id: "bot", username: "my.agent", create_at: 1 };
const postOf = (fields) => ({
  id: "p",
  user_id: "ada",
  channel_id: "dm",
  root_id: "",
  message: "",
  type: "",
  props: {},
  ...fields,
});

/** The answers of a server that has these posts, oldest first, for the requests that only read. */
function read(posts, path, query) {
  const of = (id) => posts.filter(({ channel_id }) => channel_id === id);
  if (path === "users/me") return BOT;
  if (path === "users/me/channels")
    return [...new Set(posts.map(({ channel_id }) => channel_id))].map((id) => ({
      id,
      type: id.startsWith("dm") ? "D" : "O",
      last_post_at: of(id).at(-1).create_at,
    }));
  const size = Math.min(query.get("per_page") ?? 60, 200);
  const page = of(path.split("/")[1])
    .reverse()
    .slice(query.get("page") * size)
    .slice(0, size);
  return { order: page.map(({ id }) => id), posts: Object.fromEntries(page.map((post) => [post.id, post])) };
}

test("keeps the contract", async () => {
  const [posts, files] = [[], []];
  let failures = 0;
  const isBot = ({ headers }) => headers.authorization === "Bearer bot-token";
  const { url, server } = await loopbackServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, url);
    const [path, given] = [pathname.replace("/chat/api/v4/", ""), await fieldsOf(request)];
    const answer = (value, status?) => void answerWith(response, value, status);
    if (!isBot(request)) return answer({ message: "Invalid or expired session" }, 401);
    if (path === "files/f1") return void response.end(attached.text);
    if (request.method === "GET") return answer(read(posts, path, searchParams));
    if (path === "users/me/typing") return answer({ status: "OK" });
    if (path === "files")
      return answer({ file_infos: [{ id: `u${files.push(await given.files.text())}` }] }, 201);
    if ([...given.message].length > 16_383) return answer({ message: "Invalid message" }, 400);
    if (request.method === "PUT")
      return answer(
        Object.assign(
          posts.find(({ id }) => path === `posts/${id}/patch`),
          given,
        ),
      );
    if (failures-- > 0) return answer({}, 502);
    answer(add({ ...given, user_id: BOT.id }), 201);
  });
  const sockets = new WebSocketServer({ server, path: "/chat/api/v4/websocket" }).on(
    "connection",
    (socket, request) =>
      isBot(request) ? socket.send(JSON.stringify({ event: "hello", data: {}, seq: 0 })) : socket.close(),
  );
  function push(post) {
    const data = { post: JSON.stringify(post), channel_type: post.channel_id.startsWith("dm") ? "D" : "O" };
    for (const socket of sockets.clients) socket.send(JSON.stringify({ event: "posted", data }));
    return post;
  }
  function add(fields) {
    posts.push(postOf({ id: `p${posts.length}`, create_at: 10 + posts.length, ...fields }));
    return push(posts.at(-1));
  }
  const say = (text, { byStranger, inGroup, file } = {}) =>
    add({
      user_id: byStranger ? "eve" : "ada",
      channel_id: inGroup ? "town" : byStranger ? "dm2" : "dm",
      message: inGroup === "mentioning" ? `@my.agent ${text}` : text,
      metadata: { files: file && [{ id: "f1", name: file.name, mime_type: "text/plain", size: 5 }] },
    });
  const bots = () => posts.filter(({ user_id }) => user_id === BOT.id);
  const passed = await checkAdapter({
    gateway: "mattermost",
    hasGroups: true,
    takesFiles: true,
    keepsMessages: true,
    say,
    options: {
      plugins: [import.meta.dirname],
      network: "real",
      config: { mattermost: { url: `${url}/chat/`, token: "bot-token" } },
    },
    heard: () => bots().map(({ message }) => message),
    files: () => bots().flatMap(({ file_ids = [] }) => file_ids.map((id) => files[id.slice(1) - 1])),
    redeliver: () => push(posts.findLast(({ user_id }) => user_id === "ada")),
    failOnce: () => (failures = 1),
    choose: () => say("1"),
  });
  expect(passed).toHaveLength(11);
  const [asked, answered] = posts.filter(({ message }) => message.includes("group"));
  expect(answered).toMatchObject({ channel_id: "town", root_id: asked.id, props: { unsafe_links: "true" } });
});

/** All that `listen` yields on a socket that gives these texts. `statusOf` can make a request fail. */
function arrivalsOf(posts, cursor, { texts = ['{"event":"hello"}'], statusOf = (_) => 200, log = {} } = {}) {
  async function request({ url }) {
    const { pathname, searchParams } = new URL(url);
    const [path, status] = [pathname.replace("/api/v4/", ""), statusOf(pathname)];
    const body = [Buffer.from(JSON.stringify(status === 200 ? read(posts, path, searchParams) : {}))];
    return { status, headers: { "retry-after": "0" }, body };
  }
  const config = { getAll: () => ({ url: "http://chat.invalid", token: "t" }) };
  const network = { request, socket: async () => ({ messages: texts }) };
  return Readable.from(listen({ cursor }, { config, network, log, setTimeout })).toArray();
}

const backlog = ["locked", ...Array(450).fill("dm")].map((channel_id, i) =>
  postOf({ id: `p${i}`, channel_id, create_at: i || 300 }),
);

test("catches up in order over pages, a rate limit and a channel that it may not read, and moves the cursor last", async () => {
  let limits = 2;
  const statusOf = (path) =>
    path.includes("locked") ? 403 : path.includes("dm") && limits-- > 0 ? 429 : 200;
  const arrivals = await arrivalsOf(backlog, 20, { statusOf });
  expect(arrivals.flatMap(({ messages = [] }) => messages.map(({ id }) => id))).toEqual(
    backlog.slice(21).map(({ id }) => id),
  );
  expect(arrivals.map(({ cursor }) => cursor)).toEqual([undefined, undefined, 450]);
});

test("catches up on the latest 1,000 posts of a channel, and says so", async () => {
  const posts = Array.from({ length: 1001 }, (_, i) =>
    postOf({ id: `p${i}`, channel_id: "dm", create_at: i + 1 }),
  );
  const log = { warn: vi.fn() };
  const [{ messages }] = await arrivalsOf(posts, 0, { log });
  expect(messages.map(({ id }) => id)).toEqual(posts.slice(1).map(({ id }) => id));
  expect(log.warn).toHaveBeenCalledWith(expect.stringContaining("latest 1000 posts"));
});

test("leaves alone what was said before it was set up", async () => {
  expect(await arrivalsOf(backlog, undefined)).toEqual([{ cursor: 450 }]);
});

test("is not connected until the socket has greeted it", async () => {
  for (const texts of [[], [""]])
    await expect(arrivalsOf([], 1, { texts })).rejects.toThrow("did not accept the token");
});

test.each([
  ["@My.Agent: !new", "/new", true],
  ["thanks @my.agent.", "thanks .", true],
  ["@my.agent.two hi", "@my.agent.two hi", false],
  ["@my-agent hi", "@my-agent hi", false],
  ["ops@my.agent", "ops@my.agent", false],
])("reads the mention in %s", (message, text, isForBot) => {
  expect(messagesOf(postOf({ message }), "G", BOT)).toMatchObject([
    { text, isForBot, isGroup: true, thread: "p" },
  ]);
});

test("does not take a webhook's post for that of the person who made the webhook", () => {
  expect(messagesOf(postOf({ props: { from_webhook: "true" } }), "D", BOT)).toMatchObject([
    { from: { id: "integration.ada", isBot: true } },
  ]);
  expect(messagesOf(postOf({ type: "system_join_channel" }), "O", BOT)).toEqual([]);
});

test("notifies no whole channel", () => {
  expect(quieted("@all _@HERE_ @channel. @allan a@here.org")).toBe(
    "@\u200ball _@\u200bHERE_ @\u200bchannel. @allan a@here.org",
  );
});
