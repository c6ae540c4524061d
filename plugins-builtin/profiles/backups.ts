import path from "node:path";
import { type Context, KernelError } from "agent-kernel/sdk";
import { label, pack, swap, unpack } from "./disk/archives.ts";
import { copyTree, createHome, read, staged, write } from "./disk/trees.ts";
import { confirm, DATABASE, homeOf, homes, isShareable, nameOf } from "./homes.ts";

/** What is no part of a home's state, and so is neither saved nor replaced. */
const KEPT = ["cache", "logs", "trash", "profiles"];
/** The homes of jailed commands are caches, and can be large. */
const LEFT_OUT = /^(data\/(db\/kernel\.db.*|shell)|[^/]*\.lock)$|(^|\/)\.[\da-f-]{36}\.tmp$/;
const SECRETS = ["secrets.json", "secrets.key"];
/** An install or a new secret changes several files. If one of these differs after a copy, that is made again. */
const WITNESSES = ["config.yaml", "plugins.yaml", ...SECRETS];
const MAX_TRIES = 5;

export async function backup(
  ctx: Context,
  { file: given, secrets = true }: { file?: string; secrets?: boolean },
): Promise<{ file: string; bytes: number; hasSecrets: boolean }> {
  const about = await homes(ctx);
  const stamp = new Date().toISOString().slice(0, 19).replace(/\D/g, "");
  const file = path.resolve(
    ctx.origin.mounts.workspace ?? "",
    given ?? `kernel-${nameOf(about)}-${stamp}.tgz`,
  );
  return staged(path.join(about.home, "cache"), async (stage) => {
    const copy = await copyOfHome(ctx, about.home, stage, (each) => secrets || !SECRETS.includes(each));
    label(copy, about.version);
    return { file, bytes: await pack(copy, file), hasSecrets: !!read(copy, "secrets.json") };
  });
}

export async function restore(
  ctx: Context,
  { file: given, into, yes }: { file: string; into?: string; yes?: boolean },
): Promise<{ home: string; time: string; old?: string }> {
  const file = path.resolve(ctx.origin.mounts.workspace ?? "", given);
  if (into !== undefined) {
    const home = await homeOf(ctx, into);
    let time = "";
    await createHome(home, async (stage) => (time = await unpack(file, stage)));
    return { home, time };
  }
  const { home } = await homes(ctx);
  // A damaged database is a reason to restore, and no server can be running on it.
  const mayRestore = await ctx
    .service("db")
    .acquire("serve")
    .then(Boolean, () => true);
  if (!mayRestore)
    throw new KernelError("CONFLICT", "kernel serve is running on this home", {
      hint: "Stop it first, or restore beside it: --into NAME",
    });
  return staged(path.join(home, "cache"), async (stage) => {
    const time = await unpack(file, stage);
    if (!yes)
      await confirm(
        ctx,
        `Replace all that is in ${home}?`,
        `The backup is from ${time}. What is there now goes into its trash, for 30 days.`,
      );
    // A backup that was made without secrets leaves those that are here.
    const kept = read(stage, "secrets.json") ? KEPT : [...KEPT, ...SECRETS];
    return { home, time, old: swap(home, stage, kept) };
  });
}

/** With the settings, plugins and secrets of the running profile, and with `all` its data too. */
export async function clone(ctx: Context, name: string, all = false): Promise<string> {
  const [{ home }, target] = [await homes(ctx), await homeOf(ctx, name)];
  const isSetting = (file: string): boolean =>
    isShareable(file) || /^(plugins\.yaml|secrets\.\w+|settings(\/.*)?|plugins\/[^.].*)$/.test(file);
  await createHome(target, (stage) =>
    all
      ? staged(path.join(home, "cache"), async (scratch) =>
          copyTree(await copyOfHome(ctx, home, scratch, () => true), stage, () => true),
        )
      : copyTree(home, stage, isSetting),
  );
  return target;
}

/** The database goes first, so that every file that it speaks of is there. Gives the copy's folder. */
async function copyOfHome(
  ctx: Context,
  home: string,
  stage: string,
  isWanted: (file: string) => boolean,
): Promise<string> {
  for (let tries = 1; tries <= MAX_TRIES; tries++) {
    const copy = path.join(stage, String(tries));
    const before = WITNESSES.map((file) => String(read(home, file)));
    write(copy, DATABASE, "");
    await ctx.service("db").snapshot(path.join(copy, DATABASE));
    copyTree(home, copy, (file) => !KEPT.includes(file) && !LEFT_OUT.test(file) && isWanted(file));
    if (WITNESSES.every((file, i) => String(read(home, file)) === before[i])) return copy;
  }
  throw new KernelError("CONFLICT", "The settings kept changing while the home was copied", {
    hint: "Try again.",
  });
}
