import { assertOwner, type Context, KernelError, type Package } from "agent-kernel/sdk";
import { pathOfFileUrl, schemeOf } from "./addresses.ts";
import { withDependencies } from "./dependencies.ts";
import { formatGitSpec, isGit, parseGitSpec } from "./git-spec.ts";
import { ARCHIVE_ENDINGS } from "./names.ts";
import { pathFrom } from "./paths.ts";
import { withoutDevelopmentPackages } from "./pruning.ts";

const MAX_LENGTH = 8192;
const LIKE_A_PATH = /^([.~/]|[a-z]:[\\/])|\\|\/$|\.(zip|tgz|tar\.gz|wasm|ya?ml|[cm]?[jt]s)$/i;

/** Works out what kind of source the owner has named, and fetches from it. */
export async function fetchPackage(ctx: Context, given: string): Promise<Package> {
  assertOwner(ctx.origin, "fetch a plugin");
  const wanted = typeof given === "string" ? given.trim() : "";
  if (wanted === "" || wanted.length > MAX_LENGTH) {
    throw new KernelError("INVALID_INPUT", "A plugin's source is text of 1 to 8,192 characters", {
      hint: "Give a name, a folder, a file, a URL, a git URL or npm:NAME.",
    });
  }
  const found = await packageFrom(ctx, wanted);
  return { ...found, ...(await withDependencies(ctx, found)) };
}

async function packageFrom(ctx: Context, wanted: string): Promise<Package> {
  if (/^npm:/i.test(wanted)) return (await import("./npm.ts")).fetchFromNpm(ctx, wanted.slice("npm:".length));
  if (isGit(wanted)) return fetchCommit(ctx, wanted);
  if (/^https?:\/\//i.test(wanted)) return (await import("./url.ts")).fetchUrl(ctx, wanted);
  const scheme = schemeOf(wanted);
  if (scheme && scheme !== "file") {
    throw new KernelError("INVALID_INPUT", `Plugins are not fetched over ${scheme}`, {
      hint: "Give an http(s) or git URL, or download the file and give its path.",
    });
  }
  const file = pathFrom(ctx, scheme ? pathOfFileUrl(wanted) : wanted);
  try {
    return await openHere(ctx, file);
  } catch (thrown) {
    if (scheme || LIKE_A_PATH.test(wanted) || KernelError.from(thrown).code !== "NOT_FOUND") throw thrown;
    return fetchNamed(ctx, wanted);
  }
}

/** An archive is taken as its author made it. */
async function openHere(ctx: Context, file: string): Promise<Package> {
  const found = await ctx.service("plugins").open(file);
  const isArchive = ARCHIVE_ENDINGS.some((ending) => file.toLowerCase().endsWith(ending));
  return isArchive ? found : { ...found, files: await withoutDevelopmentPackages(ctx, found.files) };
}

/** `examples/gzip` may as well have been meant as a folder, from another place than this. */
async function fetchNamed(ctx: Context, wanted: string): Promise<Package> {
  try {
    return await (await import("../registries/service.ts")).fetchRelease(ctx, wanted);
  } catch (thrown) {
    const error = KernelError.from(thrown);
    if (error.code === "NOT_FOUND" && /^[^:@]+\/[^:@]+$/.test(wanted))
      error.message += `, and there is no folder ${wanted} here`;
    throw error;
  }
}

async function fetchCommit(ctx: Context, wanted: string): Promise<Package> {
  const spec = parseGitSpec(wanted);
  const { url, folder } = spec;
  const { name, files, commit } = await (await import("./git.ts")).checkout(ctx, spec);
  return {
    name,
    files,
    source: `git:${url.replace(/\/?\.git$/i, "")}${folder && `#:${folder}`}`,
    wanted: formatGitSpec(spec),
    resolved: formatGitSpec({ ...spec, ref: commit }),
  };
}
