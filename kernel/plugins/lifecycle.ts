import { type ErrorData, KernelError, type PluginsService } from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { Activation } from "./activation.ts";
import { clearFailure, recordFailure } from "./failures.ts";
import type { Plugin, Version } from "./plugin.ts";

const DRAIN_MS = 30_000;
const SHUTDOWN_DRAIN_MS = 2000;

type ServeReport = Awaited<ReturnType<PluginsService["serve"]>>;

/** Starts plugins when they are needed, swaps their versions, and stops them. */
export class Lifecycle {
  isServing = false;
  readonly #host: Host;
  readonly #running = new Map<Plugin, Activation>();
  readonly #starting = new Map<Plugin, Promise<Activation>>();
  readonly #stopping = new Map<Activation, Promise<void>>();

  constructor(host: Host) {
    this.#host = host;
  }

  running(plugin: Plugin): Activation | undefined {
    return this.#running.get(plugin);
  }

  /** Throws the reason if the plugin cannot run. */
  async activate(plugin: Plugin): Promise<Activation> {
    const known = this.#running.get(plugin) ?? this.#starting.get(plugin);
    if (known) return known;
    this.#host.scope.assertOpen();
    const obstacle = this.#host.registry.wiring.obstacleOf(plugin);
    if (obstacle || !plugin.version) throw KernelError.from(obstacle?.error);
    const starting = this.#startOrFail(plugin, plugin.version).finally(() => this.#starting.delete(plugin));
    this.#starting.set(plugin, starting);
    return starting;
  }

  /** Swaps in a version only after it has started, so a broken edit never takes a working plugin away. */
  async replace(plugin: Plugin, version: Version): Promise<void> {
    await this.#starting.get(plugin)?.catch(() => {});
    const next = await this.#start(plugin, version);
    await this.#starting.get(plugin)?.catch(() => {});
    const previous = this.#running.get(plugin);
    if (previous?.serving && version.description.serves) {
      // Two listeners cannot hold one port, so the old one lets go first, and takes it back if need be.
      await previous.stopServing();
      await next.serve().catch(async (thrown) => {
        await next.stop(0);
        await previous.serve();
        throw thrown;
      });
    }
    if (previous) this.#retire(previous);
    plugin.version = version;
    this.#adopt(next);
  }

  /** Stops what may no longer run. */
  stopUnusable(): void {
    const { plugins, wiring } = this.#host.registry;
    for (const [plugin, activation] of this.#running) {
      const isSame = plugins.get(plugin.id) === plugin && plugin.version === activation.version;
      if (!isSame || wiring.obstacleOf(plugin) || !activation.isCurrent) this.#retire(activation);
      else if (activation.serving && !wiring.holds(plugin, "plugin.serve", "")) void activation.stopServing();
    }
  }

  /** Stops a plugin, and ends the calls that any version of it is still finishing. */
  async cutShort(plugin: Plugin): Promise<void> {
    const running = this.#running.get(plugin);
    if (running) this.#retire(running);
    for (const activation of this.#stopping.keys())
      if (activation.plugin === plugin) await activation.stop(0);
  }

  /** While the kernel serves, runs each `serve` that is not yet in effect. */
  async serveAll(): Promise<ServeReport> {
    const { plugins, wiring } = this.#host.registry;
    const due = [...(this.isServing ? plugins.values() : [])].filter(
      (plugin) =>
        plugin.version?.description.serves &&
        !wiring.obstacleOf(plugin) &&
        wiring.holds(plugin, "plugin.serve", ""),
    );
    const serve = async (plugin: Plugin): Promise<string[]> => {
      const activation = await this.activate(plugin);
      if (activation.serving) return [];
      return activation.serve().catch((thrown) => Promise.reject(this.#fail(plugin, thrown, "start")));
    };
    return Promise.all(
      due.map((plugin) =>
        serve(plugin).then(
          (lines) => ({ plugin: plugin.id, lines }),
          (thrown) => ({ plugin: plugin.id, lines: [], error: KernelError.from(thrown).toJSON() }),
        ),
      ),
    );
  }

  async stopServing(): Promise<void> {
    this.isServing = false;
    await Promise.all(this.#activations().map((activation) => activation.stopServing()));
  }

  /** Call it once the kernel's scope has closed. Calls that are unwinding can still reach what is running. */
  async stopAll(): Promise<void> {
    await Promise.allSettled(this.#starting.values());
    const all = this.#activations();
    await Promise.all(all.map((activation) => activation.drain(SHUTDOWN_DRAIN_MS)));
    // Strangers first, as they may use any service; then the latest first, after those that started earlier.
    const isStranger = ({ plugin }: Activation): boolean => plugin.kind !== "builtin";
    for (const activation of [
      ...all.filter((each) => !isStranger(each)),
      ...all.filter(isStranger),
    ].reverse()) {
      await activation.stop(0);
      this.#running.delete(activation.plugin);
    }
  }

  #activations(): Activation[] {
    return [...new Set([...this.#running.values(), ...this.#stopping.keys()])];
  }

  async #startOrFail(plugin: Plugin, version: Version): Promise<Activation> {
    // It may be about to load what the copy before it is still saving.
    for (const [earlier, stopped] of this.#stopping)
      if (earlier.plugin === plugin && earlier.version.description.deactivates) await stopped;
    const activation = await this.#start(plugin, version).catch((thrown) =>
      Promise.reject(this.#fail(plugin, thrown, "start")),
    );
    this.#adopt(activation);
    return activation;
  }

  async #start(plugin: Plugin, version: Version): Promise<Activation> {
    try {
      version.config ??= await this.#host.registry.configOf(plugin, version);
      for (const warning of version.config.warnings) this.#host.journal.log("warn", plugin.id, warning);
      for (const id of Object.keys(version.manifest.dependencies ?? {})) {
        const needed = this.#host.registry.plugins.get(id);
        if (needed && needed !== plugin) await this.activate(needed);
      }
      return await Activation.start(this.#host, plugin, version, (activation, error) =>
        this.#exited(activation, error),
      );
    } catch (thrown) {
      throw Object.assign(KernelError.from(thrown), { plugin: plugin.id });
    }
  }

  #adopt(activation: Activation): void {
    this.#running.set(activation.plugin, activation);
    clearFailure(this.#host, activation.plugin);
    // It may have been disabled, edited or removed while it was starting.
    if (activation.plugin.kind !== "builtin") this.stopUnusable();
    this.#host.announce("plugin.activated", { id: activation.plugin.id });
  }

  #exited(activation: Activation, error?: ErrorData): void {
    if (this.#running.get(activation.plugin) !== activation) return;
    // Going to sleep is no news: it would wake the taps, and a tap that had just gone to sleep among them.
    this.#retire(activation, error !== undefined);
    if (error) this.#fail(activation.plugin, error, "crash");
  }

  #fail(plugin: Plugin, thrown: unknown, when: "start" | "crash"): KernelError {
    const error = KernelError.from(thrown, { plugin: plugin.id });
    if (!this.#host.scope.isClosed) recordFailure(this.#host, plugin, error, when);
    return error;
  }

  #retire(activation: Activation, isNews = true): void {
    this.#running.delete(activation.plugin);
    this.#stopping.set(
      activation,
      activation.stop(DRAIN_MS).finally(() => this.#stopping.delete(activation)),
    );
    if (isNews) this.#host.announce("plugin.deactivated", { id: activation.plugin.id });
  }
}
