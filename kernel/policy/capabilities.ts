import { CAPABILITY_PATTERN } from "../../schemas/manifest.ts";
import { type CapabilitySpec, didYouMean, KernelError, type Role } from "../../sdk/core/index.ts";
import { matchesGlob, matchesName } from "./glob.ts";

export interface Capability extends CapabilitySpec {
  /** It connects plugins and has no effect of its own: what is done through it is judged in its turn. */
  wiring?: boolean;
  /** A runtime applies it when it starts the plugin, so a change restarts the plugin. */
  atStart?: boolean;
}

/** The capabilities that the kernel and the plugins define, by name. */
export type Catalogue = ReadonlyMap<string, Capability>;

const member: Role[] = ["member"];
const wiring = { wiring: true, roles: ["member", "visitor"] as Role[] };

export const KERNEL_CAPABILITIES: Record<string, Capability> = {
  "resource.read": { scope: "path", roles: member, meaning: "read files in {}" },
  "resource.search": { scope: "path", roles: member, meaning: "search the text of files in {}" },
  "resource.write": { scope: "path", roles: member, meaning: "create, change and delete files in {}" },
  "resource.materialize": { scope: "path", meaning: "learn the real paths of files in {}" },
  "resource.watch": { scope: "path", roles: member, meaning: "see when files change in {}" },
  "network.fetch": { scope: "host", roles: member, meaning: "send requests to {}" },
  "network.connect": { scope: "host", meaning: "open raw connections to {}" },
  "network.listen": { scope: "host", meaning: "accept connections on {}" },
  "network.raw": {
    atStart: true,
    meaning:
      "use the network directly: any host, this machine and your private network too, with no check or record",
  },
  "process.exec": { meaning: "run the program {}" },
  "process.unconfined": {
    meaning: "run this outside the jail, with all your rights: {}",
    caution: "No jail will confine it",
  },
  "process.desktop": {
    meaning:
      "connect its programs to your desktop's {}, through which they can watch it and act as you, outside the jail",
  },
  "process.native": {
    atStart: true,
    meaning: "load native code, which Node cannot check, so that only the system's jail confines it",
  },
  "secret.use": { meaning: "have the secret {} put into requests to that secret's hosts, without seeing it" },
  "secret.read": { meaning: "read the secret {}" },
  "environment.read": { meaning: "read the environment variable {}, which may hold a secret" },
  "hook.tap": { ...wiring, meaning: "see, and perhaps change or stop, all that passes the hook {}" },
  "service.use": { ...wiring, meaning: "use the service {}" },
  "service.provide": { ...wiring, meaning: "provide the service {}, and so get what its callers send" },
  contribute: { ...wiring, meaning: "add to {}, and so get what is sent there" },
  "contribution.use": { ...wiring, meaning: "list and run every plugin's {}, with no further check" },
  "deadline.pause": { ...wiring, meaning: "stop its callers' deadlines while it waits" },
  "origin.issue": { ...wiring, meaning: "act in anyone's name, yours included" },
  "plugin.serve": { ...wiring, meaning: "keep running in the background while the kernel serves" },
  "plugin.develop": { meaning: "write, test and run plugins in development, but grant them nothing" },
  "kernel.inspect": { meaning: "read the list of plugins, the config, the logs and the audit log" },
  "limit.memoryMb": { ...wiring, meaning: "use {} MB of memory" },
  "limit.cpuSeconds": { ...wiring, meaning: "compute for {} seconds in one call" },
  "limit.callSeconds": { ...wiring, meaning: "take {} seconds for one call" },
  "limit.dataMb": { ...wiring, meaning: "keep {} MB of data" },
};

/** No such host can exist. With it, as with any, an address that the owner writes into the config is granted. */
export const CONFIGURED_HOST = "configured.invalid";

const ALSO_READING = ["resource.search", "resource.materialize"];

/** What an action is done to. */
export interface Resource {
  name: string;
  /** A file has a name in each mount that holds it, and an absolute one. */
  aliases?: readonly string[];
  /** A private address, which no wildcard reaches. */
  isPrivate?: boolean;
  /** It is in the acting plugin's own folder or data. */
  isOwn?: boolean;
  /** It belongs to the person for whom the call runs. */
  isPersonal?: boolean;
  /** Why no grant or rule can allow this. */
  protection?: string;
  /** Why the owner is asked first. */
  caution?: string;
}

export function parseCapability(text: string): { name: string; scope?: string } {
  const colon = text.indexOf(":");
  return colon < 0 ? { name: text } : { name: text.slice(0, colon), scope: text.slice(colon + 1) };
}

/**
 * Whether `pattern`, a capability with or without a scope, speaks of an action. What restricts is read widely:
 * with no scope it means everything, letter case is ignored, `**` reaches outside the mounts too, and reading
 * includes the other ways to get at a file.
 */
