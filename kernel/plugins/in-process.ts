import fs from "node:fs";
import {
  instantiate,
  type JsonObject,
  KernelError,
  type Manifest,
  type PluginDefinition,
  type PluginDescription,
  type PluginObject,
} from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { bundled } from "../state/home.ts";
import { checkManifest } from "./manifest.ts";
import type { Plugin } from "./plugin.ts";

/** The built-ins as the build found them, in `dist/builtins.json`. */
export interface BuiltinIndex {
  /** Differs between any two builds of the package that differ. */
  build: string;
  plugins: { id: string; manifest: Manifest; description: PluginDescription }[];
  /** The names of the modules that hold the validators of their schemas, and of the kernel's. */
  validators: string[];
}

export const BUILTIN_INDEX = new URL("./builtins.json", import.meta.url);

export function readBuiltinIndex(): BuiltinIndex {
  return JSON.parse(fs.readFileSync(BUILTIN_INDEX, "utf8"));
}

export function builtinPlugin(
  { id, manifest, description }: BuiltinIndex["plugins"][number],
  load = (): Promise<PluginDefinition> => bundled(`builtin-${id}`),
): Plugin {
  const version = { hash: id, manifest, description, launch: async () => instantiate(await load()) };
  return { id, kind: "builtin", source: "builtin", slot: id, manifest, version, warnings: [] };
}

export async function embedderPlugin(host: Host, object: PluginObject): Promise<Plugin> {
  const { id } = object;
  if (typeof id !== "string") {
    throw new KernelError("INVALID_INPUT", "A plugin given as an object needs an id", {
      hint: 'Write definePlugin({ id: "my-plugin", … }).',
    });
  }
  const given = {
    value: { ...object.manifest, id } as unknown as JsonObject,
    at: () => `the plugin object ${id}`,
  };
  const { manifest, warnings } = await checkManifest(host.validator, given, id);
  const description = await instantiate(object).describe();
  const [slot = id] = await host.belongings.claim([{ id, source: "embedder" }]);
  return {
    ...builtinPlugin({ id, manifest, description }, async () => object),
    kind: "embedder",
    source: "embedder",
    slot,
    warnings,
  };
}
