import type { ChildProcess } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { type Context, KernelError } from "agent-kernel/sdk";
import { accessIn, type View } from "./survey.ts";

/** Each would have git, outside the jail, run what the program chose. */
const STEERING = ["hooks", "config", "config.worktree", "commondir"];
const WATCH_MS = 100;

/**
 * A jail makes read-only only what exists. In a `.git` that the program may write, one of these that appears while it
 * runs is renamed, which takes away its effect and loses nothing.
 */
export function repositoryGuard(view: View, ctx: Context): (child: ChildProcess) => void {
  const folders = [...view.keys()]
    .filter((file) => /\/\.git\/(.*\/)?(config|commondir)$/.test(file))
    .map((file) => path.dirname(file))
    .filter((folder) => accessIn(view, folder) === "write");
  const exists = (file: string): boolean => fs.lstatSync(file, { throwIfNoEntry: false }) !== undefined;
  const absent = folders
    .flatMap((folder) => STEERING.map((name) => `${folder}/${name}`))
    .filter((file) => !exists(file));

  function sweep(): void {
    for (const file of new Set(absent)) {
      try {
        // The program could have taken the right to rename away, and its owner would give it back.
        const { mode } = fs.statSync(path.dirname(file));
        if ((mode & 0o700) !== 0o700) fs.chmodSync(path.dirname(file), mode | 0o700);
        if (!exists(file)) continue;
        fs.renameSync(file, `${file}.blocked-${crypto.randomUUID().slice(0, 8)}`);
        ctx.log.warn(`A jailed program made ${file}, which was renamed`);
      } catch (thrown) {
        ctx.log.error(`${file} could not be checked or renamed: ${KernelError.from(thrown).message}`);
      }
    }
  }

  return (child) => {
    if (absent.length === 0) return;
    const watch = setInterval(sweep, WATCH_MS).unref();
    // The first is in time for a kernel that is closing, and the second is after all that the program started.
    child.once("exit", sweep).once("close", () => {
      clearInterval(watch);
      sweep();
    });
  };
}
