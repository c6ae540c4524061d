import path from "node:path";
import { assertOwner, type Context, KernelError } from "agent-kernel/sdk";

export const DEFAULT = "default";
export const DATABASE = "data/db/kernel.db";
const NOT_A_NAME = /^\.{0,2}$|\\/;
const PRIVATE = /^\.(git|env.*|npmrc|netrc|ssh|aws)$/i;

/** The running profile's home, that of the default one, and the kernel's version. Throws for anyone but the owner. */
export async function homes(ctx: Context): Promise<{ home: string; firstHome: string; version: string }> {
  assertOwner(ctx.origin, "work on profiles and backups");
  return ctx.service("plugins").about();
}

export async function homeOf(ctx: Context, name: string): Promise<string> {
  const { firstHome } = await homes(ctx);
  if (name.toLowerCase() === DEFAULT) return firstHome;
  if (/^[a-z\d][\w-]{0,39}$/i.test(name)) return path.join(firstHome, "profiles", name.toLowerCase());
  throw new KernelError("INVALID_INPUT", `${JSON.stringify(name.slice(0, 60))} cannot name a profile`, {
    hint: "Use up to 40 of a to z, digits, - and _.",
  });
}

export function nameOf({ home, firstHome }: { home: string; firstHome: string }): string {
  return home === firstHome ? DEFAULT : path.basename(home);
}

/** Whether a path in a home, with `/`, says how the agent behaves. All else is the user's data, or their secrets. */
export function isShareable(file: string): boolean {
  const [top = "", name = "", inner = ""] = file.toLowerCase().split("/");
  if (file.split("/").some((part) => NOT_A_NAME.test(part) || PRIVATE.test(part))) return false;
  if (top === "agents") return !name.startsWith(".") && !["memory", "workspace"].includes(inner);
  return (
    file === "config.yaml" ||
    (["skills", "workflows", "skins", "plugins"].includes(top) && !name.startsWith("."))
  );
}

export async function confirm(ctx: Context, title: string, detail: string): Promise<void> {
  const outcome = await ctx.service("asks").ask({ kind: "confirm", title, detail });
  if (outcome.answered && outcome.answer === true) return;
  if (outcome.answered || outcome.reason !== "nobody")
    throw new KernelError("CANCELLED", "Nothing was changed");
  throw new KernelError("CANCELLED", "Nothing was changed: it needs your yes", {
    hint: `${title}\n${detail}\nTo go on, add --yes.`,
  });
}
