import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { createKernel } from "agent-kernel";
import { KERNEL_CLOSED, KernelError } from "agent-kernel/sdk";
import fc from "fast-check";
import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { watchIntervals } from "../../tests/deadlines.ts";
import { databaseConfig } from "../../tests/postgres.ts";
import { newHome, startServe } from "../../tests/serving.ts";
import { testKernel, writeFiles } from "../../tests/support.ts";
import { person } from "../../tests/working.ts";

const CONFIG = { queue: { firstWaitSeconds: 0 }, http: { port: 0 } };
const handling = (run, more = {}) => ({ id: "p", contributes: { jobs: [{ name: "work", run, ...more }] } });

async function start(run, { config = CONFIG, ...more } = {}) {
  const kernel = await testKernel({ config, objects: [handling(run, more)] });
  const queue = await kernel.service("queue");
  return { kernel, queue, add: (payload, job = {}) => queue.add({ handler: "p/work", payload, ...job }) };
}

test("jobs with one key run in order, a retry included, and a dead letter holds none back", async () => {
  const ran = [];
  const { queue, add } = await start(async (name) => {
    ran.push(name);
    await new Promise(setImmediate);
    if (name === "dead" || (name === "flaky" && ran.length === 1)) throw new Error(`${name} broke`);
    ran.push(`${name} done`);
  });
  for (const name of ["flaky", "dead", "last"]) await add(name, { key: "k", maxAttempts: 2 });
  expect(await queue.work()).toEqual({ done: 2, failed: 3 });
  expect(ran).toEqual(["flaky", "flaky", "flaky done", "dead", "dead", "last", "last done"]);
  const [letter, ...others] = await queue.list();
  expect([letter, others]).toMatchObject([
    { state: "dead", attempts: 2, error: expect.stringContaining("dead broke") },
    [],
  ]);
  await queue.retry(letter.id);
  expect(await queue.work()).toEqual({ done: 0, failed: 2 });
});

test("a job waits for its time, the waits between tries double, and a unique one is added once", async () => {
  const { queue, add } = await start(() => Promise.reject(new Error("No")), { config: {} });
  let now = Date.now();
  const clock = vi.spyOn(Date, "now").mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  expect(await add(1, { runAt: now + 60_000, unique: "u" })).toBe(await add(2, { unique: "u" }));
  expect(await queue.work()).toEqual({ done: 0, failed: 0 });
  for (const most of [2000, 4000, 8000]) {
    now = (await queue.list())[0].runAt;
    await queue.work();
    const wait = (await queue.list())[0].runAt - now;
    expect([wait >= 0.75 * most, wait <= most]).toEqual([true, true]);
  }
});

test("a job acts for whoever added it, with their labels, and as a job", async () => {
  const origins = [];
  const { kernel, queue } = await start((_, ctx) => origins.push(ctx.origin));
  const theirs = await kernel.service("queue", {
    origin: { principals: [person("ada")], labels: ["untrusted"] },
  });
  await theirs.add({ handler: "p/work" });
  await expect(theirs.work()).rejects.toMatchObject({ code: "CAPABILITY_DENIED" });
  await queue.work();
  expect(origins).toMatchObject([
    { principals: [person("ada"), { kind: "job", id: "p/work" }], labels: ["untrusted"] },
  ]);
  for (const job of [
    { handler: "nobody" },
    { handler: "p/work", runAt: Number.NaN },
    { handler: "p/work", payload: "x".repeat(2 ** 20) },
  ])
    await expect(queue.add(job)).rejects.toThrow(/no job handler|not a job|1 MB/);
});

test("two processes share the jobs, and run none twice", async () => {
  const ran = [];
  const run = (name) => new Promise(setImmediate).then(() => ran.push(name));
  const { kernel, queue, add } = await start(run);
  const other = await createKernel({ home: kernel.home, plugins: [handling(run)], watch: false });
  onTestFinished(() => other.close());
  for (let i = 0; i < 40; i++) await add(i, { key: `k${i % 4}` });
  await Promise.all([queue.work(), (await other.service("queue")).work()]);
  for (let key = 0; key < 4; key++)
    expect(ran.filter((i) => i % 4 === key)).toEqual(Array.from({ length: 10 }, (_, i) => 4 * i + key));
});

test("a job ends at its timeout or when cancelled", async () => {
  const ended = [];
  const timers = watchIntervals({ hurried: [500] });
  const { kernel, queue, add } = await start(
    (name, ctx) => once(ctx.signal, "abort").then(() => ended.push(name)),
    { timeoutSeconds: 150 },
  );
  await (await kernel.service("plugins")).serve();
  const [id] = [await add("cancelled"), await add("late", { maxAttempts: 1 })];
  await expect.poll(() => queue.list("running")).toHaveLength(2);
  await queue.cancel(id);
  await expect.poll(() => ended).toEqual(["cancelled"]);
  await timers.pass(150_000);
  await expect
    .poll(() => queue.list())
    .toMatchObject([{ state: "dead", error: expect.stringContaining("over 150 s") }]);
  expect(ended).toEqual(["cancelled", "late"]);
});

