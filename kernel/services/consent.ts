import type { PluginRecord } from "../../schemas/plugins.ts";
import { type Consent, type Context, isOwnerInPerson, KernelError } from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { wantsOf } from "../plugins/grants.ts";
import type { Plugin } from "../plugins/plugin.ts";
import { provenanceOf } from "../policy/gate.ts";

/** The record after the owner's answer. What the plugin no longer wants is dropped, and needs a new yes. */
export function withConsent(
  host: Host,
  { version, kind }: Plugin,
  record: PluginRecord,
  { consent, trust }: Consent,
): PluginRecord {
  if (kind !== "folder") return record;
  const trusted = (trust ?? record.trusted) || undefined;
  if (!version) return { ...record, trusted };
  const agreed = [...(record.consented ?? []), ...(Array.isArray(consent) ? consent : [])];
  const consented = wantsOf(host, version).filter((want) => consent === true || agreed.includes(want));
  return { ...record, consented, trusted };
}

/** Guards and audits a change that only the owner may make, and not through a plugin or a job. */
export async function asOwner(
  host: Host,
  { origin, caller }: Context,
  change: string,
  subject: string,
): Promise<void> {
  const isOwner = isOwnerInPerson(origin);
  const rule = "Only the owner, in person, may change the kernel";
  const plugin = caller?.id ?? "kernel";
  const effect = isOwner ? "allow" : "deny";
  await host.journal.audit({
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
