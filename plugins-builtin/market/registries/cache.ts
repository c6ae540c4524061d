import path from "node:path";
import { type Context, KernelError } from "agent-kernel/sdk";

const MB = 1024 * 1024;
const SHELVES = { indexes: 32 * MB, archives: 128 * MB } as const;
const MAX_FILES = 500;

export type Shelf = keyof typeof SHELVES;

/** What was kept under this name, and when. */
export async function recall(
  ctx: Context,
  shelf: Shelf,
  name: string,
): Promise<{ content: Uint8Array; keptAt: Date } | undefined> {
  const file = path.join(folderOf(ctx, shelf), name);
  try {
    const [{ content }, { mtimeMs = 0 }] = await Promise.all([
      ctx.resources.read(file),
      ctx.resources.stat(file),
    ]);
    return { content, keptAt: new Date(mtimeMs) };
  } catch {
    return undefined;
  }
}

/** A full disk costs the copy, and not the command. */
export async function keep(ctx: Context, shelf: Shelf, name: string, content: Uint8Array): Promise<void> {
  const folder = folderOf(ctx, shelf);
  try {
    // An index is kept again each time that it is read, and seldom grows.
    const { size = -1 } = await ctx.resources.stat(path.join(folder, name));
    if (content.length > size) await makeRoom(ctx, shelf, name, content.length);
    await ctx.resources.write(path.join(folder, name), content);
  } catch (thrown) {
    ctx.log.warn(`No copy was kept for use offline: ${KernelError.from(thrown).message}`);
  }
}

export async function discard(ctx: Context, shelf: Shelf, name: string): Promise<void> {
  await ctx.resources.delete(path.join(folderOf(ctx, shelf), name)).catch(() => {});
}

/** Drops the oldest. */
async function makeRoom(ctx: Context, shelf: Shelf, name: string, needed: number): Promise<void> {
  const folder = folderOf(ctx, shelf);
  await ctx.resources.mkdir(folder);
  const others = (await ctx.resources.list(folder)).items.filter((item) => item.name !== name);
  let bytes = needed;
  for (const [i, item] of others.sort((a, b) => b.mtimeMs - a.mtimeMs).entries()) {
    bytes += item.size;
    if (bytes > SHELVES[shelf] || i + 1 >= MAX_FILES) await discard(ctx, shelf, item.name);
  }
}

function folderOf(ctx: Context, shelf: Shelf): string {
  return path.join(ctx.dataDir, "cache", shelf);
}