test("a job that the kernel's closing cuts short is due again at once, and keeps its try", async () => {
  const { kernel, queue, add } = await start(() => {});
  const server = await createKernel({
    home: kernel.home,
    plugins: [handling((_, ctx) => once(ctx.signal, "abort"))],
    watch: false,
  });
  await (await server.service("plugins")).serve();
  await add("cut", { maxAttempts: 1 });
  await expect.poll(() => queue.list("running")).toHaveLength(1);
  await server.close();
  expect(await queue.work()).toEqual({ done: 1, failed: 0 });
});

test("a sandboxed plugin's job runs again after its server is killed, with no wait for its lease", async () => {
  const home = newHome();
  writeFiles(home, { "config.yaml": { ...CONFIG, ...(await databaseConfig()) } });
  writeFiles(path.join(home, "plugins/slow"), {
    "manifest.json": { capabilities: ["service.use:queue"] },
    "index.js": `export default { contributes: {
      tools: [{ name: "add", execute: (_, ctx) => ctx.service("queue").add({ handler: "work" }) }],
      jobs: [{ name: "work", async run(_, ctx) {
        await ctx.resources.append(ctx.dataDir + "/tries", "x");
        if ((await ctx.resources.stat(ctx.dataDir + "/tries")).size === 1) await new Promise((resolve) => setTimeout(resolve, 99000));
      } }] } };`,
  });
  const server = await startServe(home);
  await server.kernel("plugin", "enable", "slow", "--yes");
  await server.kernel("tool", "call", "slow_add");
  const tries = () => fs.readFileSync(path.join(home, "data/slow/tries"), "utf8");
  await expect.poll(tries).toBe("x");
  server.child.kill("SIGKILL");
  await server.closed;

  const kernel = await createKernel({ home, watch: false });
  onTestFinished(() => kernel.close());
  const queue = await kernel.service("queue");
  expect([await queue.work(), tries()]).toEqual([{ done: 1, failed: 0 }, "xx"]);
});

test.runIf(process.env.FULL_SIZE)(
  "a plugin may have 100,000 jobs, of which the first 1,000 are listed",
  async () => {
    const { kernel, queue, add } = await start(() => {});
    await add("first");
    await sql`
    with recursive numbers (n) as (select 3 union all select n + 1 from numbers where n < 100000)
    insert into queue_jobs (id, owner, handler, body, state, first_due, run_at, attempts, max_attempts)
    select n, owner, handler, body, state, first_due, run_at, attempts, max_attempts from numbers, queue_jobs
  `.execute(await (await kernel.service("db")).connect([]));
    await add("last");
    await expect(add("extra")).rejects.toThrow("may have 100000 jobs");
    expect(await queue.list()).toHaveLength(1000);
  },
);

test("a run of quick jobs leaves the process time for other things", async () => {
  let [ran, ranMeanwhile] = [0, 0];
  const { queue, add } = await start(() => {
    if (ran++ === 0) setImmediate(() => (ranMeanwhile = ran));
  });
  for (let i = 0; i < 30; i++) await add(i, { key: "k" });
  await queue.work();
  expect([ran, ranMeanwhile]).toEqual([30, 1]);
});

test("a job's error cannot pass for the kernel's closing, and so be tried for ever", async () => {
  const { queue, add } = await start(() => Promise.reject(new KernelError("CANCELLED", KERNEL_CLOSED)));
  await add(1, { maxAttempts: 2 });
  expect(await queue.work()).toEqual({ done: 0, failed: 2 });
});

test("whichever jobs are cancelled or die, the rest of each key run, by their times", async () => {
  let ran = [];
  const { queue, add } = await start(({ index, isDying }) => {
    ran.push(index);
    if (isDying) throw new Error("No");
  });
  const job = fc.record({
    key: fc.constantFrom("a", "b"),
    runAt: fc.nat(3),
    isCancelled: fc.boolean(),
    isDying: fc.boolean(),
  });
  const property = fc.asyncProperty(fc.array(job, { minLength: 4 }), async (given) => {
    ran = [];
    const jobs = given.map((each, index) => ({ ...each, index }));
    for (const job of jobs) job.id = await add(job, { key: job.key, runAt: job.runAt, maxAttempts: 1 });
    for (const { id, isCancelled } of jobs) if (isCancelled) await queue.cancel(id);
    await queue.work();
    for (const key of ["a", "b"]) {
      const due = jobs.filter((job) => job.key === key && !job.isCancelled).sort((a, b) => a.runAt - b.runAt);
      expect(ran.filter((index) => jobs[index].key === key)).toEqual(due.map(({ index }) => index));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
});

test("a server runs the job behind one that is cancelled", async () => {
  const ran = [];
  const { kernel, queue, add } = await start(
    (name, ctx) => ran.push(name) && name === "first" && once(ctx.signal, "abort"),
  );
  await (await kernel.service("plugins")).serve();
  const id = await add("first", { key: "k" });
  await expect.poll(() => ran).toEqual(["first"]);
  await add("second", { key: "k" });
  await queue.cancel(id);
  await expect.poll(() => ran).toEqual(["first", "second"]);
});
