import fs from "node:fs";
import path from "node:path";
import { descriptionSchema } from "../../schemas/manifest.ts";
import {
  type ErrorData,
  KernelError,
  type Launch,
  type Manifest,
  type PackageNotes,
  type PluginDescription,
  type PluginInstance,
  type PluginSource,
} from "../../sdk/core/index.ts";
import { invoke } from "../calls/invoke.ts";
import { Scope } from "../calls/scope.ts";
import type { Host } from "../host.ts";
import { attempt, digest, writeAtomic } from "../state/disk.ts";
import { FolderReader } from "./folder-reader.ts";
import { DEFAULT_LIMITS, limitsOf, startingGrantOf } from "./grants.ts";
import { idFromName } from "./manifest.ts";
import { isTrusted, type Version } from "./plugin.ts";
import { type Declaration, readFolder, unpack } from "./reading.ts";

const LOAD_SECONDS = 60;
const MAX_DESCRIPTION_BYTES = 2 * 1024 * 1024;

/** What came of reading, building and evaluating a folder. It is plain data, and is cached. */
export interface Build {
  id: string;
  /** The folder with links resolved. */
  root: string;
  stamps: Record<string, string>;
  manifest: Manifest;
  warnings: string[];
  /** It has neither manifest nor code, so it is no plugin, or not yet. */
  isEmpty?: boolean;
  /** The `error` came before it could say its id. */
  isNameless?: boolean;
  /** It is an archive, and `root` is where that was unpacked. */
  isUnpacked?: boolean;
  /** The formats that it was read with. */
  formats: string;
  /** `hash` stands for this version of the plugin. */
  loaded?: { hash: string; codeHash: string; description: PluginDescription; notes: PackageNotes };
  error?: ErrorData;
  /** The `error` is that this machine has no sandbox for it, which a jail or the owner's trust would mend. */
  lacksSandbox?: boolean;
}

/**
 * Evaluates a folder once, in its sandbox and with no `ctx`, to learn what it offers. A build with neither
 * `loaded` nor `error` is waiting for its runtime. `trusts` says whether the owner lets it run with no sandbox.
 */
export async function buildFolder(
  host: Host,
  folder: string,
  name: string,
  trusts: (id: string) => boolean,
): Promise<Build> {
  const { formats } = host.registry.wiring;
  let reader = new FolderReader(folder);
  const { root, stamps } = reader;
  const isFile = stamps.has("");
  let stem = (isFile && formats.stemOf(name)) || name;
  const build: Build = {
    id: idFromName(stem),
    root,
    formats: formats.stamp(true),
    isNameless: true,
    stamps: {},
    manifest: {},
    warnings: [],
  };
  try {
    if (isFile && formats.isArchive(name)) {
      build.isUnpacked = true;
      const unpacked = await unpack(host, folder);
      reader = new FolderReader(unpacked.folder);
      [build.root, stem] = [reader.root, unpacked.name];
    }
    const declared = await readFolder(host, reader, stem);
    const { id, manifest, warnings } = declared;
    Object.assign(build, {
      id,
      manifest,
      warnings,
      isNameless: false,
      formats: formats.stamp(declared.isPartial),
    });
    if (host.registry.wiring.runtimeOf(manifest)) await load(host, build, declared, reader, trusts(id));
  } catch (thrown) {
    host.scope.assertOpen();
    build.error = { ...KernelError.from(thrown, { code: "PLUGIN_LOAD_FAILED" }).toJSON(), plugin: build.id };
  }
  if (build.error && reader.escape !== undefined) {
    const action = {
      plugin: build.id,
      capability: "resource.read",
      resource: path.resolve(folder, reader.escape),
    };
    const rule = "A plugin is built from its own folder alone";
    host.journal.audit({ ...action, effect: "deny", rule, principals: [], trace: "build" });
  }
  return { ...build, stamps: Object.fromEntries(stamps) };
}

async function load(
  host: Host,
  build: Build,
  { id, hasManifest, data, notes }: Declaration,
  reader: FolderReader,
  isTrusted: boolean,
): Promise<void> {
  let code = await compile(host, build, reader);
  if (!code && data.length > 0) {
    build.manifest = { ...build.manifest, runtime: "none" };
    code = await compile(host, build, reader);
  }
  if (!code && hasManifest) {
    const hint = `${host.registry.wiring.formats.hint} It loads as soon as it does.`;
    const lacking = notes.notRun.length > 0 ? ` that runs here. It has: ${notes.notRun.join("; ")}` : "";
    throw new KernelError("PLUGIN_LOAD_FAILED", `${id} has a manifest and no code${lacking}`, { hint });
  }
  if (!code) return void Object.assign(build, { isEmpty: true });

  const description = await describe(host, id, await startToDescribe(host, build, code, isTrusted), data);
  const loaded = { codeHash: digest(code), description, notes };
  // With the folder's inode: a runtime may read from the folder as it runs, and an install replaces it.
  const identity = [loaded, build.manifest, build.root, reader.stamps.get("/")?.split("-")[0]];
  build.loaded = { ...loaded, hash: digest(JSON.stringify(identity)) };
  build.warnings.push(...(description.warnings ?? []));
  attempt(() => writeAtomic(path.join(codeFolder(host), loaded.codeHash), code, { flush: false }));
}

