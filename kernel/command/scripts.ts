// The command runs a copy of the package's modules, made into scripts. Only a script's compiled form can be saved
// after it has run, with the functions that it called. Node's own cache leaves those to be compiled at every start.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { cachedDataVersionTag } from "node:v8";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";

const FOLDER = fileURLToPath(new URL("./command/", import.meta.url));
const CHECKSUM_BYTES = 4;
const KEPT_MS = 30 * 86_400_000;

const requirePackage = createRequire(import.meta.url);

/** Loads the scripts in `dist/command`, and keeps their compiled form in a folder. */
export class Scripts {
  readonly #cache: string;
  /** Differs with V8's version and flags, and with the processor. */
  readonly #tag = cachedDataVersionTag();
  readonly #exports = new Map<string, unknown>();
  /** By the file that keeps each. */
  readonly #compiled = new Map<string, { script: Script; ofSource: number }>();
  #isCacheWhole = true;

  constructor(cache: string) {
    this.#cache = cache;
  }

  /** What the scripts know as `require`. The build leaves no cycle among them. */
  readonly load = (name: string): unknown => {
    if (!name.startsWith("./")) return requirePackage(name);
    if (!this.#exports.has(name)) {
      const module = { exports: {} };
      this.#compile(path.basename(name)).runInThisContext()(module, this.load, import.meta.url);
      this.#exports.set(name, module.exports);
    }
    return this.#exports.get(name);
  };

  /** A command that needed a new script has called more of the others too, so all are saved again. */
  save(): void {
    if (this.#isCacheWhole) return;
    try {
      fs.mkdirSync(this.#cache, { recursive: true, mode: 0o700 });
      for (const [file, { script, ofSource }] of this.#compiled) {
        const data = script.createCachedData();
        const checksum = Buffer.alloc(CHECKSUM_BYTES);
        checksum.writeUInt32LE(crc32(data, ofSource));
        fs.writeFileSync(file, Buffer.concat([data, checksum]));
      }
      for (const file of fs.readdirSync(this.#cache).map((name) => path.join(this.#cache, name)))
        if (fs.statSync(file).mtimeMs < Date.now() - KEPT_MS) fs.rmSync(file);
    } catch {
      // A full or read-only disk only makes the next start slower.
    }
  }

  #compile(name: string): Script {
    const filename = FOLDER + name;
    const source = sourceAt(filename);
    const file = `${this.#cache}${path.sep}${name}.${this.#tag}`;
    const ofSource = crc32(source);
    const cachedData = intactData(file, ofSource);
    const script = new Script(source.toString(), { filename, cachedData });
    if (!cachedData || script.cachedDataRejected) this.#isCacheWhole = false;
    this.#compiled.set(file, { script, ofSource });
    return script;
  }
}

function sourceAt(file: string): Buffer {
  try {
    return fs.readFileSync(file);
  } catch (thrown) {
    if ((thrown as NodeJS.ErrnoException).code !== "ENOENT") throw thrown;
    // Not a KernelError, whose module would have to be loaded with no cache.
    throw Object.assign(
      new Error(`${file} is gone, as happens when agent-kernel is upgraded or built while it runs`),
      {
        code: "IO_FAILED",
        hint: "Start it again. If that does not help, install it again.",
      },
    );
  }
}

/** V8 would run what is half written, or was made from another source of the same length. */
function intactData(file: string, ofSource: number): Buffer | undefined {
  try {
    const bytes = fs.readFileSync(file);
    const data = bytes.subarray(0, -CHECKSUM_BYTES);
    return bytes.readUInt32LE(data.length) === crc32(data, ofSource) ? data : undefined;
  } catch {
    return undefined;
  }
}
