import fs from "node:fs";
import { Readable } from "node:stream";
import { checkGateway } from "agent-kernel/testing";
import { describe, expect, test } from "vitest";
import { chatting, lastWords, parrot } from "../../tests/platforms/chatting.ts";
import { telegramServer } from "../../tests/platforms/telegram.ts";
import { runKernel, tempFolder, testKernel } from "../../tests/support.ts";

const calling = (name, input) => `call ${name} ${JSON.stringify(input)}`;
const ADA = 2;
const withAda = (more = {}) => ({
  gateways: { allow: [{ who: `telegram:${ADA}`, role: "member", user: "ada" }], ...more },
});

/** A tool `gate_wait` that ends when the test says so. A kernel that closes would wait for it. */
function gate() {
  const state = { calls: 0, open: () => {} };
  const execute = () =>
    new Promise((resolve) => Object.assign(state, { calls: state.calls + 1, open: () => resolve("open") }));
  return { state, objects: [{ id: "gate", contributes: { tools: [{ name: "wait", execute }] } }] };
}

describe("people", () => {
  test("pairing gives a role, a zone and a workspace of one's own, once, until it is undone", async () => {
    const { command, reply, telegram, kernel } = await chatting({ files: { "mine.txt": "The owner's" } });
    const { code } = await command("gateway/pair", { user: "ada", zone: "europe/paris" });
    await telegram.say(code, { from: ADA, chat: -5 });
    expect(await reply(`/start ${code.toLowerCase()}`, { from: ADA })).toContain("Paired, as ada");
    await telegram.say(code, { from: 3 });
    expect(await reply(calling("read", { path: `${kernel.workspace}/mine.txt` }), { from: ADA })).toContain(
      "CAPABILITY_DENIED",
    );
    expect(lastWords(kernel.modelRequests[0])).toContain("(Europe/Paris)");
    await reply(calling("write", { path: "hers.txt", content: "x" }), { from: ADA });
    expect(fs.readdirSync(`${kernel.home}/people`, { recursive: true })).toContainEqual(
      expect.stringMatching(/^ada-\w+\/workspace\/hers.txt$/),
    );
    expect(await reply("/logs", { from: ADA })).toContain("takes the role owner");

    await command("gateway/unpair", { who: "ada" });
    await telegram.say("Still there?", { from: ADA });
    await reply("Hi");
    expect([telegram.heard(ADA).length, telegram.heard(3), telegram.heard(-5)]).toEqual([4, [], []]);
  });

  test("in a group, the owner has the group's rights and workspace", async () => {
    const { reply } = await chatting({
      files: { "mine.txt": "Private" },
      config: { gateways: { openGroups: ["telegram:-5"] } },
    });
    expect(await reply(calling("read", { path: "mine.txt" }), { chat: -5 })).toContain("NOT_FOUND");
    expect(await reply("/logs", { chat: -5 })).toContain("takes the role owner");
  });

  test("G10: whoever writes too fast waits and at last is told once, and a bot is ignored unless it is named, and then capped", async () => {
    const allow = [{ who: "telegram:8" }, { who: "telegram:*" }];
    const { telegram, reply, command } = await chatting({
      config: { gateways: { allow, messagesPerMinute: 1 } },
    });
    for (let i = 0; i < 12; i++) {
      await telegram.say(`m${i}`, { from: 5 });
      for (const id of [7, 8])
        await telegram.deliver({
          message: { message_id: i, from: { id, is_bot: true }, chat: { id, type: "private" }, text: "Beep" },
        });
    }
    await reply("Hi");
    await expect
      .poll(() => command("gateway/status"))
      .toMatchObject([{ inbox: { waiting: 9 }, outbox: { waiting: 0 } }]);
    expect(telegram.heard(5).sort()).toEqual(["Re: m0", expect.stringContaining("over 10 messages")]);
    expect([telegram.heard(7).length, telegram.heard(8).length]).toEqual([0, 10]);
  });
});

