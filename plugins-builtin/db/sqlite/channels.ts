import { setTimeout as sleep } from "node:timers/promises";
import { type Json, KernelError } from "agent-kernel/sdk";
import type { Database } from "../tables.ts";

const POLL_MS = 50;
const BATCH = 100;
/** A subscriber that falls further behind than this gets an error. */
const RETENTION_MS = 10 * 60_000;

/** Publish and subscribe through a table, since SQLite cannot notify another process. */
export class Channels {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async publish(channel: string, body: string): Promise<void> {
    await this.#db.transaction().execute(async (db) => {
      const now = Date.now();
      // The newest row always stays, so an id is never used twice.
      const id = (await latestId(db)) + 1;
      await db.insertInto("db_messages").values({ channel, body, id, created_at: now }).execute();
      await db
        .deleteFrom("db_messages")
        .where("created_at", "<", now - RETENTION_MS)
        .execute();
    });
  }

  async subscribe(channel: string, signal: AbortSignal): Promise<AsyncIterable<Json>> {
    return this.#follow(channel, await latestId(this.#db), signal);
  }

  async *#follow(channel: string, start: number, signal: AbortSignal): AsyncIterable<Json> {
    let seen = start;
    while (!signal.aborted) {
      const rows = await this.#db
        .selectFrom("db_messages")
        .selectAll()
        .where("id", ">", seen)
        .orderBy("id")
        .limit(BATCH)
        .execute();
      // Those of other channels too, since only a gap in all the ids shows that some are gone.
      for (const row of rows) {
        if (row.id !== ++seen)
          throw new KernelError(
            "CONFLICT",
            `A subscriber to ${channel} fell behind, and may have missed messages`,
          );
        if (row.channel === channel) yield JSON.parse(row.body);
      }
      if (rows.length === 0) await sleep(POLL_MS, undefined, { signal });
    }
  }
}

async function latestId(db: Database): Promise<number> {
  const row = await db
    .selectFrom("db_messages")
    .select("id")
    .orderBy("id", "desc")
    .limit(1)
    .executeTakeFirst();
  return row?.id ?? 0;
}
