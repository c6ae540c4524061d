import { formatError, KernelError } from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { versionOf } from "./build.ts";
import type { Found } from "./discovery.ts";
import { pendingOf } from "./grants.ts";
import type { Plugin, Version } from "./plugin.ts";

/**
 * Brings one plugin to what its folder and the config now say, or notes why not and leaves it as it is. Gives
 * whether there was anything to take up.
 */
export async function reload(
  host: Host,
  plugin: Plugin,
  ownerStamp: string,
  found?: Found,
): Promise<boolean> {
  const { version: before, loadError: faultBefore, tried } = plugin;
  const { loaded, error } = found?.build ?? {};
  plugin.tried = `${loaded?.hash} ${JSON.stringify(error)} ${ownerStamp}`;
  if (plugin.tried === tried) return false;

  plugin.loadError = error && KernelError.from(error);
  const next =
    found && loaded && loaded.hash !== before?.hash ? versionOf(host, found.folder, found.build) : before;
  try {
    // One that has not read its config yet cannot have missed a change in it.
    if (next && (next !== before || next.config)) await takeUp(host, plugin, next);
  } catch (thrown) {
    plugin.loadError = KernelError.from(thrown, { plugin: plugin.id });
  }
  return (
    tried === undefined || plugin.version !== before || plugin.loadError?.message !== faultBefore?.message
  );
}

async function takeUp(host: Host, plugin: Plugin, code: Version): Promise<void> {
  const { registry, lifecycle } = host;
  const serving = plugin.version;
  const config = serving?.config && (await registry.configOf(plugin, code));
  if (code === serving && JSON.stringify(config?.value) === JSON.stringify(serving.config?.value)) {
    serving.config = config;
    return;
  }
  const version = { ...code, config };
  const isWorking = serving && !plugin.failure && !registry.wiring.obstacleOf(plugin);
  const isAtStake = isWorking && (code !== serving || lifecycle.running(plugin));
  // A version that wants more cannot be tried, since it may not run before the owner has agreed.
  if (isAtStake && pendingOf(host, plugin, version).length === 0) await lifecycle.replace(plugin, version);
  else plugin.version = version;
}

/** Tells whoever has just dropped in or saved a plugin what came of it. */
export function logOutcome({ registry, journal }: Host, plugin: Plugin): void {
  const { id, version, loadError } = plugin;
  const obstacle = registry.wiring.obstacleOf(plugin);
  if (loadError)
    journal.log(
      "error",
      id,
      formatError(loadError) + (version ? "\n  The last good version stays in this process." : ""),
    );
  else if (obstacle) journal.log("warn", id, formatError(obstacle.error));
  else journal.log("info", id, "Loaded");
  for (const warning of [...plugin.warnings, ...(version?.notes?.cautions ?? [])])
    journal.log("warn", id, warning);
}
