import type { Context, KeyValueStore, LogLevel } from "./context.ts";
import type { ErrorData } from "./errors.ts";
import type { Json, JsonObject, JsonSchema } from "./json.ts";
import type { Manifest } from "./manifest.ts";
import type { Contents, Package, PackageFile, PackageNotes, Provenance } from "./packages.ts";
import type { Action } from "./policy.ts";

declare module "./wiring.ts" {
  interface Services {
    plugins: PluginsService;
    config: ConfigService;
    secrets: SecretsService;
    audit: AuditService;
    schemas: SchemasService;
    /** What the `kernel` command calls. `interrupt` aborts with a signal's name. Gives the exit code. */
    cli: { main(args: string[], interrupt: AbortSignal): Promise<number> };
    /** Backs `ctx.store`. Its provider keeps callers apart by `ctx.caller.slot`; `purge` is the kernel's. */
    store: KeyValueStore & { purge(slot: string): Promise<void> };
  }

  interface Hooks {
    "kernel.ready": { payload: Record<string, never>; result: undefined };
    "kernel.stopping": { payload: Record<string, never>; result: undefined };
    "plugin.activated": { payload: { id: string }; result: undefined };
    "plugin.deactivated": { payload: { id: string }; result: undefined };
    "plugin.failed": { payload: { id: string; error: ErrorData }; result: undefined };
    "config.changed": { payload: { sections: string[] }; result: undefined };
  }
}

/** `ready` is indexed but not running. `waiting` lacks a plugin, service or runtime that it depends on. */
export type PluginState = "ready" | "active" | "disabled" | "needs-consent" | "waiting" | "failed";

/** A capability, and what it lets a plugin do in plain words. */
export interface Permission {
  capability: string;
  meaning: string;
}

/** What is known about a plugin. */
export interface PluginInfo extends Provenance, PackageNotes {
  id: string;
  version: string;
  runtime: string;
  state: PluginState;
  /** Why it is not running, or why its latest edit was not taken up. */
  reason: string | null;
  error?: ErrorData;
  warnings: string[];
  description: string;
  /** `builtin`, `embedder`, or where its folder came from. */
  source: string;
  /**
   * The name of its data folder, config section and secrets. That is its id, with an `@` and more after it if it is in
   * development or another source had the id first.
   */
  slot: string;
  folder?: string;
  trusted: boolean;
  /** Whether it runs from `plugins-dev`. */
  isDev: boolean;
  /** The versions of agent-kernel that it says it works with. */
  engines?: Manifest["engines"];
  /** The plugins that it needs, with a semver range each. */
  dependencies: Record<string, string>;
  /** The capabilities that it declares, or that follow from what it offers. */
  wants: string[];
  /** What it may do now. */
  grant: string[];
  /** The same, in plain words. */
  permissions: Permission[];
  /** What it wants and the owner has not agreed to. */
  pending: Permission[];
  needs: NonNullable<Manifest["needs"]>;
  provides: string[];
  hooks: string[];
  /** The full names of its contributions, by point. */
  contributes: Record<string, string[]>;
}

/**
 * The lifecycle of plugins. Reading needs `kernel.inspect`; only the owner, in person, may change it. With
 * `plugin.develop`, others may enable, disable, reload, reset and uninstall those in `plugins-dev`, but never consent.
 */
