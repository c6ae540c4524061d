import { hash } from "node:crypto";
import {
  KernelError,
  type Origin,
  sessionOf,
  shellWord,
  type TurnChange,
  type TurnUndoing,
} from "agent-kernel/sdk";
import { all, type Checkpoint, expire, get, put } from "./catalogue.ts";
import type { Change } from "./shadow.ts";
import { describeRestored } from "./wording.ts";
import { type Call, restore, snapshot, withShadow } from "./workspace.ts";

const DAY_MS = 86_400_000;
/** A UUID or a hash. */
const UNIQUE = /[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}/;

export async function before(change: TurnChange, ctx: Call): Promise<TurnChange | undefined> {
  const { turn, prompt, notices } = change;
  const id = idOf(turn, sessionOf(ctx.origin));
  const workspace = ctx.origin.mounts.workspace as string;
  // What a sub-agent changes is a part of the turn above it.
  if (idsIn(ctx.origin).some((each) => ctx.state.open.has(each))) return undefined;
  // Whoever may not read the workspace has no tool that changes it.
  if (!(await ctx.can("resource.search", "."))) return undefined;
  try {
    await ctx.pauseDeadlines(() =>
      withShadow(ctx, workspace, async (shadow) => {
        const earlier = await get(ctx, id);
        if (earlier?.mayGoOn && (await isLatest(ctx, earlier)))
          return put(ctx, { ...earlier, after: undefined });
        const label = prompt.trim().slice(0, 100).toWellFormed();
        const before = await snapshot(ctx, shadow);
        await put(ctx, { id, workspace, label, time: Date.now(), before, mayGoOn: true });
      }),
    );
    ctx.state.open.add(id);
    return undefined;
  } catch (thrown) {
    ctx.signal.throwIfAborted();
    const notice = `This turn's changes to files cannot be undone: ${KernelError.from(thrown).message}`;
    return { ...change, notices: [...notices, notice] };
  }
}

export async function after(turn: string, hasFailed: boolean, ctx: Call): Promise<void> {
  const id = idOf(turn, sessionOf(ctx.origin));
  if (!ctx.state.open.delete(id)) return;
  await ctx.pauseDeadlines(async () => {
    const checkpoint = await get(ctx, id);
    if (!checkpoint) return;
    await withShadow(ctx, checkpoint.workspace, async (shadow) =>
      put(ctx, { ...checkpoint, after: await snapshot(ctx, shadow, checkpoint.before), mayGoOn: hasFailed }),
    );
    await forgetOld(ctx);
  });
}

export async function takeBack(undoing: TurnUndoing, ctx: Call): Promise<TurnUndoing> {
  if (undoing.refusal) return undoing;
  return ctx
    .pauseDeadlines(() => restoreTurn(undoing, ctx))
    .then(
      (notice) => ({ ...undoing, notices: [...undoing.notices, notice] }),
      (thrown) => ({ ...undoing, refusal: KernelError.from(thrown).toJSON() }),
    );
}

/** Only the files that the turn changed go back, and none if that would drop a later change to one of them. */
async function restoreTurn({ turn, isForced }: TurnUndoing, ctx: Call): Promise<string> {
  // Some stored checkpoints go by the turn's id alone.
  const checkpoint = (await get(ctx, idOf(turn, sessionOf(ctx.origin)))) ?? (await get(ctx, turn));
  if (!checkpoint) return "It has no checkpoint, so no file was changed.";
  const { workspace, before, after } = checkpoint;
  if (workspace !== ctx.origin.mounts.workspace)
    throw new KernelError("CONFLICT", `That turn worked in ${workspace}`, {
      hint: `First: cd ${shellWord(workspace)}`,
    });

  return withShadow(ctx, workspace, async (shadow) => {
    const pathsOf = async (from: string, to: string): Promise<Set<string>> =>
      new Set((await shadow.changes(from, to)).map(({ path }) => path));
    async function pick(changes: Change[], now: string): Promise<Change[]> {
      const [ofTurn, since] = [await pathsOf(before, after ?? now), await pathsOf(after ?? before, now)];
      const picked = changes.filter(({ path }) => ofTurn.has(path));
      const clashes = picked.filter(({ path }) => since.has(path)).map(({ path }) => path);
      if (clashes.length === 0 || isForced) return picked;
      const why = after ? "changed again since that turn" : "changed, perhaps after that turn was cut off";
      throw new KernelError("CONFLICT", `${clashes.slice(0, 10).join(", ")} ${why}`, {
        hint: "Nothing was taken back. To do it anyway, after a checkpoint of the files as they are, add --force.",
      });
    }
    return describeRestored(await restore(ctx, shadow, checkpoint, pick));
  });
}

/** Callers may choose a turn's id, so two sessions can have the same. A unique one also holds in a session's forks. */
function idOf(turn: string, session?: string): string {
  return UNIQUE.test(turn) ? turn : hash("sha256", `${session} ${turn}`).slice(0, 32);
}

/** Those of the turn, and of the turns that it is a sub-agent of. */
function idsIn({ labels }: Origin): string[] {
  const named = (kind: string): string[] =>
    labels.flatMap((label) => (label.startsWith(kind) ? [label.slice(kind.length)] : []));
  return named("turn:").flatMap((turn) => named("session:").map((session) => idOf(turn, session)));
}

/** Going back puts a later one on top, as does any other turn's change, which must not count as this one's. */
async function isLatest(ctx: Call, { id }: Checkpoint): Promise<boolean> {
  return (await all(ctx)).find(({ workspace }) => workspace === ctx.origin.mounts.workspace)?.id === id;
}

async function forgetOld(ctx: Call): Promise<void> {
  const cutOff = Date.now() - ctx.config.get<number>("days") * DAY_MS;
  const expired = await expire(ctx, { cutOff, due: cutOff - DAY_MS });
  for (const workspace of new Set(expired.map((each) => each.workspace))) {
    await withShadow(ctx, workspace, async (shadow) => {
      const kept = (await all(ctx)).filter((each) => each.workspace === workspace);
      await shadow.keepOnly(new Set(kept.flatMap(({ before, after }) => [before, after ?? before])));
    });
  }
}
