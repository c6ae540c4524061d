import satisfies from "semver/functions/satisfies.js";
import { instance as rootContainer } from "tsyringe/dist/esm2015/dependency-container.js";
import type { PluginRecord } from "../../schemas/plugins.ts";
import {
  didYouMean,
  type ErrorData,
  type HookSpec,
  KernelError,
  type Manifest,
  type PluginState,
} from "../../sdk/core/index.ts";
import type { WiredHook } from "../calls/hooks.ts";
import type { Host } from "../host.ts";
import { barOf } from "../policy/allowlist.ts";
import { applies } from "../policy/capabilities.ts";
import { RuleBook } from "../policy/rule-book.ts";
import { ContributionTable } from "./contributions.ts";
import { Formats } from "./formats.ts";
import { grantOf, pendingOf } from "./grants.ts";
import { isTrusted, type Plugin } from "./plugin.ts";

const MAX_WARNINGS = 20;

/** Why a plugin cannot run now. */
export interface Obstacle {
  state: Exclude<PluginState, "ready" | "active">;
  error: ErrorData;
}

/** Who can run, and who is connected to whom. It is worked out afresh after every change, and runs no plugin. */
export class Wiring {
  readonly hooks = new Map<string, WiredHook>();
  readonly formats: Formats;
  readonly rules: RuleBook;
  readonly #host: Host;
  readonly #plugins: Plugin[];
  readonly #services = rootContainer.createChildContainer();
  readonly #obstacles = new Map<Plugin, Obstacle | undefined>();
  readonly #runtimes = new Map<string, Plugin | undefined>();
  readonly #tables = new Map<string, Promise<ContributionTable>>();
  readonly #warnings = new Map<Plugin, string[]>();

  /** `plugins` are in order of precedence. */
  constructor(host: Host, plugins: Plugin[]) {
    this.#host = host;
    this.#plugins = plugins;
    this.formats = new Formats(host, plugins);
    const enabled = plugins.filter((plugin) => host.records.of(plugin).enabled !== false);
    this.rules = new RuleBook(host, enabled);
    for (const owner of plugins) {
      const defined = owner.version?.manifest.hooks;
      for (const name in defined)
        if (!this.hooks.has(name)) this.hooks.set(name, { spec: defined[name] as HookSpec, owner, taps: [] });
    }
    for (const plugin of enabled) this.#tap(plugin);
    this.#provide(enabled);
  }

