import fs from "node:fs";
import path from "node:path";
import { type JsonObject, KernelError } from "../../sdk/core/index.ts";
import { callService } from "../calls/invoke.ts";
import type { Host } from "../host.ts";
import { digest, namesIn, readJson, remove, writeAtomic } from "./disk.ts";
import { withLock } from "./locks.ts";

const MAX_SETTINGS_BYTES = 4 * 1024 * 1024;

/** What the kernel remembers for a plugin. */
export interface Settings {
  /** From `ctx.config.set`. */
  config?: JsonObject;
  /** From `ctx.contributions.replace`, by point. */
  contributions?: Record<string, readonly JsonObject[]>;
}

interface Claimant {
  id: string;
  source: string;
}

/**
 * Data, settings, config and secrets belong to an id and its source. They are filed under a slot: the id itself
 * for the first source, and `id@hash` for another one that comes while the first has left something behind.
 */
export class Belongings {
  readonly #host: Host;
  readonly #ownersFile: string;

  constructor(host: Host) {
    this.#host = host;
    this.#ownersFile = path.join(host.home.settings, "_owners.json");
  }

  dataDir(slot: string): string {
    return path.join(this.#host.home.data, slot);
  }

  settings(slot: string): Settings {
    return readJson<Settings>(this.#settingsFile(slot)) ?? {};
  }

  remember(slot: string, change: (settings: Settings) => Settings): Promise<void> {
    fs.mkdirSync(this.#host.home.settings, { recursive: true });
    return withLock(this.#settingsFile(slot), () => {
      const text = JSON.stringify(change(this.settings(slot)));
      if (text.length > MAX_SETTINGS_BYTES)
        throw new KernelError("LIMIT_EXCEEDED", `${slot} may remember 4 MB`);
      writeAtomic(this.#settingsFile(slot), text, { mode: 0o600 });
    });
  }

  /** Notes that the slot has belongings where the kernel cannot see them: in the key-value store. */
  async markUsed(slot: string): Promise<void> {
    if (!fs.existsSync(this.#settingsFile(slot))) await this.remember(slot, (settings) => settings);
  }

  /** The slot of each claimant, in order. A new one is recorded. */
  async claim(claimants: Claimant[]): Promise<string[]> {
    if (claimants.length === 0) return [];
    const held = (owners: Map<string, string>, { id, source }: Claimant): string | undefined =>
      owners.get(id) === source ? id : owners.has(aside(id, source)) ? aside(id, source) : undefined;
    const known = this.#owners();
    const slots = claimants.map((claimant) => held(known, claimant));
    if (slots.every((slot) => slot !== undefined)) return slots;
    return this.#changeOwners((owners) =>
      claimants.map(({ id, source }) => {
        const isTaken = (): boolean => owners.has(id) && this.#hasAny(id);
        const slot = held(owners, { id, source }) ?? (isTaken() ? aside(id, source) : id);
        owners.set(slot, source);
        return slot;
      }),
    );
  }

  /** Hands what is filed under an id to this source. Gives the source that had it. */
  adopt({ id, source }: Claimant): Promise<string | undefined> {
    return this.#changeOwners((owners) => {
      const former = owners.get(id);
      owners.set(id, source);
      return former;
    });
  }

  /** Removes what the plugin made itself. */
  async clear(slot: string): Promise<void> {
    const host = this.#host;
    if (host.registry.wiring.isOpenService("store"))
      await callService(host, host.frame(), "store", "purge", [slot]);
    remove(this.dataDir(slot));
    remove(this.#settingsFile(slot));
  }

  /** Removes what the owner gave it too. */
  async purge(slot: string): Promise<void> {
    await this.clear(slot);
    for (const name of this.#secretsOf(slot)) await this.#host.vault.delete(name);
    if (slot in this.#host.config.raw) await this.#host.config.edit([slot], undefined, async () => {});
    await this.#changeOwners((owners) => owners.delete(slot));
  }

  #hasAny(slot: string): boolean {
    const hasFiles = namesIn(this.dataDir(slot)).length > 0 || fs.existsSync(this.#settingsFile(slot));
    return hasFiles || Object.hasOwn(this.#host.config.raw, slot) || this.#secretsOf(slot).length > 0;
  }

  #secretsOf(slot: string): string[] {
    return this.#host.vault.list().flatMap(({ name }) => (name.startsWith(`${slot}/`) ? [name] : []));
  }

  #settingsFile(slot: string): string {
    return path.join(this.#host.home.settings, `${slot}.json`);
  }

  #owners(): Map<string, string> {
    return new Map(Object.entries(readJson<Record<string, string>>(this.#ownersFile) ?? {}));
  }

  #changeOwners<T>(change: (owners: Map<string, string>) => T): Promise<T> {
    fs.mkdirSync(this.#host.home.settings, { recursive: true });
    return withLock(this.#ownersFile, () => {
      const owners = this.#owners();
      const outcome = change(owners);
      writeAtomic(this.#ownersFile, JSON.stringify(Object.fromEntries(owners), null, 2));
      return outcome;
    });
  }
}

function aside(id: string, source: string): string {
  return `${id}@${digest(source).slice(0, 12)}`;
}
