import { hash, randomBytes } from "node:crypto";
import {
  assertOwner,
  isOwnerInPerson,
  KernelError,
  type NewRun,
  userOf,
  type WorkflowRun,
} from "agent-kernel/sdk";
import { planOf } from "./definitions.ts";
import { describe } from "./describing.ts";
import { advance, holding } from "./runner.ts";
import { flattened, nameOf } from "./steps.ts";
import { type Brief, type Ctx, changeOpen, connect, OPEN, type RunRow, stepsOf } from "./tables.ts";

const MAX_BRIEF_CHARACTERS = 8_000_000;
const MAX_RECIPIENTS = 100;
/** By then a run in a terminal is held, so that the server takes it up only if that terminal has died. */
const HEAD_START_MS = 30_000;

export async function start(ctx: Ctx, given: NewRun): Promise<WorkflowRun> {
  const { key, isAttended } = given;
  const id =
    key === undefined
      ? randomBytes(5).toString("hex")
      : hash("sha256", `${ctx.caller?.slot} ${key}`).slice(0, 16);
  await store(ctx, id, given);
  // Also for one that is there: a crash may have come between the two. A job too many finds nothing to do.
  const job = await enqueue(ctx, id, isAttended ? HEAD_START_MS : 0);
  if (isAttended) {
    const queue = ctx.state.own.service("queue");
    await holding(ctx, id, async (held, fenced) => {
      await advance(held, fenced, id, true).catch(async (thrown) => {
        // It is the lease that was lost, and not the owner who left, so the job is to go on with it.
        if (!ctx.signal.aborted && held.signal.aborted) throw thrown;
        await changeOpen(fenced, id, { state: "cancelled", ended_at: Date.now() });
      });
      await queue.cancel(job).catch(() => {});
    });
  }
  return get(ctx, id);
}

/** Does nothing if there is a run with that id. */
async function store(ctx: Ctx, id: string, given: NewRun): Promise<void> {
  const { title = given.workflow ?? given.tool ?? "a prompt", deliver = [] } = given;
  const db = await connect(ctx);
  if (await db.selectFrom("workflow_runs").select("id").where("id", "=", id).executeTakeFirst()) return;
  if (deliver.length > MAX_RECIPIENTS)
    throw new KernelError("LIMIT_EXCEEDED", `A run's output may go to ${MAX_RECIPIENTS} chats`);
  const addresses = await Promise.all(
    deliver.map((to) => (ctx.caller?.trusted ? to : ctx.service("gateways").resolve(to))),
  );
  const brief = JSON.stringify({
    ...(await planOf(ctx, given)),
    origin: ctx.origin,
    deliver: addresses,
    lane: given.lane,
    timeoutSeconds: given.timeoutSeconds,
    isAttended: given.isAttended,
  } satisfies Brief);
  if (brief.length > MAX_BRIEF_CHARACTERS)
    throw new KernelError("LIMIT_EXCEEDED", "A run's steps and input may be 8 MB");
  await db
    .insertInto("workflow_runs")
    .values({
      id,
      user_id: userOf(ctx.origin),
      title: title.slice(0, 100),
      state: "running",
      brief,
      ending: "{}",
      started_at: Date.now(),
    })
    .onConflict((conflict) => conflict.column("id").doNothing())
    .execute();
}

async function enqueue(ctx: Ctx, id: string, afterMs = 0): Promise<string> {
  const { brief } = await (await connect(ctx))
    .selectFrom("workflow_runs")
    .select("brief")
    .where("id", "=", id)
    .executeTakeFirstOrThrow();
  const { lane: key = id }: Brief = JSON.parse(brief);
  const when = afterMs > 0 ? { runAt: Date.now() + afterMs } : { unique: id };
  return ctx.state.own
    .service("queue")
    .add({ handler: "advance", payload: { id }, key, maxAttempts: 100, ...when });
}

