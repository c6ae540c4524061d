import { type Context, type Migration, userOf } from "agent-kernel/sdk";
import type { Kysely } from "kysely";

/** A point in a session that a client can go on from. */
export interface Mark {
  session_id: string;
  /** The number of the session's entries at that point. */
  length: number;
}

type Database = Kysely<{ openai_marks: Mark & { user_id: string; name: string; is_taken: number } }>;

const MIGRATIONS: Migration[] = [
  async ({ schema }) => {
    await schema
      .createTable("openai_marks")
      .addColumn("user_id", "text", (column) => column.notNull())
      .addColumn("name", "text", (column) => column.notNull())
      .addColumn("session_id", "text", (column) => column.notNull())
      .addColumn("length", "integer", (column) => column.notNull())
      .addColumn("is_taken", "integer", (column) => column.notNull())
      .addPrimaryKeyConstraint("openai_marks_key", ["user_id", "name"])
      .execute();
    await schema.createIndex("openai_marks_by_session").on("openai_marks").column("session_id").execute();
  },
];

function connect(ctx: Context): Promise<Database> {
  return ctx.service("db").connect(MIGRATIONS);
}

export async function mark(ctx: Context, name: string, point: Mark): Promise<void> {
  const row = { ...point, is_taken: 0 };
  await (await connect(ctx))
    .insertInto("openai_marks")
    .values({ ...row, name, user_id: userOf(ctx.origin) })
    .onConflict((conflict) => conflict.columns(["user_id", "name"]).doUpdateSet(row))
    .execute();
}

/** `isFirst` for only one of all who go on from it, in any process. The others need a copy of the session. */
export async function take(ctx: Context, name: string): Promise<(Mark & { isFirst: boolean }) | undefined> {
  const row = await (await connect(ctx))
    .updateTable("openai_marks")
    .set((column) => ({ is_taken: column("is_taken", "+", 1) }))
    .where("user_id", "=", userOf(ctx.origin))
    .where("name", "=", name)
    .returningAll()
    .executeTakeFirst();
  return row && { ...row, isFirst: row.is_taken === 1 };
}

export async function forget(ctx: Context, session: string): Promise<void> {
  await (await connect(ctx)).deleteFrom("openai_marks").where("session_id", "=", session).execute();
}
