import { once } from "node:events";
import { createRequire } from "node:module";
import { buffer } from "node:stream/consumers";
import { ImapFlow } from "imapflow";
import { createTransport } from "nodemailer";
import PostalMime from "postal-mime";
import { SMTPServer } from "smtp-server";
import { expect, onTestFinished, test } from "vitest";
import { checkAdapter } from "../platforms/adapters.ts";
import { asRead } from "../platforms/markup.ts";
import { postAsSlack, SIGNING_SECRET } from "../platforms/slack.ts";
import { dovecot, synapse } from "./chat-servers.ts";
import { emulator } from "./emulator.ts";
import { freePort, installed } from "./packages.ts";

test("a conversation through telegram-test-api", async () => {
  const TelegramServer = createRequire(import.meta.url)(await installed("telegram-test-api", "4.2.1"));
  const [port, token] = [await freePort(), "666:token"];
  const server = new TelegramServer({ port, host: "127.0.0.1", storeTimeout: 600 });
  await server.start();
  onTestFinished(() => server.stop());
  const clientOf = ({ byStranger = false, inGroup = "" }) =>
    server.getClient(token, {
      userId: byStranger ? 2 : 1,
      chatId: inGroup ? -5 : byStranger ? 2 : 1,
      type: inGroup ? "group" : "private",
    });
  const passed = await checkAdapter({
    gateway: "telegram",
    hasGroups: true,
    keepsMessages: true,
    options: { config: { telegram: { token, apiRoot: `http://127.0.0.1:${port}` } } },
    say(text, how) {
      const client = clientOf(how);
      const entities = [{ type: "mention", offset: 0, length: 12 }];
      return client.sendMessage(
        how.inGroup === "mentioning"
          ? client.makeMessage(`@TestNameBot ${text}`, { entities })
          : client.makeMessage(text),
      );
    },
    heard: () => server.storage.botMessages.map(({ message }) => asRead(message.text)),
    choose(label) {
      const button = server.storage.botMessages
        .at(-1)
        .message.reply_markup.inline_keyboard.flat()
        .find(({ text }) => text === label);
      return clientOf({}).sendCallback(clientOf({}).makeCallbackQuery(button.callback_data));
    },
  });
  expect(passed).toHaveLength(7);
});

// The emulator keeps the messages and answers the Web API. It sends no events, so the test posts what it has stored.
test("a conversation through the Slack emulator", async () => {
  const scopes = ["chat:write", "im:write", "im:history", "channels:history", "channels:read"];
  const names = ["kbot", "ada", "eve"];
  const seed = {
    users: names.map((name) => ({ name })),
    channels: [{ name: "general" }],
    tokens: names.map((user) => ({ token: `xoxb-${user}`, user, scopes })),
  };
  const root = await emulator("slack", { slack: seed });
  async function api(user, method, body = {}) {
    const headers = { authorization: `Bearer xoxb-${user}`, "content-type": "application/json" };
    const reply = await (
      await fetch(`${root}/api/${method}`, { method: "POST", headers, body: JSON.stringify(body) })
    ).json();
    expect(reply).toMatchObject({ ok: true });
    return reply;
  }
  const bot = (await api("kbot", "auth.test")).user_id;
  const [own, strangers] = await Promise.all(
    ["ada", "eve"].map(async (user) => (await api(user, "conversations.open", { users: bot })).channel.id),
  );
  const general = (await api("ada", "conversations.list")).channels[0].id;
  const threads = [];
  let [url, last] = ["", {}];
  async function fromBot() {
    const pages = [own, strangers].map((channel) => api("kbot", "conversations.history", { channel }));
    const all = await Promise.all([
      ...pages,
      ...threads.map((ts) => api("kbot", "conversations.replies", { channel: general, ts })),
    ]);
    return all
      .flatMap(({ messages }) => messages)
      .filter(({ user }) => user === bot)
      .sort((a, b) => a.ts.localeCompare(b.ts));
  }
  const passed = await checkAdapter({
    gateway: "slack",
    hasGroups: true,
    onServing: (given) => (url = given),
    options: {
      config: { slack: { botToken: "xoxb-kbot", signingSecret: SIGNING_SECRET, apiUrl: `${root}/api/` } },
    },
    async say(text, { byStranger, inGroup }) {
      const channel = inGroup ? general : byStranger ? strangers : own;
      const { message } = await api(byStranger ? "eve" : "ada", "chat.postMessage", {
        channel,
        text: inGroup === "mentioning" ? `<@${bot}> ${text}` : text,
      });
      if (inGroup) threads.push(message.ts);
      last = { event: { ...message, channel } };
      await postAsSlack(url, last);
    },
    heard: async () => (await fromBot()).map(({ text }) => asRead(text)),
    redeliver: () => postAsSlack(url, last),
    async choose(label) {
      const { action_id } = (await fromBot())
        .at(-1)
        .blocks[1].elements.find(({ text }) => text.text === label);
      await postAsSlack(url, {
        user: { id: last.event.user },
        channel: { id: own },
        actions: [{ action_id, action_ts: "1.1" }],
      });
    },
  });
  expect(passed).toHaveLength(7);
});

