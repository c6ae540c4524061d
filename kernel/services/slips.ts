// What a manifest may say that is valid, and can hardly be what its author meant.
import { didYouMean, isRecord, type Manifest } from "../../sdk/core/index.ts";
import { type Catalogue, parseCapability } from "../policy/capabilities.ts";

/** The start of an absolute path, or what may name a mount. That need not exist: the owner may add it, or never. */
const PLACE = /^([\\/]|[a-z]:[\\/]|[\p{L}\p{N}*][^/]*\/|[^.~][^./]*$)/iu;
/** These keywords of JSON Schema look like a setting of that name. */
const HOLDS_SCHEMA = /^(\w+Properties|propertyNames|not|if|then|else|default)$/;

export function slipsIn(manifest: Manifest, catalogue: Catalogue): string[] {
  const slips = (manifest.capabilities ?? []).map((each) => slipInCapability(each, catalogue, manifest));
  return [...slips, slipInConfig(manifest.config)].filter((slip) => slip !== undefined);
}

function slipInCapability(capability: string, catalogue: Catalogue, { needs }: Manifest): string | undefined {
  const { name, scope = "*" } = parseCapability(capability);
  const spec = catalogue.get(name);
  if (!spec)
    return `No plugin defines the capability ${name}. ${didYouMean(name, [...catalogue.keys()]) ?? ""}`;
  if (spec.scope === "host" && scope.includes("/")) {
    const [host] = scope.replace(/^\w+:\/\//, "").split("/");
    return `${capability} covers nothing. Give the host alone: ${name}:${host}`;
  }
  if (spec.scope !== "path" || PLACE.test(scope) || needs?.mounts?.[scope] !== undefined) return undefined;
  const inWorkspace = `${name}:workspace/${scope.replace(/^\.(\/|$)/, "") || "**"}`;
  const advice = /^(~|\.\.)/.test(scope) ? "Ask for one under needs.mounts" : `Write ${inWorkspace}`;
  return `${capability} does not start with a mount, and so covers nothing. ${advice}`;
}

function slipInConfig(schema: unknown): string | undefined {
  if (!isRecord(schema) || "type" in schema || "properties" in schema) return undefined;
  const isSetting = (key: string): boolean =>
    !HOLDS_SCHEMA.test(key) && isRecord(schema[key]) && ("type" in schema[key] || "default" in schema[key]);
  const key = Object.keys(schema).find(isSetting);
  return key && `config is a JSON Schema, so ${key} belongs under config.properties`;
}
