import { type Message, provenanceIn, type Session, textOf } from "agent-kernel/sdk";
import { type Call, logOf, own, shortName } from "./rows.ts";
import type { SessionRow } from "./tables.ts";
import { lineOf, titled } from "./titles.ts";

/** A part of a session. */
export interface Excerpt {
  session: Session;
  messages: (Message & { position: number; time: string })[];
  /** How many messages it leaves out. */
  before: number;
  after: number;
  labels: string[];
}

/** The latest first, without those of sub-agents unless `all` is set. */
export async function recent(
  ctx: Call,
  { limit, all, agent }: { limit: number; all?: boolean; agent?: string },
): Promise<Session[]> {
  const wanted = { ...(!all && { is_delegated: 0 }), ...(agent && { agent_id: agent }) };
  const rows = await (await own(ctx)).query
    .where((where) => where.and(wanted))
    .orderBy("active_at", "desc")
    .limit(limit)
    .execute();
  const sessions: Session[] = [];
  for (const row of rows) sessions.push(await titled(ctx, row));
  return sessions;
}

/** The messages around a position, or else the last ones. */
export async function excerpt(
  ctx: Call,
  row: SessionRow,
  { around, limit }: { around?: number; limit: number },
): Promise<Excerpt> {
  const all = (await logOf(ctx, row)).flatMap(({ entry, position, time }) =>
    entry.role === "note" ? [] : [{ ...entry, position, time: new Date(time).toISOString() }],
  );
  const centre = all.findIndex(({ position }) => position >= (around ?? Infinity));
  const start = Math.max(
    0,
    Math.min(centre < 0 ? Infinity : centre - Math.floor(limit / 2), all.length - limit),
  );
  const messages = all.slice(start, start + limit);
  const labels = provenanceIn(
    all.slice(0, start + limit).flatMap((message) => ("labels" in message && message.labels) || []),
  );
  return {
    session: await titled(ctx, row),
    messages,
    before: start,
    after: all.length - start - messages.length,
    labels,
  };
}

/** Each message's text is indented, so that none of it passes for another's heading. */
export function excerptText({ session, messages, before, after }: Excerpt, characters: number): string {
  const shown = messages.flatMap((message) => {
    const text = textOf(message);
    const calls = message.role === "assistant" ? (message.toolCalls ?? []) : [];
    const who =
      message.role === "tool"
        ? `tool ${message.name}`
        : (message.role === "user" && message.from) || message.role;
    const lines = [
      ...(text.length > characters ? `${text.slice(0, characters).toWellFormed()}…` : text)
        .trimEnd()
        .split("\n"),
      ...message.content.flatMap(({ type }) => (type === "image" ? ["[An image]"] : [])),
      ...calls.map((call) => `→ ${lineOf(`${call.name} ${call.arguments}`, 200)}`),
    ];
    return [
      `#${message.position} ${lineOf(who)}, ${minuteOf(message.time)}`,
      ...lines.slice(text ? 0 : 1).map((line) => `  ${line}`),
    ];
  });
  const more = (count: number, which: string): string[] => (count > 0 ? [`[${count} ${which}]`] : []);
  return [
    `${shortName(session)}: ${session.title}`,
    ...more(before, "earlier"),
    ...shown,
    ...more(after, "later"),
  ].join("\n");
}

/** In this machine's time zone. */
export function minuteOf(time: string | number): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000)
    .toISOString()
    .slice(0, 16)
    .replace("T", " ");
}
