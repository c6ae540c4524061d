import { Ajv } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import type { BuildOptions, Plugin } from "esbuild";
import { AJV_OPTIONS, validatorName } from "../kernel/state/validation.ts";
import type { JsonSchema } from "../sdk/core/index.ts";

/** The options with which esbuild makes a module of each schema's validator. */
export function validatorModules(
  schemas: JsonSchema[],
): BuildOptions & { entryPoints: Record<string, string> } {
  const ajv = new Ajv({ ...AJV_OPTIONS, code: { source: true, esm: true } });
  const byName = new Map(schemas.map((schema) => [validatorName(JSON.stringify(schema)), schema]));
  const plugin: Plugin = {
    name: "validators",
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^validator-/ }, ({ path }) => ({ path, namespace: "validator" }));
      onLoad({ filter: /^/, namespace: "validator" }, ({ path }) => ({
        contents: standalone.default(ajv, ajv.compile(byName.get(path) as JsonSchema)),
        resolveDir: ".",
      }));
    },
  };
  const entryPoints = Object.fromEntries([...byName.keys()].map((name) => [name, name]));
  return { entryPoints, plugins: [plugin], minify: true, banner: {} };
}
