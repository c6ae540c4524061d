import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { KernelError, type Mail, type SessionLock } from "agent-kernel/sdk";
import { type Kysely, sql } from "kysely";
import type { Tables } from "./tables.ts";

const POLL_MS = 50;
const MAX_WAITING = 100;
const MAX_WAIT_MS = 3_600_000;

/** What is sent to a session while a turn holds it. */
export class Inbox {
  readonly #db: Kysely<Tables>;

  constructor(db: Kysely<Tables>) {
    this.#db = db;
  }

  /** Gives whether the turn took it. Mail is for one turn, and is withdrawn when nobody is there to take it. */
  async post(
    turn: SessionLock,
    text: string | undefined,
    isRunning: () => Promise<boolean>,
    signal: AbortSignal,
  ): Promise<boolean> {
    // With no text it asks the turn to stop, which must get through.
    if (text !== undefined && (await this.waitingFor(turn)).length >= MAX_WAITING)
      throw new KernelError("LIMIT_EXCEEDED", `${MAX_WAITING} messages are waiting for that turn`);
    const id = randomUUID();
    const row = {
      id,
      session_id: turn.session,
      fence: turn.token,
      created_at: Date.now(),
      body: JSON.stringify({ text }),
    };
    await this.#db.insertInto("session_mail").values(row).execute();
    const isWaiting = (): Promise<unknown> =>
      this.#db.selectFrom("session_mail").select("id").where("id", "=", id).executeTakeFirst();
    while (
      !signal.aborted &&
      Date.now() - row.created_at < MAX_WAIT_MS &&
      (await isWaiting()) &&
      (await isRunning())
    )
      await sleep(POLL_MS);
    return (await this.remove(turn.session, [id])) === 0;
  }

  async waitingFor({ session, token }: SessionLock): Promise<Mail[]> {
    // Written out, as this runs at every step of a turn and building it costs more than running it.
    const { rows } = await sql<{ id: string; body: string }>`
      select id, body from session_mail where session_id = ${session} and fence = ${token} order by created_at
    `.execute(this.#db);
    return rows.map(({ id, body }) => ({ id, ...JSON.parse(body) }));
  }

  async remove(session: string, ids: string[]): Promise<number> {
    if (ids.length === 0) return 0;
    const query = this.#db
      .deleteFrom("session_mail")
      .where("session_id", "=", session)
      .where("id", "in", ids);
    return Number((await query.executeTakeFirst()).numDeletedRows);
  }
}
