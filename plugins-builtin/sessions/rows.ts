import {
  type Context,
  type DbService,
  didYouMean,
  isUsersAlone,
  KernelError,
  type Lease,
  principalName,
  type Session,
  type SessionLock,
  userOf,
} from "agent-kernel/sdk";
import type { Kysely, SelectQueryBuilder } from "kysely";
import { fromEntry, type Logged, rewound } from "./entries.ts";
import { MIGRATIONS, type SessionRow, type Tables } from "./tables.ts";

const MAX_NAME_LENGTH = 200;
const START_OF_ID = /^[\da-f-]{4,}$/;
/** No shorter than `shortName` gives it, so that a new name such as `cafe` is not taken for one. */
const SHORT_NAME = /^[\da-f]{8}(-[\da-f-]{0,26})?$/;

export interface State {
  /** Reached through the `ctx` of `activate`, so that a cancelled call can still give its lease back. */
  db: DbService;
  isServing: boolean;
  /** When each user's latest job to index and title their sessions is due. */
  filings: Map<string, number>;
}

export type Call = Context<State>;

export function connect(ctx: Call): Promise<Kysely<Tables>> {
  return ctx.state.db.connect(MIGRATIONS);
}

/** Whose sessions a call sees. One that has been narrowed to a visitor must not see those of whoever started it. */
export function holderOf({ origin }: Context): string {
  if (isUsersAlone(origin)) return userOf(origin);
  const people = origin.principals.filter(({ kind }) => kind !== "plugin" && kind !== "job");
  return people.map(principalName).join(" with ");
}

/** Wrapped, since a query must not be awaited. */
export async function own(ctx: Call): Promise<{ query: SelectQueryBuilder<Tables, "sessions", SessionRow> }> {
  return {
    query: (await connect(ctx)).selectFrom("sessions").selectAll().where("user_id", "=", holderOf(ctx)),
  };
}

/** Another user's session looks like one that does not exist. */
export async function find(ctx: Call, id: string): Promise<SessionRow> {
  const row = await (await own(ctx)).query
    .where("id", "=", checkedName("A session's id", id))
    .executeTakeFirst();
  if (row) return row;
  throw new KernelError("NOT_FOUND", `There is no session with the id ${id}`, {
    hint: "To see yours: kernel session list --json",
  });
}

export async function named(ctx: Call, name?: string): Promise<SessionRow | undefined> {
  const { query } = await own(ctx);
  if (name !== undefined) {
    const exact = await query
      .where("open_name", "=", checkedName("A session's name", name))
      .executeTakeFirst();
    return exact ?? listedAs(ctx, name);
  }
  return query
    .where("is_delegated", "=", 0)
    .where("open_name", "is not", null)
    .orderBy("active_at", "desc")
    .limit(1)
    .executeTakeFirst();
}

/** The open session with no name that lists show under this one. */
async function listedAs(ctx: Call, name: string): Promise<SessionRow | undefined> {
  if (!isShortName(name)) return undefined;
  const { query } = await own(ctx);
  const unnamed = query.whereRef("open_name", "=", "id");
  const [only, another] = await unnamed.where("id", "like", `${name}%`).limit(2).execute();
  return another ? undefined : only;
}

export function isShortName(name: string): boolean {
  return SHORT_NAME.test(name);
}

/** By its name, or the start of its id, or else the one used last. */
export async function lookUp(ctx: Call, given?: string): Promise<SessionRow> {
  const exact = await named(ctx, given);
  if (exact) return exact;
  if (given === undefined)
    throw new KernelError("NOT_FOUND", "There is no session yet", {
      hint: 'To start one: kernel run "Hello"',
    });
  const { query } = await own(ctx);
  // Not as a range: where a hyphen sorts depends on PostgreSQL's locale.
  const starting = query.where("id", "like", `${given}%`).limit(2);
  const [only, another] = START_OF_ID.test(given) ? await starting.execute() : [];
  if (only && !another) return only;
  const latest = query.orderBy("active_at", "desc");
  const ended = await latest.where("name", "=", given).limit(1).executeTakeFirst();
  if (ended) return ended;
  const names = (await latest.limit(1000).execute()).map(({ name }) => name);
  const hint = didYouMean(given, names) ?? "To see them: kernel session list";
  throw new KernelError("NOT_FOUND", `There is no session ${given}`, { hint });
}

/** The entries that stand, in order. With `from`, those stored from that position on, rewinds among them. */
export async function logOf(
  ctx: Call,
  { id, name, created_at: start }: SessionRow,
  from?: number,
): Promise<Logged[]> {
  const rows = await (await connect(ctx))
    .selectFrom("session_entries")
    .select(["body", "position", "created_at"])
    .where("session_id", "=", id)
    .where("position", ">=", from ?? 0)
    .orderBy("position")
    .execute();
  const log: Logged[] = [];
  for (const { body, position, created_at: time } of rows) {
    const entry = fromEntry(body);
    if (entry) log.push({ entry, position, time: time ?? start });
  }
  if (log.length < rows.length)
    ctx.log.warn(`Skipped ${rows.length - log.length} of the entries of the session ${name} as unreadable`);
  return from === undefined ? rewound(log) : log;
}

export function leaseName(id: string): string {
  return `session/${id}`;
}

export function leaseOf({ session, token }: SessionLock): Lease {
  return { name: leaseName(session), token };
}

/** Whether a turn, in any process, holds the session now. */
export async function isLocked({ state: { db } }: Call, id: string): Promise<boolean> {
  return (await db.held(leaseName(id))).length > 0;
}

export function toSession(row: SessionRow): Session {
  return {
    id: row.id,
    name: row.name,
    user: row.user_id,
    agent: row.agent_id,
    createdAt: row.created_at,
    activeAt: row.active_at ?? row.created_at,
    ...(row.title && { title: JSON.parse(row.title) }),
    ...(row.parent_id && { parent: row.parent_id }),
    ...(row.is_delegated > 0 && { isDelegated: true }),
  };
}

/** An unnamed session is known by the start of its id. */
export function shortName({ id, name }: Pick<Session, "id" | "name">): string {
  return name === id ? id.slice(0, 8) : name;
}

export function checkedName(what: string, name: unknown): string {
  const fits = typeof name === "string" && name !== "" && name.length <= MAX_NAME_LENGTH;
  if (fits && !/[\p{Cc}\p{Cs}]/u.test(name)) return name;
  throw new KernelError("INVALID_INPUT", `${what} must be 1 to ${MAX_NAME_LENGTH} printable characters`);
}
