import { formatTable, type Session, type ToolResult } from "agent-kernel/sdk";
import { type Call, lookUp, shortName } from "./rows.ts";
import { type Found, type Search, search } from "./searching.ts";
import { excerpt, excerptText, minuteOf, recent } from "./viewing.ts";

const MESSAGE_CHARACTERS = 2000;

export async function answer(ctx: Call, input: Partial<Search> & { around?: number }): Promise<ToolResult> {
  const { query = "", session, around, limit = 10 } = input;
  const result = (text: string, labels: string[]): ToolResult => ({
    content: [{ type: "text", text }],
    labels,
  });
  if (query.trim() && around === undefined) {
    const found = await searchNamed(ctx, { ...input, query, limit });
    return result(hitsText(found) || "[Nothing was found]", [
      ...new Set(found.flatMap(({ labels }) => labels)),
    ]);
  }
  if (!session) return result(sessionsText(await recent(ctx, { limit })), []);
  const part = await excerpt(ctx, await lookUp(ctx, session), { around, limit });
  return result(excerptText(part, MESSAGE_CHARACTERS), part.labels);
}

/** With `session` as a person names it. */
export async function searchNamed(ctx: Call, wanted: Search): Promise<Found[]> {
  return search(ctx, {
    ...wanted,
    session: wanted.session ? (await lookUp(ctx, wanted.session)).id : undefined,
  });
}

export function hitsText(found: Found[]): string {
  return found
    .map(
      ({ session, position, role, time, snippet }) =>
        `${session} #${position} ${role}, ${minuteOf(time)}\n  ${snippet}`,
    )
    .join("\n");
}

export function sessionsText(sessions: Session[]): string {
  const rows = sessions.map((each) => [
    minuteOf(each.activeAt ?? each.createdAt),
    each.agent,
    shortName(each),
    each.title ?? "",
  ]);
  return formatTable([["USED", "AGENT", "NAME", "TITLE"], ...rows]);
}
