// A server loads its code as it needs it, so it cannot go on once the package has been replaced under it.
import { once } from "node:events";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { BUILTIN_INDEX, readBuiltinIndex } from "../plugins/in-process.ts";

/** A watcher would be lost with the folder, which npm moves away. */
const POLL_MS = 2000;
/** An install is not over when its files are there: SQLite may still be compiling. */
const PATIENCE_MS = 10 * 60_000;
const RETRY_MS = 3000;
/** The exit code with which a successor says that it has been replaced in its turn. */
const REPLACED = 75;

/** Runs a server, which a new package stops as SIGTERM does. Then it runs the new one. Gives the last exit code. */
export async function acrossUpgrades(
  serve: (stop: AbortSignal) => Promise<number>,
  interrupt: AbortController,
): Promise<number> {
  const isSuccessor = process.env.KERNEL_SUCCESSOR_OF === String(process.ppid);
  if (isSuccessor) {
    process.on("message", (signal) => interrupt.abort(signal));
    process.on("disconnect", () => interrupt.abort("SIGTERM"));
    process.channel?.unref();
  }
  const replaced = watchPackage();
  const exitCode = await serve(AbortSignal.any([interrupt.signal, replaced]));
  if (!replaced.aborted || interrupt.signal.aborted) return exitCode;
  return isSuccessor ? REPLACED : runSuccessors(interrupt.signal);
}

function watchPackage(): AbortSignal {
  const replaced = new AbortController();
  const { build } = readBuiltinIndex();
  fs.watchFile(BUILTIN_INDEX, { interval: POLL_MS, persistent: false }, () => {
    try {
      if (replaced.signal.aborted || readBuiltinIndex().build === build) return;
    } catch {
      // It is gone or half written, and will change again.
      return;
    }
    process.stderr.write("agent-kernel has been replaced. Restarting with the new version.\n");
    replaced.abort("SIGTERM");
  });
  return replaced.signal;
}

/** This process stays as their parent, so a terminal or a service manager sees one server throughout. */
async function runSuccessors(interrupt: AbortSignal): Promise<number> {
  fs.unwatchFile(BUILTIN_INDEX);
  const { fork } = await import("node:child_process");
  const [, bin = "", ...args] = process.argv;
  let deadline = Date.now() + PATIENCE_MS;
  while (!interrupt.aborted) {
    const child = fork(bin, args, { env: { ...process.env, KERNEL_SUCCESSOR_OF: String(process.pid) } });
    // As a message, since the signal may have reached it too, and a second one would end it at once.
    const passOn = (): void => void child.send(interrupt.reason, () => {});
    interrupt.addEventListener("abort", passOn);
    const [exitCode] = await once(child, "exit");
    interrupt.removeEventListener("abort", passOn);
    if (exitCode === REPLACED) deadline = Date.now() + PATIENCE_MS;
    else if (exitCode === 0 || Date.now() > deadline) return exitCode ?? 1;
    else await sleep(RETRY_MS, undefined, { signal: interrupt }).catch(() => {});
  }
  return 0;
}
