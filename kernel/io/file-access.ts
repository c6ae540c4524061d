import path from "node:path";
import { type ActionDetail, KernelError, type ResourceRef } from "../../sdk/core/index.ts";
import type { Frame } from "../calls/frame.ts";
import type { Host } from "../host.ts";
import { limitsOf } from "../plugins/grants.ts";
import { authorize, judge, refuse } from "../policy/gate.ts";
import { below, realPath } from "../state/disk.ts";
import { statOf, walk } from "../state/trees.ts";
import { Places } from "./places.ts";
import { shapes } from "./shapes.ts";

const MAX_TREE_ENTRIES = 100_000;
/** What an entry counts for at least, so that a million empty files are not free. */
const BLOCK_BYTES = 4096;
/** For so few, finding the shapes would take longer than it saves. */
const JUDGED_SINGLY = 10;

/** One thing that an operation needs the right to. */
export interface Need {
  ref: ResourceRef;
  to: ("read" | "write" | "search" | "materialize" | "watch")[];
  last?: "link";
  /** What a write would do to the file. */
  change?(file: string): ActionDetail | undefined;
}

/** The checks around one file operation. */
export class FileAccess {
  readonly places: Places;
  readonly #host: Host;
  readonly #frame: Frame;
  /** The rules to whose question the owner said yes. For a folder, that goes for what is in it. */
  readonly #answered = new Set<string>();

  constructor(host: Host, frame: Frame) {
    this.#host = host;
    this.#frame = frame;
    this.places = new Places(host, frame);
  }

  /**
   * Runs `operation` on the real paths, once the policy allows them. It must reach them through pins, since a
   * jailed program can put a link there after the check. Where there are no pins, resolving them again in the
   * same tick at least keeps other calls from doing so.
   */
  async run<T>(needs: Need[], operation: (...files: string[]) => T | Promise<T>): Promise<T> {
    const resolveAll = (): string[] => needs.map(({ ref, last }) => this.places.resolve(ref, last));
    let files: string[] = [];
    try {
      files = resolveAll();
      for (const [i, { to, change }] of needs.entries()) {
        for (const capability of to.map((verb) => `resource.${verb}`)) {
          const resource = this.places.describe(files[i] as string, capability);
          const describe = capability === "resource.write" ? () => change?.(files[i] as string) : undefined;
          const { effect, rule } = await authorize(this.#host, this.#frame, capability, resource, describe);
          if (effect === "ask") this.#answered.add(rule);
        }
      }
      if (resolveAll().some((file, i) => file !== files[i]))
        throw new KernelError("CONFLICT", "The path changed meanwhile");
      return await operation(...files);
    } catch (thrown) {
      throw this.#explain(thrown, files[0]);
    }
  }

  nameOf(file: string): string {
    return this.places.describe(file, "resource.read").name.replace(/^workspace\//, "");
  }

  allows(verb: Need["to"][number], file: string): boolean {
    const capability = `resource.${verb}`;
    const { effect, rule } = judge(
      this.#host,
      this.#frame,
      capability,
      this.places.describe(file, capability),
    );
    return effect === "allow" || (effect === "ask" && this.#answered.has(rule));
  }

  /** `judge`, for the files of a large folder. It must depend on nothing but the policy. */
  byShape<T>(judge: (file: string) => T): (file: string) => T {
    const judged = new Map<string, T>();
    let shapeOf: ((file: string) => string) | undefined;
    let count = 0;
    return (file) => {
      if (++count <= JUDGED_SINGLY) return judge(file);
      shapeOf ??= shapes(this.#host, this.#frame, this.places);
      const shape = shapeOf(file);
      if (!judged.has(shape)) judged.set(shape, judge(file));
      return judged.get(shape) as T;
    };
  }

  /**
   * A right to a folder is none to what is in it. Throws unless every entry may be treated so, and be written
   * under `destination` if there is one. Gives the size of it all.
   */
  checkTree(root: string, verbs: Need["to"], destination?: string): number {
    const top = statOf(root);
    let bytes = top.size;
    let count = 0;
    for (const { file, stat } of top.isDirectory() ? walk(root) : []) {
      if (++count > MAX_TREE_ENTRIES)
        throw new KernelError("LIMIT_EXCEEDED", "That folder has over 100,000 entries");
      bytes += stat.size + BLOCK_BYTES;
      const checks = verbs.map((verb) => [verb, file] as const);
      if (destination)
        checks.push(["write", this.places.resolve(path.join(destination, path.relative(root, file)))]);
      const [verb, refused] = checks.find((check) => !this.allows(...check)) ?? [];
      if (!refused) continue;
      const capability = `resource.${verb}`;
      const resource = this.places.describe(refused, capability);
      const decision = judge(this.#host, this.#frame, capability, resource);
      refuse(this.#host, this.#frame, capability, resource.name, decision);
    }
    return bytes;
  }

  /** Counts `bytes` against the plugin's quota if `file` is in its data. Measures again only near the limit. */
  charge(file: string, bytes: number, folder = this.#host.belongings.dataDir(this.#frame.actor.slot)): void {
    const depth = below(folder, file)?.split("/").length;
    if (depth === undefined) return;
    const { dataMb } = limitsOf(this.#host, this.#frame.actor, this.#frame.version);
    const needed = bytes + depth * BLOCK_BYTES;
    const fits = (used: number): boolean => used + needed <= dataMb * 1024 * 1024;
    let used = this.#host.diskUse.get(folder) ?? Infinity;
    if (!fits(used))
      used = [...walk(realPath(folder))].reduce((sum, { stat }) => sum + stat.size + BLOCK_BYTES, 0);
    if (!fits(used)) {
      throw new KernelError("LIMIT_EXCEEDED", `${this.#frame.actor.id} may keep ${dataMb} MB of data`, {
        hint: "Delete some, or raise limits.dataMb in its manifest.",
      });
    }
    this.#host.diskUse.set(folder, used + needed);
  }

  #explain(thrown: unknown, file?: string): unknown {
    const { code, syscall, message } = thrown as NodeJS.ErrnoException;
    if (!syscall) return thrown;
    const name = file === undefined ? "That path" : this.nameOf(file);
    if (code === "ENOENT") return new KernelError("NOT_FOUND", `${name} does not exist`);
    return new KernelError("IO_FAILED", `${name}: ${message.split(",")[0]}`);
  }
}
