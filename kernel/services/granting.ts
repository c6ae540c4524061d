import { type PluginRecord, pluginsSchema } from "../../schemas/plugins.ts";
import {
  type Consent,
  type Context,
  isOwnerInPerson,
  KernelError,
  type PluginInfo,
  type PluginsService,
} from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { clearFailure } from "../plugins/failures.ts";
import { grantOf, wantsOf } from "../plugins/grants.ts";
import { isDev, type Plugin } from "../plugins/plugin.ts";
import { assertKnown, parseCapability } from "../policy/capabilities.ts";
import { asOwner, toChange, toDevelop } from "./authority.ts";
import { infoOf } from "./plugin-info.ts";

type Granting = Pick<
  PluginsService,
  "enable" | "disable" | "grant" | "revoke" | "choose" | "records" | "setRecord"
>;

/** The part of the `plugins` service that takes down the owner's decisions. */
export function granting(host: Host, ctx: Context): Granting {
  const { registry, records } = host;

  async function commit(plugin: Plugin, change: (record: PluginRecord) => PluginRecord): Promise<PluginInfo> {
    await records.update(plugin, change);
    await registry.refresh();
    return infoOf(host, registry.get(plugin.id));
  }

  return {
    async enable(id, given = {}) {
      const found = await toDevelop(host, ctx, "enable", id);
      if (!isOwnerInPerson(ctx.origin)) return commit(found, (record) => ({ ...record, enabled: true }));
      const { consent = true, ...options } = given;
      if (!found.version) {
        // It may have failed to load only because the machine was busy, or for lack of this trust.
        await records.update(found, (record) => withConsent(host, found, record, options));
        await registry.refresh(found.entry);
      }
      const plugin = registry.get(id);
      if (options.adopt && !isDev(plugin)) await host.belongings.adopt(plugin);
      clearFailure(host, plugin);
      return commit(plugin, (record) => ({
        ...withConsent(host, plugin, record, { consent, ...options }),
        enabled: true,
      }));
    },

    disable: async (id) =>
      commit(await toDevelop(host, ctx, "disable", id), (record) => ({ ...record, enabled: false })),

    async grant(id, capability) {
      const plugin = await toChange(host, ctx, "grant", id, capability);
      assertKnown(registry.catalogue, capability);
      return commit(plugin, ({ granted, revoked, ...record }) => ({
        ...record,
        granted: [...without(granted, capability), capability],
        revoked: without(revoked, capability),
      }));
    },

    async revoke(id, capability) {
      const plugin = await toChange(host, ctx, "revoke", id, capability);
      const wants = plugin.version ? wantsOf(host, plugin.version) : [];
      const isMeant = (each: string): boolean =>
        each === capability || parseCapability(each).name === capability;
      const meant = [...wants, ...(records.of(plugin).granted ?? [])].filter(isMeant);
      if (meant.length === 0) {
        const hint = `It holds: ${grantOf(host, plugin).join(", ") || "nothing"}`;
        throw new KernelError("NOT_FOUND", `${id} does not hold ${capability}`, { hint });
      }
      return commit(plugin, ({ granted, revoked, ...record }) => ({
        ...record,
        granted: without(granted, ...meant),
        revoked: [...without(revoked, ...meant), ...wants.filter(isMeant)],
      }));
    },

    async choose(id, service) {
      const plugin = await toChange(host, ctx, "choose", id, service);
      if (!plugin.version?.description.provides.includes(service)) {
        throw new KernelError("NOT_FOUND", `${id} does not provide the service ${service}`);
      }
      for (const rival of [...registry.plugins.values()].filter((each) =>
        records.of(each).provides?.includes(service),
      )) {
        await records.update(rival, (record) => ({ ...record, provides: without(record.provides, service) }));
      }
      return commit(plugin, (record) => ({ ...record, provides: [...(record.provides ?? []), service] }));
    },

    async records() {
      await ctx.authorize("kernel.inspect");
      await records.load();
      if (records.error) throw records.error;
      return structuredClone(Object.fromEntries(records.all));
    },

    async setRecord(id, given) {
      asOwner(host, ctx, "plugin.record", `${id} ${JSON.stringify(given ?? null)}`);
      const { value, problems } = await host.validator.check<Record<string, PluginRecord>>(
        pluginsSchema,
        given ? { [id]: given } : {},
      );
      if (problems[0]) throw new KernelError("INVALID_INPUT", `That is no record: ${problems[0].message}`);
      const record = given && value[id];
      await records.update({ id, place: (record ?? new Map(records.all).get(id))?.folder }, () => record);
      await registry.refresh();
    },
  };
}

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

function without(list: string[] = [], ...items: string[]): string[] {
  return list.filter((each) => !items.includes(each));
}
