import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { KernelError } from "../../sdk/core/index.ts";
import { holding, pinEntry } from "./pins.ts";

const DAY_MS = 86_400_000;

export const ABSENT = "absent";

interface WriteOptions {
  /** For a file that is new. */
  mode?: number;
  flush?: boolean;
  isExecutable?: boolean;
}

/** What `action` gives, or nothing if it throws. For reads where a missing and a broken file mean the same. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** A short text that changes whenever the file, or the folder's list of names, does. */
export function stampOf(file: string): string {
  return stampFrom(attempt(() => fs.statSync(file, { throwIfNoEntry: false })));
}

export function stampFrom(stat?: fs.Stats): string {
  return stat ? `${stat.ino}-${stat.size}-${stat.mtimeMs}-${stat.ctimeMs}` : ABSENT;
}

export function sizeOf(file: string): number {
  return fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}

export function digest(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex").slice(0, 32);
}

/** The path with every link resolved, even a dangling one, whether or not anything is there yet. */
export function realPath(file: string): string {
  try {
    return fs.realpathSync.native(file);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if ((code !== "ENOENT" && code !== "ENOTDIR") || path.dirname(file) === file) throw error;
    const parent = realPath(path.dirname(file));
    const place = path.join(parent, path.basename(file));
    const target = attempt(() => fs.readlinkSync(place));
    return target === undefined ? place : realPath(path.resolve(parent, target));
  }
}

/** The path of `file` below `folder` with `/` between its parts, or nothing if it is elsewhere. */
export function below(folder: string, file: string): string | undefined {
  if (file === folder) return "";
  const prefix = folder.endsWith(path.sep) ? folder : folder + path.sep;
  return file.startsWith(prefix) ? file.slice(prefix.length).replaceAll(path.sep, "/") : undefined;
}

/** Replaces a file in one step. A link stays a link, and the file keeps its mode. */
export function writeAtomic(file: string, data: string | Uint8Array, options?: WriteOptions): void {
  const target = realPath(file);
  fs.mkdirSync(path.dirname(target), { recursive: true });
  replaceFile(target, [data], options);
}

/** The same in a folder that exists, following no link at the end of the path. */
export function replaceFile(
  entry: string,
  pieces: Iterable<string | Uint8Array>,
  { mode = 0o666, flush = true, isExecutable }: WriteOptions = {},
): void {
  const draft = path.join(path.dirname(entry), `.${randomUUID()}.tmp`);
  const previous = fs.lstatSync(entry, { throwIfNoEntry: false });
  const fd = fs.openSync(draft, "wx", previous?.isFile() ? 0o600 : mode);
  try {
    try {
      for (const piece of pieces) fs.writeFileSync(fd, piece);
      if (previous?.isFile()) fs.fchmodSync(fd, previous.mode);
      if (isExecutable !== undefined) {
        const plain = fs.fstatSync(fd).mode & ~0o111;
        fs.fchmodSync(fd, isExecutable ? plain | ((plain & 0o444) >> 2) : plain);
      }
      if (flush) fs.fsyncSync(fd);
    } finally {
      fs.closeSync(fd);
    }
    fs.renameSync(draft, entry);
  } catch (thrown) {
    attempt(() => fs.unlinkSync(draft));
    throw thrown;
  }
}

/** A JSON file that only the kernel writes. Damage is reported, never overwritten. */
export function readJson<T>(file: string): T | undefined {
  if (!fs.existsSync(file)) return undefined;
  try {
    return JSON.parse(fs.readFileSync(file, "utf8"));
  } catch {
    throw new KernelError("IO_FAILED", `${file} cannot be read`, { hint: "Restore it, or move it away." });
  }
}

export function readRange(file: string, start: number, end: number): Buffer {
  const bytes = Buffer.alloc(Math.max(0, end - start));
  if (bytes.length === 0) return bytes;
  const fd = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  try {
    return bytes.subarray(0, fs.readSync(fd, bytes, 0, bytes.length, start));
  } finally {
    fs.closeSync(fd);
  }
}

export function namesIn(folder: string): string[] {
  return attempt(() => fs.readdirSync(folder).sort()) ?? [];
}

/** With all that is in it. `rm` would follow a link that takes a folder's place while it works. */
export function remove(entry: string | Buffer): void {
  try {
    if (fs.lstatSync(entry).isDirectory()) {
      holding(pinEntry(entry), (folder) => {
        // As bytes, since a name need not be valid text.
        for (const name of fs.readdirSync(folder, "buffer"))
          remove(Buffer.concat([Buffer.from(folder + path.sep), name]));
      });
      fs.rmdirSync(entry);
    } else fs.unlinkSync(entry);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
}

export function removeOlderThan(days: number, folder: string): void {
  for (const file of namesIn(folder).map((name) => path.join(folder, name))) {
    const changed = fs.lstatSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (changed < Date.now() - days * DAY_MS) remove(file);
  }
}
