// Whether a package's npm dependencies matter. Many a repository of skills has a package.json for other hosts.
import type { Context, PackageFile } from "agent-kernel/sdk";
import { placeOf } from "./lockfile.ts";
import { isManifest } from "./names.ts";

export const SCRIPT = /\.[cm]?[jt]s$/i;
const ENTRY = /^(index|(tools|commands|routes)\/.+)\.[cm]?[jt]s$/i;
const OTHER_HOSTS_MANIFEST = ".claude-plugin/plugin.json";
const IMPORT = /\b(?:from|import|require)[\s(]{0,20}["']((?:@[\w.~-]{1,214}\/)?[\w.~-]{1,214})["'/]/g;

/** Whether the kernel would load any JavaScript of these files. */
export async function runsScripts(ctx: Context, files: PackageFile[]): Promise<boolean> {
  const manifest = files.find(isManifest);
  if (!manifest && files.some(({ path }) => path === OTHER_HOSTS_MANIFEST)) return false;
  if (files.some(({ path }) => ENTRY.test(path))) return true;
  // What is wrong with a manifest is said when the plugin is loaded.
  const read =
    manifest &&
    (await ctx
      .service("schemas")
      .read(manifest)
      .catch(() => undefined));
  return SCRIPT.test(String(read?.value?.main));
}

/** The packages that the plugin's own scripts name. */
export function importedBy(files: PackageFile[]): Set<string> {
  const own = files.filter(({ path }) => SCRIPT.test(path) && !placeOf(path));
  return new Set(
    own.flatMap(({ content }) =>
      Array.from(new TextDecoder().decode(content).matchAll(IMPORT), ([, name]) => name as string),
    ),
  );
}
