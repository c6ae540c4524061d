import { once } from "node:events";
import net from "node:net";
import path from "node:path";
import Sqlite from "better-sqlite3";
import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { failureInFastTime, watchDeadlines } from "../../tests/deadlines.ts";
import { isOnPostgres } from "../../tests/postgres.ts";
import { testKernel } from "../../tests/support.ts";

async function start(config = {}) {
  const kernel = await testKernel({ builtins: ["db"], config });
  return { kernel, db: await kernel.service("db") };
}

test.skipIf(isOnPostgres)("a database that another has locked is waited for 10 s", async () => {
  const { kernel, db } = await start();
  await db.ping();
  const other = new Sqlite(path.join(kernel.home, "data/db/kernel.db")).exec("begin immediate");
  const { message, seconds } = await failureInFastTime(1000, () => db.publish("news", 1));
  expect([message, seconds >= 10, seconds < 15]).toEqual([
    expect.stringMatching("locked for 10 s"),
    true,
    true,
  ]);

  const patient = db.publish("news", 2);
  setImmediate(() => other.close());
  await expect(patient).resolves.toBeUndefined();
});

test.skipIf(isOnPostgres)("a subscriber that is ten minutes behind is told so", async () => {
  const { db } = await start();
  const subscribe = async () => (await db.subscribe("news"))[Symbol.asyncIterator]();
  const [prompt, slow] = [await subscribe(), await subscribe()];
  await db.publish("news", "first");
  expect((await prompt.next()).value).toBe("first");
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 600_001);
  onTestFinished(() => clock.mockRestore());
  await db.publish("news", "second");
  expect((await prompt.next()).value).toBe("second");
  await expect(slow.next()).rejects.toThrow("may have missed messages");
});

test("a PostgreSQL that says nothing is given up after 5 s", async () => {
  const server = net.createServer((socket) => socket.on("error", () => {}).resume());
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const deadlines = watchDeadlines();
  const dialled = once(server, "connection");
  const outcome = start({ db: { url: `postgres://ada@127.0.0.1:${server.address().port}/a` } })
    .then(({ db }) => db.ping())
    .catch((error) => error);
  await dialled;
  await deadlines.pass(5000);
  expect((await outcome).message).toContain("cannot be reached");
});

test.runIf(isOnPostgres && process.env.FULL_SIZE)(
  "PostgreSQL ends a statement after 5 minutes",
  { timeout: 400_000 },
  async () => {
    const handle = await (await start()).db.connect([]);
    const sleep = (seconds) => sql`select pg_sleep(${seconds})`.execute(handle);
    expect(await Promise.allSettled([sleep(295), sleep(305)])).toMatchObject([
      { status: "fulfilled" },
      { reason: { message: expect.stringContaining("statement timeout") } },
    ]);
  },
);
