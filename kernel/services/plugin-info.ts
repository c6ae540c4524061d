import {
  KernelError,
  nameOf,
  type Permission,
  type PluginInfo,
  type Provenance,
} from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { grantOf, pendingOf, wantsOf } from "../plugins/grants.ts";
import { KERNEL_VERSION } from "../plugins/manifest.ts";
import { isDev, isTrusted, type Plugin, type Version } from "../plugins/plugin.ts";
import { meaningOf, parseCapability } from "../policy/capabilities.ts";
import { slipsIn } from "./slips.ts";

/** All that the owner may want to know about a plugin. Unlike start-up, it checks the config of an idle one. */
export async function infoOf(host: Host, plugin: Plugin, provenance?: Provenance): Promise<PluginInfo> {
  const { registry, lifecycle } = host;
  const { id, slot, source, folder, version, kind } = plugin;
  const { manifest, description } = version ?? { manifest: plugin.manifest };
  const { wiring } = registry;
  // One that is not installed yet may define some itself.
  const catalogue = manifest.permissions
    ? new Map([...Object.entries(manifest.permissions), ...registry.catalogue])
    : registry.catalogue;
  const { wanted, resolved, hash, publisher } = provenance ?? host.records.of(plugin);
  const isRegistered = registry.plugins.get(id) === plugin;

  const contributes: PluginInfo["contributes"] = {};
  for (const [point, items] of Object.entries(description?.contributes ?? {})) {
    const separator = registry.points.get(point)?.spec.separator ?? "/";
    contributes[point] = isRegistered
      ? (await wiring.tableOf(point)).namesOf(plugin)
      : items.map(({ data }) => `${id}${separator}${nameOf(data)}`);
  }

  const config =
    version &&
    isRegistered &&
    (version.config ?? (await registry.configOf(plugin, version).catch(KernelError.from)));
  const obstacle = isRegistered ? wiring.obstacleOf(plugin) : undefined;
  const fault = config instanceof KernelError ? config : plugin.failure?.error;
  const cause = obstacle?.error ?? fault ?? plugin.loadError;
  const error = cause && JSON.parse(host.vault.redact(JSON.stringify(KernelError.from(cause))));
  const kept = cause === plugin.loadError && version ? "The last change was not taken up: " : "";

  const warnings = [
    ...plugin.warnings,
    ...(version && offersNothing(version)
      ? ["It offers nothing. Check the names of its folders and exports."]
      : []),
    ...wiring.warningsOf(plugin),
    ...(config && !(config instanceof KernelError) ? config.warnings : []),
    ...slipsIn(manifest, catalogue),
    ...(slot === id || isDev(plugin)
      ? []
      : [
          `The data, config and secrets under ${id} are another source's, so this one's go under ${slot}. To take them over: kernel plugin enable ${id} --adopt`,
        ]),
  ];
  const grant = [...grantOf(host, plugin)];
  function explained(capability: string): Permission {
    const { name, scope = "" } = parseCapability(capability);
    const risk = name === "contribute" && registry.points.get(scope)?.spec.risk;
    return { capability, meaning: [meaningOf(catalogue, capability), risk].filter(Boolean).join(". ") };
  }
  return {
    id,
    version: manifest.version ?? (kind === "builtin" ? KERNEL_VERSION : "0.0.0"),
    runtime: kind === "folder" ? (manifest.runtime ?? "js") : "in-process",
    state: obstacle?.state ?? (fault ? "failed" : lifecycle.running(plugin) ? "active" : "ready"),
    reason: error ? `${kept}${error.message}${error.at ? ` (${error.at})` : ""}` : null,
    error,
    warnings: warnings.map((warning) => warning.trim()),
    description: manifest.description ?? "",
    source,
    wanted,
    resolved,
    hash,
    publisher,
    slot,
    folder,
    trusted: isTrusted(host, plugin),
    isDev: isDev(plugin),
    engines: manifest.engines,
    dependencies: manifest.dependencies ?? {},
    ...(version?.notes ?? { notRun: [], cautions: [] }),
    wants: version ? wantsOf(host, version) : [],
    grant,
    permissions: grant.map(explained),
    pending: pendingOf(host, plugin).map(explained),
    needs: manifest.needs ?? {},
    provides: description?.provides ?? [],
    hooks: description?.hooks ?? [],
    contributes,
  };
}

function offersNothing({ description: { serves, provides, hooks, contributes }, notes }: Version): boolean {
  return !serves && [provides, hooks, ...Object.values(contributes), notes?.notRun ?? []].flat().length === 0;
}
