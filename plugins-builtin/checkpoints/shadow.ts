import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { type Context, KernelError } from "agent-kernel/sdk";

const MB = 1024 * 1024;
const MAX_FILE_MB = 16;
const MAX_TOTAL_MB = 1024;
/** How much is read from the store at once. With one more file it must fit in what git may print. */
const BATCH_MB = 16;
const SECONDS = 120;
/** It outranks every `.gitattributes` of the workspace, so bytes are stored as they are. */
const ATTRIBUTES = "* -text -filter -ident -working-tree-encoding !diff\n";
const SETTINGS = [
  "core.fsmonitor=false",
  `core.hooksPath=${os.devNull}`,
  "core.quotePath=false",
  "gc.autoDetach=false",
];

/** A file that differs between two trees. `blob` and `mode` are those of the first, if it is in that. */
export interface Change {
  path: string;
  status: "added" | "changed" | "deleted";
  blob: string;
  mode: string;
}

interface Stored extends Change {
  bytes: number;
  /** With what git prints around the content. */
  printedBytes: number;
}

/** A git store of our own for one workspace. It knows nothing of the workspace's `.git`, or of anyone's git settings. */
export class Shadow {
  readonly #ctx: Context;
  readonly #folder: string;
  readonly #workspace: string;
  readonly #path?: string;

  private constructor(ctx: Context, workspace: string, searchPath?: string) {
    this.#ctx = ctx;
    this.#workspace = workspace;
    this.#folder = path.join(ctx.dataDir, `${hash("sha256", workspace).slice(0, 16)}.git`);
    this.#path = searchPath;
  }

  /** `ctx` is that of `activate`: the store is the plugin's own, whoever's turn it is. */
  static async open(ctx: Context, workspace: string): Promise<Shadow> {
    await ctx.authorize("process.exec", "git");
    const folders = (await ctx.service("config").variable("PATH"))?.split(path.delimiter);
    // A program that the agent could have written must not be taken for git.
    const isSafe = (folder: string): boolean => path.isAbsolute(folder) && isOutside(workspace, folder);
    const searched = ["/usr/bin", "/usr/local/bin", ...(folders?.filter(isSafe) ?? [])];
    return new Shadow(ctx, workspace, searched.join(path.delimiter));
  }

