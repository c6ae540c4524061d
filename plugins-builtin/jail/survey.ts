import fs from "node:fs";
import path from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { KernelError, type PathAccess, type ProcessJob } from "agent-kernel/sdk";

const MAX_ENTRIES = 2_000_000;
const MAX_PATHS = 1000;
const ENTRIES_A_TURN = 2000;
const RANK = { none: 0, read: 1, write: 2 };

/** Where one path lies in another, the longer decides. */
export type View = Map<string, PathAccess>;

/** What a program is to see: the paths that it was given, less whatever in them the policy keeps back. */
export async function survey(job: ProcessJob, signal: AbortSignal): Promise<View> {
  const view: View = new Map();
  view.set(job.home, "none").set(job.dataDir, "write");
  if (job.pluginDir) view.set(job.pluginDir, "read");
  for (const file of job.read) view.set(file, "read");
  for (const file of job.write) view.set(file, "write");
  const given = new Set(view.keys());
  let count = 0;

  /** Gives the folder's own access, which is no more than a new file in it would have. */
  async function visit(folder: string, atMost: PathAccess): Promise<PathAccess> {
    const access = least(atMost, job.accessTo(`${folder}/\0`));
    const entries = access === "none" ? undefined : entriesOf(folder);
    if (!entries) return "none";
    for (const entry of entries) {
      if (++count % ENTRIES_A_TURN === 0) await nextTurn(undefined, { signal });
      if (count > MAX_ENTRIES) throw tooMuch("2,000,000 files");
      const file = `${folder}/${entry.name}`;
      // A link leads only to what the program sees anyway.
      if (entry.isSymbolicLink() || given.has(file)) continue;
      let found = least(access, job.accessTo(file));
      if (entry.isDirectory()) found = await visit(file, found);
      // A socket or a pipe leads to a program outside, even from a folder that is read-only.
      else if (!entry.isFile()) found = "none";
      if (found !== access) view.set(file, found);
    }
    return access;
  }

  for (const root of new Set([...job.read, ...job.write])) {
    const stat = fs.statSync(root, { throwIfNoEntry: false });
    if (!stat) {
      throw new KernelError("NOT_FOUND", `${path.basename(root)} does not exist`, {
        hint: "Make what read and write name before you start the program.",
      });
    }
    if (stat.isDirectory()) view.set(root, await visit(root, view.get(root) as PathAccess));
    else if (!stat.isFile()) {
      throw new KernelError("INVALID_INPUT", `${path.basename(root)} is neither a file nor a folder`, {
        hint: "A socket, a pipe or a device leads out of the jail. Leave it out of read and write.",
      });
    }
  }
  anchor(view);
  if (view.size > MAX_PATHS) throw tooMuch("1,000 paths that are hidden or read-only");
  return view;
}

export function accessIn(view: View, file: string): PathAccess | undefined {
  return view.get(file) ?? (file === "/" ? undefined : accessIn(view, path.dirname(file)));
}

/** A mount cannot be renamed. Any other folder could, and would take a file away from the rule that names it. */
function anchor(view: View): void {
  for (const file of [...view.keys()]) {
    for (let folder = path.dirname(file); !view.has(folder); folder = path.dirname(folder)) {
      if (accessIn(view, folder) !== "write") break;
      view.set(folder, "write");
    }
  }
}

/** Nothing if it cannot be listed, since the program could change its mode and look. */
function entriesOf(folder: string): fs.Dirent[] | undefined {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    return undefined;
  }
}

function least(a: PathAccess, b: PathAccess): PathAccess {
  return RANK[a] < RANK[b] ? a : b;
}

function tooMuch(what: string): KernelError {
  return new KernelError("LIMIT_EXCEEDED", `The folders given to a program hold over ${what}`, {
    hint: "Give it a smaller folder, such as that of one project.",
  });
}
