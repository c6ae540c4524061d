import path from "node:path";
import {
  type Contents,
  type Context,
  type JsonObject,
  KernelError,
  type PackageFile,
} from "agent-kernel/sdk";
import { checkout } from "../sources/git.ts";
import { formatGitSpec, type GitSpec } from "../sources/git-spec.ts";
import type { Registry } from "./configured.ts";
import { type MarketplacePlugin, UNVERSIONED } from "./marketplace.ts";
import type { Site } from "./sites.ts";
import { visibleLine } from "./text.ts";

const PLUGIN_JSON = ".claude-plugin/plugin.json";
/** The keys of an entry that mean the same in plugin.json. */
const SHARED_KEYS = /^(version|description|skills|commands|agents|hooks|mcpServers|lspServers|outputStyles)$/;

/** The files of a plugin that a marketplace lists, with what its entry says written into its plugin.json. */
export async function marketplaceContents(
  ctx: Context,
  registry: Registry,
  site: Site,
  { id, version, from, declared }: MarketplacePlugin,
): Promise<Contents> {
  const all =
    typeof from === "string" ? await filesUnder(ctx, site, from) : await filesOf(ctx, registry, from);
  if (all.length === 0) {
    throw new KernelError("NOT_FOUND", `The marketplace ${registry.name} has no files for ${id}`, {
      hint: "Tell its keepers. A link to a folder is not followed.",
    });
  }
  const found = all.find((file) => file.path.toLowerCase() === PLUGIN_JSON);
  const own = found && found.link === undefined ? (await ctx.service("schemas").read(found)).value : {};
  const listed = Object.fromEntries(Object.entries(declared).filter(([key]) => SHARED_KEYS.test(key)));
  const isEntryFinal = declared.strict === false;
  const plugin = {
    ...(isEntryFinal ? { ...own, ...listed } : { ...listed, ...own }),
    // What is installed must be what was listed, or it would seem out of date for good.
    ...(version !== UNVERSIONED && { version }),
    name: id,
  };
  const files = (isEntryFinal ? withListedSkills(all, declared) : all).filter((file) => file !== found);
  const content = Buffer.from(`${JSON.stringify(plugin, null, 2)}\n`);
  return { name: id, files: [...files, { path: PLUGIN_JSON, content }] };
}

async function filesUnder(ctx: Context, site: Site, folder: string): Promise<PackageFile[]> {
  const start = folder && `${folder}/`;
  const files = ((await site.files?.(ctx)) ?? []).filter((file) => file.path.startsWith(start));
  return files.map((file) => ({ ...file, path: file.path.slice(start.length) }));
}

async function filesOf(ctx: Context, registry: Registry, spec: GitSpec): Promise<PackageFile[]> {
  if (!isOnThisMachine(registry) && hostOf(spec.url) !== hostOf(registry.identity))
    await assertPublic(ctx, spec);
  return (await checkout(ctx, spec)).files;
}

function isOnThisMachine(registry: Registry): boolean {
  return registry.kind === "folder" || (registry.kind === "git" && registry.spec.url.startsWith("file:"));
}

/** With the protocol and the port. */
function hostOf(address: string): string | undefined {
  return /^(?:git\+)?([a-z]+:\/\/[^/#]*|[^:]*)/.exec(address)?.[1];
}

/** git makes its own connections, with the owner's keys, so the kernel is asked first whether it would go there. */
async function assertPublic(ctx: Context, spec: GitSpec): Promise<void> {
  const refusal = new KernelError(
    "CAPABILITY_DENIED",
    `A marketplace on another machine may not name ${visibleLine(spec.url)}`,
    {
      hint: `It may name its own host, and public http(s) addresses. You can install from ${visibleLine(formatGitSpec(spec))} yourself.`,
    },
  );
  if (!/^https?:/.test(spec.url)) throw refusal;
  const url = `${spec.url}/info/refs?service=git-upload-pack`;
  await ctx.network.request({ url, method: "HEAD" }).catch((thrown) => {
    throw KernelError.from(thrown).code === "CAPABILITY_DENIED" ? refusal : thrown;
  });
}

/** Several entries may share one folder, each with some of its skills. */
function withListedSkills(files: PackageFile[], { skills }: JsonObject): PackageFile[] {
  const folders = new Set([skills ?? "skills"].flat().map((each) => path.posix.join(String(each), "/")));
  if (folders.has("skills/")) return files;
  return files.filter((file) => {
    const skill = /^skills\/[^/]+\//.exec(file.path)?.[0];
    return !skill || folders.has(skill);
  });
}