test("G12: a conversation through Dovecot and an SMTP server", async () => {
  const [port, sent] = [await dovecot(), []];
  let [failures, last] = [0, Buffer.of()];
  const smtp = new SMTPServer({
    allowInsecureAuth: true,
    disabledCommands: ["STARTTLS"],
    disableReverseLookup: true,
    onAuth: ({ password }, _, done) =>
      done(password === "password" ? null : new Error("No"), { user: "agent" }),
    async onData(stream, _, done) {
      const mail = await PostalMime.parse(await buffer(stream));
      if (failures-- > 0) return done(Object.assign(new Error("Later"), { responseCode: 451 }));
      sent.push(mail);
      done();
    },
  });
  await once(smtp.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void smtp.close());
  const imap = new ImapFlow({
    host: "127.0.0.1",
    port,
    secure: false,
    logger: false,
    auth: { user: "agent@example.org", pass: "password" },
  });
  await imap.on("error", () => {}).connect();
  onTestFinished(() => imap.close());
  const composer = createTransport({ streamTransport: true, buffer: true, newline: "windows" });

  const passed = await checkAdapter({
    gateway: "email",
    takesFiles: true,
    keepsMessages: true,
    options: {
      config: {
        email: {
          address: "agent@example.org",
          password: "password",
          imap: `127.0.0.1:${port}`,
          smtp: `127.0.0.1:${smtp.server.address().port}`,
        },
      },
    },
    async say(text, { byStranger, file }) {
      const { message } = await composer.sendMail({
        from: `${byStranger ? "eve" : "ada"}@home.example`,
        subject: "Re: Hello",
        references: ["<first@home.example>"],
        text,
        headers: { "Authentication-Results": "mx.example.org; dmarc=pass header.from=home.example" },
        attachments: file && [{ filename: file.name, content: file.text }],
      });
      last = message;
      await imap.append("INBOX", message);
    },
    heard: () => sent.filter(({ attachments }) => attachments.length === 0).map(({ text }) => text),
    files: () =>
      sent.flatMap(({ attachments }) => attachments.map(({ content }) => Buffer.from(content).toString())),
    redeliver: () => imap.append("INBOX", last),
    failOnce: () => (failures = 1),
  });
  expect(passed).toHaveLength(9);
  expect(sent.at(-1)).toMatchObject({
    subject: "Re: Hello",
    references: expect.stringContaining("<first@home.example>"),
    to: [{ address: "ada@home.example" }],
  });
  expect(sent.at(-1).headers).toContainEqual(
    expect.objectContaining({ key: "auto-submitted", value: "auto-replied" }),
  );
});

test("a conversation through Synapse", async () => {
  const homeserver = await synapse();
  async function api(token, path, body?, method = body ? "POST" : "GET") {
    const sent = typeof body === "string" ? body : JSON.stringify(body);
    const response = await fetch(`${homeserver}/_matrix/${path}`, {
      method,
      headers: token ? { authorization: `Bearer ${token}` } : {},
      body: sent,
    });
    expect(response.status, path).toBe(200);
    return path.includes("download") ? response.text() : response.json();
  }
  const register = async (username) =>
    (await api("", "client/v3/register", { username, password: "p", auth: { type: "m.login.dummy" } }))
      .access_token;
  const [bot, ada, eve] = [await register("kbot"), await register("ada"), await register("eve")];
  const roomOf = async (token, invite = []) =>
    (await api(token, "client/v3/createRoom", { invite: ["@kbot:test", ...invite] })).room_id;
  const [own, strangers, group] = [await roomOf(ada), await roomOf(eve), await roomOf(ada, ["@eve:test"])];
  await api(eve, `client/v3/rooms/${group}/join`, {});
  const odd = { toString: 1 };
  const malformed = {
    msgtype: "m.file",
    body: "x",
    url: "mxc://a/b",
    filename: odd,
    info: { mimetype: odd, size: odd },
  };
  async function fromBot(msgtype) {
    const pages = await Promise.all(
      [
        [ada, own],
        [eve, strangers],
        [ada, group],
      ].map(([token, room]) => api(token, `client/v3/rooms/${room}/messages?dir=f&limit=500`)),
    );
    const events = pages
      .flatMap(({ chunk }) => chunk)
      .filter(({ sender, content }) => sender === "@kbot:test" && content.msgtype === msgtype);
    return events.sort((a, b) => a.origin_server_ts - b.origin_server_ts).map(({ content }) => content);
  }
  async function say(body, { byStranger = false, inGroup = "", file = undefined }) {
    if (byStranger)
      await api(eve, `client/v3/rooms/${strangers}/send/m.room.message/${Math.random()}`, malformed, "PUT");
    const url = file && (await api(ada, "media/v3/upload", file.text)).content_uri;
    const content = {
      body,
      "m.mentions": { user_ids: inGroup === "mentioning" ? ["@kbot:test"] : [] },
      ...(file ? { msgtype: "m.file", url, filename: file.name } : { msgtype: "m.text" }),
    };
    await api(
      byStranger ? eve : ada,
      `client/v3/rooms/${inGroup ? group : byStranger ? strangers : own}/send/m.room.message/${Math.random()}`,
      content,
      "PUT",
    );
  }
  const passed = await checkAdapter({
    gateway: "matrix",
    hasGroups: true,
    takesFiles: true,
    keepsMessages: true,
    say,
    options: { config: { matrix: { homeserver, accessToken: bot } } },
    heard: async () => (await fromBot("m.text")).map(({ formatted_body }) => asRead(formatted_body)),
    files: async () =>
      Promise.all(
        (await fromBot("m.file")).map(({ url }) =>
          api(ada, `client/v1/media/download/${url.slice("mxc://".length)}`),
        ),
      ),
    choose: () => say("1", {}),
  });
  expect(passed).toHaveLength(9);
});
