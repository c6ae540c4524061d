import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { KernelError } from "../../sdk/core/index.ts";
import { attempt, remove } from "./disk.ts";

const LOCK_WAIT_MS = 60_000;

/** Runs `action` while no other process does so for the same name. A dead process's lock is taken over. */
export async function withLock<T>(name: string, action: () => T | Promise<T>): Promise<T> {
  const lock = `${name}.lock`;
  const deadline = Date.now() + LOCK_WAIT_MS;
  while (!tryLock(lock)) {
    if (Date.now() > deadline) {
      throw new KernelError("CONFLICT", `Another process holds ${lock}`, {
        hint: "Let it finish, then retry.",
      });
    }
    await sleep(10);
  }
  try {
    return await action();
  } finally {
    remove(lock);
  }
}

function tryLock(lock: string): boolean {
  try {
    fs.writeFileSync(lock, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    if (attempt(() => isAbandoned(lock))) remove(lock);
    return false;
  }
}

function isAbandoned(lock: string): boolean {
  const holder = Number(fs.readFileSync(lock, "utf8"));
  const age = Date.now() - fs.statSync(lock).mtimeMs;
  return holder ? !attempt(() => process.kill(holder, 0)) || age > 10 * LOCK_WAIT_MS : age > 1000;
}
