import type { Context, Fault, PluginInfo } from "agent-kernel/sdk";

const MAX_NAMES = 10;

/** Why a plugin does not run, in words that name it. */
export function reasonOf({ id, reason }: PluginInfo): string | undefined {
  if (!reason) return undefined;
  return reason.startsWith(`${id} `) ? reason : `${id}: ${reason}`;
}

/** Whether a problem of the config stops one of these plugins, and so is said under that one. */
export function stopsAny(problem: string, plugins: PluginInfo[]): boolean {
  return plugins.some(({ error }) => error && problem.endsWith(error.message));
}

/** Whoever dropped it in would otherwise wait for it in vain. */
export async function passedOver(ctx: Context): Promise<Fault[]> {
  const { names, hint } = await ctx.service("plugins").passedOver();
  if (names.length === 0) return [];
  const more = names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : "";
  const message = `Not a plugin, and so passed over in plugins/: ${names.slice(0, MAX_NAMES).join(", ")}${more}`;
  return [{ message, fix: `${hint} A single script goes in plugins/NAME/tools/.`, isWarning: true }];
}
