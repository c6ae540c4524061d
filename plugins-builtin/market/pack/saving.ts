import path from "node:path";
import { type Context, formatSize, formatTable, KernelError, type Rendering } from "agent-kernel/sdk";
import { sha256Of } from "../sources/hash.ts";
import { placeOf } from "../sources/lockfile.ts";
import { pathFrom } from "../sources/paths.ts";
import { type Packed, pack } from "./pack.ts";

const SHOWN_LEFT_OUT = 10;

interface Saved extends Pick<Packed, "id" | "version" | "files" | "leftOut"> {
  file: string;
  size: number;
  sha256: string;
  warnings: string[];
}

export async function savePack(ctx: Context, folder: string, out = "./"): Promise<Saved> {
  const target = pathFrom(ctx, out);
  const isFolder = /[\\/]$/.test(out) || (await ctx.resources.stat(target)).isDirectory;
  if (!isFolder && !/\.(tgz|tar\.gz)$/i.test(out)) {
    throw new KernelError("INVALID_INPUT", `A pack is a gzipped tarball, and ${out} is not named like one`, {
      hint: "Give --out a folder, or a name that ends in .tgz.",
    });
  }
  const { id, version, info, fileName, archive, files, leftOut } = await pack(ctx, pathFrom(ctx, folder));
  const file = isFolder ? path.join(target, fileName) : target;
  await ctx.resources.write(file, archive);
  const sha256 = sha256Of(archive);
  const warnings = [...info.warnings, ...(info.error ? [`It was not loaded: ${info.error.message}`] : [])];
  return { id, version, file, size: archive.length, sha256, files, leftOut, warnings };
}

/** An npm package is one row, however many files it has. */
export function renderPack({ id, version, file, size, sha256, files, leftOut, warnings }: Saved): Rendering {
  const sizes = new Map<string, number>();
  for (const each of files) {
    const place = placeOf(each.path);
    const row = place ? `${place}/` : each.path;
    sizes.set(row, (sizes.get(row) ?? 0) + each.size);
  }
  const more = leftOut.length > SHOWN_LEFT_OUT ? ` and ${leftOut.length - SHOWN_LEFT_OUT} more` : "";
  const notes = [
    ...(leftOut.length > 0 ? [`Left out: ${leftOut.slice(0, SHOWN_LEFT_OUT).join(", ")}${more}`] : []),
    ...warnings.map((warning) => `! ${warning}`),
  ];
  const lines = [
    formatTable([...sizes].map(([row, bytes]) => [formatSize(bytes).padStart(8), row])),
    `Packed ${id} ${version} into ${file} (${formatSize(size)})`,
    `SHA-256: ${sha256}`,
  ];
  return { out: `${lines.join("\n")}\n`, err: notes.map((note) => `${note}\n`).join("") };
}
