import type { Context, Migration } from "agent-kernel/sdk";
import type { Kysely } from "kysely";

/** Each `body` is JSON, which escapes the NUL that PostgreSQL refuses. */
export interface Tables {
  tasks: { user_id: string; id: number; body: string };
  todos: { user_id: string; session_id: string; body: string };
}

export type Database = Kysely<Tables>;

const MIGRATIONS: Migration[] = [
  async ({ schema }) => {
    for (const [table, key, type] of [
      ["tasks", "id", "integer"],
      ["todos", "session_id", "text"],
    ] as const) {
      await schema
        .createTable(table)
        .addColumn("user_id", "text", (column) => column.notNull())
        .addColumn(key, type, (column) => column.notNull())
        .addColumn("body", "text", (column) => column.notNull())
        .addPrimaryKeyConstraint(`${table}_key`, ["user_id", key as never])
        .execute();
    }
  },
];

export function connect(ctx: Context): Promise<Database> {
  return ctx.service("db").connect(MIGRATIONS);
}
