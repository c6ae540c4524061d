import { type Context, isUsersAlone, KernelError, type Migration, userOf } from "agent-kernel/sdk";
import type { Kysely } from "kysely";

/** Texts are JSON, which escapes the NUL that PostgreSQL refuses. An entity's key is its name in lower case. */
export type Database = Kysely<{
  knowledge_roots: { user_id: string; root: string };
  knowledge_edges: { user_id: string; from_key: string; relation_key: string; to_key: string; body: string };
}>;

const MIGRATIONS: Migration[] = [
  async ({ schema }) => {
    const tables = {
      knowledge_roots: ["user_id", "root"],
      knowledge_edges: ["user_id", "from_key", "relation_key", "to_key", "body"],
    };
    for (const [name, columns] of Object.entries(tables)) {
      let table = schema.createTable(name);
      for (const each of columns) table = table.addColumn(each, "text", (column) => column.notNull());
      await table.addPrimaryKeyConstraint(`${name}_key`, columns.slice(0, 4) as never).execute();
    }
    await schema
      .createIndex("knowledge_edges_by_end")
      .on("knowledge_edges")
      .columns(["user_id", "to_key"])
      .execute();
  },
];

export function connect(ctx: Context): Promise<Database> {
  return ctx.service("db").connect(MIGRATIONS);
}

/** Each user and each group has their own documents and graph. */
export function holderOf({ origin }: Context): string {
  if (isUsersAlone(origin)) return userOf(origin);
  throw new KernelError(
    "CAPABILITY_DENIED",
    "This call is for several people, and has none of their knowledge",
  );
}
