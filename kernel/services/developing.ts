import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import {
  type Context,
  KernelError,
  type PluginInfo,
  type PluginsService,
  type Rule,
  type Scratch,
} from "../../sdk/core/index.ts";
import { CallContext } from "../calls/context.ts";
import { Host } from "../host.ts";
import { clearFailure } from "../plugins/failures.ts";
import type { Plugin } from "../plugins/plugin.ts";
import { attempt, realPath, remove } from "../state/disk.ts";
import { openHome } from "../state/home.ts";
import { asOwner, toDevelop } from "./authority.ts";
import { infoOf } from "./plugin-info.ts";

/** What a plugin could leave a scratch kernel by, where nobody has been asked for consent. */
const WAYS_OUT = [
  ...["network.raw", "network.connect", "network.listen", "origin.issue", "plugin.develop"],
  // Whoever calls a runtime or a driver says how its work is confined.
  ...["contribution.use:runtimes", "contribution.use:drivers"],
];

type Developing = Pick<PluginsService, "link" | "reload" | "reset" | "scratch">;

/** The part of the `plugins` service that is for authors. */
export function developing(host: Host, ctx: Context): Developing {
  const { registry } = host;

  async function restart(plugin: Plugin): Promise<PluginInfo> {
    clearFailure(host, plugin);
    plugin.tried = undefined;
    await registry.refresh(plugin.entry);
    return infoOf(host, registry.get(plugin.id));
  }

  return {
    async link(folder) {
      asOwner(host, ctx, "plugin.link", folder);
      return infoOf(host, await link(host, folder));
    },

    async reload(id) {
      const plugin = await toDevelop(host, ctx, "reload", id);
      if (plugin.kind === "folder") await host.lifecycle.cutShort(plugin);
      return restart(plugin);
    },

    async reset(id) {
      const plugin = await toDevelop(host, ctx, "reset", id);
      if (plugin.kind !== "folder")
        throw new KernelError("INVALID_INPUT", `${id} is built in, and cannot be reset`);
      await host.lifecycle.cutShort(plugin);
      await host.belongings.clear(plugin.slot);
      return restart(plugin);
    },

    async scratch(setup, work) {
      await ctx.authorize("plugin.develop");
      if (!ctx.caller?.trusted)
        throw new KernelError("CAPABILITY_DENIED", "Only a trusted plugin may start a kernel");
      return inScratch(setup, work, ctx.signal);
    },
  };
}

/** Makes a folder run from `plugins-dev`, where it is. */
async function link({ home, registry }: Host, given: string): Promise<Plugin> {
  if (!attempt(() => fs.statSync(given).isDirectory()))
    throw new KernelError("NOT_FOUND", `${given} is not a folder`, { hint: "Give the plugin's own folder." });
  const folder = realPath(path.resolve(given));
  const entry = path.join(home.devPlugins, path.basename(folder));
  fs.mkdirSync(home.devPlugins, { recursive: true });
  // A link whose folder has gone is in nobody's way.
  if (!fs.existsSync(entry)) {
    remove(entry);
    fs.symlinkSync(folder, entry, "junction");
  }
  if (realPath(entry) !== folder) {
    throw new KernelError("CONFLICT", `${entry} is another plugin`, {
      hint: "Uninstall that one, or rename this folder.",
    });
  }
  await registry.refresh();
  const plugin = [...registry.plugins.values()].find((each) => each.entry === entry);
  if (plugin) return plugin;
  if (fs.lstatSync(entry).isSymbolicLink()) remove(entry);
  throw new KernelError("INVALID_INPUT", `${given} is not a plugin, or another in development has its id`, {
    hint: `${registry.wiring.formats.hint}\nTo start one: kernel plugin new NAME`,
  });
}

/** Runs `work` on a kernel of its own, which has a temporary home and can touch no file outside it. */
async function inScratch<T>(
  { plugins, config, transport }: Scratch,
  work: (ctx: Context) => Promise<T>,
  signal: AbortSignal,
): Promise<T> {
  const rules = WAYS_OUT.map((capability) => ({ effect: "deny", capability }) satisfies Rule);
  const home = openHome(fs.mkdtempSync(path.join(os.tmpdir(), "agent-kernel-")));
  const host = new Host({
    home,
    transport,
    env: {},
    isScratch: true,
    config: { ...config, policy: { rules } },
    folders: plugins.map((folder) => path.resolve(folder)),
  });
  try {
    await host.start([]);
    return await work(new CallContext(host, host.frame()).narrow({ signal }));
  } finally {
    await host.stop();
    remove(home.root);
  }
}
