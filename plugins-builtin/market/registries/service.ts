import { type Context, didYouMean, type Fetched, KernelError, type Release } from "agent-kernel/sdk";
import { releaseContents } from "./archives.ts";
import type { Registry } from "./configured.ts";
import { type Entry, type Listing, listingsOf } from "./listing.ts";
import { matching } from "./ranking.ts";
import { verifiedPublisherOf } from "./signatures.ts";
import { visibleLine } from "./text.ts";
import { bestOf, choose, newestFirst, parseWanted, type Wanted, worksWith } from "./versions.ts";

const MAX_QUERY_LENGTH = 200;

export const UNVERIFIED_MARKETPLACE =
  "A Claude Code marketplace has no hashes or signatures, so nothing shows that its plugins are as their authors made them";

/** The newest version that fits `[registry:][REGISTRY/]ID[@RANGE]`, verified. */
export async function fetchRelease(ctx: Context, text: string): Promise<Fetched> {
  const wanted = parseWanted(text);
  const { registry, site, versions, warnings } = await lookUp(ctx, wanted);
  const entry = choose(versions, await kernelVersion(ctx), wanted);
  const { source, resolved } = releaseOf(registry, entry);
  const contents =
    "from" in entry
      ? await (await import("./marketplace-package.ts")).marketplaceContents(ctx, registry, site, entry)
      : await releaseContents(ctx, registry, site, entry);
  return {
    ...contents,
    id: entry.id,
    source,
    resolved,
    wanted: `registry:${registry.name}/${entry.id}${wanted.range ? `@${wanted.range}` : ""}`,
    warnings: "from" in entry ? [...warnings, UNVERIFIED_MARKETPLACE] : warnings,
  };
}

export async function releases(ctx: Context, name: string): Promise<Release[]> {
  const { registry, versions, warnings } = await lookUp(ctx, parseWanted(name));
  for (const warning of warnings) ctx.log.warn(warning);
  const kernel = await kernelVersion(ctx);
  return newestFirst(versions)
    .filter((entry) => worksWith(kernel, entry))
    .map((entry) => releaseOf(registry, entry));
}

/** The newest release of a plugin that works with that version of the kernel. */
export async function bestReleaseFor(
  ctx: Context,
  kernel: string,
  name: string,
): Promise<Release | undefined> {
  const { registry, versions } = await lookUp(ctx, parseWanted(name));
  const best = bestOf(versions, kernel);
  return best && releaseOf(registry, best);
}

export async function search(ctx: Context, query = ""): Promise<{ releases: Release[]; warnings: string[] }> {
  if (query.length > MAX_QUERY_LENGTH)
    throw new KernelError("LIMIT_EXCEEDED", `A query may have ${MAX_QUERY_LENGTH} characters`);
  const [listings, kernel] = await Promise.all([listingsOf(ctx), kernelVersion(ctx)]);
  const newest = listings.flatMap(({ held, error }) => {
    if (!held || error) return [];
    return [...byId(held.catalogue.releases).values()].flatMap((versions) => {
      const entry = bestOf(versions, kernel);
      return entry ? [{ id: entry.id, description: entry.description, entry, registry: held.registry }] : [];
    });
  });
  return {
    releases: matching(newest, query).map(({ registry, entry }) => releaseOf(registry, entry)),
    warnings: listings.flatMap(({ warnings }) => warnings),
  };
}

/** The one registry that lists an id, and what it lists. */
async function lookUp(
  ctx: Context,
  { registry, id, range }: Wanted,
): Promise<NonNullable<Listing["held"]> & { versions: Entry[]; warnings: string[] }> {
  const listings = await listingsOf(ctx, registry);
  const versionsIn = ({ held }: Listing): Entry[] =>
    held?.catalogue.releases.filter((entry) => entry.id === id) ?? [];
  const holders = listings.filter((listing) => versionsIn(listing).length > 0);
  if (holders.length > 1) {
    throw new KernelError("CONFLICT", `${id} is in ${holders.length} registries`, {
      hint: `Name one: ${holders.map(({ name }) => `${name}/${id}${range ? `@${range}` : ""}`).join(" or ")}`,
    });
  }
  const listing = registry ? listings[0] : holders[0];
  if (listing?.error) throw listing.error;
  const warnings = listings.flatMap((each) => each.warnings);
  if (listing?.held && holders.length > 0)
    return { ...listing.held, versions: versionsIn(listing), warnings };

  const known = listings.flatMap(({ held }) => held?.catalogue.releases.map((entry) => entry.id) ?? []);
  const next = didYouMean(id, [...new Set(known)]) ?? "To see what there is: kernel plugin search";
  const message = registry ? `The registry ${registry} does not list ${id}` : `No registry lists ${id}`;
  throw new KernelError("NOT_FOUND", message, { hint: [...warnings, next].join("\n") });
}

function releaseOf({ name, identity }: Registry, entry: Entry): Release {
  const { id, version, description = "", capabilities = [], dependencies = {}, withdrawn } = entry;
  return {
    id,
    version,
    registry: name,
    dependencies,
    resolved: `registry:${name}/${id}@${version}`,
    source: `registry:${identity}#${id}`,
    description: visibleLine(description),
    capabilities: capabilities.map((each) => visibleLine(each)),
    publisher: "from" in entry ? undefined : verifiedPublisherOf(entry),
    withdrawn: withdrawn && visibleLine(withdrawn),
  };
}

function byId(entries: Entry[]): Map<string, Entry[]> {
  const groups = new Map<string, Entry[]>(entries.map(({ id }) => [id, []]));
  for (const entry of entries) groups.get(entry.id)?.push(entry);
  return groups;
}

async function kernelVersion(ctx: Context): Promise<string> {
  return (await ctx.service("plugins").about()).version;
}
