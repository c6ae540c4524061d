import fs from "node:fs";
import { KernelError } from "agent-kernel/sdk";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { chatting, lastWords } from "../../tests/platforms/chatting.ts";
import { servingKernel } from "../../tests/serving.ts";
import { writeFiles } from "../../tests/support.ts";
import { checked } from "./inbound.ts";
import { partsOf } from "./outbox.ts";

const MB = 2 ** 20;

test("what is over a limit in a message that comes or goes is cut, and that is said", () => {
  const message = { id: "1", chat: "c", from: { id: "ada" }, text: "x".repeat(200_000) };
  expect(checked(message).text).toBe(message.text);
  expect(checked({ ...message, text: `${message.text}y` }).text).toMatch(
    /x\n\[The rest .* too long to read\]$/,
  );
  expect(checked({ ...message, text: "", attachments: Array(21).fill({ name: "a" }) })).toMatchObject({
    text: expect.stringContaining("Only its first 20 files"),
    attachments: { length: 20 },
  });
  expect(checked({ ...message, quote: `${"q".repeat(2000)}!` }).quote).toBe("q".repeat(2000));
  expect(checked({ ...message, chat: "c".repeat(301) })).toBeUndefined();

  const sent = (length) => partsOf("x".repeat(length), { data: { dialect: "markdown", maxLength: 2000 } });
  expect(sent(400_000).join("")).toHaveLength(400_000);
  expect(sent(400_001).at(-1)).toContain("too long to send");
});

test("files, choices and rates are refused just past their limits", async () => {
  const { kernel, reply, telegram } = await chatting({
    files: { "a.txt": "a", "large.bin": "" },
    config: { gateways: { allow: [{ who: "telegram:2", role: "member" }], messagesPerMinute: 1 } },
  });
  await reply("Read it", { document: { file_id: "f", file_size: 25 * MB + 1 } });
  expect(lastWords(kernel.modelRequests[0])).toContain("it is over 25 MB");

  fs.truncateSync(`${kernel.workspace}/large.bin`, 50 * MB + 1);
  const gateways = await kernel.service("gateways");
  for (const [more, message] of [
    [{ files: Array(11).fill("a.txt") }, "10 files"],
    [{ files: ["large.bin"] }, "over 50 MB"],
    [{ choices: Array(26).fill({ label: "a" }) }, "25 choices"],
    [{ choices: [{ label: "a".repeat(201) }] }, "200 characters"],
  ])
    await expect(gateways.send({ to: "home", text: "Hi", ...more })).rejects.toThrow(message);

  const origin = { principals: [{ kind: "owner" }], labels: ["delegated"] };
  const delegated = await kernel.service("gateways", { origin });
  for (let i = 0; i < 20; i++) await delegated.send({ to: "home", text: "Hi" });
  await expect(delegated.send({ to: "home", text: "Hi" })).rejects.toThrow("20 messages a minute");

  // Albums with no caption count too.
  for (let i = 0; i < 11; i++)
    await telegram.say(undefined, { from: 2, media_group_id: `g${i}`, photo: [{ file_id: "p" }] });
  await expect.poll(() => telegram.heard(2)).toContainEqual(expect.stringContaining("over 10 messages"));
});

test("the copy of a file is deleted once no message is left to send it", async () => {
  const intercept = (name) =>
    name === "sendDocument" ? { error_code: 403, description: "blocked" } : undefined;
  const { kernel, command } = await chatting({ intercept, files: { "a.txt": "a" } });
  await (await kernel.service("gateways")).send({ to: "telegram:1", text: "", files: ["a.txt"] });
  await expect.poll(() => command("gateway/status")).toMatchObject([{ outbox: { aside: 1 } }]);
  const folder = `${kernel.home}/data/gateways/outbox`;
  const [setAside] = fs.readdirSync(folder);
  writeFiles(folder, { stray: "x", young: "x" });
  for (const name of [setAside, "stray"]) fs.utimesSync(`${folder}/${name}`, 0, 0);
  await (await kernel.service("config")).set(["gateways", "concurrency"], 3);
  await expect.poll(() => fs.readdirSync(folder).sort()).toEqual([setAside, "young"]);
});

/** A gateway `own`, which takes the messages that are given to `arrive`, and in which `ada` is the owner. */
async function withAdapter({ send = () => ({}), provides = {}, ...options } = {}) {
  let messages = [];
  const adapter = {
    name: "",
    dialect: "plain",
    maxLength: 4000,
    hasFiles: true,
    callback: () => ({ messages }),
    send,
  };
  const { api, kernel } = await servingKernel({
    ...options,
    objects: [{ id: "own", provides, contributes: { gateways: [adapter] } }],
    config: { gateways: { allow: [{ who: "own:ada", role: "owner" }], draftSeconds: 0 } },
  });
  let count = 0;
  function arrive(all) {
    messages = all.map((fields) => ({ id: count++, chat: "c", from: { id: "ada" }, text: "Hi", ...fields }));
    return api("/hooks/gateways/own", {});
  }
  const outbox = async () => (await api("/api/v1/gateway/status"))[1][0].outbox;
  return { kernel, arrive, outbox };
}

