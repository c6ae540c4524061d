import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { stubborn, withoutRepeats, worldToActOn } from "../effects.ts";
import { telegramServer } from "../platforms/telegram.ts";
import { newHome, startServe } from "../serving.ts";
import { modelServer, runKernel, writeFiles } from "../support.ts";

const [CHATS, EACH, JOBS, KILLS] = process.env.FULL_SIZE ? [25, 40, 200, 30] : [25, 12, 60, 10];
const range = (length) => Array.from({ length }, (_, i) => i);

test(`${CHATS * EACH} messages and ${JOBS} jobs outlast ${KILLS} kills: none lost, each chat in order, and no effect twice`, async () => {
  const [home, telegram, model] = [newHome(), await telegramServer(), await modelServer(stubborn)];
  const { effects, plugin, policy } = await worldToActOn();
  const allow = range(CHATS).map((i) => ({ who: `telegram:${i + 1}`, role: "member" }));
  writeFiles(home, {
    "config.yaml": {
      http: { port: 0 },
      agent: { model: "p/m" },
      models: { providers: { p: { baseUrl: model.url } } },
      telegram: telegram.config,
      gateways: { allow, messagesPerMinute: 1000, draftSeconds: 0 },
      policy,
    },
  });
  writeFiles(path.join(home, "plugins/act"), plugin);
  expect((await runKernel(["plugin", "enable", "act", "--yes"], { home })).code).toBe(0);

  let server = await startServe(home);
  const ask = async (name, input = {}) =>
    JSON.parse((await server.send(`/api/v1/${name}`, undefined, input)).slice(4));
  const jobs = range(JOBS).map((i) => `job-${i}`);
  for (const [i, name] of jobs.entries()) {
    const work = i % 2 ? { prompt: `task ${name}` } : { tool: "act_run", input: { name } };
    expect(
      await ask("cron/add", {
        name,
        ...work,
        in: `${5 + Math.floor(i / 4)}s`,
        deliver: [`telegram:${1000 + i}`],
      }),
    ).toMatchObject({ state: "active" });
  }
  const messages = range(EACH).flatMap((n) => range(CHATS).map((chat) => [chat + 1, `m-${chat + 1}-${n}`]));
  const waiting = [...messages];
  const lives = fc.sample(fc.noBias(fc.integer({ min: 0, max: 1500 })), { seed: 9, numRuns: KILLS });
  async function unanswered() {
    const [{ inbox, outbox }] = await ask("gateway/status");
    return inbox.waiting + outbox.waiting + telegram.updates.length;
  }
  for (const [i, ms] of lives.entries()) {
    // What is under way in crash after crash is set aside, as on a busy machine anything would be.
    if (i % 4 === 0) await expect.poll(unanswered, { timeout: 200_000, interval: 300 }).toBe(0);
    for (const [from, name] of waiting.splice(0, Math.ceil(messages.length / KILLS)))
      await telegram.say(`task ${name}`, { from });
    await sleep(ms);
    server.child.kill("SIGKILL");
    await server.closed;
    server = await startServe(home);
  }
  const isQuiet = async () =>
    (await ask("cron/list")).every(({ state }) => state !== "active") && (await unanswered()) === 0;
  await expect.poll(isQuiet, { timeout: 400_000, interval: 1000 }).toBe(true);
  await expect.poll(isQuiet, { interval: 1000 }).toBe(true);

  for (const chat of range(CHATS).map((i) => i + 1)) {
    const answered = withoutRepeats(telegram.heard(chat)).map((text) => /^Did (\S+)/.exec(text)?.[1] ?? text);
    expect(answered).toEqual(messages.filter(([from]) => from === chat).map(([, name]) => name));
  }
  for (const [i, name] of jobs.entries())
    expect(withoutRepeats(telegram.heard(1000 + i)), name).toEqual([
      expect.stringMatching(/^(done$|Did job|⚠ The job \S+ was interrupted)/),
    ]);
  expect(effects.length).toBe(new Set(effects).size);
  // What was reported as done has had its effect. The rest said that they could not know.
  const unsure = telegram.heard().filter((text) => /perhaps|interrupted/.test(text));
  for (const name of [...jobs, ...messages.map(([, each]) => each)].filter((each) => !effects.includes(each)))
    expect(unsure.join(" ")).toContain(` ${name} `);

  const [{ possibleRepeats, inbox, outbox }] = await ask("gateway/status");
  // A reply that came three times is one reply.
  const copies = telegram.sent.map(({ chat_id, text }) => `${chat_id} ${text}`);
  const repeats = new Set(copies.filter((copy, i) => copies.indexOf(copy) < i)).size;
  expect([inbox.aside, outbox.aside]).toEqual([0, 0]);
  expect(repeats).toBeLessThanOrEqual(possibleRepeats);
  console.log(
    `${repeats} replies came again, in ${copies.length - messages.length - JOBS} copies, of ${possibleRepeats} that may have. ${unsure.length} calls were cut short, and ${effects.length} had their effect.`,
  );
});
