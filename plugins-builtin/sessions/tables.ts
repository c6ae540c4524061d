import type { Migration } from "agent-kernel/sdk";
import type { Generated, Selectable } from "kysely";

export type SessionRow = Selectable<Tables["sessions"]>;

interface SessionColumns {
  id: string;
  user_id: string;
  agent_id: string;
  name: string;
  /** The name until the session ends, and then null, which frees it. */
  open_name: string | null;
  created_at: number;
  active_at: number | null;
  /** As JSON. */
  title: string | null;
  parent_id: string | null;
  is_delegated: Generated<number>;
  /** The entries before this position are copies of its parent's, and are found there. */
  indexed_from: Generated<number>;
  /** Whether it may have entries that the search index lacks. */
  is_stale: Generated<number>;
  /** The token of the newest lock. */
  fence: number;
}

export interface Tables {
  sessions: SessionColumns;
  /** `body` is JSON in a text column: JSON escapes NUL, which PostgreSQL refuses in `text` and `jsonb`. */
  session_entries: { session_id: string; position: number; body: string; created_at: number | null };
  /** `fence` is the token of the turn that it is for. */
  session_mail: { id: string; session_id: string; fence: number; created_at: number; body: string };
}

export const MIGRATIONS: Migration[] = [
  async ({ schema }) => {
    await schema
      .createTable("sessions")
      .addColumn("id", "text", (column) => column.primaryKey())
      .addColumn("user_id", "text", (column) => column.notNull())
      .addColumn("agent_id", "text", (column) => column.notNull())
      .addColumn("name", "text", (column) => column.notNull())
      .addColumn("open_name", "text")
      .addColumn("created_at", "bigint", (column) => column.notNull())
      .addColumn("fence", "integer", (column) => column.notNull())
      .addUniqueConstraint("sessions_open_name", ["user_id", "open_name"])
      .execute();
    await schema
      .createTable("session_entries")
      .addColumn("session_id", "text", (column) => column.notNull().references("sessions.id"))
      .addColumn("position", "integer", (column) => column.notNull())
      .addColumn("body", "text", (column) => column.notNull())
      .addPrimaryKeyConstraint("session_entries_key", ["session_id", "position"])
      .execute();
  },
  async ({ schema }) => {
    await schema
      .createTable("session_mail")
      .addColumn("id", "text", (column) => column.primaryKey())
      .addColumn("session_id", "text", (column) => column.notNull().references("sessions.id"))
      .addColumn("fence", "integer", (column) => column.notNull())
      .addColumn("created_at", "bigint", (column) => column.notNull())
      .addColumn("body", "text", (column) => column.notNull())
      .execute();
  },
  ({ schema }) => schema.alterTable("sessions").addColumn("active_at", "bigint").execute(),
  async ({ schema }) => {
    const sessions = schema.alterTable("sessions");
    for (const name of ["title", "parent_id"]) await sessions.addColumn(name, "text").execute();
    for (const [name, start] of [
      ["is_delegated", 0],
      ["indexed_from", 0],
      ["is_stale", 1],
    ] as const)
      await sessions.addColumn(name, "integer", (column) => column.notNull().defaultTo(start)).execute();
    await schema.alterTable("session_entries").addColumn("created_at", "bigint").execute();
    for (const name of ["active_at", "is_stale", "parent_id"])
      await schema.createIndex(`sessions_by_${name}`).on("sessions").columns(["user_id", name]).execute();
  },
];
