import path from "node:path";
import { KernelError } from "agent-kernel/sdk";
import Sqlite from "better-sqlite3";
import { DATABASE } from "../homes.ts";
import { exists } from "./trees.ts";

/** Whether a kernel has this home's SQLite open. Even an idle one holds a shared lock, which ends with its process. */
export function isOpen(home: string): boolean {
  const file = path.join(home, DATABASE);
  if (!exists(file)) return false;
  const db = new Sqlite(file, { timeout: 0 });
  try {
    db.exec("pragma locking_mode = exclusive; begin exclusive");
    return false;
  } catch (thrown) {
    // One that is damaged is of no use to a kernel.
    return KernelError.from(thrown).code.startsWith("SQLITE_BUSY");
  } finally {
    db.close();
  }
}