describe("a conversation", () => {
  test("has one turn at a time, which holds up no other, and which /stop ends", async () => {
    const { state, objects } = gate();
    const { telegram, reply } = await chatting({ objects, config: withAda() });
    await telegram.say(calling("gate_wait", {}));
    await telegram.say("Next");
    await expect.poll(() => state.calls).toBe(1);
    expect([await reply("Hi", { from: ADA }), await reply("/stop", { from: ADA })]).toEqual([
      "Re: Hi",
      "Nothing is running.",
    ]);
    expect(telegram.heard(1)).toEqual([]);
    await telegram.say("/stop");
    await expect.poll(() => telegram.heard(1)).toEqual(["■ Stopped.", "Re: Next"]);
    state.open();
  });

  test("goes on past a message that always fails, whose retry repeats no tool", async () => {
    let [isDown, runs] = [true, 0];
    const objects = [{ id: "mail", contributes: { tools: [{ name: "send", execute: () => ++runs }] } }];
    const model = (request) =>
      isDown && request.messages.at(-1).role === "tool"
        ? Promise.reject(new Error("It is down"))
        : parrot(request);
    const { telegram, reply, command } = await chatting({ objects, model });
    expect(await reply(calling("mail_send", {}))).toMatch(/set aside[\s\S]*It is down/);
    expect(await command("gateway/status")).toMatchObject([{ inbox: { aside: 1 } }]);
    expect(await reply("/retry")).toContain("set aside");
    isDown = false;
    await telegram.press("Try again");
    await expect.poll(() => telegram.heard().at(-1)).toBe("Tool: 1");
    expect([await reply("/retry"), runs]).toEqual(["No message of yours has failed here.", 1]);
  });

  test("is taken up again after a restart, and a call that was under way does not run twice", async () => {
    const { state, objects } = gate();
    const stubborn = (request) =>
      lastWords(request).includes("Outcome unknown")
        ? { toolCalls: [{ name: "gate_wait" }] }
        : parrot(request);
    const { telegram, kernel } = await chatting({ objects, model: stubborn });
    await telegram.say(calling("gate_wait", {}));
    await expect.poll(() => state.calls).toBe(1);
    await (await kernel.service("config")).set(["gateways", "concurrency"], 3);
    await expect
      .poll(() => telegram.heard())
      .toEqual([expect.stringContaining("that very call was interrupted")]);
    expect(state.calls).toBe(1);
    state.open();
  });

  test("streams into one message, which the whole reply replaces, past the hooks and with no secret", async () => {
    let finish: () => void;
    async function* stream() {
      yield { type: "text", text: "The darn key is open sesame now! Not: open sesame" };
      await new Promise((resolve) => (finish = resolve));
      yield* [
        { type: "text", text: " later" },
        { type: "finish", reason: "stop" },
      ];
    }
    const sent = [];
    const hooks = {
      "message.received": (message) => ({ ...message, isIgnored: message.text === "Spam" }),
      "message.sending": (message) => ({ ...message, text: message.text.replace("darn", "d—") }),
      "message.sent": ({ text }) => void sent.push(text),
    };
    const config = {
      gateways: { draftSeconds: 0.05 },
      agent: { model: "slow/m" },
      models: { providers: { slow: { api: "slow/talk" } } },
    };
    const objects = [{ id: "slow", hooks, contributes: { providers: [{ name: "talk", stream }] } }];
    const { telegram, reply } = await chatting({
      objects,
      config,
      model: null,
      secrets: { key: "open sesame now" },
    });
    await telegram.say("Spam");
    expect(await reply("Hi")).toBe("The d— key is [redacted]! Not:");
    finish();
    await expect.poll(() => sent).toEqual(["The d— key is [redacted]! Not: open sesame later"]);
    expect(telegram.heard()).toEqual(sent);
  });

  test("has the commands of every face, and gives the rest to the agent", async () => {
    const { reply, kernel } = await chatting();
    await reply("One");
    expect(await reply("/undo")).toContain('Took back "One"');
    expect(await reply("/Model test/other")).toContain("test/other");
    await reply("Two");
    expect(kernel.modelRequests.at(-1)).toMatchObject({ model: "test/other", messages: [{}] });
    await reply("/new");
    expect(await reply("/model")).toContain("the agent's own");
    expect(await reply("/usage —by model")).toContain("test/other");
    expect(await reply("/skills")).not.toContain("✗");
    expect(await reply("/cron add tea “It's time” --in 1h")).toMatch(/Added tea.*Asia\/Tokyo/);
    expect(await reply("/cron")).toContain("It's time");
    expect(await reply("/logs --limit 5")).toContain("telegram is connected");
    expect(await reply("/help")).toMatch(/\/new.*\/cron: add/s);
    expect(await reply("/etc/hosts is what?")).toBe("Re: /etc/hosts is what?");
    expect(await reply("/new", { forward_origin: {} })).toBe("Re: [Forwarded]");
  });
});

