import { randomUUID } from "node:crypto";
import {
  type Context,
  type DbService,
  type Entry,
  KernelError,
  type Lease,
  type Session,
  type SessionLock,
  type SessionsService,
  userOf,
} from "agent-kernel/sdk";
import { type Kysely, sql } from "kysely";
import { fromEntry, rewinding, rewound, toEntries } from "./entries.ts";
import { Inbox } from "./inbox.ts";
import { MIGRATIONS, type SessionRow, type Tables } from "./tables.ts";

const LOCK_WAIT_MS = 60_000;
const MAX_NAME_LENGTH = 200;
const DEFAULT_AGENT = "main";

export interface State {
  /** Reached through the `ctx` of `activate`, so that a cancelled call can still give its lease back. */
  db: DbService;
}

type Call = Context<State>;

export function createSessions(ctx: Call): SessionsService {
  return {
    open: (options) => open(ctx, options ?? {}),
    list: () => list(ctx),
    read: (id) => read(ctx, id),
    lock: (id) => lock(ctx, id),
    unlock: (held) => unlock(ctx, held),
    append: (held, messages, options) => append(ctx, held, messages, options?.durable === true),
    rewind: async (held, length, entries = []) => append(ctx, held, [rewinding(length), ...entries], true),
    post: (name, mail) => post(ctx, name, mail?.text),
    async mail(held) {
      const mail = await new Inbox(await connect(ctx)).waitingFor(checkedLock(held));
      // Only now, as this runs at every step and there is rarely any.
      if (mail.length > 0) await find(ctx, held.session);
      return mail;
    },
    async settle(held, ids) {
      const { id } = await find(ctx, checkedLock(held).session);
      await new Inbox(await connect(ctx)).remove(id, [ids].flat().map(String));
    },
    end: (id) => end(ctx, id),
  };
}

async function open(ctx: Call, options: { name?: string; agent?: string }): Promise<Session> {
  const id = randomUUID();
  const name = checkedName("A session's name", options.name ?? id);
  const agent = checkedName("An agent's id", options.agent ?? DEFAULT_AGENT);
  const db = await connect(ctx);
  const row = await db
    .insertInto("sessions")
    .values({
      id,
      user_id: userOf(ctx.origin),
      agent_id: agent,
      name,
      open_name: name,
      created_at: Date.now(),
      fence: 0,
    })
    // An update that changes nothing, so that one statement gives the row whoever made it.
    .onConflict((conflict) => conflict.columns(["user_id", "open_name"]).doUpdateSet({ name }))
    .returningAll()
    .executeTakeFirstOrThrow();
  if (row.id === id) await ctx.hooks.fire("session.started", toSession(row));
  return toSession(row);
}

export async function list(ctx: Call): Promise<Session[]> {
  const db = await connect(ctx);
  const own = db.selectFrom("sessions").selectAll().where("user_id", "=", userOf(ctx.origin));
  return (await own.orderBy("created_at", "desc").execute()).map(toSession);
}

async function read(ctx: Call, id: string): Promise<Entry[]> {
  const { name } = await find(ctx, id);
  const db = await connect(ctx);
  const rows = await db
    .selectFrom("session_entries")
    .select("body")
    .where("session_id", "=", id)
    .orderBy("position")
    .execute();
  const messages = rows.flatMap(({ body }) => fromEntry(body) ?? []);
  const skipped = rows.length - messages.length;
  if (skipped > 0) ctx.log.warn(`Skipped ${skipped} of the entries of the session ${name} as unreadable`);
  return rewound(messages);
}

async function lock(ctx: Call, id: string): Promise<SessionLock> {
  const { name } = await find(ctx, id);
  const lease = await ctx.service("db").acquire(leaseName(id), { waitMs: LOCK_WAIT_MS });
  if (!lease) {
    throw new KernelError("CONFLICT", `Another turn has held the session ${name} for a minute`, {
      hint: "Wait for that turn or cancel it, or use another session.",
    });
  }
  try {
    await raiseFence(await connect(ctx), id, lease);
    ctx.signal.throwIfAborted();
    return { session: id, token: lease.token };
  } catch (thrown) {
    await ctx.state.db.release(lease);
    throw thrown;
  }
}