export interface PluginsService {
  list(): Promise<PluginInfo[]>;
  info(id: string): Promise<PluginInfo>;
  /** A folder on this machine, or a file that is a plugin, as a package. */
  open(path: string): Promise<Package>;
  /** What a file holds: an archive's files, or else the file itself. */
  unpack(file: PackageFile): Promise<Contents>;
  /** What it would be once installed. Throws if it does not load, but has an `error` if it only lacks a sandbox. */
  inspect(from: string | Package): Promise<PluginInfo>;
  /**
   * Copies a package, or what `open` makes of a path, into the home. An earlier version is replaced only by one
   * that starts and has consent. `consent` is to everything that it wants, or to the capabilities listed.
   */
  install(from: string | Package, options?: Consent): Promise<PluginInfo>;
  /** The version that the installed one replaced. Installing it rolls back. */
  previous(id: string): Promise<Package>;
  /** What `plugins.yaml` says has been installed, and whether those very files are here. */
  recorded(): Promise<({ id: string; isIntact: boolean } & Provenance)[]>;
  /** All that `plugins.yaml` says, by id. */
  records(): Promise<Record<string, JsonObject>>;
  /** Puts in place a record that `records` gave in another home, or with none removes it. It installs nothing. */
  setRecord(id: string, record?: JsonObject): Promise<void>;
  /** Removes the plugin and its grants. Its data and secrets stay, unless `purge` is set. */
  uninstall(id: string, options?: { purge?: boolean }): Promise<void>;
  /** Switches it on. `consent` is to everything that it wants unless you say otherwise. */
  enable(id: string, options?: Consent): Promise<PluginInfo>;
  disable(id: string): Promise<PluginInfo>;
  /** Adds a capability, declared or not. */
  grant(id: string, capability: string): Promise<PluginInfo>;
  /** Takes a capability away from its next action, in every process. The plugin runs on without it. */
  revoke(id: string, capability: string): Promise<PluginInfo>;
  /** Makes a plugin the provider of a service that another also offers. */
  choose(id: string, service: string): Promise<PluginInfo>;
  /** Runs a folder from `plugins-dev`, where it is. If an installed plugin has its id, it gets `ID-dev`. */
  link(folder: string): Promise<PluginInfo>;
  /** Builds it again, and starts it afresh when it is next needed. */
  reload(id: string): Promise<PluginInfo>;
  /** The same, with its data and store emptied. Its config, secrets and grants stay. */
  reset(id: string): Promise<PluginInfo>;
  /**
   * For trusted plugins, and needs `plugin.develop`. Runs `work` as the owner of a temporary kernel, which reaches
   * no file outside its own home and no network. Nothing that is granted there holds here.
   */
  scratch<T>(setup: Scratch, work: (ctx: Context) => Promise<T>): Promise<T>;
  /** Reads the config and every plugin's folder again, and takes up what has changed. */
  refresh(): Promise<void>;
  /** Takes up what another process has changed in the home. It is cheap, so call it for each request. */
  catchUp(): Promise<void>;
  /** From now on, takes up each change as it is saved, and logs what came of it. */
  watch(): Promise<void>;
  /** Watches for changes and runs every plugin's `serve`. Gives what each wants shown, or why it failed. */
  serve(): Promise<{ plugin: string; lines: string[]; error?: ErrorData }[]>;
  /** The names in `plugins/` of what is no plugin, and a sentence that says what one has. */
  passedOver(): Promise<{ names: string[]; hint: string }>;
  /** The kernel's version, and where it keeps things. `firstHome` is that of the default profile, and `workspace` that of `serve`. */
  about(): Promise<
    Record<
      "version" | "home" | "firstHome" | "workspace" | "plugins" | "installation" | "examples" | "sdks",
      string
    >
  >;
}

/** What a temporary kernel starts with. */
export interface Scratch {
  /** Paths of plugins, which need consent there like any others. */
  plugins: string[];
  config?: JsonObject;
  /** Answers the requests that its policy allows. */
  transport(request: Request): Response | Promise<Response>;
}

/** What the owner agrees to. */
export interface Consent {
  consent?: boolean | string[];
  /** Run it with no sandbox, so that nothing confines it. */
  trust?: boolean;
  /** Give it the data, config and secrets that a plugin with its id, from another source, left behind. */
  adopt?: boolean;
}

