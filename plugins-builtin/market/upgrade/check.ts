import { type Context, KernelError, type PluginInfo } from "agent-kernel/sdk";
import valid from "semver/functions/valid.js";
import { bestReleaseFor } from "../registries/service.ts";
import { visibleLine } from "../registries/text.ts";
import { worksWith } from "../registries/versions.ts";

interface LeftBehind {
  id: string;
  reason: string;
  /** A release in its registry that does work with that version. */
  replacement?: string;
}

export async function checkUpgrade(
  ctx: Context,
  given: string,
): Promise<{ version: string; leftBehind: LeftBehind[] }> {
  const version = valid(given);
  if (!version) {
    throw new KernelError("INVALID_INPUT", `${visibleLine(given)} is not a version`, {
      hint: "Write all three numbers: kernel upgrade --check 2.0.0",
    });
  }
  const plugins = await ctx.service("plugins").list();
  const leftBehind: LeftBehind[] = [];
  for (const plugin of plugins.filter((each) => !worksWith(version, each))) {
    const reason = `needs agent-kernel ${visibleLine(plugin.engines?.kernel ?? "")}`;
    leftBehind.push({ id: plugin.id, reason, replacement: await replacementOf(ctx, version, plugin) });
  }
  // The list grows as it is walked, which takes in the dependents of dependents.
  for (const { id: lost } of leftBehind) {
    for (const { id, dependencies } of plugins) {
      if (Object.hasOwn(dependencies, lost) && !leftBehind.some((each) => each.id === id))
        leftBehind.push({ id, reason: `depends on ${lost}` });
    }
  }
  return { version, leftBehind };
}

async function replacementOf(
  ctx: Context,
  version: string,
  { resolved }: PluginInfo,
): Promise<string | undefined> {
  if (!resolved?.startsWith("registry:")) return undefined;
  // A registry that is gone or out of reach changes nothing about what is left behind.
  const release = await bestReleaseFor(ctx, version, resolved).catch(() => undefined);
  return release && `${release.registry}/${release.id}@${release.version}`;
}
