import { sql } from "kysely";
import { HAS_EARLIER, moveUp } from "./line.ts";
import type { Database, Row } from "./table.ts";

const LEASE_MS = 30_000;
const MAX_WAIT_MS = 3_600_000;
const DEAD_LETTER_MS = 30 * 86_400_000;

/** Takes the job that has been due longest and that no other of its key holds back. One whose lease has ended is due. */
export async function claim(
  db: Database,
  worker: string,
  running: number[],
  only?: number,
): Promise<Row | undefined> {
  const now = Date.now();
  const next = (db: Database) =>
    db
      .selectFrom("queue_jobs as job")
      .select("job.id")
      .where("job.run_at", "<=", now)
      .where(sql<boolean>`job.state <> 'dead'`)
      .where(only === undefined ? sql<boolean>`job.is_behind = 0` : sql<boolean>`job.id = ${only}`)
      // After the machine has slept, the leases of its own jobs have ended too.
      .where("job.id", "not in", [0, ...running])
      .where(sql<boolean>`(job.state = 'running' or not ${HAS_EARLIER})`)
      .where(
        sql<boolean>`not exists (select 1 from queue_jobs as other
          where other.key = job.key and other.state = 'running' and other.run_at > ${now})`,
      )
      .orderBy("job.run_at")
      .orderBy("job.id")
      .limit(1);
  // Looking takes no write lock, and most looks find nothing.
  if (!(await next(db).executeTakeFirst())) return undefined;
  return db.transaction().execute((trx) =>
    trx
      .updateTable("queue_jobs")
      .set((old) => ({
        state: "running",
        lease: `${worker}/${crypto.randomUUID()}`,
        run_at: now + LEASE_MS,
        attempts: old("attempts", "+", 1),
      }))
      .where("id", "=", next(trx))
      .returningAll()
      .executeTakeFirst(),
  );
}

/** When the first of the jobs that are not due at `now` will be. */
export async function nextDue(db: Database, now: number): Promise<number | undefined> {
  const { rows } = await sql<Pick<Row, "run_at">>`
    select run_at from queue_jobs where run_at > ${now} and state <> 'dead' order by run_at limit 1
  `.execute(db);
  return rows[0]?.run_at;
}

/** Makes due the jobs of each worker that is no longer among the `living`, which saves waiting for their leases to end. */
export async function reclaim(db: Database, living: () => Promise<string[]>): Promise<void> {
  const running = await db
    .selectFrom("queue_jobs")
    .selectAll()
    .where("state", "=", "running")
    .where("run_at", ">", Date.now())
    .execute();
  // Asked second, so that a worker which has only just begun is among them.
  const workers = running.length > 0 ? await living() : [];
  for (const job of running) {
    const [worker = "", isNamed] = job.lease?.split("/") ?? [];
    if (isNamed && !workers.includes(worker)) await change(db, job, { run_at: Date.now() });
  }
}

/** Gives false if the job is no longer this try's. It writes only when a third of the lease has gone. */
export async function renew(db: Database, job: Row): Promise<boolean> {
  const held = await db
    .selectFrom("queue_jobs")
    .select("run_at")
    .where((where) => where.and(keyOf(job)))
    .executeTakeFirst();
  if (held && held.run_at - Date.now() < (LEASE_MS * 2) / 3)
    await change(db, job, { run_at: Date.now() + LEASE_MS });
  return !!held;
}

export function succeed(db: Database, job: Row): Promise<void> {
  return db.transaction().execute(async (trx) => {
    await trx
      .deleteFrom("queue_jobs")
      .where((where) => where.and(keyOf(job)))
      .execute();
    await moveUp(trx, job.key);
  });
}

export async function fail(db: Database, job: Row, why: string, firstWaitMs: number): Promise<void> {
  const [now, error] = [Date.now(), JSON.stringify(why.slice(0, 2000))];
  const wait = Math.round(
    Math.min(firstWaitMs * 2 ** (job.attempts - 1), MAX_WAIT_MS) * (1 - Math.random() / 4),
  );
  if (job.attempts < job.max_attempts)
    return change(db, job, { state: "waiting", lease: null, error, run_at: now + wait });
  await db.transaction().execute(async (trx) => {
    await change(trx, job, { state: "dead", lease: null, error, run_at: now, attempts: job.max_attempts });
    await moveUp(trx, job.key);
    await trx
      .deleteFrom("queue_jobs")
      .where("state", "=", "dead")
      .where("run_at", "<", now - DEAD_LETTER_MS)
      .execute();
  });
}

/** A try that the kernel's stopping cut short is not the job's fault, and does not count. */
export function giveBack(db: Database, job: Row): Promise<void> {
  return change(db, job, { state: "waiting", lease: null, run_at: Date.now(), attempts: job.attempts - 1 });
}

async function change(db: Database, job: Row, values: Partial<Row>): Promise<void> {
  await db
    .updateTable("queue_jobs")
    .set(values)
    .where((where) => where.and(keyOf(job)))
    .execute();
}

function keyOf({ id, lease }: Row): Pick<Row, "id" | "lease"> {
  return { id, lease };
}