  obstacleOf(plugin: Plugin, path: Plugin[] = []): Obstacle | undefined {
    if (!this.#obstacles.has(plugin))
      this.#obstacles.set(plugin, this.#ownObstacle(plugin) ?? this.#lack(plugin, path));
    return this.#obstacles.get(plugin);
  }

  /** The provider stays the same while it is failing: an outage hands nobody else its callers. */
  providerOf(service: string): Plugin {
    if (this.#services.isRegistered(service)) return this.#services.resolve<Plugin>(service);
    const idle = this.#plugins.find((plugin) => plugin.version?.description.provides.includes(service));
    const known = this.#plugins.flatMap((plugin) => plugin.version?.description.provides ?? []);
    const builtin = this.#host.registry.leftOut.get(service);
    const otherwise = builtin ? `Add ${builtin} to builtins.` : didYouMean(service, known);
    throw new KernelError("UNAVAILABLE", `No enabled plugin provides the service ${service}`, {
      hint: idle ? `Run: kernel plugin enable ${idle.id}` : otherwise,
    });
  }

  isOpenService(service: string): boolean {
    return (
      this.#services.isRegistered(service) &&
      !!this.providerOf(service).version?.manifest.openServices?.includes(service)
    );
  }

  runtimeOf({ runtime = "js" }: Manifest): Plugin | undefined {
    if (!this.#runtimes.has(runtime)) this.#runtimes.set(runtime, this.contributorOf("runtimes", runtime));
    return this.#runtimes.get(runtime);
  }

  /** For the kernel's own points, in which names have no prefix and the first trusted plugin wins. */
  contributorOf(point: string, name: string): Plugin | undefined {
    return this.#plugins.find(
      (plugin) =>
        plugin.version?.description.contributes[point]?.some((each) => each.name === name) &&
        isTrusted(this.#host, plugin) &&
        !this.#ownObstacle(plugin),
    );
  }

  tableOf(point: string): Promise<ContributionTable> {
    const table = this.#tables.get(point) ?? ContributionTable.of(this.#host, this, point, this.#plugins);
    if (this.#host.registry.points.has(point)) this.#tables.set(point, table);
    return table;
  }

  holds(plugin: Plugin, capability: string, name: string): boolean {
    return grantOf(this.#host, plugin).some((each) =>
      applies(this.#host.registry.catalogue, each, capability, { name }),
    );
  }

  warn(plugin: Plugin, warning: string): void {
    const earlier = this.warningsOf(plugin);
    if (earlier.length < MAX_WARNINGS) this.#warnings.set(plugin, [...earlier, warning]);
  }

  warningsOf(plugin: Plugin): string[] {
    return this.#warnings.get(plugin) ?? [];
  }

  /** A guard that the owner agreed to stays a tap while it cannot run, so that what it guards is refused. */
  #tap(plugin: Plugin): void {
    const { records } = this.#host;
    for (const name of plugin.version?.description.hooks ?? agreedTaps(records.of(plugin))) {
      const hook = this.hooks.get(name);
      const isAgreed = !plugin.version || records.error || this.holds(plugin, "hook.tap", name);
      if (!hook)
        this.warn(
          plugin,
          `No plugin defines the hook ${name}. ${didYouMean(name, [...this.hooks.keys()]) ?? ""}`,
        );
      else if (hook.spec.trustedOnly && !isTrusted(this.#host, plugin))
        this.warn(plugin, `Only a trusted plugin may tap ${name}`);
      else if (isAgreed) hook.taps.push(plugin);
    }
  }

  #provide(enabled: Plugin[]): void {
    const offers: { plugin: Plugin; service: string; rank: number }[] = [];
    for (const plugin of enabled) {
      for (const service of plugin.version?.description.provides ?? []) {
        if (plugin.kind !== "builtin" && !this.holds(plugin, "service.provide", service)) continue;
        const isChosen = this.#host.records.of(plugin).provides?.includes(service);
        const rank = plugin.id === "kernel" ? 0 : isChosen ? 1 : plugin.kind === "embedder" ? 2 : 3;
        offers.push({ plugin, service, rank });
      }
    }
    for (const { plugin, service } of offers.sort((a, b) => a.rank - b.rank)) {
      if (!this.#services.isRegistered(service))
        this.#services.register(service, { useFactory: () => plugin });
      else if (plugin.kind !== "builtin") {
        const remedy = `To replace it: kernel plugin choose ${plugin.id} ${service}`;
        this.warn(plugin, `${this.providerOf(service).id} provides the service ${service}. ${remedy}`);
      }
    }
  }

  #ownObstacle(plugin: Plugin): Obstacle | undefined {
    const { id, kind, version, loadError, failure } = plugin;
    const { records } = this.#host;
    const enable = `Run: kernel plugin enable ${id}`;
    if (records.of(plugin).enabled === false) return obstacle("disabled", id, "is disabled", enable);
    if (records.error && kind === "folder") return { state: "failed", error: records.error };
    const { allow } = this.#host.config.own.policy;
    const bar = allow && kind === "folder" && barOf(allow, { ...records.of(plugin), ...plugin });
    if (bar) return { state: "disabled", error: bar };
    if (!version && loadError) return { state: "failed", error: loadError };
    const pending = pendingOf(this.#host, plugin);
    if (pending.length > 0)
      return obstacle("needs-consent", id, `needs your consent to ${pending.join(", ")}`, enable);
    return failure && failure.retryAt > Date.now() ? { state: "failed", error: failure.error } : undefined;
  }

  /** `path` is the plugins whose dependencies led here. */
  #lack(plugin: Plugin, path: Plugin[]): Obstacle | undefined {
    const { id, kind, version } = plugin;
    const { dependencies = {}, requires = [], runtime = "js" } = version?.manifest ?? plugin.manifest;
    const waiting = (what: string, hint?: string): Obstacle =>
      obstacle("waiting", id, `is waiting for ${what}`, hint);
    if (!version || (kind === "folder" && !this.runtimeOf(version.manifest))) {
      return waiting(`the runtime ${runtime}`, "No enabled plugin provides it. For js, that is sandbox.");
    }
    const chain = [...path, plugin];
    for (const [name, range] of Object.entries(dependencies)) {
      const needed = this.#host.registry.plugins.get(name);
      if (!needed)
        return waiting(
          `the plugin ${name} ${range}, which is not installed`,
          `Run: kernel plugin install ${name}`,
        );
      if (chain.includes(needed)) {
        const cycle = [...chain.slice(chain.indexOf(needed)), needed].map((each) => each.id).join(" → ");
        return obstacle(
          "failed",
          id,
          `is in a dependency cycle: ${cycle}`,
          "Remove one of those dependencies.",
        );
      }
      const its = this.obstacleOf(needed, chain);
      if (its) return waiting(`${name}: ${its.error.message}`, its.error.hint);
      const { version: has = "0.0.0" } = needed.version?.manifest ?? {};
      if (!satisfies(has, range)) return waiting(`${name} ${range}, and ${has} is installed`);
    }
    for (const service of requires) {
      const provider = this.#services.isRegistered(service) ? this.providerOf(service) : undefined;
      // Services start on their first call, so two plugins may well require each other's.
      if (!provider || (!chain.includes(provider) && this.obstacleOf(provider, chain))) {
        const idle =
          provider ?? this.#plugins.find((each) => each.version?.description.provides.includes(service));
        return waiting(`the service ${service}`, idle && `To see why: kernel plugin info ${idle.id}`);
      }
    }
    return undefined;
  }
}

function obstacle(state: Obstacle["state"], plugin: string, what: string, hint?: string): Obstacle {
  return { state, error: { code: "UNAVAILABLE", message: `${plugin} ${what}`, plugin, hint } };
}

function agreedTaps({ consented = [], granted = [], revoked = [] }: PluginRecord): string[] {
  return [...new Set([...consented, ...granted])]
    .filter((each) => each.startsWith("hook.tap:") && !revoked.includes(each))
    .map((each) => each.slice("hook.tap:".length));
}