export function applies(
  catalogue: Catalogue,
  pattern: string,
  capability: string,
  resource: Resource,
  reading: "permits" | "restricts" = "permits",
): boolean {
  const { name, scope } = parseCapability(pattern);
  const isWide = reading === "restricts";
  if (!matchesName(name, capability) && !(isWide && isByOtherMeans(name, capability))) return false;
  if (scope === undefined && (isWide || name === "*")) return true;

  switch (catalogue.get(capability)?.scope) {
    case "path":
      return matchesPath(scope ?? "workspace", resource.aliases ?? [resource.name], isWide);
    case "host":
      return matchesHost(scope ?? "*", resource.name, !isWide && resource.isPrivate === true);
    default:
      return scope === undefined || matchesName(folded(scope, isWide), folded(resource.name, isWide));
  }
}

/** Whether `pattern` can apply to a capability at all, whatever the resource. */
export function concerns(pattern: string, capability: string): boolean {
  const { name } = parseCapability(pattern);
  return matchesName(name, capability) || isByOtherMeans(name, capability);
}

function isByOtherMeans(name: string, capability: string): boolean {
  return name === "resource.read" && ALSO_READING.includes(capability);
}

/** Whether all that `narrow` permits is permitted by `wide` too. When in doubt, it is not. */
export function covers(catalogue: Catalogue, wide: string, narrow: string): boolean {
  if (wide === narrow) return true;
  const { name, scope } = parseCapability(narrow);
  if (scope === undefined || name.includes("*")) return false;
  if (!scope.includes("*")) {
    // A plain path stands for all that is under it, and a plain host might be a private one.
    const kind = catalogue.get(name)?.scope;
    if (kind !== "path") return applies(catalogue, wide, name, { name: scope, isPrivate: kind === "host" });
  }
  return wide.endsWith("/**") && narrow.startsWith(wide.slice(0, -2));
}

export function assertKnown(catalogue: Catalogue, capability: string): void {
  const { name } = parseCapability(capability);
  if (new RegExp(CAPABILITY_PATTERN, "u").test(capability) && catalogue.has(name)) return;
  const hint = didYouMean(name, [...catalogue.keys()]) ?? "One looks like network.fetch:example.org.";
  throw new KernelError("INVALID_INPUT", `${capability} is not a capability`, { hint });
}

export function meaningOf(catalogue: Catalogue, capability: string): string {
  const { name, scope } = parseCapability(capability);
  const spec = catalogue.get(name);
  if (!spec) return "do something that no installed plugin defines";
  const isAny = scope === undefined || scope === "*";
  const words = {
    path: scope === undefined ? "the workspace" : scope === "**" ? "every mount" : scope,
    host: isAny
      ? "any public host"
      : scope === CONFIGURED_HOST
        ? "the addresses that you write in its config"
        : scope,
    name: isAny ? "(any)" : scope,
  };
  return spec.meaning.split("{}").join(words[spec.scope ?? "name"]);
}

/** An absolute path as a resource's name: with `/` throughout, and starting with one even before a drive. */
export function absoluteName(file: string): string {
  return /^([a-z]:[\\/]|\\\\)/i.test(file) ? `/${file.replaceAll("\\", "/")}` : file;
}

/** A scope with no wildcard stands for that path and all under it. Only absolute ones match outside mounts. */
function matchesPath(scope: string, aliases: readonly string[], isWide: boolean): boolean {
  const pattern = absoluteName(folded(scope, isWide));
  const glob = pattern.includes("*") ? pattern : `${pattern.replace(/\/$/, "")}/**`;
  const isAnywhere = isWide && scope.startsWith("**");
  return aliases.some((alias) => {
    const name = folded(isAnywhere ? alias.replace(/^\/+/, "") : alias, isWide);
    return pattern.startsWith("/") === name.startsWith("/") && matchesGlob(glob, name);
  });
}

function folded(text: string, isWide: boolean): string {
  return (isWide ? text.toLowerCase() : text).normalize();
}

function matchesHost(scope: string, endpoint: string, mustBeNamed: boolean): boolean {
  const [wanted, port] = splitEndpoint(scope);
  const [host, actualPort] = splitEndpoint(endpoint);
  if (port !== undefined && port !== "*" && port !== actualPort) return false;
  if (wanted === host) return true;
  return !mustBeNamed && (wanted === "*" || (wanted.startsWith("*.") && host.endsWith(wanted.slice(1))));
}

function splitEndpoint(endpoint: string): [host: string, port?: string] {
  const [, host = endpoint, port] = /^(\[.*\]|[^:]*):(\d+|\*)$/.exec(endpoint) ?? [];
  return [host.toLowerCase().replace(/\.$/, ""), port];
}
