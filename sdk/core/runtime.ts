import type { Context } from "./context.ts";
import { type ErrorData, KernelError } from "./errors.ts";
import { isRecord, type JsonObject } from "./json.ts";
import type { Limits, Manifest } from "./manifest.ts";
import type { PluginDefinition } from "./plugin.ts";
import type { ProcessDriver } from "./processes.ts";
import type { SearchMatch, SearchOptions } from "./resources.ts";

declare module "./wiring.ts" {
  interface Points {
    runtimes: Runtime;
    drivers: SearchDriver | ProcessDriver;
  }
}

/** Runs plugins of one kind. The kernel caches what `build` makes, and starts it when it is needed. */
export interface Runtime {
  /** What a manifest's `runtime` says. */
  name: string;
  /** As a format's. */
  sign?: string;
  /** Gives nothing if the folder holds no code for this runtime. */
  build(source: PluginSource, ctx: Context): Promise<Uint8Array | undefined>;
  /** Throws `UNAVAILABLE` if the launch is not trusted and this machine cannot confine it. */
  start(launch: Launch, ctx: Context): Promise<PluginInstance>;
}

/** A plugin's folder. Paths are relative, with `/`. Nothing outside the folder can be reached. */
export interface PluginSource {
  id: string;
  manifest: Manifest;
  /** The path with links resolved, and what is there. */
  stat(path: string): Promise<{ path: string; isDirectory: boolean } | undefined>;
  list(path: string): Promise<string[]>;
  read(path: string): Promise<Uint8Array>;
}

/** What a runtime needs to start a plugin. */
export interface Launch {
  id: string;
  code: Uint8Array;
  limits: Limits;
  /** The plugin's folder, with links resolved. */
  folder: string;
  /** The kernel's home. If it lies inside the folder, it is still not the plugin's to see. */
  home: string;
  /** Its data folder, which may not exist yet. A launch that only describes has none. */
  dataDir?: string;
  /** What it holds of the capabilities that only a start can apply, such as `network.raw`. */
  granted: readonly string[];
  /** Whether the owner chose to run it with no sandbox. */
  trusted: boolean;
  /** Call it when the instance stops by itself: with an error after a crash, with none when idle. */
  onExit(error?: ErrorData): void;
}

/** A function of a plugin that the kernel can call. */
export type Target =
  | { kind: "activate" }
  | { kind: "deactivate" }
  | { kind: "serve" }
  | { kind: "service"; name: string; method: string }
  | { kind: "hook"; name: string }
  | { kind: "contribution"; point: string; name: string; method: string };

/** A contribution as the index holds it. */
export interface ContributionDescription {
  name: string;
  methods: string[];
  data: JsonObject;
}

/** All that the kernel knows of a plugin that is not running. */
export interface PluginDescription {
  serves: boolean;
  deactivates?: boolean;
  provides: string[];
  hooks: string[];
  contributes: Record<string, ContributionDescription[]>;
  /** What its author has probably got wrong. */
  warnings?: string[];
}

/** One running copy of a plugin, wherever it runs. */
export interface PluginInstance {
  describe(): Promise<PluginDescription>;
  invoke(target: Target, args: unknown[], ctx: Context): Promise<unknown>;
  dispose(): Promise<void>;
}

/** Does `ctx.resources.search`. */
export interface SearchDriver {
  name: "search";
  search(job: SearchJob, ctx: Context): Promise<SearchMatch[]>;
}

/** A search that the policy has allowed. A driver must report no name or text that these have not confirmed. */
export interface SearchJob extends SearchOptions {
  root: string;
  limit: number;
  /** Whether this is the real path of a file that may be searched. */
  has(path: string): boolean;
  /** Gives nothing for a file that may not be searched or cannot be read. */
  read(path: string, range?: { offset: number; length: number }): Promise<Uint8Array | undefined>;
}

/** Makes a definition callable. Every runtime for JavaScript uses it, so that they all mean the same. */
export function instantiate(plugin: PluginDefinition, warnings: string[] = []): PluginInstance {
  let state: unknown;

  async function invoke(target: Target, args: unknown[], bare: Context): Promise<unknown> {
    const ctx = Object.assign(bare, { state });
    switch (target.kind) {
      case "activate":
        state = await plugin.activate?.(ctx as Context<undefined>);
        return void Object.assign(ctx, { state });
      case "deactivate":
        return void (await plugin.deactivate?.(ctx));
      case "serve":
        return plugin.serve?.(ctx);
      case "service":
        return call(call(plugin.provides, target.name, [ctx]), target.method, args);
      case "hook":
        return call(plugin.hooks, target.name, [...args, ctx]);
      case "contribution": {
        const named = (name: string): unknown =>
          plugin.contributes?.[target.point]?.find((item) => nameOf(item) === name);
        return call(named(target.name) ?? named("*"), target.method, [args[0], ctx, target.name]);
      }
    }
  }

  return { invoke, describe: async () => ({ ...describe(plugin), warnings }), dispose: async () => {} };
}

/** A contribution's name: its `name`, or else its `path`. */
export function nameOf(contribution: object): string {
  const { name, path } = contribution as { name?: unknown; path?: unknown };
  const words = name ?? path;
  if (typeof words === "string") return words;
  return Array.isArray(words) ? words.filter((word) => typeof word === "string").join(" ") : "";
}

function call(owner: unknown, method: string, args: unknown[]): unknown {
  // Callers choose the name, so nothing that every object inherits may be reached.
  const fn = isRecord(owner) && !(method in Object.prototype) ? owner[method] : undefined;
  if (typeof fn !== "function") throw new KernelError("NOT_FOUND", `There is no function named ${method}`);
  return fn.apply(owner, args);
}

function describe(plugin: PluginDefinition): PluginDescription {
  const contributes = Object.entries(plugin.contributes ?? {}).map(([point, items]) => {
    if (Array.isArray(items) && items.every(isRecord)) return [point, items.map(describeContribution)];
    throw new KernelError("PLUGIN_LOAD_FAILED", `contributes.${point} must be an array of objects`);
  });
  return {
    serves: plugin.serve !== undefined,
    deactivates: plugin.deactivate !== undefined,
    provides: Object.keys(plugin.provides ?? {}),
    hooks: Object.keys(plugin.hooks ?? {}),
    contributes: Object.fromEntries(contributes),
  };
}

function describeContribution(item: Record<string, unknown>): ContributionDescription {
  return {
    name: nameOf(item),
    methods: Object.keys(item).filter((key) => typeof item[key] === "function"),
    data: JSON.parse(JSON.stringify(item)),
  };
}
