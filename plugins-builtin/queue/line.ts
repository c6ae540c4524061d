// The order of the jobs of one key. States are written into the SQL, or the partial indexes would not be used.
import { type RawBuilder, sql } from "kysely";
import type { Database } from "./table.ts";

/** Of a row called `job`. */
export const HAS_EARLIER = sql<boolean>`exists (select 1 from queue_jobs as other
  where other.key = job.key and other.state <> 'dead' and (other.first_due, other.id) < (job.first_due, job.id))`;

/** Notes whether a job that has been added is behind another. Without an id, it does so for all. */
export function takePlace(db: Database, id?: number): Promise<void> {
  return mark(db, id === undefined ? sql`key is not null` : sql`id = ${id}`);
}

/** Call it in the transaction in which a job of the key is removed or dies, or the next would never be found. */
export async function moveUp(db: Database, key: string | null): Promise<void> {
  const first = sql`select id from queue_jobs where key = ${key} and state <> 'dead' order by first_due, id limit 1`;
  if (key !== null) await mark(db, sql`id = (${first})`);
}

async function mark(db: Database, which: RawBuilder<unknown>): Promise<void> {
  const isBehind = sql`(case when state = 'waiting' and ${HAS_EARLIER} then 1 else 0 end)`;
  await sql`update queue_jobs as job set is_behind = ${isBehind} where ${which} and is_behind <> ${isBehind}`.execute(
    db,
  );
}