  /** Stores those of `files` that exist and are not too large, and gives the tree's id. */
  async save(files: Iterable<string>): Promise<string> {
    if (!fs.existsSync(path.join(this.#folder, "info/attributes"))) await this.#create();
    // The caller holds the store's lease, so a lock is one that a crash has left.
    fs.rmSync(path.join(this.#folder, "index.lock"), { force: true });
    const wanted = this.#fitting(files);
    const stale = split(await this.#git(["ls-files", "-z"])).filter((file) => !wanted.has(file));
    if (stale.length > 0) await this.#git(["update-index", "--force-remove", "-z", "--stdin"], stale);
    await this.#git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], [...wanted]);
    const tree = String(await this.#git(["write-tree"])).trim();
    await this.#git(["update-ref", `refs/trees/${tree}`, tree]);
    return tree;
  }

  async filesOf(tree: string): Promise<string[]> {
    return split(await this.#git(["ls-tree", "-r", "-z", "--name-only", tree]));
  }

  async changes(from: string, to: string): Promise<Change[]> {
    const fields = split(await this.#git(["diff-tree", "-r", "-z", "--no-renames", from, to]));
    return fields.flatMap((field, i): Change[] => {
      if (i % 2 === 1) return [];
      const [mode = "", , blob = "", , letter] = field.slice(1).split(" ");
      const status = letter === "A" ? "added" : letter === "D" ? "deleted" : "changed";
      return [{ path: fields[i + 1] as string, status, blob, mode }];
    });
  }

  async patch(from: string, to: string): Promise<string> {
    return String(await this.#git(["diff-tree", "-r", "-p", "--no-ext-diff", "--no-textconv", from, to]));
  }

  /** Each change with the content of its `blob`, in order. */
  async *contents(changes: Change[]): AsyncGenerator<[Change, Buffer]> {
    if (changes.length === 0) return;
    const catFile = (option: string, some: Change[]): Promise<Buffer> =>
      this.#git(
        ["cat-file", option],
        some.map(({ blob }) => blob),
        "\n",
      );
    // `--batch` prints the same line before each content, and a line break after it.
    const headers = String(await catFile("--batch-check", changes)).split("\n");
    const stored = changes.map((change, i) => storedAs(change, headers[i] as string));
    for (const batch of batchesOf(stored)) {
      const output = await catFile("--batch", batch);
      let at = 0;
      for (const each of batch) {
        at += each.printedBytes;
        yield [each, output.subarray(at - 1 - each.bytes, at - 1)];
      }
    }
  }

  /** Forgets every other tree, and with none to keep, the store itself. */
  async keepOnly(trees: Set<string>): Promise<void> {
    if (trees.size === 0) return fs.promises.rm(this.#folder, { recursive: true, force: true });
    const all = String(await this.#git(["for-each-ref", "--format=%(objectname)"])).split("\n");
    const deletions = all.flatMap((tree) =>
      tree && !trees.has(tree) ? [`delete refs/trees/${tree}`, ""] : [],
    );
    await this.#git(["update-ref", "-z", "--stdin"], deletions);
    await this.#git(["gc", "--quiet", "--prune=now"]);
  }

  async #create(): Promise<void> {
    fs.mkdirSync(path.join(this.#folder, "info"), { recursive: true, mode: 0o700 });
    await this.#git(["init", "--quiet", "--template="]);
    fs.writeFileSync(path.join(this.#folder, "info/attributes"), ATTRIBUTES);
  }

  #fitting(files: Iterable<string>): Set<string> {
    const fitting = new Set<string>();
    const realFolders = new Map<string, boolean>();
    const root = fs.realpathSync.native(this.#workspace);
    // A workspace may hold the kernel's home, and with it this store.
    const home = path.resolve(this.#ctx.dataDir, "../..") + path.sep;
    const isKernels = (file: string): boolean => file.startsWith(home) && !root.startsWith(home);
    let bytes = 0;
    for (const file of new Set(files)) {
      const whole = path.join(root, file);
      try {
        const [folder, stat] = [path.dirname(whole), fs.lstatSync(whole)];
        if (!realFolders.has(folder)) realFolders.set(folder, fs.realpathSync.native(folder) === folder);
        if (isKernels(whole) || !stat.isFile() || stat.size > MAX_FILE_MB * MB || !realFolders.get(folder))
          continue;
        fs.accessSync(whole, fs.constants.R_OK);
        fitting.add(file);
        bytes += stat.size;
      } catch {
        // It has gone, or cannot be read.
      }
    }
    if (bytes <= MAX_TOTAL_MB * MB) return fitting;
    throw new KernelError("LIMIT_EXCEEDED", "the workspace holds over 1 GB that git does not ignore");
  }

  #git(args: string[], input: string[] = [], separator = "\0"): Promise<Buffer> {
    const exists = fs.existsSync(this.#workspace);
    const env = {
      PATH: this.#path,
      GIT_DIR: this.#folder,
      ...(exists && { GIT_WORK_TREE: this.#workspace }),
      GIT_CONFIG_GLOBAL: os.devNull,
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_ATTR_NOSYSTEM: "1",
      LC_ALL: "C",
    };
    const options = {
      env,
      cwd: this.#folder,
      signal: this.#ctx.signal,
      maxBuffer: 64 * MB,
      encoding: "buffer" as const,
    };
    const line = [
      ...SETTINGS.flatMap((setting) => ["-c", setting]),
      ...(exists ? ["-C", this.#workspace] : []),
      ...args,
    ];
    return new Promise((resolve, reject) => {
      const stopTimer = this.#ctx.setTimeout(() => void child.kill(), SECONDS * 1000);
      const child = execFile("git", line, options, (error, output, complaint) => {
        stopTimer();
        if (!error) return resolve(output);
        const why =
          error.code === "ENOENT" ? "git is not installed, or the store is gone" : String(complaint).trim();
        const message = child.killed ? `git ${args[0]} took over ${SECONDS} s or 64 MB` : why.slice(0, 500);
        reject(new KernelError("IO_FAILED", message || `git ${args[0]} failed`));
      });
      child.stdin?.on("error", () => {}).end(input.map((item) => item + separator).join(""));
    });
  }
}

function storedAs(change: Change, header: string): Stored {
  const [, type, size] = header.split(" ");
  if (type !== "blob")
    throw new KernelError("IO_FAILED", `The checkpoint has lost its copy of ${change.path}`);
  return { ...change, bytes: Number(size), printedBytes: header.length + Number(size) + 2 };
}

function* batchesOf(all: Stored[]): Generator<Stored[]> {
  let [start, bytes] = [0, 0];
  for (const [i, { printedBytes }] of all.entries()) {
    bytes += printedBytes;
    if (bytes < BATCH_MB * MB && i < all.length - 1) continue;
    yield all.slice(start, i + 1);
    [start, bytes] = [i + 1, 0];
  }
}

/** On Windows, the way to another drive is an absolute path. */
function isOutside(folder: string, file: string): boolean {
  const way = path.relative(folder, file);
  return path.isAbsolute(way) || way.split(path.sep)[0] === "..";
}

function split(output: Buffer): string[] {
  return String(output).split("\0").slice(0, -1);
}
