import { KernelError } from "agent-kernel/sdk";
import Sqlite from "better-sqlite3";
import { CompiledQuery, Kysely, SqliteDialect } from "kysely";
import type { Database } from "../tables.ts";
import { Driver, damaged, FLUSH, whenFree } from "./driver.ts";

/** A commit is safe from a crash at once, and from a power cut after the next `flush` or checkpoint. */
const SETTINGS =
  "pragma journal_mode = wal; pragma synchronous = normal; pragma foreign_keys = on; pragma secure_delete = on";

/** Opens the file, making it if need be. */
export async function openSqlite(file: string): Promise<Database> {
  let handle: Sqlite.Database | undefined;
  try {
    // SQLite's own wait for a lock blocks the thread, on which the lock's holder may be running.
    handle = new Sqlite(file, { timeout: 0 });
    await whenFree(() => handle?.exec(SETTINGS));
  } catch (thrown) {
    handle?.close();
    const { code, message } = KernelError.from(thrown);
    if (thrown instanceof KernelError) throw thrown;
    throw new KernelError("IO_FAILED", `The database ${file} cannot be opened: ${message}`, {
      hint: code.startsWith("SQLITE_")
        ? "Check its permissions and the free space. If it is damaged, restore it or move it away."
        : "If Node was upgraded, run: npm rebuild better-sqlite3",
    });
  }
  const driver = new Driver(handle);
  const dialect = Object.assign(new SqliteDialect({ database: handle }), { createDriver: () => driver });
  const db: Database = new Kysely({ dialect });
  handles.set(db, handle);
  return db;
}

const handles = new WeakMap<Database, Sqlite.Database>();
const withVectors = new WeakSet<Database>();

export async function enableVectors(db: Database): Promise<void> {
  try {
    const { load } = await import("sqlite-vec");
    if (!withVectors.has(db)) load(handles.get(db) as Sqlite.Database);
    withVectors.add(db);
  } catch (thrown) {
    throw new KernelError(
      "UNAVAILABLE",
      `sqlite-vec does not load here: ${KernelError.from(thrown).message}`,
    );
  }
}

/** A reader in another process can keep the log from being emptied. Then it is written over in time. */
export async function erase(db: Database): Promise<void> {
  await db.executeQuery(CompiledQuery.raw("pragma wal_checkpoint(truncate)"));
}

/** On a connection of its own, which reads one moment and makes no writer wait. */
export async function snapshot(db: Database, file: string): Promise<void> {
  const source = new Sqlite((handles.get(db) as Sqlite.Database).name, { readonly: true });
  try {
    source.prepare("vacuum into ?").run(file);
  } finally {
    source.close();
  }
  const copy = new Sqlite(file);
  try {
    // Whoever holds these now will not be there when it is restored.
    copy.exec("update db_leases set expires_at = 0");
  } finally {
    copy.close();
  }
}

export async function flush(db: Database): Promise<void> {
  await db.executeQuery(FLUSH);
}

/** Reads the whole file, and throws if it is damaged. */
export async function verify(db: Database): Promise<string> {
  const { rows } = await db.executeQuery<{ quick_check: string }>(CompiledQuery.raw("pragma quick_check(1)"));
  if (rows[0]?.quick_check !== "ok") throw damaged(String(rows[0]?.quick_check));
  return "SQLite, with no damage";
}
