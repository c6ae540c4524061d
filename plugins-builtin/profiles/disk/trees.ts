import fs from "node:fs";
import path from "node:path";
import { KernelError } from "agent-kernel/sdk";

export const exists = fs.existsSync;

/** The files, links and empty folders under a home that `isWanted` lets through, folder by folder, with `/`. */
export function* entriesOf(
  home: string,
  isWanted: (file: string) => boolean,
  folder = "",
): Generator<{ file: string; entry: fs.Dirent }> {
  const entries = unlessGone(() => fs.readdirSync(path.join(home, folder), { withFileTypes: true }));
  for (const entry of entries ?? []) {
    const file = path.posix.join(folder, entry.name);
    if (!isWanted(file)) continue;
    yield { file, entry };
    if (entry.isDirectory()) yield* entriesOf(home, isWanted, file);
  }
}

/** What a running kernel removes meanwhile is left out. So are sockets and pipes. */
export function copyTree(from: string, to: string, isWanted: (file: string) => boolean): void {
  fs.mkdirSync(to, { recursive: true, mode: 0o700 });
  for (const { file, entry } of entriesOf(from, isWanted)) {
    const [source, target] = [path.join(from, file), path.join(to, file)];
    unlessGone(() => {
      // Settings that are linked from elsewhere, as from a repository of dotfiles, are a part of the home.
      const isSetting = !file.includes("/") && entry.isSymbolicLink() && fs.statSync(source).isFile();
      if (entry.isDirectory()) fs.mkdirSync(target, { recursive: true });
      else if (entry.isFile() || isSetting) fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE);
      else if (entry.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source), target);
    });
  }
}

/** Builds a home beside its place, so that it appears whole or not at all. */
export async function createHome(home: string, fill: (folder: string) => unknown): Promise<void> {
  if (exists(home))
    throw new KernelError("CONFLICT", `There is a profile ${path.basename(home)} already`, {
      hint: "Choose another name.",
    });
  await staged(path.dirname(home), async (stage) => {
    await fill(stage);
    fs.renameSync(stage, home);
  });
}

/** Lends `work` an empty, private folder in `parent`. */
export async function staged<T>(parent: string, work: (stage: string) => T | Promise<T>): Promise<T> {
  fs.mkdirSync(parent, { recursive: true, mode: 0o700 });
  const stage = fs.mkdtempSync(path.join(parent, ".incoming-"));
  try {
    return await work(stage);
  } finally {
    fs.rmSync(stage, { recursive: true, force: true });
  }
}

/** Gives its new place. The trash goes by the age of its own entries, so it gets a fresh one around it. */
export function moveToTrash(folder: string, home: string): string {
  const trash = path.join(home, "trash");
  fs.mkdirSync(trash, { recursive: true });
  const target = path.join(fs.mkdtempSync(path.join(trash, "profile-")), path.basename(folder));
  fs.renameSync(folder, target);
  return target;
}

export function profilesIn(firstHome: string): string[] {
  return (unlessGone(() => fs.readdirSync(path.join(firstHome, "profiles"))) ?? [])
    .filter((name) => !name.startsWith("."))
    .sort();
}

export function read(home: string, file: string): Buffer | undefined {
  return unlessGone(() => fs.readFileSync(path.join(home, file)));
}

export function isExecutable(home: string, file: string): boolean {
  return (fs.statSync(path.join(home, file)).mode & 0o100) !== 0;
}

/** In one step, since the profile may be serving. */
export function write(home: string, file: string, content: Uint8Array | string, mode = 0o644): void {
  const target = path.join(home, file);
  const draft = path.join(path.dirname(target), `.${crypto.randomUUID()}.tmp`);
  fs.mkdirSync(path.dirname(target), { recursive: true });
  fs.writeFileSync(draft, content, { mode, flush: true });
  fs.renameSync(draft, target);
}

/** With the folders that this empties. */
export function remove(home: string, file: string): void {
  fs.rmSync(path.join(home, file), { force: true });
  let folder = path.dirname(path.join(home, file));
  while (folder !== home && unlessGone(() => fs.readdirSync(folder))?.length === 0) {
    fs.rmdirSync(folder);
    folder = path.dirname(folder);
  }
}

function unlessGone<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (thrown) {
    if ((thrown as NodeJS.ErrnoException).code !== "ENOENT") throw thrown;
  }
}