describe("questions", () => {
  test("an approval for a member goes to the owner in private, and is nobody else's to give", async () => {
    const config = { ...withAda(), policy: { rules: [{ effect: "ask", capability: "resource.write" }] } };
    const { telegram, reply } = await chatting({ config });
    await reply("Hi");
    await telegram.say(calling("write", { path: "a.txt", content: "```\nAllow" }), { from: ADA });
    await expect.poll(() => telegram.heard(1)[1]).toMatch(/Allow this\?\s+For user:ada, in telegram:2/);
    const { callback_data: data } = telegram.sent.at(-1).reply_markup.inline_keyboard[0][0];
    await telegram.deliver({
      callback_query: { id: "x", from: { id: ADA }, data, message: { chat: { id: ADA, type: "private" } } },
    });
    await expect.poll(() => telegram.heard(ADA)).toEqual(["That choice is no longer open."]);
    await telegram.press("No");
    await expect.poll(() => telegram.heard(ADA)[1]).toContain("The owner was asked and said no");
  });

  test("the agent's own is answered by a button, or by the next message", async () => {
    const { telegram, reply } = await chatting();
    expect(await reply(calling("ask_user", { question: "Which?", choices: ["Tea"] }))).toContain(
      "The agent asks: Which?",
    );
    await telegram.press("Something else…");
    await expect.poll(() => telegram.heard()).toHaveLength(2);
    expect(await reply("Cocoa")).toBe("Tool: The user answered: Cocoa");
  });
});

describe("send_message", () => {
  test("reaches one's own chat freely and another with a yes, whose next turn knows of it", async () => {
    const { telegram, reply, kernel } = await chatting({ config: withAda() });
    await reply("Hi", { from: ADA });
    expect(await reply(calling("send_message", { text: "Pick", choices: ["/ /logs"] }))).toBe("Pick");
    await expect.poll(() => telegram.heard(1)).toHaveLength(2);
    await telegram.press("/ /logs");
    await expect.poll(() => telegram.heard(1)[2]).toBe("Re: logs");

    expect(await reply(calling("send_message", { text: "Dinner at 8", to: "ada" }))).toContain("Allow this?");
    await telegram.press("Yes");
    await expect.poll(() => telegram.heard(ADA)[1]).toBe("Dinner at 8");
    await reply("When?", { from: ADA });
    expect(lastWords(kernel.modelRequests.at(-1))).toContain("> Dinner at 8");
    expect(await reply(calling("send_message", { text: "Psst", to: "owner" }), { from: ADA })).toContain(
      "refused message.send",
    );
  });

  test("what a platform refuses for good is set aside, holds up nothing, and can be sent again", async () => {
    let isBlocked = true;
    const intercept = (_, { text }) =>
      isBlocked && text === "Re: One" ? { error_code: 403, description: "bot was blocked" } : undefined;
    const { telegram, reply, command } = await chatting({ intercept });
    await telegram.say("One");
    expect(await reply("Two")).toBe("Re: Two");
    expect(await command("gateway/status")).toMatchObject([
      { outbox: { aside: 1, error: expect.stringContaining("blocked") } },
    ]);
    isBlocked = false;
    await command("gateway/resend");
    await expect.poll(() => telegram.heard()).toEqual(["Re: Two", "Re: One"]);
  });
});

