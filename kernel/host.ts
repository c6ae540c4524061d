import { randomUUID } from "node:crypto";
import path from "node:path";
import {
  didYouMean,
  type HookPayload,
  type Hooks,
  instantiate,
  type JsonObject,
  KERNEL_CLOSED,
  KernelError,
  type Origin,
  type OriginInit,
  type PluginObject,
} from "../sdk/core/index.ts";
import { type Frame, narrowOrigin } from "./calls/frame.ts";
import { fire } from "./calls/hooks.ts";
import { Scope } from "./calls/scope.ts";
import type { HttpDriver } from "./io/network.ts";
import { Discovery } from "./plugins/discovery.ts";
import { builtinPlugin, embedderPlugin, readBuiltinIndex } from "./plugins/in-process.ts";
import { Lifecycle } from "./plugins/lifecycle.ts";
import type { Plugin, Version } from "./plugins/plugin.ts";
import { Registry } from "./plugins/registry.ts";
import type { Watcher } from "./plugins/watcher.ts";
import { KERNEL_MANIFEST } from "./services/kernel-manifest.ts";
import { kernelDefinition } from "./services/kernel-plugin.ts";
import { Belongings } from "./state/belongings.ts";
import { Config } from "./state/config.ts";
import { stampOf } from "./state/disk.ts";
import type { Home } from "./state/home.ts";
import { Journal } from "./state/journal.ts";
import { Records } from "./state/records.ts";
import { Validator } from "./state/validation.ts";
import { Vault } from "./state/vault.ts";

export interface HostOptions {
  home: Home;
  env: Readonly<Record<string, string | undefined>>;
  config: JsonObject;
  folders: string[];
  workspace?: string;
  transport?: Transport;
  /** Whether it is for a test, and so may touch no file outside its home. */
  isScratch?: boolean;
}

/** Answers a request that the policy has allowed, in place of the network. */
export type Transport = (request: Request) => Response | Promise<Response>;

/** The parts of one kernel. Nothing is kept anywhere else, so two kernels in one process never meet. */
export class Host {
  readonly home: Home;
  readonly env: HostOptions["env"];
  readonly transport?: Transport;
  readonly isScratch: boolean;
  /** The parent of every call from outside. */
  readonly scope = new Scope();
  readonly #builtins = readBuiltinIndex();
  readonly validator = new Validator(this.#builtins.validators);
  /** The bytes known to be in each folder that has a quota. */
  readonly diskUse = new Map<string, number>();
  readonly journal = new Journal(this);
  readonly vault = new Vault(this);
  readonly records = new Records(this);
  readonly lifecycle = new Lifecycle(this);
  readonly config: Config;
  readonly belongings: Belongings;
  readonly registry: Registry;
  watcher?: Watcher;
  readonly #workspace?: string;
  #network?: Promise<HttpDriver>;
  #isReady = false;

  constructor({ home, env, config, folders, workspace, transport, isScratch = false }: HostOptions) {
    this.home = home;
    this.env = env;
    this.transport = transport;
    this.isScratch = isScratch;
    this.#workspace = workspace;
    this.config = new Config(this, config);
    this.belongings = new Belongings(this);
    this.registry = new Registry(this, new Discovery(this, folders, this.#builtins.build));
  }

  /** `wanted` picks the built-ins. The ids of the others stay reserved. */
  async start(objects: PluginObject[], wanted?: readonly string[]): Promise<void> {
    const { plugins, reservedIds, leftOut } = this.registry;
    const known = this.#builtins.plugins.map(({ id }) => id);
    const stray = wanted?.find((id) => !known.includes(id));
    if (stray)
      throw new KernelError("NOT_FOUND", `There is no built-in ${stray}`, { hint: didYouMean(stray, known) });
    await this.config.load();
    if (this.config.error) throw this.config.error;

    const definition = kernelDefinition(this);
    const kernel = {
      id: "kernel",
      manifest: KERNEL_MANIFEST,
      description: await instantiate(definition).describe(),
    };
    plugins.set(
      "kernel",
      builtinPlugin(kernel, async () => definition),
    );
    for (const id of ["kernel", ...known]) reservedIds.add(id);
    for (const entry of this.#builtins.plugins) {
      if (wanted?.includes(entry.id) ?? true) plugins.set(entry.id, builtinPlugin(entry));
      else for (const service of entry.description.provides) leftOut.set(service, entry.id);
    }
    for (const object of objects) {
      if (reservedIds.has(object.id) || plugins.has(object.id)) {
        throw new KernelError("CONFLICT", `The id ${object.id} is taken`, {
          hint: "Give the plugin object another id.",
        });
      }
      plugins.set(object.id, await embedderPlugin(this, object));
    }
    await this.registry.refresh();
    this.#isReady = true;
    this.announce("kernel.ready", {});
  }

  async stop(): Promise<void> {
    if (this.#isReady) await fire(this, this.frame(), "kernel.stopping", {});
    // In one tick, or a listener would go on taking up work that fails at once.
    await Promise.all([
      this.scope.close(new KernelError("CANCELLED", KERNEL_CLOSED)),
      this.lifecycle.stopServing(),
    ]);
    await this.registry.settled();
    await this.lifecycle.stopAll();
    await (await this.#network)?.close();
    await this.journal.close();
  }

  async watch(): Promise<void> {
    const { Watcher } = await import("./plugins/watcher.ts");
    this.watcher ??= new Watcher(this);
  }

  network(): Promise<HttpDriver> {
    this.#network ??= import("./io/network.ts").then(({ HttpDriver }) => new HttpDriver(this));
    return this.#network;
  }

  origin({ principals, labels = [], mounts, trace = randomUUID() }: OriginInit): Origin {
    const workspace = this.#workspace ?? this.config.own.mounts.workspace ?? this.home.workspace;
    const all = Object.entries({ workspace, ...mounts }).map(([name, folder]) => [
      name,
      path.resolve(folder),
    ]);
    return narrowOrigin({ principals, labels, trace, mounts: Object.fromEntries(all) });
  }

  /** A frame in which the kernel itself acts, for the owner unless told otherwise. */
  frame(scope = this.scope, origin: OriginInit = { principals: [{ kind: "owner" }] }): Frame {
    const actor = this.registry.plugins.get("kernel") as Plugin;
    return { actor, version: actor.version as Version, origin: this.origin(origin), scope, depth: 0 };
  }

  /** Fires one of the kernel's own hooks, and does not wait for its taps. */
  announce<Name extends keyof Hooks>(name: Name, payload: HookPayload<Name>): void {
    if (this.#isReady && !this.scope.isClosed) fire(this, this.frame(), name, payload).catch(() => {});
  }

  /** Changes whenever the owner's config, grants or secrets do. */
  ownerStamp(): string {
    return [this.home.config, this.home.records, this.home.secrets].map(stampOf).join(" ");
  }
}
