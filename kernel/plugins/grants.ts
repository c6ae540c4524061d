import type { PluginRecord } from "../../schemas/plugins.ts";
import type { Limits } from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { covers } from "../policy/capabilities.ts";
import { judge } from "../policy/gate.ts";
import type { Plugin, Version } from "./plugin.ts";

export const DEFAULT_LIMITS: Limits = { memoryMb: 128, cpuSeconds: 5, callSeconds: 120, dataMb: 256 };

/** What the manifest lists, and what follows from the rest of it and from what the code declares. */
export function wantsOf(host: Host, { manifest, description }: Version): string[] {
  const wants = new Set(manifest.capabilities);
  for (const name of manifest.requires ?? []) wants.add(`service.use:${name}`);
  for (const name of description.hooks) wants.add(`hook.tap:${name}`);
  for (const name of description.provides) wants.add(`service.provide:${name}`);
  for (const point of Object.keys(description.contributes)) {
    const isFree = host.registry.points.get(point)?.spec.open || Object.hasOwn(manifest.points ?? {}, point);
    if (!isFree) wants.add(`contribute:${point}`);
  }
  if (description.serves) wants.add("plugin.serve");
  for (const [key, value] of Object.entries(manifest.limits ?? {}))
    if (value > DEFAULT_LIMITS[key as keyof Limits]) wants.add(`limit.${key}:${value}`);
  return [...wants];
}

/** What it wants and the owner has said neither yes nor no to. */
export function pendingOf(
  host: Host,
  plugin: Plugin,
  version = plugin.version,
  record = host.records.of(plugin),
): string[] {
  if (!version || plugin.kind !== "folder") return [];
  return undecided(host, wantsOf(host, version), record);
}

function undecided({ registry }: Host, wants: string[], record: PluginRecord): string[] {
  if (wants.length === 0) return wants;
  const { consented = [], granted = [], revoked = [] } = record;
  const decided = [...consented, ...granted, ...revoked];
  const exact = new Set(decided);
  return wants.filter(
    (want) => !exact.has(want) && !decided.some((each) => covers(registry.catalogue, each, want)),
  );
}

/** What it may do now. A plugin that has been switched off or removed holds nothing, even in mid-call. */
export function grantOf(host: Host, plugin: Plugin, version = plugin.version): readonly string[] {
  if (!version || host.registry.plugins.get(plugin.id) !== plugin) return [];
  const { granted, config } = version;
  const { catalogue } = host.registry;
  const record = host.records.of(plugin);
  if (granted?.record === record && granted.catalogue === catalogue && granted.config === config)
    return granted.grant;
  version.granted = { record, catalogue, config, grant: Object.freeze(workOutGrant(host, plugin, version)) };
  return version.granted.grant;
}

function workOutGrant(host: Host, plugin: Plugin, version: Version): string[] {
  const record = host.records.of(plugin);
  const { enabled, granted = [], revoked = [] } = record;
  if (enabled === false && plugin.kind !== "builtin") return [];
  const wants = wantsOf(host, version);
  if (wants.length === 0) return [...granted];
  const pending = new Set(plugin.kind === "folder" ? undecided(host, wants, record) : []);
  const isRevoked = (want: string): boolean =>
    revoked.some((each) => covers(host.registry.catalogue, each, want));
  const declared = wants.filter((want) => !pending.has(want) && !isRevoked(want));
  const written = (capability: string, scopes: string[] = []): string[] =>
    declared.some((each) => each.startsWith(capability))
      ? scopes.map((scope) => `${capability}:${scope}`)
      : [];
  const { endpoints, servers } = version.config ?? {};
  return [
    ...declared,
    ...granted,
    ...written("network.fetch", endpoints),
    ...written("network.connect", servers),
  ];
}

export function limitsOf(host: Host, plugin: Plugin, version: Version): Limits {
  const limits = { ...DEFAULT_LIMITS };
  for (const [key, value] of Object.entries(version.manifest.limits ?? {}) as [keyof Limits, number][]) {
    if (value <= limits[key] || grantOf(host, plugin, version).includes(`limit.${key}:${value}`))
      limits[key] = value;
  }
  return limits;
}

/** What it may do of the things that a runtime applies at the start, where no later check could refuse them. */
export function startingGrantOf(host: Host, plugin: Plugin, version: Version): string[] {
  const { catalogue } = host.registry;
  const isAllowed = (capability: string): boolean => {
    const frame = host.frame(host.scope, { principals: [{ kind: "plugin", id: plugin.id }] });
    return judge(host, { ...frame, actor: plugin, version }, capability, { name: "" }).effect === "allow";
  };
  return grantOf(host, plugin, version).filter((each) => catalogue.get(each)?.atStart && isAllowed(each));
}