async function rowOf(ctx: Ctx, id: string): Promise<RunRow> {
  const row = await (await connect(ctx))
    .selectFrom("workflow_runs")
    .selectAll()
    .where("id", "=", String(id))
    .executeTakeFirst();
  if (row && (isOwnerInPerson(ctx.origin) || (row.user_id === userOf(ctx.origin) && isStartedBy(ctx, row))))
    return row;
  throw new KernelError("NOT_FOUND", `There is no run ${id}`, {
    hint: "To see the latest: kernel workflow runs",
  });
}

/** A plugin that acts for the owner has no say in runs that it had no part in. */
function isStartedBy({ origin }: Ctx, { brief }: RunRow): boolean {
  const { principals } = (JSON.parse(brief) as Brief).origin;
  return origin.principals.every((each) =>
    principals.some((other) => JSON.stringify(other) === JSON.stringify(each)),
  );
}

export async function get(ctx: Ctx, id: string): Promise<WorkflowRun> {
  return describe(await connect(ctx), await rowOf(ctx, id));
}

/** With what people know each step by, under its id. */
export async function show(ctx: Ctx, id: string): Promise<WorkflowRun & { names: Record<string, string> }> {
  const row = await rowOf(ctx, id);
  const { workflow }: Brief = JSON.parse(row.brief);
  const names = Object.fromEntries(flattened(workflow.steps).map((step) => [step.id, nameOf(step)]));
  return { ...(await describe(await connect(ctx), row)), names };
}

export async function latest(ctx: Ctx, limit: number): Promise<WorkflowRun[]> {
  assertOwner(ctx.origin, "do that");
  const db = await connect(ctx);
  const runs = db.selectFrom("workflow_runs").selectAll().orderBy("started_at", "desc");
  const waiting = await runs.where("state", "=", "waiting").limit(100).execute();
  const others = await runs.where("state", "<>", "waiting").limit(limit).execute();
  return Promise.all([...waiting, ...others].map((row) => describe(db, row)));
}

export async function retry(ctx: Ctx, id: string): Promise<void> {
  const { state } = await rowOf(ctx, id);
  const db = await connect(ctx);
  // Only a person can know that what was interrupted had no effect.
  const isPossible =
    state === "failed" || state === "running" || (state === "interrupted" && isOwnerInPerson(ctx.origin));
  if (!isPossible)
    throw new KernelError("CONFLICT", `That run is ${state}, so there is nothing to try again`);
  if (state !== "running") {
    await db.transaction().execute(async (trx) => {
      await trx
        .updateTable("workflow_steps")
        .set({ state: "failed", starts: 0 })
        .where("run_id", "=", id)
        .where("state", "in", ["started", "failed"])
        .execute();
      await trx
        .updateTable("workflow_runs")
        .set({ state: "running", ending: "{}", started_at: Date.now(), ended_at: null })
        .where("id", "=", id)
        .execute();
    });
  }
  await enqueue(ctx, id);
}

export async function cancel(ctx: Ctx, id: string): Promise<void> {
  const { state } = await rowOf(ctx, id);
  if (!(await changeOpen(await connect(ctx), id, { state: "cancelled", ended_at: Date.now() })))
    throw new KernelError("CONFLICT", `That run is ${state} already`);
}

/** Answers that approval, or the first that waits. */
export async function decide(ctx: Ctx, id: string, step: string | undefined, isYes: boolean): Promise<void> {
  assertOwner(ctx.origin, "do that");
  const db = await connect(ctx);
  const { state } = await rowOf(ctx, id);
  const waiting = (await stepsOf(db, id)).find(
    (each) => each.state === "waiting" && each.id === (step ?? each.id),
  );
  if (!waiting || !OPEN.some((open) => open === state))
    throw new KernelError("CONFLICT", `That run is ${state}, and waits for no such approval`);
  if (!isYes) return cancel(ctx, id);
  // One job before, which a crash cannot lose, and one after, which is sure to see the yes.
  const insurance = await enqueue(ctx, id, HEAD_START_MS);
  await db
    .updateTable("workflow_steps")
    .set({ state: "done" })
    .where("run_id", "=", id)
    .where("id", "=", waiting.id)
    .execute();
  await changeOpen(db, id, { state: "running" });
  await enqueue(ctx, id);
  await ctx.state.own
    .service("queue")
    .cancel(insurance)
    .catch(() => {});
}
