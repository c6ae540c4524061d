import { type Context, KernelError, provenanceIn, unlessAbsent, userOf } from "agent-kernel/sdk";
import type { SelectQueryBuilder } from "kysely";
import { connect, type Database, type Tables } from "./tables.ts";
import { assertFits, type Board, blockersOf, type Changes, find, isOpen, type Task } from "./task.ts";

const MAX_TASKS = 10_000;
const BLANK = {
  title: "",
  notes: "",
  state: "todo" as const,
  labels: [],
  assignee: "",
  after: [],
  provenance: [],
};

/** A task, and what it waits for as things stand. */
export type Shown = Task & { blockedBy: number[] };

export interface Filter extends Pick<Changes, "state" | "labels" | "assignee"> {
  /** Only those that can be started. */
  ready?: boolean;
  /** The finished ones too. */
  all?: boolean;
}

export async function list(
  ctx: Context,
  { state, labels = [], assignee, ready, all }: Filter,
): Promise<Shown[]> {
  const board = await load(await connect(ctx), ctx);
  const isSame = (a: string, b: string): boolean => a.toLowerCase() === tidy(b).toLowerCase();
  return [...board.values()]
    .map((task) => shown(task, board))
    .filter(
      (task) =>
        (state ? task.state === state : all || isOpen(task)) &&
        labels.every((label) => task.labels.some((each) => isSame(each, label))) &&
        (!assignee || isSame(task.assignee, assignee)) &&
        (!ready || (task.state === "todo" && task.blockedBy.length === 0)),
    );
}

export async function get(ctx: Context, id: number | undefined): Promise<Shown> {
  const board = await loadAround(await connect(ctx), ctx, id);
  return shown(find(board, id), board);
}

/** Changes a task, or with no id adds one. */
export async function save(ctx: Context, id: number | undefined, changes: Changes): Promise<Shown> {
  await vet(ctx, changes);
  return (await connect(ctx)).transaction().execute(async (db) => {
    const board = await loadFor(db, ctx, id, changes);
    const old = id === undefined ? { ...BLANK, id: await nextId(db, ctx) } : find(board, id);
    // A 0 stands for none, as a command line cannot give an empty list.
    const after = changes.after?.filter((each) => each !== 0) ?? old.after.filter((each) => board.has(each));
    const task: Task = {
      id: old.id,
      title: tidy(changes.title ?? old.title),
      notes: changes.notes ?? old.notes,
      state: changes.state ?? old.state,
      assignee: tidy(changes.assignee ?? old.assignee),
      updatedAt: new Date().toISOString(),
      labels: [...new Set((changes.labels ?? old.labels).map(tidy).filter(Boolean))],
      after: [...new Set(after)],
      provenance: provenanceIn([...old.provenance, ...ctx.origin.labels]),
    };
    assertFits(task, board);
    await store(db, ctx, task.id, task);
    return shown(task, board);
  });
}

/** Its number stays taken, so that nothing comes to wait for another task by it. */
export async function remove(ctx: Context, id: number): Promise<Task> {
  const task = await get(ctx, id);
  await store(await connect(ctx), ctx, id, null);
  return task;
}

/** A later turn may take a task for its instructions. */
async function vet(ctx: Context, { title = "", notes = "" }: Changes): Promise<void> {
  if (!ctx.origin.labels.includes("delegated") || title + notes === "") return;
  await ctx
    .service("scan")
    .vet({ name: "task.md", text: `${title}\n${notes}` })
    .catch(unlessAbsent());
}

function rowsOf(db: Database, { origin }: Context): SelectQueryBuilder<Tables, "tasks", object> {
  return db.selectFrom("tasks").where("user_id", "=", userOf(origin));
}

/** The whole board, or those of `ids` that are on it. */
async function load(db: Database, ctx: Context, ids?: readonly number[]): Promise<Board> {
  const all = rowsOf(db, ctx).where("body", "<>", "null").select(["id", "body"]).orderBy("id");
  // PostgreSQL refuses an empty list, and a number that the column could not hold.
  const possible = ids?.filter((id) => id > 0 && id < 2 ** 31);
  if (possible?.length === 0) return new Map();
  const rows = await (possible ? all.where("id", "in", possible) : all).execute();
  return new Map(rows.map(({ id, body }) => [id, JSON.parse(body)]));
}

/** What a change is checked against. Only a new `after` on an old task can close a circle, through any others. */
function loadFor(db: Database, ctx: Context, id: number | undefined, { after }: Changes): Promise<Board> {
  if (id === undefined) return load(db, ctx, after ?? []);
  return after ? load(db, ctx) : loadAround(db, ctx, id);
}

/** A task and those that it comes after. */
async function loadAround(db: Database, ctx: Context, id = 0): Promise<Board> {
  const own = await load(db, ctx, [id]);
  return new Map([...own, ...(await load(db, ctx, own.get(id)?.after ?? []))]);
}

/** Throws if the board is full, which it cannot be before so many numbers are taken. */
async function nextId(db: Database, ctx: Context): Promise<number> {
  const rows = rowsOf(db, ctx).select("id");
  const last = (await rows.orderBy("id", "desc").limit(1).executeTakeFirst())?.id ?? 0;
  const isFull =
    last >= MAX_TASKS &&
    (await rows
      .where("body", "<>", "null")
      .limit(1)
      .offset(MAX_TASKS - 1)
      .executeTakeFirst());
  if (!isFull) return last + 1;
  throw new KernelError("LIMIT_EXCEEDED", `A board holds ${MAX_TASKS} tasks`, {
    hint: "To remove one: kernel task remove ID",
  });
}

async function store(db: Database, { origin }: Context, id: number, task: Task | null): Promise<void> {
  const body = JSON.stringify(task);
  await db
    .insertInto("tasks")
    .values({ user_id: userOf(origin), id, body })
    .onConflict((conflict) => conflict.columns(["user_id", "id"]).doUpdateSet({ body }))
    .execute();
}

function shown(task: Task, board: Board): Shown {
  return { ...task, blockedBy: blockersOf(task, board) };
}

function tidy(text: string): string {
  return text.normalize().replace(/\s+/g, " ").trim();
}
