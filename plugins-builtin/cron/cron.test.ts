import fs from "node:fs";
import { textOf } from "agent-kernel/sdk";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { watchIntervals } from "../../tests/deadlines.ts";
import { chatting, lastWords } from "../../tests/platforms/chatting.ts";
import { loopbackServer, runKernel, writeFiles } from "../../tests/support.ts";

const calling = (name, input) => `call ${name} ${JSON.stringify(input)}`;
const HOUR = 3_600_000;

async function scheduling({ config = {}, ...options } = {}) {
  // The clock looks each second while it is busy, and every five when it is idle.
  const timers = watchIntervals({ hurried: [1000, 5000] });
  const setUp = await chatting({
    ...options,
    config: { ...config, cron: { retrySeconds: 0, ...config.cron } },
  });
  await setUp.reply("Hi");
  const db = await (await setUp.kernel.service("db")).connect([]);
  const add = (name, job) =>
    setUp.command("cron/add", { name, ...(job.in || job.cron ? {} : { every: "30d" }), ...job });
  const store = (name, values) => db.updateTable("cron_jobs").set(values).where("name", "=", name).execute();
  /** As if its time had come that long ago. */
  const due = (name, ago = 0) => store(name, { next_at: Date.now() - ago });
  const history = (name) => setUp.command("cron/history", { name });
  const states = async (name) => (await history(name)).map(({ state }) => state).reverse();
  return {
    ...setUp,
    timers,
    db,
    store,
    due,
    add,
    history,
    states,
    told: () => setUp.telegram.heard(1).slice(1),
  };
}

test("C12: a reminder from a chat is confirmed in the user's zone, comes there, and cannot schedule itself again", async () => {
  const { reply, due, told, command } = await scheduling();
  const again = calling("cron", { in: "1m", say: "Again" });
  expect(await reply(calling("cron", { name: "r", at: "tomorrow 09:00", prompt: again }))).toMatch(
    /Next run: .*09:00 \(Asia\/Tokyo\)/,
  );
  expect(new Date((await command("cron/list"))[0].nextAt).getUTCHours()).toBe(0);
  await due("r");
  await expect.poll(() => told()[1]).toContain("This is a scheduled run");
  await expect.poll(() => command("cron/list")).toEqual([]);
});

