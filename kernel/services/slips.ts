// What a manifest may say that is valid, and can hardly be what its author meant.
import { didYouMean, isRecord, type Manifest } from "../../sdk/core/index.ts";
import { type Catalogue, parseCapability } from "../policy/capabilities.ts";
import { matchesName } from "../policy/glob.ts";

/** `mounts` are those that exist. */
export function slipsIn(manifest: Manifest, catalogue: Catalogue, mounts: string[]): string[] {
  const known = [...mounts, ...Object.keys(manifest.needs?.mounts ?? {}), ...(manifest.homeFolders ?? [])];
  const slips = (manifest.capabilities ?? []).map((each) => slipInCapability(each, catalogue, known));
  return [...slips, slipInConfig(manifest.config)].filter((slip) => slip !== undefined);
}

function slipInCapability(capability: string, catalogue: Catalogue, mounts: string[]): string | undefined {
  const { name, scope = "*" } = parseCapability(capability);
  const spec = catalogue.get(name);
  if (!spec)
    return `No plugin defines the capability ${name}. ${didYouMean(name, [...catalogue.keys()]) ?? ""}`;
  if (spec.scope === "host" && scope.includes("/")) {
    const [host] = scope.replace(/^\w+:\/\//, "").split("/");
    return `${capability} covers nothing. Give the host alone: ${name}:${host}`;
  }
  const [first = ""] = scope.split("/");
  const isAbsolute = /^(\/|\\\\|[a-z]:[\\/])/i.test(scope);
  if (spec.scope !== "path" || isAbsolute || mounts.some((mount) => matchesName(first, mount)))
    return undefined;
  const inWorkspace = `${name}:workspace/${scope.replace(/^\.(\/|$)/, "") || "**"}`;
  return `${capability} does not start with a mount. Write ${inWorkspace}, or ask for the mount under needs.mounts`;
}

function slipInConfig(schema: unknown): string | undefined {
  if (!isRecord(schema) || "type" in schema || "properties" in schema) return undefined;
  const isSetting = (key: string): boolean =>
    key !== "additionalProperties" &&
    isRecord(schema[key]) &&
    ("type" in schema[key] || "default" in schema[key]);
  const key = Object.keys(schema).find(isSetting);
  return key && `config is a JSON Schema, so ${key} belongs under config.properties`;
}
