import type { Context, SessionFile } from "../core/index.ts";

/** Hands text or bytes to the user as a file. Anyone may have chosen `name`: what is not safe in it is replaced. */
export async function stageContent(
  ctx: Context,
  name: string,
  content: string | Uint8Array,
): Promise<SessionFile> {
  const safe = name
    .replace(/[^\p{L}\p{M}\p{N}._ -]+/gu, "_")
    .slice(-50)
    .replace(/^\.*/, "")
    .toWellFormed();
  const folder = `${ctx.dataDir}/staging-${crypto.randomUUID()}`;
  const filePath = `${folder}/${safe || "file"}`;
  await ctx.resources.write(filePath, content);
  return ctx.stageFile({ filePath }).finally(() => ctx.resources.delete(folder, { recursive: true }));
}
