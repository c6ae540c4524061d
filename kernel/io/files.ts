import fs from "node:fs";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import {
  isRecord,
  KernelError,
  type ResourceItem,
  type Resources,
  type SearchJob,
  type SearchMatch,
} from "../../sdk/core/index.ts";
import type { Frame } from "../calls/frame.ts";
import { invoke } from "../calls/invoke.ts";
import type { Host } from "../host.ts";
import * as disk from "../state/disk.ts";
import { atEntry, holding, pin } from "../state/pins.ts";
import * as trees from "../state/trees.ts";
import { append, bytesOf, changing, read, write } from "./contents.ts";
import { applyEdits } from "./edits.ts";
import { FileAccess } from "./file-access.ts";
import { watchPath } from "./watching.ts";

const MAX_MATCHES = 10_000;
const MAX_NAMES = 100_000;

/** The file driver of ResourceIO. */
export function createResources(host: Host, frame: Frame): Resources {
  const open = (): FileAccess => new FileAccess(host, frame);

  /** Runs `operation` once all that is under `from` has passed too. */
  function onTree(
    access: FileAccess,
    needs: Parameters<FileAccess["run"]>[0],
    operation: (from: string, to: string, checkCopy: (file: string) => void) => void,
  ): Promise<void> {
    return access.run(needs, (from, to?: string) => {
      const bytes = access.checkTree(from, needs[0]?.to ?? [], to);
      if (to) access.charge(to, bytes);
      return operation(from, to as string, (file) => {
        if (!access.allows("write", file)) throw new KernelError("CONFLICT", "The folder changed meanwhile");
      });
    });
  }

  const move: Resources["move"] = async (from, to) => {
    const access = open();
    await onTree(
      access,
      [
        { ref: from, to: ["read", "write"], last: "link" },
        { ref: to, to: ["write"], last: "link" },
      ],
      // A jailed program that has its data open would keep its hold on whatever was renamed out of there.
      (source, target, check) =>
        (isOwn(access, source) && !isOwn(access, target) ? trees.moveByCopy : trees.move)(
          source,
          target,
          check,
        ),
    );
  };

  return {
    stat: async (ref) =>
      open().run([{ ref, to: ["read"] }], (file) => {
        const stat = disk.attempt(() => trees.statOf(file));
        if (!stat) return { exists: false, isDirectory: false };
        return {
          exists: true,
          isDirectory: stat.isDirectory(),
          size: stat.size,
          mtimeMs: stat.mtimeMs,
          version: disk.stampFrom(stat),
        };
      }),

    async read(ref, { offset = 0, length = Infinity } = {}) {
      if (isRecord(ref) && ref.kind === "url") return download(host, frame, ref.url);
      if (!(offset >= 0 && length >= 0))
        throw new KernelError("INVALID_INPUT", "offset and length cannot be negative");
      const access = open();
      return access.run([{ ref, to: ["read"] }], (file) => read(access, file, offset, length));
    },

    async list(ref, { offset = 0, limit = Infinity } = {}) {
      const access = open();
      return access.run([{ ref, to: ["read"] }], (folder) => {
        const mayRead = access.byShape((file) => access.allows("read", file));
        const describe = (name: string): ResourceItem | undefined => {
          const file = disk.realPath(path.join(folder, name));
          const stat = trees.statOf(file);
          if (mayRead(file))
            return { name, isDirectory: stat.isDirectory(), size: stat.size, mtimeMs: stat.mtimeMs };
        };
        const items: ResourceItem[] = [];
        for (const name of holding(pin(folder), (held) => fs.readdirSync(held)).sort()) {
          if (items.length >= offset + limit) break;
          const item = disk.attempt(() => describe(name));
          if (item) items.push(item);
        }
        return { items: items.slice(offset) };
      });
    },

    async search(ref, options) {
      const access = open();
      const driver = host.registry.wiring.contributorOf("drivers", "search");
      if (!driver) throw new KernelError("UNAVAILABLE", "No enabled plugin searches files");
      const root = await access.run([{ ref, to: ["search"] }], (file) => fs.realpathSync.native(file));
      const maySearch = access.byShape((file) => access.allows("search", file));
      const has = (file: string): boolean =>
        maySearch(file) && disk.attempt(() => fs.realpathSync.native(file)) === file;
      const job: SearchJob = {
        ...options,
        root,
        query: String(options.query),
        limit: Math.min(options.limit ?? 100, options.namesOnly ? MAX_NAMES : MAX_MATCHES),
        has,
        read: async (file, range) =>
          has(file)
            ? disk.attempt(() => read(access, file, range?.offset, range?.length).content)
            : undefined,
      };
      const target = { kind: "contribution", point: "drivers", name: "search", method: "search" } as const;
      return { matches: (await invoke(host, frame, driver, target, [job], 60)) as SearchMatch[] };
    },

    async write(ref, content, options) {
      const access = open();
      const bytes = bytesOf(content);
      return access.run([{ ref, to: ["write"], change: changing(access, () => bytes) }], (file) =>
        write(access, file, bytes, options),
      );
    },

    async append(ref, content) {
      const access = open();
      const bytes = bytesOf(content);
      const change = changing(access, (before) => Buffer.concat([before, bytes]));
      return access.run([{ ref, to: ["write"], change }], (file) => append(access, file, bytes));
    },

    async edit(ref, edits, options) {
      const access = open();
      const edited = (before: Buffer, file: string): Buffer => applyEdits(before, edits, access.nameOf(file));
      return access.run([{ ref, to: ["read", "write"], change: changing(access, edited) }], (file) =>
        write(access, file, edited(read(access, file).content, file), options),
      );
    },

    async mkdir(ref) {
      const access = open();
      await access.run([{ ref, to: ["write"] }], (folder) => {
        access.charge(folder, 0);
        holding(pin(folder, "make"), (held) => {
          if (!fs.statSync(held).isDirectory())
            throw new KernelError("IO_FAILED", `${access.nameOf(folder)} exists, and is not a folder`);
        });
      });
    },

    delete: async (ref, { recursive = false } = {}) =>
      onTree(open(), [{ ref, to: ["write"], last: "link" }], (file) =>
        atEntry(file, !recursive && trees.statOf(file).isDirectory() ? fs.rmdirSync : disk.remove),
      ),

    copy: async (from, to) =>
      onTree(
        open(),
        [
          { ref: from, to: ["read"] },
          { ref: to, to: ["write"] },
        ],
        trees.copy,
      ),

    move,
    rename: move,

    async trash(ref) {
      const access = open();
      // A plugin's own data is deleted outright, or the trash would be a way around its quota.
      await onTree(access, [{ ref, to: ["write"], last: "link" }], (file) =>
        isOwn(access, file) ? atEntry(file, disk.remove) : trees.moveToTrash(file, host.home.trash),
      );
    },

    materialize: async (ref) => open().run([{ ref, to: ["materialize"] }], (filePath) => ({ filePath })),

    watch: (ref, listener, options) => watchPath(host, frame, ref, listener, options?.isShallow),
  };
}

async function download(host: Host, frame: Frame, url: string): ReturnType<Resources["read"]> {
  const { status, body } = await (await host.network()).request(frame, { url });
  const content = await buffer(body);
  if (status >= 400)
    throw new KernelError(status === 404 ? "NOT_FOUND" : "NETWORK_FAILED", `${url} answered ${status}`);
  return { content, version: disk.digest(content) };
}

function isOwn(access: FileAccess, file: string): boolean {
  return access.places.describe(file, "resource.write").isOwn === true;
}
