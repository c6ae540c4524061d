import { checkGateway } from "agent-kernel/testing";
import { expect, test } from "vitest";
import { chatting, lastWords, parrot } from "../../tests/platforms/chatting.ts";
import { telegramServer } from "../../tests/platforms/telegram.ts";
import { edit } from "./sending.ts";

const mention = (offset) => [{ type: "mention", offset, length: 5 }];
const refusing = (error_code, description, more = {}) => ({ error_code, description, ...more });

test.each(["polling", "a webhook"])("keeps the contract by %s", async (way) => {
  let failures = 0;
  const telegram = await telegramServer((name) =>
    name === "sendMessage" && failures-- > 0 ? refusing(502, "Bad Gateway") : undefined,
  );
  const webhookUrl = way === "polling" ? undefined : "https://agent.example/hooks/gateways/telegram";
  const passed = await checkGateway({
    gateway: "telegram",
    hasGroups: true,
    takesFiles: true,
    keepsMessages: !webhookUrl,
    options: { config: { telegram: { ...telegram.config, webhookUrl } } },
    onServing: (kernelUrl) => Object.assign(telegram, { kernelUrl }),
    say(text, { byStranger, inGroup, file }) {
      if (file) telegram.files.set("f", file.text);
      if (inGroup === "mentioning") return telegram.say(`@kbot ${text}`, { chat: -5, entities: mention(0) });
      return telegram.say(text, {
        from: byStranger ? 2 : 1,
        chat: inGroup && -5,
        document: file && { file_id: "f", file_name: file.name },
      });
    },
    heard: () => telegram.heard(),
    files: () => telegram.uploads,
    redeliver: () => telegram.deliver(telegram.last),
    failOnce: () => (failures = 1),
    choose: (label) => telegram.press(label),
  });
  expect(passed).toHaveLength(webhookUrl ? 10 : 11);
  if (!webhookUrl) expect(telegram.calls.map(([name]) => name)).toContain("sendChatAction");
});

test("a request with no secret, or one to a bot that is polled, is refused", async () => {
  const { send } = await chatting();
  const headers = { "x-telegram-bot-api-secret-token": "guess" };
  expect((await send("/hooks/gateways/telegram", { method: "POST", body: "{}", headers })).status).toBe(403);
  expect((await send("/hooks/gateways/slack", { method: "POST", body: "{}" })).status).toBe(404);
});

test("G3: markup that is refused is sent once more as plain text", async () => {
  const intercept = (_, { parse_mode }) => parse_mode && refusing(400, "Bad Request: can't parse entities");
  const { reply, telegram } = await chatting({
    intercept,
    model: () => ({ text: "**b** a_b <ops@example.com> 1<2 & **x" }),
  });
  await reply("Hi");
  expect(telegram.calls.filter(([name]) => name === "sendMessage").map(([, { text }]) => text)).toEqual([
    "<b>b</b> a_b &lt;ops@example.com&gt; 1&lt;2 &amp; **x",
    "b a_b <ops@example.com> 1<2 & **x",
  ]);
});

test("G7: a part that is too fast waits, and no part is repeated", async () => {
  const times = [];
  function intercept(name, { text }) {
    if (name !== "sendMessage" || text[0] !== "b") return undefined;
    return times.push(Date.now()) === 1
      ? refusing(429, "Too Many Requests", { parameters: { retry_after: 1 } })
      : undefined;
  }
  const parts = ["a", "b", "c"].map((letter) => letter.repeat(4000));
  const { telegram } = await chatting({ intercept, model: () => ({ text: parts.join("\n\n") }) });
  await telegram.say("Hi");
  await expect.poll(() => telegram.heard()).toEqual(parts);
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(1000);
});

test("G7: an edit that changes nothing counts as done", async () => {
  const { config } = await telegramServer(() => refusing(400, "Bad Request: message is not modified"));
  const ctx = { config: { get: (key) => config[key] }, network: { fetch } };
  expect(await edit(ctx, { chat: "1", id: "5", text: "Same" })).toEqual({});
});

