import { Ajv } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import { transform } from "esbuild";
import { revive } from "../kernel/state/prebuilt-validators.ts";
import { AJV_OPTIONS } from "../kernel/state/validation.ts";
import type { JsonSchema } from "../sdk/core/index.ts";

/** Each schema, as JSON, with the source of its validator. */
export function validatorSources(schemas: JsonSchema[]): Promise<[string, string][]> {
  const ajv = new Ajv({ ...AJV_OPTIONS, code: { source: true } });
  const keys = [...new Set(schemas.map((schema) => JSON.stringify(schema)))];
  return Promise.all(
    keys.map(async (key): Promise<[string, string]> => {
      const source = standalone.default(ajv, ajv.compile(JSON.parse(key)));
      const { code } = await transform(source, { minify: true, format: "cjs" });
      // A schema that needs more of Ajv's runtime fails here, and not for a user.
      revive(code);
      return [key, code];
    }),
  );
}
