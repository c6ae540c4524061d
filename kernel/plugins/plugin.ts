import type {
  ErrorData,
  KernelError,
  Manifest,
  PackageNotes,
  PluginDescription,
  PluginInstance,
} from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import type { Section } from "../state/config.ts";

/** A plugin that the kernel knows of. The object stays the same through reloads. */
export interface Plugin {
  readonly id: string;
  readonly kind: "builtin" | "embedder" | "folder";
  /** Where it came from. Grants and belongings are tied to this as well as to the id. */
  readonly source: string;
  readonly slot: string;
  /** Its folder as `plugins.yaml` names it. */
  readonly place?: string;
  /** What was found there: its folder, or a file. */
  entry?: string;
  /** Where its files are, which for an archive is in the cache. */
  folder?: string;
  /** The manifest last read, which is not that of `version` after an edit that failed. */
  manifest: Manifest;
  /** The version that serves calls. There is none if the plugin has never loaded. */
  version?: Version;
  /** Why what is on disk, code or config, is not what serves. */
  loadError?: KernelError;
  /** The last change that was tried, so that a broken one is not tried again at every refresh. */
  tried?: string;
  failure?: Failure;
  warnings: string[];
}

/** Code, manifest and config that run together. */
export interface Version {
  readonly hash: string;
  readonly codeHash?: string;
  readonly manifest: Manifest;
  readonly description: PluginDescription;
  readonly notes?: PackageNotes;
  /** Read and checked on first use, which keeps idle plugins' schemas from costing anything. */
  config?: Section;
  /** Its grant, which every action consults, and what that was worked out from. */
  granted?: { record: unknown; catalogue: unknown; config: unknown; grant: readonly string[] };
  launch(plugin: Plugin, version: Version, onExit: (error?: ErrorData) => void): Promise<PluginInstance>;
}

/** A start that failed, or a crash. */
export interface Failure {
  error: ErrorData;
  /** What it happened with. It is forgotten once the code or anything that the owner sets has changed. */
  circumstances: string;
  count: number;
  retryAt: number;
}

/** Whether it runs with no sandbox. */
export function isTrusted(host: Host, plugin: Plugin): boolean {
  return plugin.kind !== "folder" || host.records.of(plugin).trusted === true;
}

/** Whether it runs from `plugins-dev`. */
export function isDev({ place }: { place?: string }): boolean {
  return !!place?.startsWith("plugins-dev/");
}
