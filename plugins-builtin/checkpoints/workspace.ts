import { posix } from "node:path";
import { type Context, KernelError } from "agent-kernel/sdk";
import { type Checkpoint, put } from "./catalogue.ts";
import { type Change, Shadow } from "./shadow.ts";

const LEASE_MS = 120_000;
const IGNORE_FILE = /(^|\/)\.(git|rg)?ignore$/;

export interface State {
  own: Context;
  /** The ids of the running turns' checkpoints. */
  open: Set<string>;
}

export type Call = Context<State>;

export interface Restored {
  changes: Pick<Change, "path" | "status">[];
  /** The checkpoint of the files as they were just before. */
  saved?: string;
}

/** Runs `work` as the only user of a workspace's store, in any process. */
export async function withShadow<T>(
  ctx: Call,
  workspace: string,
  work: (shadow: Shadow) => Promise<T>,
): Promise<T> {
  const db = ctx.state.own.service("db");
  const lease = await db.acquire(`checkpoints/${workspace}`.slice(-200), { waitMs: LEASE_MS });
  if (!lease)
    throw new KernelError("CONFLICT", "another turn has been saving this workspace for two minutes");
  try {
    return await work(await Shadow.open(ctx.state.own, workspace));
  } finally {
    await db.release(lease);
  }
}

/** The files as they are now. One that `since` has is kept even if git has come to ignore it. */
export async function snapshot(ctx: Call, shadow: Shadow, since?: string): Promise<string> {
  return shadow.save([...(await visibleFiles(ctx)), ...(since ? await shadow.filesOf(since) : [])]);
}

/** Puts the files back as they were at a checkpoint: those that `pick` chooses of the differences. */
export async function restore(
  ctx: Call,
  shadow: Shadow,
  { id, workspace, before }: Checkpoint,
  pick: (changes: Change[], now: string) => Promise<Change[]>,
): Promise<Restored> {
  const now = await snapshot(ctx, shadow, before);
  const picked = await pick(await shadow.changes(before, now), now);
  if (picked.length === 0) return { changes: [] };
  const saved = crypto.randomUUID();
  await put(ctx, {
    id: saved,
    workspace,
    label: `Going back to ${id.slice(0, 8)}`,
    time: Date.now(),
    before: now,
  });

  // A file may look new only because it was ignored then, so the ignore files go back first.
  const isRule = ({ path }: Change): boolean => IGNORE_FILE.test(path);
  const others = picked.filter(({ status }) => status !== "added");
  await writeBack(ctx, shadow, others.filter(isRule));
  const visible = new Set(picked.some(isRule) ? await visibleFiles(ctx) : picked.map(({ path }) => path));
  const added = picked.filter(({ status, path }) => status === "added" && visible.has(path));
  // Deleting comes first, as a new folder may stand where a file was.
  await deleteAll(ctx, added);
  await writeBack(
    ctx,
    shadow,
    others.filter((each) => !isRule(each)),
  );
  return { changes: [...others, ...added].map(({ path, status }) => ({ path, status })), saved };
}

async function writeBack(ctx: Context, shadow: Shadow, changes: Change[]): Promise<void> {
  for await (const [{ path, status, mode }, content] of shadow.contents(changes)) {
    // A link or an empty folder may have taken its place.
    if (status === "deleted") await tryToDelete(ctx, path);
    await ctx.resources.write(path, content, { isExecutable: mode === "100755" });
  }
}

/** As git does, with the folders that this leaves empty. Each is tried once, as a try looks at all that is in it. */
async function deleteAll(ctx: Context, files: Change[]): Promise<void> {
  const folders = new Set<string>();
  for (const { path } of files) {
    await ctx.resources.delete(path);
    for (let folder = posix.dirname(path); folder !== "."; folder = posix.dirname(folder))
      folders.add(folder);
  }
  const occupied = new Set<string>();
  for (const folder of [...folders].sort((a, b) => b.length - a.length))
    if (occupied.has(folder) || !(await tryToDelete(ctx, folder))) occupied.add(posix.dirname(folder));
}

function tryToDelete({ resources }: Context, path: string): Promise<boolean> {
  return resources.delete(path).then(
    () => true,
    () => false,
  );
}

/** What git does not ignore, and the policy lets be read without a question. */
async function visibleFiles(ctx: Context): Promise<string[]> {
  const most = ctx.config.get<number>("maxFiles");
  const { matches } = await ctx.resources.search(".", {
    query: "",
    namesOnly: true,
    skipsIgnored: true,
    limit: most + 1,
  });
  if (matches.length <= most) return matches.map(({ filePath }) => filePath);
  throw new KernelError(
    "LIMIT_EXCEEDED",
    `the workspace has over ${most} files that git does not ignore (checkpoints.maxFiles)`,
  );
}
