import { kernelSections } from "../../schemas/config.ts";
import { didYouMean, KernelError, type PointSpec } from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { type Capability, type Catalogue, KERNEL_CAPABILITIES } from "../policy/capabilities.ts";
import type { Section } from "../state/config.ts";
import { below } from "../state/disk.ts";
import { withoutVersion } from "../state/packages.ts";
import { filesOf, versionOf } from "./build.ts";
import type { Discovery, Found } from "./discovery.ts";
import { reviewFailures } from "./failures.ts";
import { isDev, type Plugin, type Version } from "./plugin.ts";
import { logOutcome, reload } from "./reload.ts";
import { forgetDeparted, winnersOf } from "./rivals.ts";
import { finishInstalls } from "./swap.ts";
import { Wiring } from "./wiring.ts";

/** The plugins that there are, kept in step with the disk. */
export class Registry {
  /** In order of precedence: built-ins, the embedder's, then folders. */
  readonly plugins = new Map<string, Plugin>();
  readonly reservedIds = new Set(Object.keys(kernelSections));
  /** The built-ins that the embedder has left out, by the services that they would provide. */
  readonly leftOut = new Map<string, string>();
  catalogue: Catalogue = new Map();
  points = new Map<string, { spec: PointSpec; owner: Plugin }>();
  wiring: Wiring;
  /** Every folder that was looked into, whether or not a plugin came of it. */
  found: Found[] = [];
  /** The real paths of those that are not in the home's own plugin folders. */
  outsideFolders: string[] = [];
  readonly #host: Host;
  readonly #discovery: Discovery;
  #latest: Promise<unknown> = Promise.resolve();
  #queued?: Promise<void>;
  #settledStamp = "";
  #retry?: NodeJS.Timeout;

  constructor(host: Host, discovery: Discovery) {
    this.#host = host;
    this.#discovery = discovery;
    this.wiring = new Wiring(host, []);
  }

  get(id: string): Plugin {
    const plugin = this.plugins.get(id);
    if (plugin && id !== "kernel") return plugin;
    const hint = didYouMean(id, [...this.plugins.keys()].slice(1)) ?? "To see them all: kernel plugin list";
    throw new KernelError("NOT_FOUND", `There is no plugin ${id}`, { hint });
  }

  configOf({ slot }: Plugin, { manifest }: Version): Promise<Section> {
    return this.#host.config.soundPart(slot, manifest.config, this.#host.belongings.settings(slot).config);
  }

  /** Takes up every change on disk. Refreshes run one at a time; `again` is a folder to rebuild regardless. */
  refresh(again?: string): Promise<void> {
    if (this.#queued && !again) return this.#queued;
    const queued = this.#latest.then(() => {
      this.#queued = undefined;
      return this.#host.scope.isClosed ? undefined : this.#scan(again);
    });
    this.#queued = queued;
    this.#latest = queued.catch(() => {});
    return queued;
  }

  /** Refreshes only if the owner has changed something, which takes three `stat`s to find out. */
  async catchUp(): Promise<void> {
    if (this.#host.ownerStamp() !== this.#settledStamp) await this.refresh();
  }

  async settled(): Promise<void> {
    await this.#latest;
  }

  rewire(): void {
    const plugins = [...this.plugins.values()].sort((a, b) => Number(isDev(a)) - Number(isDev(b)));
    const catalogue = new Map<string, Capability>();
    this.points = new Map();
    // In reverse, so that the earliest definition stays.
    for (const owner of plugins.toReversed()) {
      const { permissions, points } = owner.version?.manifest ?? {};
      for (const name in permissions) catalogue.set(name, permissions[name] as Capability);
      for (const name in points) this.points.set(name, { spec: points[name] as PointSpec, owner });
    }
    this.catalogue = new Map([...catalogue, ...Object.entries(KERNEL_CAPABILITIES)]);
    this.wiring = new Wiring(this.#host, plugins);
    this.#host.lifecycle.stopUnusable();

    const isDue = ({ failure, version }: Plugin): boolean =>
      !!failure &&
      (failure.retryAt > Date.now() || (this.#host.lifecycle.isServing && !!version?.description.serves));
    const next = Math.min(...plugins.filter(isDue).map(({ failure }) => failure?.retryAt ?? 0));
    clearTimeout(this.#retry);
    if (next === Infinity || this.#host.scope.isClosed) return;
    this.#retry = setTimeout(() => this.refresh().catch(() => {}), Math.max(next - Date.now(), 1000)).unref();
  }

  async #scan(again?: string): Promise<void> {
    const host = this.#host;
    const sections: string[] = [];
    let stamp: string;
    // Another process may finish an install meanwhile, and its folder must be seen together with its record.
    do {
      stamp = host.ownerStamp();
      sections.push(...(await host.config.load()));
      await host.records.load();
      await finishInstalls(host);
      reviewFailures(host, this.plugins.values());
      this.rewire();
      this.found = await this.#discovery.scan(again);
    } while (stamp !== host.ownerStamp());

    const roots = this.found.map(({ build }) => build.root);
    const usual = [host.home.plugins, host.home.devPlugins];
    this.outsideFolders = roots.filter((root) => usual.every((folder) => below(folder, root) === undefined));
    const onDisk = await this.#admitAll(winnersOf(host, this.found));
    await forgetDeparted(host);
    reviewFailures(host, this.plugins.values());
    this.rewire();

    const plugins = [...this.plugins.values()];
    const changed = await Promise.all(
      plugins.map((plugin) => reload(host, plugin, stamp, onDisk.get(plugin))),
    );
    reviewFailures(host, plugins);
    this.rewire();
    this.#settledStamp = stamp;
    // What a short-lived process finds is no news: it would say the same at every start.
    if (host.watcher) for (const plugin of plugins.filter((_, i) => changed[i])) logOutcome(host, plugin);
    await host.lifecycle.serveAll();
    host.watcher?.update();
    if (sections.length > 0) host.announce("config.changed", { sections });
  }

  /** Makes these the plugins that come from folders, and no others. */
  async #admitAll(winners: Found[]): Promise<Map<Plugin, Found>> {
    const sourceOf = ({ place, build: { id, isUnpacked } }: Found): string =>
      this.#host.records.of({ id, place }).source ?? (isUnpacked ? withoutVersion(place) : place);
    const nameOf = (found: Found): string =>
      isDev(found) ? `${found.build.id.replace(/-dev$/, "")}@dev` : found.build.id;
    const slots = await this.#host.belongings.claim(
      winners.map((found) => ({ id: nameOf(found), source: sourceOf(found) })),
    );
    const admitted = new Map(
      winners.map((found, i) => [this.#admit(found, sourceOf(found), slots[i] as string), found]),
    );
    for (const plugin of this.plugins.values()) {
      if (plugin.kind === "folder" && !admitted.has(plugin)) this.plugins.delete(plugin.id);
    }
    return admitted;
  }

  #admit({ place, folder, build }: Found, source: string, slot: string): Plugin {
    const { id, manifest, warnings } = build;
    let plugin = this.plugins.get(id);
    if (plugin?.place !== place || plugin.source !== source || plugin.slot !== slot) {
      plugin = {
        id,
        kind: "folder",
        source,
        slot,
        place,
        manifest,
        warnings,
        version: versionOf(this.#host, folder, build),
      };
      plugin.loadError = build.error && KernelError.from(build.error);
      this.plugins.set(id, plugin);
    }
    // An archive that has been broken leaves the version that serves its files.
    if (build.loaded || !plugin.version) plugin.folder = filesOf(folder, build);
    return Object.assign(plugin, { entry: folder, manifest, warnings });
  }
}
