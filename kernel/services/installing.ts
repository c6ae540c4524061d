import type { Context, Package, PluginsService } from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { asOwner, toChange, toDevelop } from "./authority.ts";
import { packageAt } from "./candidate.ts";
import { install, isIntact, previousOf, tryOut, uninstall } from "./installer.ts";
import { infoOf } from "./plugin-info.ts";

type Installing = Pick<
  PluginsService,
  "open" | "unpack" | "inspect" | "install" | "previous" | "recorded" | "uninstall"
>;

/** The part of the `plugins` service that brings packages in, and takes them out. */
export function installing(host: Host, ctx: Context): Installing {
  const { registry, records } = host;

  async function packageOf(verb: string, from: string | Package): Promise<Package> {
    if (typeof from !== "string") {
      asOwner(host, ctx, `plugin.${verb}`, from.resolved ?? from.source);
      return from;
    }
    asOwner(host, ctx, `plugin.${verb}`, from);
    return packageAt(host, from);
  }

  return {
    open: (given) => packageOf("open", String(given)),

    async unpack(file) {
      asOwner(host, ctx, "plugin.open", file.path);
      return registry.wiring.formats.open(file);
    },

    async inspect(from) {
      const candidate = await tryOut(host, await packageOf("inspect", from));
      return infoOf(host, candidate, candidate.provenance);
    },

    install: async (from, options = {}) =>
      infoOf(host, await install(host, await packageOf("install", from), options)),

    previous: async (id) => previousOf(host, await toChange(host, ctx, "open", id)),

    async recorded() {
      await ctx.authorize("kernel.inspect");
      if (records.error) throw records.error;
      return records.all.flatMap(([id, record]) => {
        const { source, wanted, resolved, hash, publisher } = record;
        return source
          ? [{ id, source, wanted, resolved, hash, publisher, isIntact: isIntact(host, id, record) }]
          : [];
      });
    },

    async uninstall(id, { purge = false } = {}) {
      const plugin = await (purge ? toChange : toDevelop)(host, ctx, "uninstall", id);
      await uninstall(host, plugin);
      if (!purge) return;
      await host.lifecycle.cutShort(plugin);
      await host.belongings.purge(plugin.slot);
    },
  };
}