/** `config.yaml`. Reading needs `kernel.inspect`; only the owner, in person, may change it. */
export interface ConfigService {
  /** The value as written, with nothing expanded and secrets redacted. An empty path gives all. */
  get(path: string[]): Promise<Json | undefined>;
  /** The schema of a section, if that is the kernel's or a plugin's. */
  schema(section: string): Promise<JsonSchema | undefined>;
  /** Checks the section, then changes that key alone. Gives warnings about it. */
  set(path: string[], value: Json): Promise<string[]>;
  unset(path: string[]): Promise<void>;
  /** Needs `environment.read:<name>`. A variable of the environment that the kernel was given. */
  variable(name: string): Promise<string | undefined>;
  /** Everything that is wrong with the config as it stands. */
  problems(): Promise<string[]>;
  /** Which of these the kernel's environment lacks: variables that are unset or empty, programs not on its `PATH`. */
  missing(
    wanted: Record<"variables" | "programs", string[]>,
  ): Promise<Record<"variables" | "programs", string[]>>;
}

/**
 * Stored secrets. A plugin's own are named `<slot>/<name>`. Only the owner, in person, may change them, except that a
 * built-in may set its own.
 */
export interface SecretsService {
  /** Needs `kernel.inspect`. */
  list(): Promise<{ name: string; hosts: string[] }[]>;
  set(name: string, value: string, hosts?: string[]): Promise<void>;
  delete(name: string): Promise<void>;
  /**
   * The text with every known secret taken out. For trusted plugins only, as it would confirm a guess.
   * With `isPartial` more may follow, so an end that could be the start of a secret is left out too.
   */
  redact(text: string, options?: { isPartial?: boolean }): Promise<string>;
}

/** One decision or change, as the kernel recorded it. */
export interface AuditEntry extends Action {
  time: string;
  /** An `event` is no decision, but a built-in's report of what came of some. Its name is in `capability`. */
  effect: "allow" | "deny" | "event";
  rule: string;
  principals: string[];
  trace: string;
  /** Those of the origin. */
  labels?: string[];
  facts?: JsonObject;
}

/** Selects entries of the audit log. */
export interface AuditQuery extends JournalQuery {
  effect?: "allow" | "deny";
  trace?: string;
  label?: string;
  /** An ISO time. */
  since?: string;
  withEvents?: boolean;
}

/** Something that has happened, such as a call that has ended, with its figures. */
export type AuditEvent = Pick<AuditEntry, "capability" | "resource" | "facts">;

/** One line of the log. */
export interface LogEntry {
  time: string;
  level: LogLevel;
  plugin: string;
  message: string;
  details?: Json;
}

/** Selects the latest entries, oldest first. */
export interface JournalQuery {
  plugin?: string;
  /** 100 by default. */
  limit?: number;
}

/** The audit log and the plugins' log. Needs `kernel.inspect`. */
export interface AuditService {
  entries(query?: AuditQuery): Promise<AuditEntry[]>;
  /** For built-ins only, and needs nothing more. Records an event under the call's origin. */
  report(event: AuditEvent): Promise<void>;
  /** The latest event of that name whose resource starts so, and that has those facts. */
  lastEvent(like: AuditEvent): Promise<AuditEntry | undefined>;
  logs(query?: JournalQuery & { level?: LogLevel }): Promise<LogEntry[]>;
  /** Log lines from now on, from every process that shares the home. */
  follow(query?: { plugin?: string; level?: LogLevel }): Promise<AsyncIterable<LogEntry>>;
  /** The same for what built-ins report. */
  followEvents(): Promise<AsyncIterable<AuditEntry>>;
  /** The same for refusals. */
  followRefusals(): Promise<AsyncIterable<AuditEntry>>;
}

/** Checks values against JSON Schemas, within a time limit whoever wrote the schema. */
export interface SchemasService {
  /** Fills in defaults and reads text as the number, boolean, array or object that the schema wants. */
  check<T = JsonObject>(schema: JsonSchema, value: unknown): Promise<{ value: T; problems: string[] }>;
  /** Reads YAML or JSON as the kernel reads its own files, and checks it. An error names the file and the line. */
  read<T = JsonObject>(file: PackageFile, schema?: JsonSchema): Promise<{ value: T; warnings: string[] }>;
}
