import { type Caller, KernelError, type Services } from "agent-kernel/sdk";
import { checkedJson, checkedName } from "./storable.ts";
import type { Database } from "./tables.ts";

const MAX_KEYS = 10_000;
const MAX_MEGABYTES = 16;

/** The caller's own part of the key-value store. Any plugin may call it, with any arguments. */
export function createStore(db: Database, caller: Caller | undefined): Services["store"] {
  if (!caller) throw new KernelError("CAPABILITY_DENIED", "Only a plugin has a store");
  const { id, slot } = caller;
  const own = db.selectFrom("db_store").where("slot", "=", slot);
  const checkedKey = (key: unknown): string => checkedName("A key in the store", key);

  /** Replaces or removes a key, and keeps the totals in step, so that no write has to count the rest. */
  function put(key: string, value?: string): Promise<void> {
    const bytes = value === undefined ? 0 : Buffer.byteLength(key) + Buffer.byteLength(value);
    return db.transaction().execute(async (db) => {
      const old = await db
        .deleteFrom("db_store")
        .where("slot", "=", slot)
        .where("key", "=", key)
        .returning("bytes")
        .executeTakeFirst();
      if (value !== undefined) await db.insertInto("db_store").values({ slot, key, bytes, value }).execute();
      const more = {
        keys: Number(value !== undefined) - Number(old !== undefined),
        bytes: bytes - (old?.bytes ?? 0),
      };
      const totals = await db
        .insertInto("db_store_totals")
        .values({ slot, ...more })
        .onConflict((conflict) =>
          conflict.column("slot").doUpdateSet((row) => ({
            keys: row("db_store_totals.keys", "+", more.keys),
            bytes: row("db_store_totals.bytes", "+", more.bytes),
          })),
        )
        .returningAll()
        .executeTakeFirstOrThrow();
      if (totals.keys <= MAX_KEYS && totals.bytes <= MAX_MEGABYTES * 1024 * 1024) return;
      throw new KernelError(
        "LIMIT_EXCEEDED",
        `The store of ${id} is full: it holds ${MAX_KEYS} keys and ${MAX_MEGABYTES} MB at most`,
        { plugin: id, hint: "Delete some keys, or keep the data in files in ctx.dataDir." },
      );
    });
  }

  return {
    async get(key) {
      const row = await own.select("value").where("key", "=", checkedKey(key)).executeTakeFirst();
      return row && JSON.parse(row.value);
    },

    set: async (key, value) => put(checkedKey(key), checkedJson("A value in the store", value)),
    delete: async (key) => put(checkedKey(key)),

    async keys(prefix) {
      const start = prefix ? checkedKey(prefix) : "";
      // Not in SQL: databases differ in how they sort, and in whether LIKE minds letter case.
      const rows = await own.select("key").execute();
      return rows.flatMap(({ key }) => (key.startsWith(start) ? [key] : [])).sort();
    },

    async purge(whose) {
      if (id !== "kernel") {
        throw new KernelError("CAPABILITY_DENIED", "Only the kernel may purge a plugin's store", {
          plugin: id,
        });
      }
      await db.transaction().execute(async (db) => {
        for (const table of ["db_store", "db_store_totals"] as const)
          await db.deleteFrom(table).where("slot", "=", whose).execute();
      });
    },
  };
}
