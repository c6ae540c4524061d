import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import {
  type Context,
  formatError,
  type Json,
  KernelError,
  type Lease,
  logFailure,
  type Origin,
} from "agent-kernel/sdk";
import { claim, fail, giveBack, nextDue, reclaim, renew, succeed } from "./leasing.ts";
import { takePlace } from "./line.ts";
import { connect, type Database, type Row } from "./table.ts";

/** How late it may notice a job that another process has added. */
const POLL_MS = 1000;
const RENEW_MS = 500;
const SWEEP_MS = 3000;
const AFTER_FAULT_MS = 1000;
const TIMEOUT_SECONDS = 900;
const PREFIX = "queue/";

interface Shift {
  id: string;
  ctx: Context;
  db: Database;
}

interface Body {
  payload: Json;
  origin: Origin;
  plugin: string;
}

/** Runs jobs for as long as `ctx` lives. `own` outlives it, to finish up with. */
export class Worker {
  readonly #ctx: Context;
  readonly #own: Context;
  readonly #running = new Map<number, Promise<void>>();
  readonly #windingDown = new AbortController();
  readonly #tally = { done: 0, failed: 0 };
  #wake = (): void => {};

  constructor(ctx: Context, own: Context) {
    this.#ctx = ctx;
    this.#own = own;
    ctx.onClose(() => this.wake());
  }

  wake(): void {
    this.#wake();
  }

  /** It takes no more jobs. Gives how many it still has. */
  windDown(): number {
    this.#windingDown.abort();
    return this.#running.size;
  }

