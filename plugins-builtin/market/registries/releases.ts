import type { Context, PackageFile, PluginInfo } from "agent-kernel/sdk";
import eq from "semver/functions/eq.js";
import { unpack } from "../sources/archive.ts";
import { sha256Of } from "../sources/hash.ts";
import { manifestIn } from "./archives.ts";
import { type IndexedRelease, MAX_DESCRIPTION_LENGTH } from "./schema.ts";
import { visibleLine } from "./text.ts";

/** What an index says of an archive, given what the kernel has made of it. */
export async function releaseFor(
  ctx: Context,
  info: PluginInfo,
  archive: PackageFile,
): Promise<IndexedRelease> {
  const { id, version, description, wants, dependencies } = info;
  const { path: file, content } = archive;
  const files = /\.wasm$/i.test(file) ? [] : (await unpack(archive)).files;
  const kernel = (await manifestIn(ctx, files)).engines?.kernel;
  return {
    id,
    version: version.trim(),
    file,
    sha256: sha256Of(content),
    size: content.length,
    description: visibleLine(description, MAX_DESCRIPTION_LENGTH) || undefined,
    capabilities: wants,
    dependencies: Object.keys(dependencies).length > 0 ? dependencies : undefined,
    engines: kernel ? { kernel: String(kernel) } : undefined,
  };
}

export function isSameVersion(a: IndexedRelease, b: IndexedRelease): boolean {
  return a.id === b.id && eq(a.version, b.version);
}

export function labelOf({ id, version }: IndexedRelease): string {
  return `${id} ${version}`;
}