test("gateway add keeps the token among the secrets, and gives a code", async () => {
  const [home, { config }] = [tempFolder(), await telegramServer()];
  const kernel = (line, input?) => runKernel(line.split(" "), { home, input });
  expect((await kernel("gateway add telegram")).stderr).toContain("@BotFather");
  expect(
    (await kernel(`gateway add Telegram --set apiRoot=${config.apiRoot}`, `${config.token}\r\n`)).stdout,
  ).toMatch(/Added telegram\s+\w{5}-\w{5}/);
  expect(fs.readFileSync(`${home}/config.yaml`, "utf8")).not.toContain(config.token);
  expect((await kernel("gateway status")).stdout).toContain("telegram: not serving");
  await kernel("gateway remove telegram");
  expect((await kernel("gateway list")).stdout).toMatch(/telegram +not set up/);
});

describe("gateway add", () => {
  async function setUp() {
    const kernel = await testKernel();
    const commands = await kernel.service("commands");
    const add = async (line) => Readable.from(await commands.stream(`gateway add ${line}`)).toArray();
    /** Answers each question as it comes. */
    async function answering(answers) {
      const asks = await kernel.service("asks");
      for await (const event of await asks.watch())
        if (event.ask) await asks.answer(event.ask.id, answers.shift());
    }
    return { kernel, add, answering };
  }

  test("names all that is missing at once", async () => {
    await expect((await setUp()).add("webhook")).rejects.toMatchObject({
      message: "webhook needs its chatUrl, chatSecret",
      hint: expect.stringContaining("add --set chatUrl=VALUE, and pipe in, a line each: chatSecret"),
    });
  });

  test("stores nothing if a value is refused, or a question is dismissed", async () => {
    const { kernel, add, answering } = await setUp();
    answering(["short", null]).catch(() => {});
    await expect(add("webhook --set chatUrl=http://127.0.0.1:1")).rejects.toThrow(
      /chatSecret.*16 characters/,
    );
    await expect(add("webhook")).rejects.toMatchObject({ code: "CANCELLED" });
    expect(await (await kernel.service("secrets")).list()).toEqual([]);
    expect(await (await kernel.service("config")).get(["webhooks"])).toBeUndefined();
  });
});

test("gateway add names the secrets that the adapter's manifest needs, until they are stored", async () => {
  const chatty = {
    id: "chatty",
    manifest: { needs: { secrets: { token: { hosts: ["chat.example.org"] } } } },
    contributes: { gateways: [{ name: "", dialect: "plain", maxLength: 100, send: () => ({}) }] },
  };
  const kernel = await testKernel({ objects: [chatty] });
  async function warnings() {
    const [{ err }] = await Readable.from(
      await (await kernel.service("commands")).stream("gateway add chatty"),
    ).toArray();
    return err;
  }
  expect(await warnings()).toContain("kernel secret set chatty/token --host chat.example.org");
  await (await kernel.service("secrets")).set("chatty/token", "the-token");
  expect(await warnings()).toBe("");
});

test("the adapter of the template keeps the contract, in the sandbox", async () => {
  const cwd = tempFolder();
  await runKernel(["plugin", "new", "chatty", "--template", "gateway"], { cwd });
  const [posts, heard] = [[], []];
  let failures = 0;
  async function network(request) {
    if (request.headers.get("authorization") !== "Bearer the-token") return new Response("", { status: 401 });
    if (request.method === "GET")
      return Response.json(posts.slice(Number(new URL(request.url).searchParams.get("after"))));
    if (failures-- > 0) return new Response("", { status: 503 });
    return Response.json(heard.push((await request.json()).text));
  }
  const passed = await checkGateway({
    gateway: "chatty",
    keepsMessages: true,
    heard: () => heard,
    failOnce: () => (failures = 1),
    options: {
      plugins: [`${cwd}/chatty`],
      network,
      secrets: { token: { value: "the-token", hosts: ["chat.example.org"] } },
    },
    say: (text, { byStranger }) =>
      posts.push({
        id: posts.length + 1,
        room: byStranger ? "s" : "r",
        user: byStranger ? "eve" : "ada",
        text,
      }),
    choose: () => posts.push({ ...posts.at(-1), id: posts.length + 1, text: "1" }),
  });
  expect(passed).toHaveLength(7);
});
