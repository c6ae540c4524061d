import { type ErrorData, formatError, KernelError, type PluginInstance } from "../../sdk/core/index.ts";
import { CallContext } from "../calls/context.ts";
import { atMost, Scope } from "../calls/scope.ts";
import type { Host } from "../host.ts";
import { limitsOf, startingGrantOf } from "./grants.ts";
import { isTrusted, type Plugin, type Version } from "./plugin.ts";

const START_SECONDS = 10;
const RELEASE_MS = 5000;

/** One running copy of one version of a plugin. */
export class Activation {
  readonly plugin: Plugin;
  readonly version: Version;
  readonly instance: PluginInstance;
  readonly scope: Scope;
  /** Open while its `serve` is in effect. */
  serving?: Scope;
  readonly #host: Host;
  readonly #terms: string;
  readonly #calls = new Set<Promise<unknown>>();
  #hasStarted = false;
  #deactivated?: Promise<void>;

  private constructor(host: Host, plugin: Plugin, version: Version, instance: PluginInstance, scope: Scope) {
    this.#host = host;
    this.plugin = plugin;
    this.version = version;
    this.instance = instance;
    this.scope = scope;
    this.#terms = this.#currentTerms();
  }

  /** `onExit` is for an instance that stops by itself later on. */
  static async start(
    host: Host,
    plugin: Plugin,
    version: Version,
    onExit: (it: Activation, error?: ErrorData) => void,
  ): Promise<Activation> {
    const scope = new Scope();
    let started: Activation | undefined;
    const instance = await version.launch(plugin, version, (error) => {
      if (error) void scope.close(KernelError.from(error));
      if (started) onExit(started, error);
    });
    const activation = new Activation(host, plugin, version, instance, scope);
    try {
      await activation.#run("activate", scope);
      started = activation;
      activation.#hasStarted = true;
      return activation;
    } catch (thrown) {
      await activation.stop(0);
      throw thrown;
    }
  }

  /** Whether the trust, limits and grant that it was started with still hold. */
  get isCurrent(): boolean {
    return this.#terms === this.#currentTerms();
  }

  /** Counts `work` among the calls under way, which `stop` lets finish. */
  track<T>(work: Promise<T>): Promise<T> {
    const forget = (): unknown => this.#calls.delete(work);
    this.#calls.add(work);
    work.then(forget, forget);
    return work;
  }

  async serve(): Promise<string[]> {
    const serving = new Scope(this.scope);
    this.serving = serving;
    try {
      const lines = await this.#run("serve", serving);
      return Array.isArray(lines) ? lines.map(String) : [];
    } catch (thrown) {
      await this.stopServing();
      throw thrown;
    }
  }

  async stopServing(): Promise<void> {
    const { serving } = this;
    this.serving = undefined;
    if (serving) await atMost(RELEASE_MS, serving.close());
  }

  async drain(ms: number): Promise<void> {
    if (this.#calls.size > 0) await atMost(ms, this.scope.race(Promise.allSettled(this.#calls)));
  }

  async stop(drainMs: number): Promise<void> {
    await this.stopServing();
    await this.drain(drainMs);
    const { id } = this.plugin;
    this.#deactivated ??= this.#deactivate();
    await this.#deactivated;
    await atMost(
      RELEASE_MS,
      this.scope.close(new KernelError("CANCELLED", `${id} was stopped`, { plugin: id })),
    );
    await atMost(RELEASE_MS, this.instance.dispose());
  }

  /** It runs even while the kernel closes, which is when it matters most. */
  async #deactivate(): Promise<void> {
    if (!this.#hasStarted || !this.version.description.deactivates || this.scope.isClosed) return;
    const failed = (thrown: unknown): void =>
      this.#host.journal.log(
        "warn",
        this.plugin.id,
        `Its deactivate failed: ${formatError(KernelError.from(thrown))}`,
      );
    const ctx = this.#context(new Scope(this.scope));
    await atMost(RELEASE_MS, this.instance.invoke({ kind: "deactivate" }, [], ctx).catch(failed));
  }

  #context(scope: Scope): CallContext {
    const { plugin, version } = this;
    const origin = this.#host.origin({ principals: [{ kind: "plugin", id: plugin.id }] });
    return new CallContext(this.#host, { actor: plugin, version, origin, scope, depth: 0 });
  }

  async #run(kind: "activate" | "serve", scope: Scope): Promise<unknown> {
    const { plugin } = this;
    const ctx = this.#context(scope);
    const error = (): KernelError =>
      new KernelError(
        "DEADLINE_EXCEEDED",
        `${plugin.id} did not finish its ${kind} within ${START_SECONDS} s`,
        {
          hint: "Start slow work there without awaiting it.",
        },
      );
    const withdraw = this.#host.scope.onClose(() => scope.close(this.#host.scope.reason));
    return scope
      .race(this.instance.invoke({ kind }, [], ctx), { ms: START_SECONDS * 1000, error })
      .finally(withdraw);
  }

  #currentTerms(): string {
    return JSON.stringify([
      isTrusted(this.#host, this.plugin),
      limitsOf(this.#host, this.plugin, this.version),
      startingGrantOf(this.#host, this.plugin, this.version),
    ]);
  }
}
