import { KernelError } from "agent-kernel/sdk";
import prerelease from "semver/functions/prerelease.js";
import rcompare from "semver/functions/rcompare.js";
import satisfies from "semver/functions/satisfies.js";
import validRange from "semver/ranges/valid.js";
import type { IndexedRelease } from "./schema.ts";
import { visibleLine } from "./text.ts";

const WANTED = /^(?:registry:)?(?:([a-z][\w-]*)\/)?([a-z][\w-]*)(?:@(.+))?$/i;
const MAX_WANTED_LENGTH = 300;
const MAX_VERSIONS_SHOWN = 20;

/** What a choice between versions rests on. */
export type Versioned = Pick<IndexedRelease, "id" | "version" | "engines" | "withdrawn">;

export interface Wanted {
  registry?: string;
  id: string;
  range?: string;
}

/** Reads `[registry:][REGISTRY/]ID[@RANGE]`. */
export function parseWanted(text: string): Wanted {
  const [, registry, id, given] = (text.length <= MAX_WANTED_LENGTH && WANTED.exec(text.trim())) || [];
  if (!id) {
    throw new KernelError("INVALID_INPUT", `${visibleLine(text, 100)} does not name a plugin in a registry`, {
      hint: "Write ID, ID@RANGE or REGISTRY/ID@RANGE, such as weather@^1.2.",
    });
  }
  const range = given === "latest" ? undefined : given;
  if (range && !validRange(range)) {
    throw new KernelError("INVALID_INPUT", `${visibleLine(range)} is not a version or a range of versions`, {
      hint: `Write one such as ${id}@1.2.0 or ${id}@^1.2.`,
    });
  }
  return { registry: registry?.toLowerCase(), id: id.toLowerCase(), range };
}

export function newestFirst<T extends Versioned>(all: readonly T[]): T[] {
  return all.toSorted((a, b) => rcompare(a.version, b.version));
}

export function worksWith(kernel: string, { engines }: Versioned): boolean {
  return satisfies(kernel, engines?.kernel ?? "*");
}

/** With no range, a pre-release is taken only if there is nothing else. */
export function bestOf<T extends Versioned>(
  all: readonly T[],
  kernel: string,
  range?: string,
): T | undefined {
  const usable = inRange(all, range).filter((each) => !each.withdrawn && worksWith(kernel, each));
  return usable.find(({ version }) => range || !prerelease(version)) ?? usable[0];
}

/** The same, or the reason why there is none. */
export function choose<T extends Versioned>(all: readonly T[], kernel: string, { id, range }: Wanted): T {
  const best = bestOf(all, kernel, range);
  if (best) return best;
  const [nearest] = inRange(all, range);
  const hint = `Its versions: ${overview(all, kernel)}`;
  if (!nearest) throw new KernelError("NOT_FOUND", `No version of ${id} fits ${range}`, { hint });
  const why = nearest.withdrawn
    ? `was withdrawn: ${visibleLine(nearest.withdrawn)}`
    : `needs agent-kernel ${visibleLine(nearest.engines?.kernel ?? "")}, and this is ${kernel}`;
  throw new KernelError("UNAVAILABLE", `${id} ${nearest.version} ${why}`, { hint });
}

function inRange<T extends Versioned>(all: readonly T[], range?: string): T[] {
  return newestFirst(all).filter(({ version }) => !range || satisfies(version, range));
}

function overview(all: readonly Versioned[], kernel: string): string {
  const shown = newestFirst(all)
    .slice(0, MAX_VERSIONS_SHOWN)
    .map((each) => {
      if (each.withdrawn) return `${each.version} (withdrawn)`;
      return worksWith(kernel, each) ? each.version : `${each.version} (for another agent-kernel)`;
    });
  return shown.join(", ") + (all.length > shown.length ? `, and ${all.length - shown.length} older` : "");
}
