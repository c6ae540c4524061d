// Who may change the kernel through its services.
import { type Context, isOwnerInPerson, KernelError } from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { isDev, isTrusted, type Plugin } from "../plugins/plugin.ts";
import { provenanceOf } from "../policy/gate.ts";

/** Guards and audits a change that only the owner may make, and not through a plugin or a job. */
export function asOwner(host: Host, { origin, caller }: Context, change: string, subject: string): void {
  const isOwner = isOwnerInPerson(origin);
  const rule = "Only the owner, in person, may change the kernel";
  const plugin = caller?.id ?? "kernel";
  const effect = isOwner ? "allow" : "deny";
  host.journal.audit({
    effect,
    plugin,
    capability: change,
    resource: subject,
    rule,
    ...provenanceOf(origin),
  });
  if (!isOwner)
    throw new KernelError("CAPABILITY_DENIED", `${plugin} was refused ${change}`, {
      plugin,
      hint: `${rule}.`,
    });
}

/** Finds a plugin for a change, even one that was dropped in a moment ago. */
export async function toChange(
  host: Host,
  ctx: Context,
  verb: string,
  id: string,
  detail?: string,
): Promise<Plugin> {
  asOwner(host, ctx, `plugin.${verb}`, detail ? `${id} ${detail}` : id);
  await host.registry.refresh();
  return host.registry.get(id);
}

/** The same, for a change that a holder of `plugin.develop` may make to a plugin in development. */
export async function toDevelop(host: Host, ctx: Context, verb: string, id: string): Promise<Plugin> {
  if (isOwnerInPerson(ctx.origin)) return toChange(host, ctx, verb, id);
  await host.registry.refresh();
  const plugin = host.registry.plugins.get(id);
  if (!plugin || !isDev(plugin) || isTrusted(host, plugin)) return toChange(host, ctx, verb, id);
  await ctx.authorize("plugin.develop", id);
  return plugin;
}
