import path from "node:path";
import { type PluginRecord, pluginsSchema } from "../../schemas/plugins.ts";
import {
  type Context,
  isOwnerInPerson,
  KernelError,
  type Package,
  type PluginInfo,
  type PluginsService,
} from "../../sdk/core/index.ts";
import { callService } from "../calls/invoke.ts";
import type { Host } from "../host.ts";
import { clearFailure } from "../plugins/failures.ts";
import { grantOf, wantsOf } from "../plugins/grants.ts";
import { KERNEL_VERSION } from "../plugins/manifest.ts";
import { isDev, isTrusted, type Plugin } from "../plugins/plugin.ts";
import { assertKnown, parseCapability } from "../policy/capabilities.ts";
import { INSTALLATION } from "../state/home.ts";
import { packageAt } from "./candidate.ts";
import { asOwner, withConsent } from "./consent.ts";
import { inScratch, link } from "./developing.ts";
import { install, isIntact, previousOf, tryOut, uninstall } from "./installer.ts";
import { infoOf } from "./plugin-info.ts";

export function pluginsService(host: Host, ctx: Context): PluginsService {
  const { registry, records, home } = host;
  const inspect = (): Promise<void> => ctx.authorize("kernel.inspect");

  /** Finds a plugin for a change, even one that was dropped in a moment ago. */
  async function toChange(verb: string, id: string, detail?: string): Promise<Plugin> {
    await asOwner(host, ctx, `plugin.${verb}`, detail ? `${id} ${detail}` : id);
    await registry.refresh();
    return registry.get(id);
  }

  /** The same, for a change that a holder of `plugin.develop` may make to a plugin in development. */
  async function toDevelop(verb: string, id: string): Promise<Plugin> {
    if (isOwnerInPerson(ctx.origin)) return toChange(verb, id);
    await registry.refresh();
    const plugin = registry.plugins.get(id);
    if (!plugin || !isDev(plugin) || isTrusted(host, plugin)) return toChange(verb, id);
    await ctx.authorize("plugin.develop", id);
    return plugin;
  }

  async function packageOf(verb: string, from: string | Package): Promise<Package> {
    await asOwner(
      host,
      ctx,
      `plugin.${verb}`,
      typeof from === "string" ? from : (from.resolved ?? from.source),
    );
    return typeof from === "string" ? packageAt(host, from) : from;
  }

  async function emptyStore({ slot }: Plugin): Promise<void> {
    if (registry.wiring.isOpenService("store"))
      await callService(host, host.frame(), "store", "purge", [slot]);
  }

  async function restart(plugin: Plugin): Promise<PluginInfo> {
    clearFailure(host, plugin);
    plugin.tried = undefined;
    await registry.refresh(plugin.entry);
    return infoOf(host, registry.get(plugin.id));
  }

  async function commit(plugin: Plugin, change: (record: PluginRecord) => PluginRecord): Promise<PluginInfo> {
    await records.update(plugin, change);
    await registry.refresh();
    return infoOf(host, registry.get(plugin.id));
  }

  return {
    async list() {
      await inspect();
      const all = [...registry.plugins.values()].filter(({ id }) => id !== "kernel");
      return Promise.all(all.map((plugin) => infoOf(host, plugin)));
    },

    async info(id) {
      await inspect();
      return infoOf(host, registry.get(id));
    },

    open: (given) => packageOf("open", String(given)),

    unpack: (file) =>
      asOwner(host, ctx, "plugin.open", file.path).then(() => registry.wiring.formats.open(file)),

    async inspect(from) {
      const candidate = await tryOut(host, await packageOf("inspect", from));
      return infoOf(host, candidate, candidate.provenance);
    },

    install: async (from, options = {}) =>
      infoOf(host, await install(host, await packageOf("install", from), options)),

    previous: async (id) => previousOf(host, await toChange("open", id)),

    async recorded() {
      await inspect();
      if (records.error) throw records.error;
      return records.all.flatMap(([id, record]) => {
        const { source, wanted, resolved, hash, publisher } = record;
        return source
          ? [{ id, source, wanted, resolved, hash, publisher, isIntact: isIntact(host, id, record) }]
          : [];
      });
    },

    async records() {
      await inspect();
      await records.load();
      if (records.error) throw records.error;
      return structuredClone(Object.fromEntries(records.all));
    },

    async setRecord(id, given) {
      await asOwner(host, ctx, "plugin.record", `${id} ${JSON.stringify(given ?? null)}`);
      const { value, problems } = await host.validator.check<Record<string, PluginRecord>>(
        pluginsSchema,
        given ? { [id]: given } : {},
      );
      if (problems[0]) throw new KernelError("INVALID_INPUT", `That is no record: ${problems[0].message}`);
      const record = given && value[id];
      await records.update({ id, place: (record ?? new Map(records.all).get(id))?.folder }, () => record);
      await registry.refresh();
    },

    async uninstall(id, { purge = false } = {}) {
      const plugin = await (purge ? toChange : toDevelop)("uninstall", id);
      await uninstall(host, plugin);
      if (!purge) return;
      await host.lifecycle.cutShort(plugin);
      await emptyStore(plugin);
      await host.belongings.purge(plugin.slot);
    },

    async link(folder) {
      await asOwner(host, ctx, "plugin.link", folder);
      return infoOf(host, await link(host, folder));
    },

    async reload(id) {
      const plugin = await toDevelop("reload", id);
      if (plugin.kind === "folder") await host.lifecycle.cutShort(plugin);
      return restart(plugin);
    },

    async reset(id) {
      const plugin = await toDevelop("reset", id);
      if (plugin.kind !== "folder")
        throw new KernelError("INVALID_INPUT", `${id} is built in, and cannot be reset`);
      await host.lifecycle.cutShort(plugin);
      await emptyStore(plugin);
      host.belongings.clear(plugin.slot);
      return restart(plugin);
    },

    async scratch(setup, work) {
      await ctx.authorize("plugin.develop");
      if (!ctx.caller?.trusted)
        throw new KernelError("CAPABILITY_DENIED", "Only a trusted plugin may start a kernel");
      return inScratch(setup, work, ctx.signal);
    },

    async enable(id, given = {}) {
      const found = await toDevelop("enable", id);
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
      commit(await toDevelop("disable", id), (record) => ({ ...record, enabled: false })),

    async grant(id, capability) {
      const plugin = await toChange("grant", id, capability);
      assertKnown(registry.catalogue, capability);
      return commit(plugin, ({ granted, revoked, ...record }) => ({
        ...record,
        granted: [...without(granted, capability), capability],
        revoked: without(revoked, capability),
      }));
    },

    async revoke(id, capability) {
      const plugin = await toChange("revoke", id, capability);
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
      const plugin = await toChange("choose", id, service);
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

    async refresh() {
      await inspect();
      await registry.refresh();
    },

    catchUp: () => registry.catchUp(),

    watch: () => asOwner(host, ctx, "kernel.watch", "").then(() => host.watch()),

    async serve() {
      await asOwner(host, ctx, "kernel.serve", "");
      await host.watch();
      await registry.settled();
      host.lifecycle.isServing = true;
      return host.lifecycle.serveAll();
    },

    async about() {
      await inspect();
      return {
        version: KERNEL_VERSION,
        home: home.root,
        firstHome: home.first,
        workspace: host.origin({ principals: [{ kind: "owner" }] }).mounts.workspace as string,
        plugins: home.plugins,
        installation: INSTALLATION,
        examples: path.join(INSTALLATION, "examples"),
        sdks: path.join(INSTALLATION, "sdk"),
      };
    },
  };
}

function without(list: string[] = [], ...items: string[]): string[] {
  return list.filter((each) => !items.includes(each));
}