test("an adapter may give 1,000 messages at once", async () => {
  const { arrive } = await withAdapter();
  const strangers = (count) => arrive(Array(count).fill({ from: { id: "eve" } }));
  expect((await strangers(1000))[0]).toBe(200);
  expect((await strangers(1001))[1].error.message).toContain("1000 messages at a time");
});

describe("of a message's files", () => {
  const file = (name, content) => ({ name, data: Buffer.from(content).toString("base64") });
  const picture = (bytes) => file("a.gif", "GIF89a".padEnd(bytes));

  /** Gives the first message that the model is sent. */
  async function promptFor(messages, provides) {
    const { kernel, arrive } = await withAdapter({ model: [{ text: "Seen" }], provides });
    await arrive(messages);
    await expect.poll(() => kernel.modelRequests).toHaveLength(1);
    const { content } = kernel.modelRequests[0].messages[0];
    const images = content.filter(({ type }) => type === "image");
    return { text: lastWords(kernel.modelRequests[0]), sizes: images.map(({ data }) => atob(data).length) };
  }

  test("three voice notes are heard, up to 100,000 characters each", async () => {
    const speech = () => ({ transcribe: async ({ content }) => String(Buffer.from(content)), speak() {} });
    const attachments = ["x".repeat(100_001), "two", "three", "four"].map((words) => file("a.ogg", words));
    const { text } = await promptFor([{ attachments }], { speech });
    expect(text.match(/(?<=^> ).*/gm)).toEqual(["x".repeat(100_000), "two", "three"]);
    expect(text.match(/\[Attached/g)).toHaveLength(4);
  });

  test.runIf(process.env.FULL_SIZE)(
    "25 MB is taken, and the model sees 20 pictures of up to 3.75 MB",
    async () => {
      const large = [25 * MB, 25 * MB + 1, 3.75 * MB + 1, 3.75 * MB].map((bytes) => picture(bytes));
      const album = [large, Array(20).fill(picture(10))].map((attachments) => ({ attachments, album: "a" }));
      const { text, sizes } = await promptFor(album);
      expect(sizes).toEqual([3.75 * MB, ...Array(19).fill(10)]);
      expect([text.match(/\[Attached/g).length, text.match(/it is over 25 MB/g).length]).toEqual([23, 1]);
    },
  );
});

test("a try at sending has 2 minutes, a message has a day, and a file has 5 tries", async () => {
  let [tries, isHanging] = [0, true];
  function send(_, ctx) {
    tries++;
    if (isHanging) return new Promise((resolve) => ctx.onClose(resolve));
    throw new KernelError("NETWORK_FAILED", "It is away");
  }
  const { kernel, arrive, outbox } = await withAdapter({ send, files: { "a.txt": "a" } });
  const gateways = await kernel.service("gateways");
  const db = await (await kernel.service("db")).connect([]);
  const timers = vi.spyOn(globalThis, "setInterval");
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers().restoreAllMocks());
  const failures = async () =>
    (await db.selectFrom("gateway_outbox").select("failures").orderBy("seq").execute()).at(-1).failures;
  /** Any message that comes wakes the outbox. */
  async function failAgainAfter(ms) {
    const before = await failures();
    vi.setSystemTime(Date.now() + ms);
    await arrive([{ from: { id: "eve" } }]);
    await expect.poll(failures).toBe(before + 1);
  }

  await gateways.send({ to: "own:c", text: "Hi" });
  await expect.poll(() => tries).toBe(1);
  isHanging = false;
  const [expire] = timers.mock.calls.findLast(([, ms]) => ms === 120_000);
  expire();
  await expect.poll(failures).toBe(1);
  await failAgainAfter(86_400_000 - 60_000);
  expect(await outbox()).toMatchObject({ waiting: 1, aside: 0 });
  await failAgainAfter(60_001);
  expect(await outbox()).toMatchObject({ waiting: 0, aside: 1 });

  await gateways.send({ to: "own:c", text: "", files: ["a.txt"] });
  await expect.poll(failures).toBe(1);
  for (let i = 2; i <= 5; i++) await failAgainAfter(60_000);
  expect([await outbox(), tries]).toMatchObject([{ waiting: 0, aside: 2 }, 3 + 5]);
});
