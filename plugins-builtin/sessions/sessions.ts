import { randomUUID } from "node:crypto";
import {
  type Entry,
  KernelError,
  type Lease,
  type Mail,
  type Session,
  type SessionLock,
  type SessionsService,
} from "agent-kernel/sdk";
import { type Kysely, sql } from "kysely";
import { rewinding, toEntries } from "./entries.ts";
import { Inbox } from "./inbox.ts";
import {
  type Call,
  checkedName,
  connect,
  find,
  holderOf,
  isLocked,
  isShortName,
  leaseName,
  leaseOf,
  logOf,
  named,
  own,
  toSession,
} from "./rows.ts";
import type { Tables } from "./tables.ts";

const LOCK_WAIT_MS = 60_000;
const DEFAULT_AGENT = "main";

export function createSessions(ctx: Call): SessionsService {
  return {
    open: (options) => open(ctx, options ?? {}),
    find: (name) => named(ctx, name).then((row) => row && toSession(row)),
    list: async () => (await (await own(ctx)).query.orderBy("created_at", "desc").execute()).map(toSession),
    read: (id) => read(ctx, id),
    lock: (id) => lock(ctx, id),
    unlock: (held) => unlock(ctx, held),
    append: (held, messages, options) => append(ctx, held, messages, options?.durable === true),
    rewind: async (held, length, entries = []) => append(ctx, held, [rewinding(length), ...entries], true),
    post: (name, sent) => post(ctx, name, sent?.text),
    mail: (held) => mail(ctx, held),
    async settle(held, ids) {
      const { id } = await find(ctx, checkedLock(held).session);
      await new Inbox(await connect(ctx)).remove(id, [ids].flat().map(String));
    },
    end: (id) => end(ctx, id),
  };
}

async function open(
  ctx: Call,
  options: { name?: string; agent?: string; delegatedBy?: string; isBackground?: boolean },
): Promise<Session> {
  const id = randomUUID();
  const name = checkedName("A session's name", options.name ?? id);
  const agent = checkedName("An agent's id", options.agent ?? DEFAULT_AGENT);
  // A new session of this name would hide the one that is listed under it.
  const listed = isShortName(name) ? await named(ctx, name) : undefined;
  if (listed) return toSession(listed);
  const db = await connect(ctx);
  const row = await db
    .insertInto("sessions")
    .values({
      id,
      user_id: holderOf(ctx),
      agent_id: agent,
      name,
      open_name: name,
      created_at: Date.now(),
      active_at: Date.now(),
      fence: 0,
      ...(options.isBackground && { is_delegated: 1 }),
      ...(options.delegatedBy && {
        parent_id: checkedName("A session's id", options.delegatedBy),
        is_delegated: 1,
      }),
    })
    // An update that changes nothing, so that one statement gives the row whoever made it.
    .onConflict((conflict) => conflict.columns(["user_id", "open_name"]).doUpdateSet({ name }))
    .returningAll()
    .executeTakeFirstOrThrow();
  if (row.id === id) await ctx.hooks.fire("session.started", toSession(row));
  return toSession(row);
}

async function read(ctx: Call, id: string): Promise<Entry[]> {
  return (await logOf(ctx, await find(ctx, id))).map(({ entry }) => entry);
}

export async function lock(ctx: Call, id: string): Promise<SessionLock> {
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
    .set({ fence: token, active_at: Date.now(), is_stale: 1 })
    .where("id", "=", id)
    .where("fence", "<", token)
    .execute();
}

async function unlock(ctx: Call, held: SessionLock): Promise<void> {
  await find(ctx, checkedLock(held).session);
  await ctx.state.db.release(leaseOf(held));
}

async function append(ctx: Call, held: SessionLock, messages: Entry[], isDurable: boolean): Promise<void> {
  const { session, token } = checkedLock(held);
  const entries = toEntries(messages);
  if (entries.length === 0) return;
  const rows = sql.join(entries.map((body, i) => sql`(${sql.lit(i)}, ${body})`));
  // One statement, so that it needs no transaction: this runs at every step of a turn.
  const { numAffectedRows } = await sql`
    with added (place, body) as (values ${rows})
    insert into session_entries (session_id, position, body, created_at)
    select id, place + (select coalesce(max(position) + 1, 0) from session_entries where session_id = id), body, ${Date.now()}
    from sessions, added
    where id = ${session} and user_id = ${holderOf(ctx)} and fence = ${token} and open_name is not null
  `.execute(await connect(ctx));
  if (!numAffectedRows) {
    const { name, open_name } = await find(ctx, session);
    const why = open_name === null ? "has ended" : "has been taken over by another turn";
    throw new KernelError("CONFLICT", `The session ${name} ${why}`, { hint: "Send the message again." });
  }
  if (isDurable) await ctx.state.db.flush();
}

async function post(ctx: Call, name: string, text: unknown): Promise<boolean> {
  const session = await named(ctx, checkedName("A session's name", name));
  if (!session) return false;
  const { id, fence } = session;
  const isRunning = async (): Promise<boolean> =>
    (await isLocked(ctx, id)) && (await named(ctx, name))?.fence === fence;
  const words = text === undefined ? undefined : String(text);
  return new Inbox(await connect(ctx)).post({ session: id, token: fence }, words, isRunning, ctx.signal);
}

async function mail(ctx: Call, held: SessionLock): Promise<Mail[]> {
  // A turn whose lease is lost must stop, as another may already have the session.
  if ((await ctx.state.db.signalOf(leaseOf(checkedLock(held)))).aborted) return [{ id: "lost" }];
  const waiting = await new Inbox(await connect(ctx)).waitingFor(held);
  // Whose session it is, is checked only now: this runs at every step, and there is rarely any.
  if (waiting.length > 0) await find(ctx, held.session);
  return waiting;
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

function checkedLock(held: SessionLock | undefined): SessionLock {
  if (typeof held?.session === "string" && Number.isInteger(held.token) && held.token > 0) return held;
  throw new KernelError("INVALID_INPUT", "That is not a session's lock", {
    hint: "Pass what lock(id) gave.",
  });
}