  /** Never rejects. */
  async serve(): Promise<void> {
    while (!this.#ctx.signal.aborted && !this.#windingDown.signal.aborted) {
      await this.#inShift(async (shift) => {
        const url = await shift.ctx.service("db").server();
        await (url ? this.#takeDispatched(shift, url) : this.#poll(shift));
      }).catch((thrown) => this.#complain(thrown));
      await sleep(AFTER_FAULT_MS, undefined, { signal: this.#ctx.signal }).catch(() => {});
    }
  }

  async drain(): Promise<{ done: number; failed: number }> {
    await this.#inShift(async (shift) => {
      for (;;) {
        const wasIdle = this.#running.size === 0;
        if ((await this.#fill(shift)) === 0 && wasIdle) return;
        if (this.#running.size > 0) await Promise.race(this.#running.values());
      }
    });
    return this.#tally;
  }

  /** A shift holds a lease of the database's, which knows at once if its process has died. Its jobs end with that lease. */
  async #inShift(work: (shift: Shift) => Promise<void>): Promise<void> {
    const [leases, id] = [this.#own.service("db"), crypto.randomUUID()];
    const db = await connect(this.#ctx);
    const lease = (await leases.acquire(PREFIX + id)) as Lease;
    try {
      await this.#reclaim(db);
      // An earlier version, which may have run until a moment ago, notes no places.
      await db.transaction().execute((trx) => takePlace(trx));
      await work({ id, db, ctx: this.#ctx.narrow({ signal: await leases.signalOf(lease) }) });
    } finally {
      await Promise.all(this.#running.values());
      await leases.release(lease).catch(() => {});
    }
  }

  #reclaim(db: Database): Promise<void> {
    return reclaim(db, async () =>
      (await this.#own.service("db").held(PREFIX)).map((name) => name.slice(PREFIX.length)),
    );
  }

  async #poll(shift: Shift): Promise<void> {
    while (!shift.ctx.signal.aborted) {
      const woken = new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      const now = Date.now();
      const dueAt = await this.#fill(shift)
        .then(() => nextDue(shift.db, now))
        .catch((thrown) => this.#complain(thrown));
      const untilDue = Math.max(0, (dueAt ?? Infinity) - Date.now());
      const timer = setTimeout(this.#wake, Math.min(untilDue, POLL_MS));
      await woken;
      clearTimeout(timer);
    }
  }

  async #takeDispatched(shift: Shift, url: string): Promise<void> {
    const { ctx, db } = shift;
    const { announceOverdue, dispatch } = await import("./dispatch.ts");
    const sweep = (): Promise<void> => this.#reclaim(db).then(() => announceOverdue(db, SWEEP_MS));
    ctx.setInterval(() => sweep().catch((thrown) => this.#complain(thrown)), SWEEP_MS);
    await dispatch(ctx.narrow({ signal: this.#windingDown.signal }), db, url, async (id) => {
      const job = this.#mayTake(shift) && (await claim(db, shift.id, [...this.#running.keys()], id));
      if (job) await this.#start(shift, job);
    });
  }

  async #fill(shift: Shift): Promise<number> {
    const most = this.#ctx.config.get<number>("concurrency");
    let started = 0;
    // SQLite answers at once, so a run of quick jobs would keep requests, timers and signals waiting.
    await nextTurn();
    for (; this.#running.size < most && this.#mayTake(shift); started++) {
      const job = await claim(shift.db, shift.id, [...this.#running.keys()]);
      if (!job) break;
      void this.#start(shift, job);
    }
    return started;
  }

  #mayTake({ ctx }: Shift): boolean {
    return !ctx.signal.aborted && !this.#windingDown.signal.aborted;
  }

  #start(shift: Shift, job: Row): Promise<void> {
    const running: Promise<void> = this.#attempt(shift, job)
      .catch((thrown) => this.#complain(thrown))
      .then(() => {
        this.#running.delete(job.id);
        this.wake();
      });
    this.#running.set(job.id, running);
    return running;
  }

  async #attempt(shift: Shift, job: Row): Promise<void> {
    const { db } = shift;
    const ending = new AbortController();
    try {
      if (job.attempts > job.max_attempts)
        throw new KernelError("CANCELLED", "Its process died while it ran");
      await this.#run(shift, job, ending);
    } catch (thrown) {
      const error = KernelError.from(ending.signal.reason ?? thrown);
      if (shift.ctx.signal.aborted) return await giveBack(db, job);
      this.#tally.failed++;
      const why = await this.#own.service("secrets").redact(formatError(error));
      this.#own.log.warn(
        `The job ${job.id} (${job.handler}) failed on try ${job.attempts} of ${job.max_attempts}: ${why}`,
      );
      return await fail(db, job, why, this.#own.config.get<number>("firstWaitSeconds") * 1000);
    } finally {
      ending.abort();
    }
    this.#tally.done++;
    await succeed(db, job).catch(() => sleep(AFTER_FAULT_MS).then(() => succeed(db, job)));
  }

  async #run({ ctx: parent, db }: Shift, job: Row, ending: AbortController): Promise<void> {
    const { payload, origin, plugin }: Body = JSON.parse(job.body);
    const principals = [...origin.principals, { kind: "job", id: job.handler, role: "owner" } as const];
    const ctx = parent.issue({ ...origin, principals }, ending.signal);
    const handler = await ctx.contributions.find("jobs", job.handler);
    if (handler?.plugin !== plugin)
      throw new KernelError("UNAVAILABLE", `No enabled plugin has the handler ${job.handler}`);
    const seconds = handler.data.timeoutSeconds ?? TIMEOUT_SECONDS;
    ctx.setTimeout(
      () => ending.abort(new KernelError("DEADLINE_EXCEEDED", `It ran for over ${seconds} s`)),
      seconds * 1000,
    );
    ctx.setInterval(
      async () => (await renew(db, job)) || ending.abort(new KernelError("CANCELLED", "It was cancelled")),
      RENEW_MS,
    );
    await ctx.contributions.invoke("jobs", job.handler, "run", payload);
  }

  #complain(thrown: unknown): void {
    if (!this.#ctx.signal.aborted) logFailure(this.#own, thrown);
  }
}