test("C7, C8: hours of missed runs make one, or none if the job says so, and the next is on time", async () => {
  const { add, due, told, states, command } = await scheduling();
  await add("once", { cron: "0 * * * *", say: "Late" });
  await add("skip", { cron: "0 * * * *", say: "Never", missed: "skip" });
  await add("far", { say: "Early" });
  for (const name of ["once", "skip"]) await due(name, 8 * HOUR);
  await expect.poll(told).toEqual([expect.stringMatching(/^Late\s+\(This was due/)]);
  expect([await states("once"), await states("skip"), await states("far")]).toEqual([
    ["done"],
    ["skipped"],
    [],
  ]);
  expect((await command("cron/list")).find(({ name }) => name === "once").nextAt).toBe(
    Math.ceil(Date.now() / HOUR) * HOUR,
  );
});

test("C9: no second copy runs while the first does, and one that outlives its timeout is not tried again", async () => {
  const calls = [];
  const execute = () => new Promise((end) => calls.push(end));
  const objects = [{ id: "t", contributes: { tools: [{ name: "hang", execute }] } }];
  const { add, due, states, told, timers } = await scheduling({ objects });
  await add("slow", { tool: "t_hang", timeoutSeconds: 400 });
  await due("slow");
  await expect.poll(() => calls).toHaveLength(1);
  await due("slow");
  await expect.poll(() => states("slow")).toEqual(["running", "skipped"]);
  await timers.pass(400_000);
  await expect.poll(() => states("slow")).toEqual(["interrupted", "skipped"]);
  await expect.poll(told).toEqual([expect.stringContaining("ran for over 400 s")]);
  expect(calls).toHaveLength(1);
  // Or the kernel would wait for it as it closes.
  calls[0]();
});

test("C11: a job whose run brings on a restart is interrupted, and does not run again", async () => {
  const calls = [];
  function execute() {
    settings.set(["queue", "concurrency"], 5 + calls.length);
    return new Promise((end) => calls.push(end));
  }
  const objects = [{ id: "t", contributes: { tools: [{ name: "restart", execute }] } }];
  const { add, due, states, told, kernel } = await scheduling({ objects });
  const settings = await kernel.service("config");
  await add("update", { tool: "t_restart" });
  await due("update");
  await expect.poll(() => states("update")).toEqual(["interrupted"]);
  await expect.poll(told).toEqual([expect.stringContaining("update was interrupted")]);
  expect(calls).toHaveLength(1);
  calls[0]();
});

test("C10: a failing job is tried again a few times, then paused, and the owner is told", async () => {
  let calls = 0;
  const objects = [
    {
      id: "t",
      contributes: { tools: [{ name: "fail", execute: () => Promise.reject(new Error(`Down ${++calls}`)) }] },
    },
  ];
  const { add, db, due, told, command, history } = await scheduling({
    objects,
    config: { cron: { pauseAfter: 2, retrySeconds: 3600 } },
  });
  await add("one", { tool: "t_fail", in: "1h", retries: 1 });
  await due("one");
  const retryAt = async () =>
    (await db.selectFrom("cron_runs").selectAll().executeTakeFirst())?.retry_at ?? 0;
  await expect.poll(retryAt).toBeGreaterThan(Date.now() + HOUR);
  expect(calls).toBe(1);
  await db.updateTable("cron_runs").set({ retry_at: 1 }).execute();
  await expect.poll(told).toEqual([expect.stringMatching(/one failed: Down 2[\s\S]*paused/)]);
  await add("many", { tool: "t_fail", retries: 0 });
  for (const count of [1, 2]) {
    await due("many");
    await expect
      .poll(async () => (await history("many")).filter(({ state }) => state === "failed"))
      .toHaveLength(count);
  }
  expect((await command("cron/list")).map(({ state }) => state)).toEqual(["paused", "paused"]);
  expect(await command("cron/resume", { name: "many" })).toMatchObject({ state: "active" });
});

test("a failed run is tried twice more by default, at most 6 hours later", async () => {
  let calls = 0;
  const tools = [{ name: "fail", execute: () => Promise.reject(new Error(`Down ${++calls}`)) }];
  const { add, db, due, told } = await scheduling({
    objects: [{ id: "t", contributes: { tools } }],
    config: { cron: { retrySeconds: 5 * 3600 } },
  });
  await add("j", { tool: "t_fail" });
  await due("j");
  const run = () => db.selectFrom("cron_runs").selectAll().executeTakeFirst();
  for (const [tries, hours] of [
    [1, 5],
    [2, 6],
  ]) {
    await expect.poll(run).toMatchObject({ tries });
    expect(((await run()).retry_at - Date.now()) / HOUR).toBeCloseTo(hours, 1);
    await db.updateTable("cron_runs").set({ retry_at: 1 }).execute();
  }
  await expect.poll(told).toEqual([expect.stringContaining("j failed: Down 3")]);
});

test("C6, C13: a damaged job is kept and reported, while one added from a terminal fires", async () => {
  const { add, store, told, kernel, command } = await scheduling();
  for (const name of ["cut", "mars"]) await add(name, { say: "No" });
  await store("cut", { spec: '{"schedule":{"zo', next_at: 1 });
  await store("mars", { spec: '{"schedule":{"zone":"Mars/Base","cron":"* * * * *"}}', next_at: 1 });
  expect(
    (await runKernel(["cron", "add", "fresh", "--say", "Fired", "--in", "1s"], { home: kernel.home })).code,
  ).toBe(0);
  await expect
    .poll(() => told().sort())
    .toEqual(["Fired", expect.stringContaining("cut is switched off"), expect.stringContaining("Mars/Base")]);
  expect((await command("cron/list")).map(({ state }) => state)).toEqual(["damaged", "damaged"]);
});

test("a member's job has a member's rights, is theirs alone, and stops when they are unpaired", async () => {
  const { command, reply, due, add, telegram, kernel } = await scheduling({
    files: { "mine.txt": "Secret" },
  });
  await add("owners", { say: "Mine" });
  await reply((await command("gateway/pair", { user: "ada" })).code, { from: 2 });
  const asAda = (input) => reply(calling("cron", input), { from: 2 });
  await asAda({
    name: "peek",
    every: "1h",
    prompt: calling("read", { path: `${kernel.workspace}/mine.txt` }),
  });
  expect(await asAda({ action: "remove", name: "owners" })).toContain("There is no job owners");
  expect(await asAda({ every: "1h", say: "Psst", deliver: ["owner"] })).toContain("refused message.send");
  expect(await asAda({ every: "5s", say: "Spam" })).toContain("once a minute at most");
  await due("peek");
  await expect.poll(() => telegram.heard(2)[5]).toMatch(/CAPABILITY_DENIED[\s\S]*⚠ In the job peek/);
  await command("gateway/unpair", { who: "ada" });
  expect(await command("cron/list")).toMatchObject([
    { state: "active" },
    { state: "paused", reason: "Its maker has been unpaired" },
  ]);
});

test("a job has its own profile, and what a trial allows always holds for that job alone", async () => {
  const config = {
    policy: {
      unattended: "read-only",
      rules: [{ effect: "ask", capability: "resource.write:workspace/out.txt" }],
    },
  };
  const { add, command, kernel, due, states, telegram, told } = await scheduling({ config });
  const job = { tool: "write", input: { path: "out.txt", content: "x" } };
  for (const [name, autonomy] of [["usual"], ["tried", "contained"], ["other", "contained"]])
    await add(name, { ...job, autonomy });
  expect((await command("cron/run", { name: "usual" })).error.hint).toContain(
    "Unattended runs are read-only",
  );

  const asks = await kernel.service("asks");
  const events = await asks.watch();
  const trial = command("cron/run", { name: "tried" });
  for await (const { ask } of events) if (ask && (await asks.answer(ask.id, "always"))) break;
  expect((await trial).state).toBe("done");
  fs.rmSync(`${kernel.workspace}/out.txt`);
  await due("tried");
  await expect.poll(() => states("tried")).toEqual(["done"]);
  await due("other");
  await expect.poll(() => told().at(-1)).toMatch(/Allow this\?\s+For the job cron\/other/);
  await telegram.press("No");
  await expect.poll(() => told().at(-1)).toMatch(/other failed.*refused resource.write/);
});

test("a job's own cap stops it before the model is called", async () => {
  const server = await loopbackServer((_, response) => response.end());
  const providers = { paid: { baseUrl: server.url, price: { input: 1000, output: 1000 } } };
  const { command } = await chatting({
    model: null,
    config: { agent: { model: "paid/m" }, models: { providers } },
  });
  await command("cron/add", { name: "j", prompt: "Go", every: "1d", dailyUsd: 0.01 });
  expect((await command("cron/run", { name: "j" })).error.message).toContain(
    "The job's own dailyUsd allows $0.01",
  );
  expect(server.requests).toEqual([]);
});

test("C15: a heartbeat calls no model for an empty list or in quiet hours, and says nothing when all is well", async () => {
  const asked = [];
  async function* stream({ request }) {
    const words = lastWords(request);
    asked.push(words);
    for (const text of /fire/.test(words) ? ["Fire!"] : ["**HEART", "BEAT_OK**"])
      yield { type: "text", text };
    yield { type: "finish", reason: "stop" };
  }
  const { command, due, history, kernel, told } = await scheduling({
    model: null,
    objects: [{ id: "split", contributes: { providers: [{ name: "talk", stream }] } }],
    config: {
      gateways: { draftSeconds: 0.01 },
      agent: { model: "split/m" },
      models: { providers: { split: { api: "split/talk" } } },
    },
  });
  async function beat(checklist?) {
    if (checklist) writeFiles(kernel.workspace, { "HEARTBEAT.md": checklist });
    const count = (await history("heartbeat")).length;
    await due("heartbeat");
    await expect
      .poll(async () => (await history("heartbeat")).filter(({ state }) => state !== "running"))
      .toHaveLength(count + 1);
    return (await history("heartbeat"))[0].note;
  }
  await command("cron/heartbeat");
  expect([await beat(), asked.length]).toEqual(["Its checklist is empty", 1]);
  expect([await beat("- Look at the disk"), await beat("- Look for fire")]).toEqual([
    "Nothing to say",
    "Fire!",
  ]);
  await expect.poll(told).toEqual(["Fire!"]);
  await command("cron/heartbeat", { quiet: "00:00-24:00" });
  expect([await beat(), asked.length]).toEqual(["It is within its quiet hours", 3]);
  expect((await command("session/list")).map(({ name }) => name)).toEqual(["telegram:1"]);
});

test("B11: heartbeats with a large tool result each ask no more than the first, and all count toward the cap", async () => {
  const count = process.env.FULL_SIZE ? 200 : 12;
  const sizes = [];
  async function* stream({ request }) {
    const isFirst = request.messages.at(-1).role !== "tool";
    if (!isFirst) sizes.push(JSON.stringify(request).length);
    yield isFirst
      ? { type: "tool-call", call: { id: "c", name: "disk_report", arguments: "{}" } }
      : { type: "text", text: "HEARTBEAT_OK" };
    yield { type: "finish", reason: isFirst ? "tool-calls" : "stop" };
  }
  const tools = [{ name: "report", readOnly: true, execute: () => "All is well. ".repeat(1600) }];
  const { command, kernel } = await chatting({
    model: null,
    files: { "HEARTBEAT.md": "- Look at the disk" },
    objects: [{ id: "disk", contributes: { tools, providers: [{ name: "talk", stream }] } }],
    config: {
      agent: { model: "paid/m" },
      models: { providers: { paid: { api: "disk/talk", price: { input: 20, output: 15 } } } },
    },
  });
  await command("cron/heartbeat");
  for (let i = 0; i < count; i++) await command("cron/run", { name: "heartbeat" });
  expect([sizes.length, sizes[0] > 20_000]).toEqual([count, true]);
  expect(Math.max(...sizes) - sizes[0]).toBeLessThan(100);
  // One run costs under 20 cents.
  await (await kernel.service("config")).set(["budget", "dailyUsd"], 1);
  expect((await command("cron/run", { name: "heartbeat" })).error.message).toContain("$1");
  expect(sizes).toHaveLength(count);
});

test("a job is refused just past each limit and taken at it, and a blank text is none", async () => {
  const { command, kernel } = await chatting();
  const add = (job) => command("cron/add", { name: "j", every: "1d", replace: true, ...job });
  for (const [job, message] of [
    [{ say: "x".repeat(20_001) }, "20000 characters"],
    [{ say: "x", name: "n".repeat(61) }, "cannot name a job"],
    [{ tool: "read", input: { path: "x".repeat(100_000) } }, "100000 characters"],
    [{ say: "x", deliver: Array(101).fill("home") }, "100 chats"],
  ])
    expect((await add(job)).error.message).toContain(message);
  expect(await add({ say: "x".repeat(20_000), name: "n".repeat(60) })).toMatchObject({ state: "active" });
  await add({ say: "", prompt: "Go" });
  expect((await command("cron/run", { name: "j" })).output).toBe("Re: Go");

  const db = await (await kernel.service("db")).connect([]);
  const copy = (count, user) =>
    sql`
      with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < ${count})
      insert into cron_jobs (id, name, user_id, maker, state, spec, failures)
      select ${user} || n, 'n' || n, ${user}, ${user}, 'paused', '{}', 0 from numbers`.execute(db);
  await copy(9997, "owner");
  expect(await add({ name: "last", say: "x" })).toMatchObject({ state: "active" });
  expect((await add({ name: "extra", say: "x" })).error.message).toBe("There may be 10000 jobs");

  await copy(49, "user:ada");
  const origin = { principals: [{ kind: "user", id: "ada", role: "member" }] };
  const tools = await kernel.service("tools", { origin });
  const remind = async (every) => textOf(await tools.call("cron", { every, say: "Tea" }));
  expect([await remind("59s"), await remind("1m"), await remind("1m")]).toEqual([
    expect.stringContaining("once a minute at most"),
    expect.stringContaining("Scheduled"),
    expect.stringContaining("There may be 50 jobs"),
  ]);
});

test("a single job that failed is resumed at the step that did", async () => {
  const calls = [];
  const noting = (name) => ({
    name,
    execute: () => (calls.push(name) === 2 ? Promise.reject(new Error("Down")) : name),
  });
  const { add, told, command, kernel } = await scheduling({
    objects: [{ id: "t", contributes: { tools: ["a", "b"].map(noting) } }],
  });
  writeFiles(kernel.home, { "workflows/w.yaml": "steps: [{ tool: t_a }, { tool: t_b }]" });
  await add("one", { workflow: "w", in: "1s", retries: 0 });
  await expect.poll(() => command("cron/list")).toMatchObject([{ state: "paused" }]);
  await command("cron/resume", { name: "one" });
  await expect.poll(() => told()[1]).toBe("b");
  expect(calls).toEqual(["a", "b", "b"]);
});

test("a turn that is kept to some tools makes a job that is kept to them", async () => {
  const { kernel, told } = await scheduling();
  const prompt = calling("cron", { in: "1s", prompt: calling("write", { path: "a", content: "x" }) });
  await (await kernel.service("agent")).run({ prompt, tools: ["read", "cron"] });
  await expect.poll(told).toEqual([expect.stringContaining("write was not run: it is not offered")]);
});