async function raiseFence(db: Kysely<Tables>, id: string, { token }: Lease): Promise<void> {
  await db
    .updateTable("sessions")
    .set({ fence: token, active_at: Date.now() })
    .where("id", "=", id)
    .where("fence", "<", token)
    .execute();
}

async function unlock(ctx: Call, held: SessionLock): Promise<void> {
  const { session, token } = checkedLock(held);
  await find(ctx, session);
  await ctx.state.db.release({ name: leaseName(session), token });
}

async function append(ctx: Call, held: SessionLock, messages: Entry[], isDurable: boolean): Promise<void> {
  const { session, token } = checkedLock(held);
  const entries = toEntries(messages);
  if (entries.length === 0) return;
  const rows = sql.join(entries.map((body, i) => sql`(${sql.lit(i)}, ${body})`));
  // One statement, so that it needs no transaction: this runs at every step of a turn.
  const { numAffectedRows } = await sql`
    with added (place, body) as (values ${rows})
    insert into session_entries (session_id, position, body)
    select id, place + (select coalesce(max(position) + 1, 0) from session_entries where session_id = id), body
    from sessions, added
    where id = ${session} and user_id = ${userOf(ctx.origin)} and fence = ${token} and open_name is not null
  `.execute(await connect(ctx));
  if (!numAffectedRows) {
    const { name, open_name } = await find(ctx, session);
    const why = open_name === null ? "has ended" : "has been taken over by another turn";
    throw new KernelError("CONFLICT", `The session ${name} ${why}`, { hint: "Send the message again." });
  }
  if (isDurable) await ctx.state.db.flush();
}

async function post(ctx: Call, name: string, text: unknown): Promise<boolean> {
  const db = await connect(ctx);
  const session = db
    .selectFrom("sessions")
    .select(["id", "fence"])
    .where("user_id", "=", userOf(ctx.origin))
    .where("open_name", "=", checkedName("A session's name", name));
  const { id, fence } = (await session.executeTakeFirst()) ?? {};
  if (id === undefined || fence === undefined) return false;
  const isRunning = async (): Promise<boolean> => {
    const lease = await ctx.state.db.acquire(leaseName(id));
    if (lease) await ctx.state.db.release(lease);
    return !lease && (await session.executeTakeFirst())?.fence === fence;
  };
  const words = text === undefined ? undefined : String(text);
  return new Inbox(db).post({ session: id, token: fence }, words, isRunning, ctx.signal);
}

async function end(ctx: Call, id: string): Promise<void> {
  await find(ctx, id);
  const db = await connect(ctx);
  const ended = await db
    .updateTable("sessions")
    .set({ open_name: null })
    .where("id", "=", id)
    .where("open_name", "is not", null)
    .returningAll()
    .executeTakeFirst();
  if (ended) await ctx.hooks.fire("session.ended", toSession(ended));
}

/** Another user's session looks like one that does not exist. */
async function find(ctx: Call, id: string): Promise<SessionRow> {
  const db = await connect(ctx);
  const row = await db
    .selectFrom("sessions")
    .selectAll()
    .where("id", "=", checkedName("A session's id", id))
    .where("user_id", "=", userOf(ctx.origin))
    .executeTakeFirst();
  if (row) return row;
  throw new KernelError("NOT_FOUND", `There is no session with the id ${id}`, {
    hint: "To see yours: kernel session list --json",
  });
}

function connect(ctx: Call): Promise<Kysely<Tables>> {
  return ctx.state.db.connect(MIGRATIONS);
}

function leaseName(id: string): string {
  return `session/${id}`;
}

function toSession(row: SessionRow): Session {
  const { id, name, user_id: user, agent_id: agent, created_at: createdAt, active_at } = row;
  return { id, name, user, agent, createdAt, activeAt: active_at ?? createdAt };
}

function checkedName(what: string, name: unknown): string {
  const fits = typeof name === "string" && name !== "" && name.length <= MAX_NAME_LENGTH;
  if (fits && !/[\p{Cc}\p{Cs}]/u.test(name)) return name;
  throw new KernelError("INVALID_INPUT", `${what} must be 1 to ${MAX_NAME_LENGTH} printable characters`);
}

function checkedLock(held: SessionLock | undefined): SessionLock {
  if (typeof held?.session === "string" && Number.isInteger(held.token) && held.token > 0) return held;
  throw new KernelError("INVALID_INPUT", "That is not a session's lock", {
    hint: "Pass what lock(id) gave.",
  });
}
