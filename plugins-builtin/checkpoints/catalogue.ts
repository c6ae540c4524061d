import { type Context, KernelError, type Migration } from "agent-kernel/sdk";
import type { Kysely } from "kysely";

export interface Checkpoint {
  id: string;
  workspace: string;
  label: string;
  time: number;
  /** The ids of trees: the files as they were, and as the turn left them, if it lived to say. */
  before: string;
  after?: string;
  /** Its turn has not ended well. Asked for again, that goes on from the files that it has changed. */
  mayGoOn?: boolean;
}

/** `body` is the checkpoint as JSON, which escapes the NUL that PostgreSQL refuses. */
type Database = Kysely<{ checkpoints: { id: string; created_at: number; body: string } }>;

const MIGRATIONS: Migration[] = [
  ({ schema }) =>
    schema
      .createTable("checkpoints")
      .addColumn("id", "text", (column) => column.primaryKey())
      .addColumn("created_at", "bigint", (column) => column.notNull())
      .addColumn("body", "text", (column) => column.notNull())
      .execute(),
];

const connect = (ctx: Context): Promise<Database> => ctx.service("db").connect(MIGRATIONS);
const parsed = ({ body }: { body: string }): Checkpoint => JSON.parse(body);

export async function put(ctx: Context, checkpoint: Checkpoint): Promise<void> {
  const body = JSON.stringify(checkpoint);
  await (await connect(ctx))
    .insertInto("checkpoints")
    .values({ id: checkpoint.id, created_at: checkpoint.time, body })
    .onConflict((conflict) => conflict.column("id").doUpdateSet({ created_at: checkpoint.time, body }))
    .execute();
}

export async function get(ctx: Context, id: string): Promise<Checkpoint | undefined> {
  const row = await (await connect(ctx))
    .selectFrom("checkpoints")
    .select("body")
    .where("id", "=", id)
    .executeTakeFirst();
  return row && parsed(row);
}

/** Everyone's, newest first. */
export async function all(ctx: Context): Promise<Checkpoint[]> {
  const rows = await (await connect(ctx))
    .selectFrom("checkpoints")
    .select("body")
    .orderBy("created_at", "desc")
    .execute();
  return rows.map(parsed);
}

/** Those of the call's workspace, newest first. */
export async function list(ctx: Context): Promise<Checkpoint[]> {
  await ctx.authorize("checkpoints.use");
  return (await all(ctx)).filter(({ workspace }) => workspace === ctx.origin.mounts.workspace);
}

/** By the start of its id, or else the newest. */
export async function find(ctx: Context, start = ""): Promise<Checkpoint> {
  const [found, another] = (await list(ctx)).filter(({ id }) => id.startsWith(start.toLowerCase()));
  if (found && !(start && another)) return found;
  const message = found
    ? `Several checkpoints start with ${start}`
    : `This folder has no checkpoint ${start}`;
  throw new KernelError("NOT_FOUND", message.trim(), { hint: "To see them: kernel checkpoint list" });
}

/** Gives what it has removed, if anything is older than `due`. Collecting takes a while, so it is done in batches. */
export async function expire(ctx: Context, times: { due: number; cutOff: number }): Promise<Checkpoint[]> {
  const db = await connect(ctx);
  const oldest = db.selectFrom("checkpoints").select("id").where("created_at", "<", times.due).limit(1);
  if (!(await oldest.executeTakeFirst())) return [];
  return (
    await db.deleteFrom("checkpoints").where("created_at", "<", times.cutOff).returning("body").execute()
  ).map(parsed);
}
