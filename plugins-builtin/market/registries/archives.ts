import path from "node:path";
import { type Contents, type Context, KernelError, type Manifest, type PackageFile } from "agent-kernel/sdk";
import valid from "semver/functions/valid.js";
import { sha256Of } from "../sources/hash.ts";
import { isManifest } from "../sources/names.ts";
import { keep, recall } from "./cache.ts";
import type { Registry } from "./configured.ts";
import type { IndexedRelease } from "./schema.ts";
import { isForged } from "./signatures.ts";
import type { Site } from "./sites.ts";
import { visibleLine } from "./text.ts";

/** The files of a release, once its hash, its publisher's signature and its version have proved right. */
export async function releaseContents(
  ctx: Context,
  registry: Registry,
  site: Site,
  release: IndexedRelease,
): Promise<Contents & { publisher?: string }> {
  const { id, version } = release;
  const refuse = (problem: string): never => {
    throw new KernelError("VERIFICATION_FAILED", `${id} ${version} from ${registry.name} ${problem}`, {
      hint: "Nothing was installed. Try again later, or tell the registry's keepers.",
    });
  };
  if (isForged(release)) refuse("does not match its publisher's signature");

  const sha256 = release.sha256.toLowerCase();
  let content = (await recall(ctx, "archives", sha256))?.content;
  if (!content || sha256Of(content) !== sha256) {
    content = await site.read(ctx, release.file);
    const { size = content.length } = release;
    const sizes = size === content.length ? "" : `. It has ${content.length} bytes, not ${size}`;
    if (sha256Of(content) !== sha256) refuse(`has the SHA-256 ${sha256Of(content)}, not ${sha256}${sizes}`);
    if (!registry.isBundled) await keep(ctx, "archives", sha256, content);
  }

  const { files } = await ctx.service("plugins").unpack({ path: path.posix.basename(release.file), content });
  const stated = (await manifestIn(ctx, files)).version;
  if (stated !== undefined && valid(String(stated)) !== valid(version))
    refuse(`holds version ${visibleLine(String(stated), 100)}`);
  return { name: id, files, publisher: release.publisher };
}

/** Unchecked, and empty if there is none. */
export async function manifestIn(ctx: Context, files: PackageFile[]): Promise<Manifest> {
  const file = files.find(isManifest);
  return file ? (await ctx.service("schemas").read<Manifest>(file)).value : {};
}
