import { type Context, KernelError, type Package, type PackageFile, type PluginInfo } from "agent-kernel/sdk";
import { withDependencies } from "../sources/dependencies.ts";
import { portable, withCleanNames } from "../sources/files.ts";
import { placeOf } from "../sources/lockfile.ts";
import { importedBy } from "../sources/scripts.ts";
import { assertNoSecrets } from "./secrets.ts";
import { isForEveryPlatform, RULES_FILE, select } from "./selection.ts";
import { tarball } from "./tarball.ts";

/** What the kernel downloads at most. */
const MAX_ARCHIVE_BYTES = 64 * 1024 * 1024;

export interface Packed {
  id: string;
  version: string;
  info: PluginInfo;
  fileName: string;
  archive: Uint8Array;
  files: { path: string; size: number }[];
  /** The plugin's own files that a rule has left out. */
  leftOut: string[];
}

/** Makes an archive of the plugin at an absolute path, once it has loaded from just the files that go in. */
export async function pack(ctx: Context, path: string): Promise<Packed> {
  const { name, source, ...opened } = await ctx.service("plugins").open(path);
  const { leftOut, accepted, ...selected } = select(opened.files);
  const chosen = portable(name, withCleanNames(name, selected.files));
  assertNoSecrets(chosen.filter((file) => !placeOf(file.path) && !accepted.has(file.path)));
  const { files } = await withDependencies(ctx, { name, files: chosen }, isForEveryPlatform);

  const info = await inspect(ctx, { ...(await withDependencies(ctx, { name, files })), source }).catch(
    (thrown) => Promise.reject(explained(thrown, opened.files, files)),
  );
  const { id, version } = info;
  const archive = tarball(`${id}-${version}`, files);
  if (archive.length > MAX_ARCHIVE_BYTES) {
    throw new KernelError("LIMIT_EXCEEDED", `The archive of ${id} would be over 64 MB`, {
      hint: `Leave out what it does not need, in ${RULES_FILE}.`,
    });
  }
  const sizes = files.map((file) => ({ path: file.path, size: file.content.length }));
  return {
    id,
    version,
    info,
    archive,
    leftOut,
    fileName: `${id}-${version}.tgz`,
    files: sizes.sort((a, b) => (a.path < b.path ? -1 : 1)),
  };
}

/** The sandbox advises `npm install` for a missing package, which is no help if packing has left it out. */
function explained(thrown: unknown, inFolder: PackageFile[], packed: PackageFile[]): KernelError {
  const error = KernelError.from(thrown);
  const has = (files: PackageFile[], name: string): boolean =>
    files.some(({ path }) => placeOf(path) === `node_modules/${name}`);
  const name = [...importedBy(packed)].find(
    (each) => error.message.includes(`imports ${each}`) && has(inFolder, each) && !has(packed, each),
  );
  if (!name) return error;
  return new KernelError(error.code, `It imports ${name}, which is not among its dependencies`, {
    at: error.at,
    hint: `Only those are packed. In its folder, run: npm install --save-prod ${name}`,
  });
}

/** In a kernel of its own: what the author has installed, or allows in their home, has no say in a pack. */
export function inspect(ctx: Context, plugin: Package): Promise<PluginInfo> {
  return ctx
    .service("plugins")
    .scratch({ plugins: [], transport: () => Response.error() }, (scratch) =>
      scratch.service("plugins").inspect(plugin),
    );
}
