import path from "node:path";
import type { Context } from "agent-kernel/sdk";
import { isUnder, isUrl } from "./documents.ts";
import type { Piece } from "./passages.ts";
import { holderOf } from "./tables.ts";

export interface Cited extends Partial<Piece> {
  source: string;
  /** Where to look it up: a path with its lines or page, or a URL. */
  citation: string;
  text: string;
}

export async function find(
  ctx: Context,
  query: string,
  limit: number,
): Promise<{ passages: Cited[]; notice?: string }> {
  const { hits, notice } = await ctx.service("search").find({ space: holderOf(ctx), text: query, limit });
  const workspace = ctx.origin.mounts.workspace ?? "";
  const passages = hits.map(({ source, text, data }): Cited => {
    const { lines, page, heading } = data as Partial<Piece>;
    const name = !isUrl(source) && isUnder(workspace, source) ? path.relative(workspace, source) : source;
    const citation = `${name}${lines ? `:${[...new Set(lines)].join("-")}` : ""}${page ? `, page ${page}` : ""}`;
    return { source, citation, lines, page, heading, text: heading ? text.slice(heading.length + 1) : text };
  });
  return { passages, notice };
}

/** A passage is indented, so that none of it passes for another's citation. */
export function citedText(passages: Cited[]): string {
  const shown = passages.map(({ citation, heading, text }, i) =>
    [
      `[${i + 1}] ${citation}${heading ? ` (${heading})` : ""}`.replace(/\s+/g, " "),
      text.replace(/^/gm, "  "),
    ].join("\n"),
  );
  return shown.join("\n\n");
}
