// Takes a run as far as it can go, and tells whom it concerns.
import {
  type Context,
  formatError,
  KernelError,
  type NewMessage,
  type Origin,
  originOfJob,
  unlessAbsent,
  type WorkflowRun,
} from "agent-kernel/sdk";
import { describe } from "./describing.ts";
import {
  type Brief,
  type Ctx,
  changeOpen,
  connect,
  type Database,
  OPEN,
  type RunRow,
  stepsOf,
} from "./tables.ts";
import { INTERRUPTED, REJECTED, WAITING, Walk } from "./walk.ts";

const TIMEOUT_SECONDS = 900;
const WATCH_MS = 1000;
const KEPT_MS = 30 * 86_400_000;
const ENDINGS = new Map<string, WorkflowRun["state"]>([
  [INTERRUPTED, "interrupted"],
  [REJECTED, "cancelled"],
]);

/** Where a pass has stopped. `waiting` has the words of each approval, by its step. */
type Stop = Pick<WorkflowRun, "state" | "output" | "error"> & { waiting?: Map<string, string> };

const asOwner = (ctx: Context): Context => ctx.issue({ principals: [{ kind: "owner" }] });
const openRun = (db: Database, id: string): Promise<RunRow | undefined> =>
  db
    .selectFrom("workflow_runs")
    .selectAll()
    .where("id", "=", id)
    .where("state", "in", OPEN)
    .executeTakeFirst();

const isJob = ({ principals }: Origin): boolean => principals.some(({ kind }) => kind === "job");

/** With nobody there, a run is a job, if it is none already. */
function asJob(origin: Origin, { title }: RunRow): Origin {
  return isJob(origin) ? origin : originOfJob(origin, `workflow/${title}`, {});
}

/** Holds the run while `work` has it, which ends if the lease is lost. A terminal or a frozen replica may have it too. */
export async function holding(
  ctx: Ctx,
  id: string,
  work: (held: Ctx, db: Database) => Promise<void>,
): Promise<void> {
  const leases = ctx.state.own.service("db");
  const lease = await leases.acquire(`workflow/${id}`);
  if (!lease) throw new KernelError("CONFLICT", "Another process is running it");
  try {
    await work(ctx.narrow({ signal: await leases.signalOf(lease) }), await connect(ctx, lease));
  } finally {
    await leases.release(lease);
  }
}

export async function advanceInBackground(given: Context, id: string): Promise<void> {
  const ctx = given as Ctx;
  const run = await openRun(await connect(ctx), id);
  if (!run) return;
  const { origin }: Brief = JSON.parse(run.brief);
  // With no chat to ask in, a question is a refusal that names the rule to add.
  await asOwner(ctx).service("gateways").attend(asJob(origin, run)).catch(unlessAbsent());
  await holding(ctx, id, (held, db) => advance(held, db, id, false));
}

/** Throws only if `parent` dies. The run is then left as it is, to be taken up again. */
export async function advance(parent: Ctx, db: Database, id: string, isAttended: boolean): Promise<void> {
  const run = await openRun(db, id);
  if (!run) return;
  const { waiting, state, ...ending } = await walked(parent, db, run, isAttended);
  if (!(await openRun(db, id))) return;

  const values = { state, ending: JSON.stringify(ending), ended_at: state === "waiting" ? null : Date.now() };
  const shown = await describe(db, { ...run, ...values });
  // Each has a key, and goes before the record: after a crash it is not lost, and not sent twice.
  for (const [step, words] of waiting ?? [])
    await tell(parent, { ...requestFor(run, step, words), labels: shown.labels });
  await report(parent, shown, JSON.parse(run.brief), isAttended);
  await changeOpen(db, id, values);
  await prune(db);
}

/** One pass over the steps, which ends early at the run's timeout or if it is cancelled. */
async function walked(parent: Ctx, db: Database, run: RunRow, isAttended: boolean): Promise<Stop> {
  const { origin, timeoutSeconds = TIMEOUT_SECONDS }: Brief = JSON.parse(run.brief);
  const over = new AbortController();
  const ctx = parent.issue(isAttended ? origin : asJob(origin, run), over.signal);
  ctx.setTimeout(
    () => over.abort(new KernelError("DEADLINE_EXCEEDED", `It ran for over ${timeoutSeconds} s`)),
    timeoutSeconds * 1000,
  );
  ctx.setInterval(async () => (await openRun(db, run.id)) || over.abort(), WATCH_MS);

  const walk = new Walk(ctx, db, run, await stepsOf(db, run.id), isAttended);
  try {
    return { state: "done", output: await walk.all() };
  } catch (thrown) {
    const { code, message, hint } = KernelError.from(over.signal.reason ?? thrown);
    if (parent.signal.aborted) throw thrown;
    if (thrown === WAITING) return { state: "waiting", waiting: walk.waiting };
    const { redact } = parent.service("secrets");
    return {
      state: walk.unsettled.size > 0 ? "interrupted" : (ENDINGS.get(code) ?? "failed"),
      error: { code, message: await redact(message), hint: hint && (await redact(hint)) },
    };
  } finally {
    over.abort();
  }
}

async function report(ctx: Context, run: WorkflowRun, brief: Brief, isAttended: boolean): Promise<void> {
  const { id, title, state, output, error, refusals, labels } = run;
  const { origin, deliver = [] } = brief;
  const failure =
    error && `⚠ ${title} has ${state === "cancelled" ? "been cancelled" : "failed"}: ${formatError(error)}`;
  const text = [output, failure, ...refusals].filter(Boolean).join("\n\n");
  if (!text) return;
  // A job reports its own failures, and a terminal shows them.
  const isUnwatched = error && !isAttended && deliver.length === 0 && !isJob(origin);
  for (const to of isUnwatched ? ["home"] : deliver)
    await tell(ctx, { to, text, labels, key: `${id}/${run.startedAt}/${state}` });
  const ending = state === "failed" ? "has failed" : `was ${state}`;
  if (error && !isAttended) ctx.log.warn(`The run ${id} of ${title} ${ending}: ${formatError(error)}`);
}

function requestFor({ id, title }: RunRow, step: string, words: string): NewMessage {
  const choices = ["Approve", "Reject"].map((label) => ({
    label,
    text: `/workflow ${label.toLowerCase()} ${id} ${step}`,
  }));
  return {
    to: "home",
    key: `${id}/approval/${step}`,
    text: `❓ ${title} waits for your approval:\n\n${words}`,
    choices,
  };
}

/** Its recipients were agreed to when it was started. */
async function tell(ctx: Context, message: NewMessage): Promise<void> {
  await asOwner(ctx)
    .service("gateways")
    .send(message)
    .catch((thrown) => {
      ctx.signal.throwIfAborted();
      ctx.log.warn(
        `A run's message did not go to ${message.to}: ${KernelError.from(thrown).message}. To see the run: kernel workflow runs`,
      );
    });
}

async function prune(db: Database): Promise<void> {
  const old = db
    .selectFrom("workflow_runs")
    .select("id")
    .where("ended_at", "<", Date.now() - KEPT_MS);
  if (!(await old.limit(1).executeTakeFirst())) return;
  await db.deleteFrom("workflow_steps").where("run_id", "in", old).execute();
  await db.deleteFrom("workflow_runs").where("id", "in", old).execute();
}
