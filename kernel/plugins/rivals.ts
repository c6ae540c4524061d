import type { Host } from "../host.ts";
import type { Build } from "./build.ts";
import type { Found } from "./discovery.ts";
import { isDev } from "./plugin.ts";

/** Picks one folder for each id: the recorded one, else the one in use, else the one named after it. */
export function winnersOf(host: Host, found: Found[]): Found[] {
  const { plugins, reservedIds } = host.registry;
  const all = found.filter(({ build }) => !build.isEmpty).map((each) => identified(host, each));
  const installed = new Set(all.filter((each) => !isDev(each)).map(({ build }) => build.id));
  for (const [id, { source }] of host.records.all) if (source) installed.add(id);
  // One in development must not take an installed plugin's place, or its record.
  const candidates = all.map((each) =>
    isDev(each) && installed.has(each.build.id) ? amended(each, { id: `${each.build.id}-dev` }) : each,
  );
  const ranks = new Map(candidates.map((each) => [each, rankOf(host, each)]));
  const winners = new Map<string, Found>();

  for (const candidate of candidates.sort((a, b) => Number(ranks.get(a)) - Number(ranks.get(b)))) {
    const wanted = candidate.build.id;
    const isReserved = reservedIds.has(wanted) || plugins.get(wanted)?.kind === "embedder";
    const entry = isReserved ? refused(candidate) : candidate;
    const { id } = entry.build;
    const winner = winners.get(id);
    if (!winner) winners.set(id, entry);
    else {
      const warning = `${entry.place} also has the id ${id}, and is ignored for ${winner.place}`;
      winners.set(id, amended(winner, { warnings: [...winner.build.warnings, warning] }));
    }
  }
  return [...winners.values()];
}

/**
 * A holder of `plugin.develop` could put a plugin with the same id back into `plugins-dev`, so a record there goes
 * with its plugin. It can make no link, and cannot write where the owner's trust is.
 */
export async function forgetDeparted({ records, registry }: Host): Promise<void> {
  for (const [id, { folder: place, trusted }] of records.all) {
    const isWritable = isDev({ place }) && !place?.includes(" -> ") && !trusted;
    if (isWritable && registry.plugins.get(id)?.place !== place)
      await records.update({ id, place }, () => undefined);
  }
}

/** A manifest or archive that no longer parses cannot say its id, and the plugin must not be taken for another. */
function identified({ registry, records }: Host, found: Found): Found {
  const { place, build } = found;
  if (!build.isNameless) return found;
  const knownAs =
    [...registry.plugins.values()].find((plugin) => plugin.place === place)?.id ?? records.idAt(place);
  return amended(found, { id: knownAs ?? build.id });
}

function rankOf({ registry, records }: Host, { place, name, build: { id } }: Found): number {
  const isRecorded = records.of({ id, place }).folder !== undefined;
  const isInUse = registry.plugins.get(id)?.place === place;
  return [isRecorded, isInUse, name === id, true].indexOf(true);
}

/** A folder whose id is not its to take is listed under another, as failed, so that the owner sees why. */
function refused(found: Found): Found {
  const { id } = found.build;
  const hint = "Rename the folder, or set another id in its manifest.";
  const error = { code: "CONFLICT", message: `${found.place} has the id ${id}, which is reserved`, hint };
  return amended(found, { id: `${id}-clash`, loaded: undefined, error });
}

/** A copy, since the build itself is cached. */
function amended(found: Found, changes: Partial<Build>): Found {
  return { ...found, build: { ...found.build, ...changes } };
}