/** Holds built code by its hash, so that a new build leaves the one that serves in place. */
export function codeFolder(host: Host): string {
  return path.join(host.home.cache, "code");
}

/** Where the files of what was found at `entry` are. */
export function filesOf(entry: string, { isUnpacked, root }: Build): string {
  return isUnpacked ? root : entry;
}

export function versionOf(host: Host, folder: string, build: Build): Version | undefined {
  const { id, manifest, loaded } = build;
  if (!loaded) return undefined;
  // Kept once read: this version may have to go on serving after the folder has been broken.
  let code: Uint8Array | undefined;
  const isThisCode = (bytes?: Uint8Array): boolean =>
    bytes !== undefined && digest(bytes) === loaded.codeHash;
  return {
    manifest,
    ...loaded,
    async launch(plugin, version, onExit) {
      if (!code) {
        const cached = attempt(() => fs.readFileSync(path.join(codeFolder(host), loaded.codeHash)));
        const found = isThisCode(cached)
          ? cached
          : await compile(host, build, new FolderReader(filesOf(folder, build)));
        if (!isThisCode(found))
          throw new KernelError("UNAVAILABLE", `${id} has changed on disk`, { hint: "Try again." });
        code = found as Uint8Array;
      }
      return start(host, manifest, {
        id,
        code,
        limits: limitsOf(host, plugin, version),
        folder: build.root,
        home: host.home.root,
        dataDir: host.belongings.dataDir(plugin.slot),
        granted: startingGrantOf(host, plugin, version),
        trusted: isTrusted(host, plugin),
        onExit,
      });
    },
  };
}

function compile(host: Host, { id, manifest }: Build, reader: FolderReader): Promise<Uint8Array | undefined> {
  return callRuntime(host, manifest, "build", { ...reader.view, id, manifest } satisfies PluginSource);
}

function start(host: Host, manifest: Manifest, launch: Launch): Promise<PluginInstance> {
  return callRuntime(host, manifest, "start", launch);
}

/** Even a trusted plugin is described in its sandbox, where there is one. */
async function startToDescribe(
  host: Host,
  build: Build,
  code: Uint8Array,
  isTrusted: boolean,
): Promise<PluginInstance> {
  const { id, manifest, root: folder } = build;
  const launch = { id, code, folder, home: host.home.root, limits: DEFAULT_LIMITS, granted: [], onExit() {} };
  try {
    return await start(host, manifest, { ...launch, trusted: false });
  } catch (thrown) {
    if (KernelError.from(thrown).code !== "UNAVAILABLE") throw thrown;
    if (isTrusted) return start(host, manifest, { ...launch, trusted: true });
    build.lacksSandbox = true;
    throw thrown;
  }
}

async function describe(
  host: Host,
  id: string,
  instance: PluginInstance,
  data: Declaration["data"],
): Promise<PluginDescription> {
  const scope = new Scope(host.scope);
  try {
    const error = (): KernelError => new KernelError("DEADLINE_EXCEEDED", `${id} did not finish loading`);
    const said = await scope.race(instance.describe(), { ms: LOAD_SECONDS * 1000, error });
    for (const [point, item] of data) said.contributes[point] = [...(said.contributes[point] ?? []), item];
    if (JSON.stringify(said).length > MAX_DESCRIPTION_BYTES) {
      throw new KernelError("LIMIT_EXCEEDED", `What ${id} declares is over 2 MB`);
    }
    const { value, problems } = await host.validator.check<PluginDescription>(descriptionSchema, said);
    if (problems[0])
      throw new KernelError("PLUGIN_LOAD_FAILED", `In what ${id} declares, ${problems[0].message}`);
    return value;
  } finally {
    await Promise.all([scope.close(), instance.dispose()]);
  }
}

function callRuntime<T>(host: Host, manifest: Manifest, method: string, input: unknown): Promise<T> {
  const name = manifest.runtime ?? "js";
  const owner = host.registry.wiring.runtimeOf(manifest);
  if (!owner) throw new KernelError("UNAVAILABLE", `No plugin provides the runtime ${name}`);
  const target = { kind: "contribution", point: "runtimes", name, method } as const;
  return invoke(host, host.frame(), owner, target, [input], LOAD_SECONDS) as Promise<T>;
}
