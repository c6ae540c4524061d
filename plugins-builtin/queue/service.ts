import {
  assertOwner,
  type Context,
  isOwnerInPerson,
  type Job,
  KernelError,
  type NewJob,
  type QueueService,
} from "agent-kernel/sdk";
import { moveUp, takePlace } from "./line.ts";
import { connect, type Database, type Row } from "./table.ts";
import { Worker } from "./worker.ts";

const MAX_JOBS = 100_000;
const MAX_PAYLOAD_BYTES = 1024 * 1024;
const MAX_NAME = 500;
const LISTED = 1000;
const TO_SEE = "To see them: kernel queue list";

export interface State {
  own: Context;
  /** Those that serve in this process. */
  workers: Set<Worker>;
}

type Call = Context<State>;

export function createQueue(ctx: Call): QueueService {
  return {
    add: (job) => add(ctx, job),
    async list(state) {
      const jobs = (await connect(ctx))
        .selectFrom("queue_jobs")
        .where((where) => where.and({ ...visibleTo(ctx), ...(state && { state }) }));
      const columns = ["id", "handler", "state", "run_at", "attempts", "max_attempts", "error"] as const;
      return (await jobs.select(columns).orderBy("run_at").orderBy("id").limit(LISTED).execute()).map(toJob);
    },
    async retry(id) {
      const { numUpdatedRows } = await (await connect(ctx))
        .updateTable("queue_jobs")
        .set({ state: "waiting", run_at: Date.now(), attempts: 0 })
        .where((where) => where.and({ ...visibleTo(ctx), id: numberOf(id) }))
        .where("state", "<>", "running")
        .executeTakeFirstOrThrow();
      if (!numUpdatedRows) throw missing(`No job ${id} is waiting or dead`);
      wakeWorkers(ctx);
    },
    async cancel(id) {
      await (await connect(ctx)).transaction().execute(async (db) => {
        const job = await db
          .deleteFrom("queue_jobs")
          .where((where) => where.and({ ...visibleTo(ctx), id: numberOf(id) }))
          .returning("key")
          .executeTakeFirst();
        if (!job) throw missing(`There is no job ${id}`);
        await moveUp(db, job.key);
      });
      wakeWorkers(ctx);
    },
    work() {
      assertOwner(ctx.origin, "run the queue");
      return new Worker(ctx, ctx.state.own).drain();
    },
  };
}

async function add(ctx: Call, job: NewJob): Promise<string> {
  const { handler: name, payload = null, runAt = Date.now(), key, unique, maxAttempts = 5 } = checked(job);
  const { id: plugin = "", slot: owner = "" } = ctx.caller ?? {};
  const handlers = await ctx.contributions.list("jobs");
  // An embedder has no handlers of its own, and may name any.
  const handler = handlers.find(
    (each) =>
      (plugin === "kernel" || each.plugin === plugin) &&
      [name, `${each.plugin}/${name}`].includes(each.fullName),
  );
  if (!handler)
    throw new KernelError("NOT_FOUND", `${plugin} has no job handler ${name}`, {
      hint: "Add it under contributes.jobs.",
    });
  const body = JSON.stringify({ payload, origin: ctx.origin, plugin: handler.plugin });
  if (Buffer.byteLength(body) > MAX_PAYLOAD_BYTES)
    throw new KernelError("LIMIT_EXCEEDED", "A job's payload may be 1 MB of JSON");

  const scoped = (text?: string): string | null =>
    text === undefined ? null : JSON.stringify([owner, text]);
  const due = Math.round(runAt);
  const id = await insert(await connect(ctx), {
    owner,
    handler: handler.fullName,
    body,
    key: scoped(key),
    unique_name: scoped(unique),
    first_due: due,
    run_at: due,
    is_behind: 0,
    state: "waiting",
    lease: null,
    attempts: 0,
    max_attempts: maxAttempts,
    error: null,
  });
  await ctx.service("db").flush();
  wakeWorkers(ctx);
  return String(id);
}

function wakeWorkers({ state }: Call): void {
  for (const worker of state.workers) worker.wake();
}

function insert(database: Database, row: Omit<Row, "id">): Promise<number> {
  return database.transaction().execute(async (db) => {
    const jobs = db.selectFrom("queue_jobs").select("id");
    const twins = jobs.where("unique_name", "=", row.unique_name).where("state", "=", "waiting");
    const twin = row.unique_name && (await twins.executeTakeFirst());
    if (twin) return twin.id;
    const lastAllowed = jobs
      .where("owner", "=", row.owner)
      .limit(1)
      .offset(MAX_JOBS - 1);
    if (await lastAllowed.executeTakeFirst())
      throw new KernelError("LIMIT_EXCEEDED", `A plugin may have ${MAX_JOBS} jobs`, { hint: TO_SEE });
    const { last: id } = await db
      .updateTable("queue_ids")
      .set((old) => ({ last: old("last", "+", 1) }))
      .returning("last")
      .executeTakeFirstOrThrow();
    await db
      .insertInto("queue_jobs")
      .values({ ...row, id })
      .execute();
    if (row.key !== null) await takePlace(db, id);
    return id;
  });
}

function checked(job: NewJob | undefined): NewJob {
  const { handler, key = "", unique = "", runAt = 0, maxAttempts = 1 } = job ?? {};
  const areNames = [handler, key, unique].every(
    (each) => typeof each === "string" && each.length <= MAX_NAME,
  );
  const isTime = typeof runAt === "number" && !Number.isNaN(new Date(runAt).getTime());
  if (job && areNames && isTime && Number.isInteger(maxAttempts) && maxAttempts >= 1 && maxAttempts <= 100)
    return job;
  throw new KernelError("INVALID_INPUT", "That is not a job", {
    hint: `handler, key and unique are text of up to ${MAX_NAME} characters, runAt is milliseconds since 1970, and maxAttempts is 1 to 100.`,
  });
}

/** The owner in person sees all jobs, and any other caller its own. */
function visibleTo({ origin, caller }: Context): { owner?: string } {
  return isOwnerInPerson(origin) ? {} : { owner: caller?.slot ?? "" };
}

function numberOf(id: string): number {
  return Number.isSafeInteger(Number(id)) ? Number(id) : 0;
}

function missing(message: string): KernelError {
  return new KernelError("NOT_FOUND", message, { hint: TO_SEE });
}

function toJob(
  row: Pick<Row, "id" | "handler" | "state" | "run_at" | "attempts" | "max_attempts" | "error">,
): Job {
  const { id, handler, state, run_at: runAt, attempts, max_attempts: maxAttempts, error } = row;
  return {
    id: String(id),
    handler,
    state,
    runAt,
    attempts,
    maxAttempts,
    ...(error && { error: JSON.parse(error) }),
  };
}
