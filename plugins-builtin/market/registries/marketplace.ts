// Reads a Claude Code marketplace.json, which names folders and repositories where our index names archives.
import path from "node:path";
import { isRecord, type JsonObject, KernelError } from "agent-kernel/sdk";
import valid from "semver/functions/valid.js";
import { type GitSpec, isGit, parseGitSpec } from "../sources/git-spec.ts";
import { isPathBelow } from "./index-file.ts";
import type { Location } from "./locations.ts";
import { type IndexedRelease, MAX_RELEASES } from "./schema.ts";
import { folded, visibleLine } from "./text.ts";

const MAX_SOURCE_LENGTH = 2000;

export const UNVERSIONED = "0.0.0";

export interface MarketplacePlugin
  extends Omit<IndexedRelease, "file" | "sha256" | "size" | "publisher" | "signature"> {
  /** A folder of the marketplace's own, which is empty for the whole, or a repository. */
  from: string | GitSpec;
  /** Its entry, which may stand in for its plugin.json. */
  declared: JsonObject;
}

export function isMarketplace({ plugins, releases }: JsonObject): boolean {
  return Array.isArray(plugins) && releases === undefined;
}

export function readMarketplace(
  { plugins, metadata }: JsonObject,
  { kind }: Pick<Location, "kind">,
): { releases: MarketplacePlugin[]; problems: string[] } {
  const entries = plugins as unknown[];
  if (entries.length > MAX_RELEASES)
    throw new KernelError("LIMIT_EXCEEDED", `A marketplace may list ${MAX_RELEASES} plugins`);
  const root = textOf(isRecord(metadata) && metadata.pluginRoot);
  const releases = new Map<string, MarketplacePlugin>();
  const problems: string[] = [];
  for (const [i, entry] of entries.entries()) {
    const declared = (isRecord(entry) ? entry : {}) as JsonObject;
    try {
      const id = idOf(textOf(declared.name));
      if (releases.has(id)) throw new Error("it is listed twice");
      const from = placeOf(declared.source, root);
      if (typeof from === "string" && kind === "web")
        throw new Error("it is a folder, which a web server cannot list. Add the marketplace by its git URL");
      const version = valid(textOf(declared.version)) ?? UNVERSIONED;
      releases.set(id, { id, version, description: textOf(declared.description), from, declared });
    } catch (thrown) {
      const label = visibleLine(textOf(declared.name), 80) || `plugin ${i + 1}`;
      problems.push(visibleLine(`${label}: ${KernelError.from(thrown).message}`, 300));
    }
  }
  return { releases: [...releases.values()], problems };
}

function idOf(name: string): string {
  const words = folded(name)
    .match(/[a-z0-9]+/g)
    ?.join("-");
  if (!words) throw new Error("it has no name in Latin letters");
  return (/^[a-z]/.test(words) ? words : `plugin-${words}`).slice(0, 40).replace(/-$/, "");
}

function placeOf(source: unknown, root: string): string | GitSpec {
  if (!source) throw new Error("it has no source");
  if (JSON.stringify(source).length > MAX_SOURCE_LENGTH) throw new Error("its source is too long");
  if (typeof source === "string")
    return isGit(source) || source.includes("://") ? repositoryOf({ url: source }) : folderOf(source, root);
  const fields = (isRecord(source) ? source : {}) as JsonObject;
  if (["github", "url", "git-subdir"].includes(textOf(fields.source))) return repositoryOf(fields);
  throw new Error(
    `only folders and git repositories are fetched, and its source is ${textOf(fields.source)}`,
  );
}

/** `pluginRoot` is for bare names: what starts with `./` is written from the top. */
function folderOf(given: string, root: string): string {
  const folder = path.posix.join(/^\.(\/|$)/.test(given) ? "" : root, given).replace(/\/$/, "");
  if (folder === ".") return "";
  if (isPathBelow(folder) && !given.startsWith("/")) return folder;
  throw new Error("its source is outside the marketplace");
}

function repositoryOf({ repo, url, sha, ref, path: folder }: JsonObject): GitSpec {
  const address = textOf(repo ?? url);
  const isShorthand = /^[\w.-]+\/[\w.-]+$/.test(address);
  const whole = isShorthand ? `github:${address}` : address.replace(/^(?=(https?|file):)/i, "git+");
  return parseGitSpec(`${whole.split("#")[0]}#${textOf(sha) || textOf(ref)}:${textOf(folder)}`);
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}
