import type { Context, Job, Migration } from "agent-kernel/sdk";
import { type Kysely, sql } from "kysely";

export interface Row {
  id: number;
  /** The slot of the plugin that added it. */
  owner: string;
  handler: string;
  /** The payload and the origin, as JSON. */
  body: string;
  /** These two are JSON too, with the owner in them. */
  key: string | null;
  unique_name: string | null;
  /** When it was first due, which is its place within its key. */
  first_due: number;
  /** When it is next due. For a job that is running, that is when its lease ends. */
  run_at: number;
  /** 1 if an earlier job of its key is still to end. It only spares the search for a job a long line: see `line.ts`. */
  is_behind: number;
  state: Job["state"];
  /** Names one try, so that a worker whose lease has ended can change nothing. */
  lease: string | null;
  attempts: number;
  max_attempts: number;
  error: string | null;
}

/** `queue_ids` has one row, so that no number is used twice. */
export type Database = Kysely<{ queue_jobs: Row; queue_ids: { last: number } }>;

const MIGRATIONS: Migration[] = [
  async (db) => {
    const { schema } = db;
    let jobs = schema.createTable("queue_jobs").addColumn("id", "bigint", (column) => column.primaryKey());
    for (const name of ["owner", "handler", "body", "state"])
      jobs = jobs.addColumn(name, "text", (column) => column.notNull());
    for (const name of ["key", "unique_name", "lease", "error"]) jobs = jobs.addColumn(name, "text");
    for (const name of ["first_due", "run_at", "attempts", "max_attempts"])
      jobs = jobs.addColumn(name, "bigint", (column) => column.notNull());
    await jobs.execute();
    for (const columns of [["run_at", "id"], ["key", "first_due", "id"], ["unique_name"], ["owner"]])
      await schema.createIndex(`queue_jobs_by_${columns[0]}`).on("queue_jobs").columns(columns).execute();
    await schema
      .createTable("queue_ids")
      .addColumn("last", "bigint", (column) => column.notNull())
      .execute();
    await (db as unknown as Database).insertInto("queue_ids").values({ last: 0 }).execute();
  },
  async (db) => {
    for (const statement of [
      "alter table queue_jobs add column is_behind bigint not null default 0",
      "drop index queue_jobs_by_key",
      "create index queue_jobs_in_line on queue_jobs (key, first_due, id) where state <> 'dead'",
      "create index queue_jobs_in_front on queue_jobs (is_behind, run_at, id) where state <> 'dead'",
      "create index queue_jobs_running on queue_jobs (key, run_at) where state = 'running'",
    ])
      await sql.raw(statement).execute(db);
  },
];

export function connect(ctx: Context): Promise<Database> {
  return ctx.service("db").connect(MIGRATIONS);
}
