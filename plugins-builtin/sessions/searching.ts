import {
  type Hit,
  KernelError,
  type Passage,
  provenanceIn,
  type Query,
  sessionOf,
  textOf,
} from "agent-kernel/sdk";
import { isRewind, type Logged } from "./entries.ts";
import { type Call, connect, find, holderOf, isLocked, logOf, own, shortName } from "./rows.ts";
import type { SessionRow } from "./tables.ts";

const DAY_MS = 86_400_000;
const PASSAGE_CHARACTERS = { tool: 8000, user: 100_000, assistant: 100_000 };
const PASSAGES_A_WRITE = 5000;
const LEASE_WAIT_MS = 120_000;
/** As many as the service `search` gives. */
const MAX_HITS = 200;
/** They repeat what is kept elsewhere, and would keep it findable once it is forgotten there. */
const ECHOES = ["session_search", "memory", "knowledge", "graph"];

export interface Search {
  query: string;
  role?: string;
  /** A session's id. */
  session?: string;
  since?: string;
  until?: string;
  limit?: number;
}

export interface Found {
  session: string;
  position: number;
  role: string;
  time: string;
  snippet: string;
  /** Where what the session had read by then came from. */
  labels: string[];
}

export async function search(
  ctx: Call,
  { query, role, session, since, until, limit = 10 }: Search,
): Promise<Found[]> {
  const times = { since: timeOf(since, "since"), until: timeOf(until, "until") };
  await catchUp(ctx);
  const wanted = { space: holderOf(ctx), text: query, kind: role, source: session, ...times };
  // The question that led to a search is its best match, and no answer to it.
  const current = session ? undefined : sessionOf(ctx.origin);
  const hits = await hitsOutside(ctx, current, wanted, limit);
  const found: Found[] = [];
  for (const { source, kind = "", time, snippet, data } of hits) {
    const row = await find(ctx, source).catch(() => undefined);
    const { position, labels = [] } = data as Pick<Found, "position" | "labels">;
    if (row)
      found.push({
        session: shortName(row),
        position,
        role: kind,
        time: new Date(time).toISOString(),
        snippet,
        labels,
      });
  }
  return found;
}

/** It asks for all that there may be only if the hits in that session have crowded out the others. */
async function hitsOutside(
  ctx: Call,
  session: string | undefined,
  wanted: Query,
  limit: number,
): Promise<Hit[]> {
  const best = async (count: number): Promise<Hit[]> =>
    (await ctx.service("search").find({ ...wanted, among: "recent", limit: count })).hits;
  const isOutside = ({ source }: Hit): boolean => source !== session;
  const first = await best(2 * limit);
  const isCrowded = first.length === 2 * limit && first.filter(isOutside).length < limit;
  return (isCrowded ? await best(MAX_HITS) : first).filter(isOutside).slice(0, limit);
}

/** Indexes what has been said since the last time. Doing that at each step would slow every turn. */
export async function catchUp(ctx: Call): Promise<void> {
  const stale = (await own(ctx)).query.where("is_stale", "=", 1).orderBy("active_at");
  if (!(await stale.limit(1).executeTakeFirst())) return;
  await indexing(ctx, async () => {
    for (const row of await stale.execute()) await index(ctx, row);
  });
}

/** Runs `work` as the only one who changes this user's index, in any process. */
export async function indexing<T>(ctx: Call, work: () => Promise<T>): Promise<T> {
  const lease = await ctx
    .service("db")
    .acquire(`sessions/index/${holderOf(ctx)}`.slice(0, 400).toWellFormed(), { waitMs: LEASE_WAIT_MS });
  if (!lease)
    throw new KernelError("CONFLICT", "Another process is still indexing the sessions", {
      hint: "Try again in a while.",
    });
  return work().finally(() => ctx.state.db.release(lease));
}

async function index(ctx: Call, row: SessionRow): Promise<void> {
  const source = { space: holderOf(ctx), source: row.id };
  const isOver = !(await isLocked(ctx, row.id));
  // The index's own record of how far it has come is written with the passages, and so survives a crash.
  const [version] = Object.values(await ctx.service("search").versions(source.space, row.id));
  const known: { to: number; labels: string[] } = version ? JSON.parse(version) : { to: 0, labels: [] };
  const fresh = await logOf(ctx, row, known.to);
  const isRedone = fresh.some(({ entry }) => isRewind(entry));
  const log = isRedone ? await logOf(ctx, row) : fresh;

  let labels = isRedone ? [] : known.labels;
  for (let at = 0; at < Math.max(log.length, Math.min(fresh.length, 1)); at += PASSAGES_A_WRITE) {
    const some = log.slice(at, at + PASSAGES_A_WRITE);
    const passages = some.flatMap((logged) => {
      labels = provenanceIn([...labels, ...(("labels" in logged.entry && logged.entry.labels) || [])]);
      return logged.position < row.indexed_from ? [] : passagesOf(logged, labels);
    });
    const last = (at + PASSAGES_A_WRITE < log.length ? some : fresh).at(-1) as Logged;
    const isAppended = !isRedone || at > 0;
    await ctx
      .service("search")
      .put({ ...source, passages, isAppended, version: JSON.stringify({ to: last.position + 1, labels }) });
  }
  const unchanged = (await connect(ctx))
    .updateTable("sessions")
    .where("id", "=", row.id)
    .where("fence", "=", row.fence);
  if (isOver) await unchanged.set({ is_stale: 0 }).execute();
}

function passagesOf({ entry, position, time }: Logged, labels: string[]): Passage[] {
  if (entry.role === "note" || (entry.role === "tool" && ECHOES.includes(entry.name))) return [];
  const text = textOf(entry).slice(0, PASSAGE_CHARACTERS[entry.role]);
  return text.trim()
    ? [{ text, kind: entry.role, time, data: { position, ...(labels.length > 0 && { labels }) } }]
    : [];
}

/** A day is the whole of it, in this machine's time zone. */
function timeOf(given: string | undefined, bound: "since" | "until"): number | undefined {
  if (!given) return undefined;
  const [, count] = /^(\d{1,5}) ?d$/i.exec(given.trim()) ?? [];
  if (count) return Date.now() - Number(count) * DAY_MS;
  const [, day = "", rest] = /^(\d{4}-\d\d-\d\d)(?:[T ](.+))?$/.exec(given.trim()) ?? [];
  const time = Date.parse(`${day}T${rest ?? (bound === "since" ? "00:00" : "24:00")}`);
  if (!Number.isNaN(time) && new Date(day).toISOString().startsWith(day)) return time;
  throw new KernelError("INVALID_INPUT", `${bound} is not a date: ${given.slice(0, 40)}`, {
    hint: "Write it as 2027-01-31, as 2027-01-31T14:00, or as 7d for a week ago.",
  });
}
