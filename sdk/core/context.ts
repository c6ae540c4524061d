import type { Json, JsonObject } from "./json.ts";
import type { Network } from "./network.ts";
import type { Origin, OriginInit, Principal } from "./origin.ts";
import type { Processes } from "./processes.ts";
import type { Resources, SessionFile } from "./resources.ts";
import type { HookName, HookPayload, HookResult, Listed, PointName, Service, ServiceName } from "./wiring.ts";

/**
 * A plugin's only door to the world. A call's `ctx` acts for that call's origin and dies with the call. The
 * `ctx` of `activate` or `serve` acts with the plugin's grant alone and lives until the plugin stops.
 * Whatever is opened through a `ctx` is released when it dies.
 */
export interface Context<State = unknown> {
  readonly pluginId: string;
  /** The plugin's own folder, which it may read. Empty for a plugin that has none. */
  readonly pluginDir: string;
  /** A folder that the plugin may read and write. It outlives updates, and uninstalling without `--purge`. */
  readonly dataDir: string;
  /** What `activate` returned. */
  readonly state: State;
  readonly origin: Origin;
  /** The plugin that made this call, if a plugin did. */
  readonly caller?: Caller;
  /** Aborts when the call is cancelled or over. */
  readonly signal: AbortSignal;

  readonly log: Logger;
  readonly config: PluginConfig;
  readonly store: KeyValueStore;
  readonly resources: Resources;
  readonly network: Network;
  readonly process: Processes;
  readonly secrets: Secrets;
  readonly hooks: HookFiring;
  readonly contributions: Contributions;

  /** Needs `service.use:<name>`. Each call reaches whichever plugin provides the service at that moment. */
  service<Name extends ServiceName>(name: Name): Service<Name>;
  /**
   * Throws `CAPABILITY_DENIED` unless the policy allows the action, asking the owner if a rule says so. The `detail`
   * of a plugin in process is shown with the question.
   */
  authorize(capability: string, resource?: string, detail?: string): Promise<void>;
  /** Whether the policy would allow the action or ask about it. Asks nobody and records nothing. */
  can(capability: string, resource?: string): Promise<boolean>;
  /** Hands a file in `dataDir` to the user. The copy is kept for 7 days. */
  stageFile(file: { filePath: string; label?: string }): Promise<SessionFile>;

  /** Runs `release` when this `ctx` dies. */
  onClose(release: () => unknown): void;
  /** Like the global `setTimeout`, but cleared when this `ctx` dies. Returns a function that clears it. */
  setTimeout(callback: () => unknown, ms: number): () => void;
  /** Like the global `setInterval`, but cleared when this `ctx` dies. Returns a function that clears it. */
  setInterval(callback: () => unknown, ms: number): () => void;

  /** A `ctx` that may do at most what this one may, and that also dies when `signal` aborts. */
  narrow(narrowing: Narrowing): Context<State>;
  /** Needs `origin.issue`. A `ctx` that acts for someone whom this plugin has identified. */
  issue(origin: OriginInit, signal?: AbortSignal): Context<State>;
  /** Needs `deadline.pause`. Stops the deadlines of this call and its callers until `wait` is done. */
  pauseDeadlines<T>(wait: () => Promise<T>): Promise<T>;
}

/** What {@link Context.narrow} adds to a context. */
export interface Narrowing {
  principals?: readonly Principal[];
  labels?: readonly string[];
  signal?: AbortSignal;
}

/** The plugin behind a call, as the kernel knows it. */
export interface Caller {
  readonly id: string;
  /** Key what you store for the caller by this: unlike the id, a plugin from another source never has it. */
  readonly slot: string;
  /** Whether it runs in the kernel's process, with no sandbox. */
  readonly trusted: boolean;
}

/** The severities of a log line, lowest first. */
export type LogLevel = "debug" | "info" | "warn" | "error";

/** Writes to the log that `kernel logs` shows. Secrets are redacted. */
export type Logger = Record<LogLevel, (message: string, details?: unknown) => void>;

/** The plugin's section of `config.yaml`, checked against its manifest's schema, with the defaults. */
export interface PluginConfig {
  get<T = Json | undefined>(key: string): T;
  getAll<T = JsonObject>(): T;
  /** Remembers a value. What the owner wrote into `config.yaml` still wins. */
  set(key: string, value: Json): Promise<void>;
  setMany(values: JsonObject): Promise<void>;
}

/** Small values that outlive the plugin's process. No other plugin sees them. */
export interface KeyValueStore {
  get<T = Json>(key: string): Promise<T | undefined>;
  set(key: string, value: Json): Promise<void>;
  delete(key: string): Promise<void>;
  /** The keys that start with `prefix`, sorted. */
  keys(prefix?: string): Promise<string[]>;
}

/** Secrets that the owner stored with `kernel secret set`. The plugin's own comes before a shared one of that name. */
export interface Secrets {
  /**
   * Needs `secret.use:<name>`. A placeholder to put in a request's URL, header or text body. The kernel
   * fills it in for the secret's own hosts only, and takes the value out of the response.
   */
  ref(name: string): string;
  /** Needs `secret.read:<name>`. The value itself, for protocols that sign with it. */
  read(name: string): Promise<string>;
}

/** Fires the hooks that this plugin's manifest defines. */
export interface HookFiring {
  /** Starts the plugins that tap the hook, and calls them as the hook's kind says. */
  fire<Name extends HookName>(name: Name, payload: HookPayload<Name>): Promise<HookResult<Name>>;
}

/** Contribution points. Using one takes owning it, or `contribution.use:<point>`. */
export interface Contributions {
  /** What every usable plugin offers, as data. No plugin is started. */
  list<Point extends PointName>(point: Point): Promise<readonly Listed<Point>[]>;
  /** The contribution with this full name. If its plugin cannot run, throws the reason. */
  find<Point extends PointName>(point: Point, fullName: string): Promise<Listed<Point> | undefined>;
  /** Starts the contribution's plugin and calls one of its functions with `input` and a `ctx`. */
  invoke<Result = unknown>(
    point: PointName,
    fullName: string,
    method: string,
    input: unknown,
  ): Promise<Result>;
  /** Reads a file under the folder that a contribution names as its `folder`. No plugin is started. */
  read(point: PointName, fullName: string, path: string): Promise<Uint8Array>;
  /**
   * Replaces what this plugin adds to a point at run time. The list persists. Its functions are those of the
   * contribution that the plugin declares with the name `*`, and they get the name as a third argument.
   */
  replace(point: PointName, descriptions: readonly JsonObject[]): Promise<void>;
}