test("G4: of two updates that come again after a restart, only the unanswered one is answered", async () => {
  let isHeld = true;
  let release: (reply: object) => void;
  const model = (request) =>
    isHeld && /^Two/.test(lastWords(request))
      ? new Promise((resolve) => (release = resolve))
      : parrot(request);
  const { telegram, kernel, command } = await chatting({ model });
  for (const text of ["One", "Two"]) telegram.say(text);
  const fetched = [...telegram.updates];
  await expect.poll(() => kernel.modelRequests).toHaveLength(2);
  await expect.poll(() => command("gateway/status")).toMatchObject([{ outbox: { waiting: 0 } }]);
  const plugins = await kernel.service("plugins");
  await plugins.disable("gateways");
  expect([fetched.map(({ update_id }) => update_id), telegram.heard()]).toEqual([[100, 101], ["Re: One"]]);

  // As if Telegram had never been told that they had come.
  const db = await (await kernel.service("db")).connect([]);
  await db.updateTable("gateway_state").set({ cursor: null }).execute();
  telegram.updates = fetched;
  isHeld = false;
  await plugins.enable("gateways");
  await telegram.say("Three");
  await expect.poll(() => telegram.heard()).toEqual(["Re: One", "Re: Two", "Re: Three"]);
  release({ text: "Too late" });
});

test("G6: a conflict shows in the status, and passes", async () => {
  let hasRival = true;
  const intercept = (name) =>
    name === "getUpdates" && hasRival
      ? refusing(409, "Conflict: terminated by other getUpdates request")
      : undefined;
  const { command, reply } = await chatting({ intercept });
  await expect
    .poll(() => command("gateway/status"))
    .toMatchObject([{ state: "failing", error: expect.stringContaining("Another program") }]);
  hasRival = false;
  expect(await reply("Hi")).toBe("Re: Hi");
  expect(await command("gateway/status")).toMatchObject([{ state: "connected" }]);
});

test.each([
  ["another bot's", { bot: 7, at: Date.now() }],
  ["a week old", { bot: 99, at: Date.now() - 7 * 86_400_000 }],
])("G5: an offset that is %s is dropped", async (_, cursor) => {
  const { kernel, telegram, command } = await chatting();
  await expect.poll(() => command("gateway/status")).toMatchObject([{ state: "connected" }]);
  const plugins = await kernel.service("plugins");
  await plugins.disable("gateways");
  const db = await (await kernel.service("db")).connect([]);
  await db
    .updateTable("gateway_state")
    .set({ cursor: JSON.stringify({ ...cursor, offset: 900_000 }) })
    .execute();
  telegram.nextUpdate = 5;
  await telegram.say("Hi");
  await plugins.enable("gateways");
  await expect.poll(() => telegram.heard()).toEqual(["Re: Hi"]);
});

test("G8: each topic is a session, and General is one, whatever a reply there carries", async () => {
  const { telegram, kernel } = await chatting({
    model: () => ({ text: "word ".repeat(1000) }),
    config: { gateways: { openGroups: ["telegram:-5"] } },
  });
  for (const more of [
    { message_thread_id: 7, is_topic_message: true },
    { message_thread_id: 9, is_topic_message: true },
    {},
    { message_thread_id: 3 },
  ]) {
    const count = telegram.sent.length;
    await telegram.say("Hi", { chat: -5, ...more });
    await expect.poll(() => telegram.sent).toHaveLength(count + 2);
  }
  expect(telegram.sent.map(({ message_thread_id }) => message_thread_id)).toEqual([7, 7, 9, 9, ...Array(4)]);
  expect(kernel.modelRequests.map(({ messages }) => messages.length)).toEqual([1, 1, 1, 3]);
});

test("G11: an album is one turn, however slowly one of its photos comes, and wherever its caption is", async () => {
  const { telegram, kernel } = await chatting();
  const [a, b, c] = ["A", "B", "C"].map((mark) => `GIF89a${mark}`);
  const slow = new Promise((resolve) => setTimeout(resolve, 2000, b));
  for (const [file_id, content, caption] of [
    ["a", a],
    ["b", slow, "@kbot Which?"],
    ["c", c],
  ]) {
    telegram.files.set(file_id, content);
    await telegram.say(undefined, {
      chat: -5,
      media_group_id: "g",
      photo: [{ file_id }],
      caption,
      caption_entities: caption && mention(0),
    });
  }
  await expect.poll(() => telegram.heard()).toEqual(["Re: U1: Which?"]);
  expect(kernel.modelRequests[0].messages[0].content.flatMap(({ data }) => data ?? [])).toEqual(
    [a, b, c].map(btoa),
  );
});

test("G10, G13: in a group it takes its own mentions and commands, and not another bot's", async () => {
  const { reply, telegram, kernel } = await chatting();
  await reply(undefined, { chat: -5, caption: "😀 @KBot hi", caption_entities: mention(3) });
  expect(lastWords(kernel.modelRequests[0])).toMatch(/^U1: 😀 hi\n/);
  await telegram.say("/new@otherbot", { chat: -5 });
  await telegram.say("@kbot me", { chat: -5, from: 99, entities: mention(0) });
  await reply("/new@kbot", { chat: -5 });
  expect(telegram.heard()).toEqual(["Re: U1: 😀 hi", "✓ This is a new conversation."]);
});
