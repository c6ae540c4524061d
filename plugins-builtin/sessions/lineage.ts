import { randomUUID } from "node:crypto";
import { KernelError, type Session, unlessAbsent } from "agent-kernel/sdk";
import {
  type Call,
  checkedName,
  connect,
  find,
  holderOf,
  leaseOf,
  logOf,
  lookUp,
  named,
  own,
  toSession,
} from "./rows.ts";
import { indexing } from "./searching.ts";
import { lock } from "./sessions.ts";
import type { SessionRow } from "./tables.ts";
import { lineOf, titled } from "./titles.ts";

const BACKGROUND_MS = 30 * 86_400_000;
const ROWS_A_STATEMENT = 500;

export type Branch = Session & { depth: number };

export async function rename(
  ctx: Call,
  given: string,
  changes: { to?: string; title?: string },
): Promise<Session> {
  const { to, title } = changes;
  if (to === undefined && title === undefined)
    throw new KernelError("INVALID_INPUT", "Give a new name, or --title");
  const { id, open_name } = await lookUp(ctx, given);
  if (to !== undefined && to !== open_name) await assertFree(ctx, to);
  const values = {
    ...(to !== undefined && { name: to, open_name: open_name && to }),
    ...(title !== undefined && { title: lineOf(title) ? JSON.stringify(lineOf(title, 200)) : null }),
  };
  await (await connect(ctx)).updateTable("sessions").set(values).where("id", "=", id).execute();
  return titled(ctx, await find(ctx, id));
}

/** A new session with the messages of another, or with those before the one at a position. */
export async function fork(
  ctx: Call,
  given: string,
  { to, before = Infinity }: { to?: string; before?: number },
): Promise<Session> {
  const parent = await lookUp(ctx, given);
  const id = randomUUID();
  const name = to ?? id;
  await assertFree(ctx, name);
  const copies = (await logOf(ctx, parent))
    .filter(({ position }) => position < before)
    .map(({ entry, time }, position) => ({
      session_id: id,
      position,
      body: JSON.stringify(entry),
      created_at: time,
    }));
  const now = Date.now();
  await (await connect(ctx)).transaction().execute(async (db) => {
    const { user_id, agent_id, title } = parent;
    const row = {
      id,
      user_id,
      agent_id,
      title,
      name,
      open_name: name,
      created_at: now,
      active_at: now,
      fence: 0,
    };
    await db
      .insertInto("sessions")
      .values({ ...row, parent_id: parent.id, indexed_from: copies.length })
      .execute();
    for (let at = 0; at < copies.length; at += ROWS_A_STATEMENT)
      await db
        .insertInto("session_entries")
        .values(copies.slice(at, at + ROWS_A_STATEMENT))
        .execute();
  });
  const session = await titled(ctx, await find(ctx, id));
  await ctx.hooks.fire("session.started", session);
  return session;
}

/** A session's whole family, each before those that came of it. */
export async function tree(ctx: Call, given?: string): Promise<Branch[]> {
  let root = await lookUp(ctx, given);
  for (let above = await parentOf(ctx, root); above; above = await parentOf(ctx, above)) root = above;
  const branches: Branch[] = [];
  const waiting = [{ row: root, depth: 0 }];
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const { row, depth } = next;
    branches.push({ ...(await titled(ctx, row)), depth });
    waiting.push(
      ...(await childrenOf(ctx, row)).reverse().map((child) => ({ row: child, depth: depth + 1 })),
    );
  }
  return branches;
}

/** Each run of a job has a session, so they would pile up. */
export async function removeOldBackground(ctx: Call): Promise<void> {
  const background = (await own(ctx)).query.where("is_delegated", "=", 1).where("parent_id", "is", null);
  for (const row of await background
    .where("active_at", "<", Date.now() - BACKGROUND_MS)
    .limit(100)
    .execute())
    await remove(ctx, row);
}

/** With it go the sessions of its sub-agents. Its forks stay, and move up. */
export async function remove(ctx: Call, row: SessionRow): Promise<Session> {
  const held = await lock(ctx, row.id);
  try {
    const children = await childrenOf(ctx, row);
    for (const child of children.filter(({ is_delegated }) => is_delegated)) await remove(ctx, child);
    await indexing(ctx, () => erase(ctx, row, children));
  } finally {
    await ctx.state.db.release(leaseOf(held));
  }
  await ctx.state.db.erase();
  await ctx.hooks.fire("session.deleted", toSession(row));
  return toSession(row);
}

async function erase(ctx: Call, { id, parent_id }: SessionRow, children: SessionRow[]): Promise<void> {
  const db = await connect(ctx);
  // What its forks have copied was found through it, so they are indexed afresh.
  await db
    .updateTable("sessions")
    .set({ indexed_from: 0, is_stale: 1 })
    .where("user_id", "=", holderOf(ctx))
    .where("parent_id", "=", id)
    .execute();
  for (const source of [id, ...children.map((child) => child.id)]) {
    await ctx
      .service("search")
      .remove({ space: holderOf(ctx), source })
      .catch(unlessAbsent());
  }
  await db.transaction().execute(async (trx) => {
    await trx
      .updateTable("sessions")
      .set({ parent_id })
      .where("user_id", "=", holderOf(ctx))
      .where("parent_id", "=", id)
      .execute();
    for (const table of ["session_entries", "session_mail"] as const)
      await trx.deleteFrom(table).where("session_id", "=", id).execute();
    await trx.deleteFrom("sessions").where("id", "=", id).execute();
  });
}

async function parentOf(ctx: Call, { parent_id }: SessionRow): Promise<SessionRow | undefined> {
  return parent_id ? (await own(ctx)).query.where("id", "=", parent_id).executeTakeFirst() : undefined;
}

async function childrenOf(ctx: Call, { id }: SessionRow): Promise<SessionRow[]> {
  return (await own(ctx)).query.where("parent_id", "=", id).orderBy("created_at").execute();
}

async function assertFree(ctx: Call, name: string): Promise<void> {
  if (await named(ctx, checkedName("A session's name", name)))
    throw new KernelError("CONFLICT", `There is a session ${name} already`, { hint: "Choose another name." });
}
