import path from "node:path";
import type { Context, PluginsService } from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { NO_PLUGIN } from "../plugins/discovery.ts";
import { KERNEL_VERSION } from "../plugins/manifest.ts";
import { namesIn } from "../state/disk.ts";
import { INSTALLATION } from "../state/home.ts";
import { asOwner } from "./authority.ts";
import { developing } from "./developing.ts";
import { granting } from "./granting.ts";
import { installing } from "./installing.ts";
import { infoOf } from "./plugin-info.ts";

export function pluginsService(host: Host, ctx: Context): PluginsService {
  const { registry, home } = host;

  return {
    ...installing(host, ctx),
    ...granting(host, ctx),
    ...developing(host, ctx),

    async list() {
      await ctx.authorize("kernel.inspect");
      const all = [...registry.plugins.values()].filter(({ id }) => id !== "kernel");
      return Promise.all(all.map((plugin) => infoOf(host, plugin)));
    },

    async info(id) {
      await ctx.authorize("kernel.inspect");
      return infoOf(host, registry.get(id));
    },

    async refresh() {
      await ctx.authorize("kernel.inspect");
      await registry.refresh();
    },

    catchUp: () => registry.catchUp(),

    async watch() {
      asOwner(host, ctx, "kernel.watch", "");
      await host.watch();
    },

    async serve() {
      asOwner(host, ctx, "kernel.serve", "");
      await host.watch();
      await registry.settled();
      host.lifecycle.isServing = true;
      return host.lifecycle.serveAll();
    },

    async passedOver() {
      await ctx.authorize("kernel.inspect");
      const taken = new Set(registry.found.flatMap(({ folder, build }) => (build.isEmpty ? [] : folder)));
      const names = namesIn(home.plugins).filter(
        (name) => !NO_PLUGIN.test(name) && !taken.has(path.join(home.plugins, name)),
      );
      return { names, hint: registry.wiring.formats.hint };
    },

    async about() {
      await ctx.authorize("kernel.inspect");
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
