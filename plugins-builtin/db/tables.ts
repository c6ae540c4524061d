import type { Migration } from "agent-kernel/sdk";
import type { Kysely } from "kysely";

export type LeaseRow = { name: string; token: number; host: string; pid: number; expires_at: number };

/** This plugin's own tables. Times are in milliseconds since 1970. */
export type Database = Kysely<{
  db_migrations: { owner: string; applied: number };
  db_leases: LeaseRow;
  db_messages: { id: number; channel: string; created_at: number; body: string };
  db_store: { slot: string; key: string; bytes: number; value: string };
  db_store_totals: { slot: string; keys: number; bytes: number };
}>;

export const MIGRATIONS: Migration[] = [
  async ({ schema }) => {
    await schema
      .createTable("db_leases")
      .addColumn("name", "text", (column) => column.primaryKey())
      .addColumn("token", "integer", (column) => column.notNull())
      .addColumn("host", "text", (column) => column.notNull())
      .addColumn("pid", "integer", (column) => column.notNull())
      .addColumn("expires_at", "bigint", (column) => column.notNull())
      .execute();
    await schema
      .createTable("db_messages")
      .addColumn("id", "integer", (column) => column.primaryKey())
      .addColumn("channel", "text", (column) => column.notNull())
      .addColumn("created_at", "bigint", (column) => column.notNull())
      .addColumn("body", "text", (column) => column.notNull())
      .execute();
    await schema.createIndex("db_messages_by_age").on("db_messages").column("created_at").execute();
    await schema
      .createTable("db_store")
      .addColumn("slot", "text", (column) => column.notNull())
      .addColumn("key", "text", (column) => column.notNull())
      .addColumn("bytes", "integer", (column) => column.notNull())
      .addColumn("value", "text", (column) => column.notNull())
      .addPrimaryKeyConstraint("db_store_key", ["slot", "key"])
      .execute();
    await schema
      .createTable("db_store_totals")
      .addColumn("slot", "text", (column) => column.primaryKey())
      .addColumn("keys", "integer", (column) => column.notNull())
      .addColumn("bytes", "integer", (column) => column.notNull())
      .execute();
  },
];
