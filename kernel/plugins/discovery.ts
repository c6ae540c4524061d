import fs from "node:fs";
import path from "node:path";
import type { Host } from "../host.ts";
import { attempt, namesIn, readJson, realPath, remove, stampOf, writeAtomic } from "../state/disk.ts";
import { type Build, buildFolder, codeFolder } from "./build.ts";
import { isDev } from "./plugin.ts";
import { unpackedFolder } from "./reading.ts";

const PARALLEL_BUILDS = 4;
export const NO_PLUGIN = /^(\.|__MACOSX$|node_modules$|[Tt]humbs\.db$|[Dd]esktop\.ini$)/;

/** A folder that holds a plugin, or a file that is one. */
export interface Found {
  /**
   * Its name in `plugins.yaml`: relative to the home, or absolute for one that the embedder gave. That of a link
   * includes its target, since pointing it elsewhere brings in another plugin.
   */
  place: string;
  name: string;
  folder: string;
  build: Build;
}

type Place = Omit<Found, "build">;

interface IndexFile {
  /** Builds made by another build of the kernel are not reused. */
  kernel: string;
  builds: Record<string, Build>;
}

/** Finds the folders, and builds those that have changed since the cached index was written. */
export class Discovery {
  readonly #host: Host;
  readonly #extraFolders: string[];
  readonly #kernel: string;
  readonly #file: string;
  #builds = new Map<string, Build>();
  #stamp = "";

  constructor(host: Host, extraFolders: string[], kernelBuild: string) {
    this.#host = host;
    this.#extraFolders = extraFolders;
    this.#kernel = kernelBuild;
    this.#file = path.join(host.home.cache, "index.json");
  }

  /** `again` is a folder to build even if it has not changed. */
  async scan(again?: string): Promise<Found[]> {
    const places = this.#places();
    const { formats } = this.#host.registry.wiring;
    const readings = [formats.stamp(false), formats.stamp(true)];
    const isCurrent = (place: Place): boolean => this.#isCurrent(place, readings);
    const stale = places.filter(
      (place) => place.folder === again || !(isCurrent(place) || (this.#load() && isCurrent(place))),
    );
    const queue = [...stale];
    const buildNext = async (): Promise<void> => {
      for (let next = queue.shift(); next; next = queue.shift()) {
        const { folder, name, place } = next;
        const trusts = (id: string): boolean => this.#host.records.of({ id, place }).trusted === true;
        this.#builds.set(folder, await buildFolder(this.#host, folder, name, trusts));
      }
    };
    await Promise.all(Array.from({ length: PARALLEL_BUILDS }, buildNext));

    const present = new Set(places.map(({ folder }) => folder));
    const gone = [...this.#builds.keys()].filter((folder) => !present.has(folder) && !fs.existsSync(folder));
    for (const folder of gone) this.#builds.delete(folder);
    if (stale.length + gone.length > 0) this.#save();
    return places.map((place) => ({ ...place, build: this.#builds.get(place.folder) as Build }));
  }

  #places(): Place[] {
    const given = this.#extraFolders.map((folder) => ({
      place: folder,
      name: path.basename(folder),
      folder,
    }));
    return [
      ...given.filter((place) => this.#mayBePlugin(place)),
      ...this.#placesIn(this.#host.home.plugins),
      ...this.#placesIn(this.#host.home.devPlugins),
    ];
  }

  #placesIn(root: string): Place[] {
    const top = path.basename(root);
    const entries = attempt(() => fs.readdirSync(root, { withFileTypes: true })) ?? [];
    const places: Place[] = [];
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const { name } = entry;
      if (NO_PLUGIN.test(name)) continue;
      const folder = root + path.sep + name;
      const target = entry.isSymbolicLink() ? ` -> ${attempt(() => realPath(folder))}` : "";
      const place = { place: `${top}/${name}${target}`, name, folder };
      if (this.#mayBePlugin(place, entry)) places.push(place);
    }
    return places;
  }

  #mayBePlugin(place: Place, entry?: fs.Dirent): boolean {
    const { formats } = this.#host.registry.wiring;
    // Unpacking fetches dependencies as the owner, and a plugin may be writing in plugins-dev.
    if (isDev(place) && formats.isArchive(place.name)) return false;
    const kind = entry?.isDirectory() ? entry : attempt(() => fs.statSync(place.folder));
    return !!(kind?.isDirectory() || (kind?.isFile() && formats.stemOf(place.name)));
  }

  /** `readings` are the formats' stamps that still hold. */
  #isCurrent({ folder, place }: Place, readings: string[]): boolean {
    const { records, registry } = this.#host;
    const build = this.#builds.get(folder);
    if (!build || !readings.includes(build.formats)) return false;
    if (build.isUnpacked && !fs.existsSync(build.root)) return false;
    // Nothing on disk tells when a jail has been installed.
    if (build.lacksSandbox && records.of({ id: build.id, place }).enabled !== false) return false;
    const isWaiting = !build.loaded && !build.error && !build.isEmpty;
    if (isWaiting && registry.wiring.runtimeOf(build.manifest)) return false;
    for (const file in build.stamps)
      if (stampOf(file ? `${folder}/${file}` : folder) !== build.stamps[file]) return false;
    return true;
  }

  /** Takes in what other processes have built. Gives whether there was anything new. */
  #load(): boolean {
    const stamp = stampOf(this.#file);
    if (stamp === this.#stamp) return false;
    this.#stamp = stamp;
    const index = attempt(() => readJson<IndexFile>(this.#file));
    if (index?.kernel !== this.#kernel) return false;
    for (const folder in index.builds) this.#builds.set(folder, index.builds[folder] as Build);
    return true;
  }

  #save(): void {
    const index: IndexFile = { kernel: this.#kernel, builds: Object.fromEntries(this.#builds) };
    attempt(() => writeAtomic(this.#file, JSON.stringify(index), { flush: false }));
    this.#stamp = stampOf(this.#file);

    const plugins = [...this.#host.registry.plugins.values()];
    const inUse = new Set([
      ...plugins.flatMap(({ version, folder = "" }) => [version?.codeHash, path.basename(folder)]),
      ...[...this.#builds.values()].flatMap(({ loaded, root }) => [loaded?.codeHash, path.basename(root)]),
    ]);
    for (const folder of [codeFolder(this.#host), unpackedFolder(this.#host)]) {
      for (const hash of namesIn(folder))
        if (!inUse.has(hash)) attempt(() => remove(path.join(folder, hash)));
    }
  }
}
