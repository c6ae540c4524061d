import fs from "node:fs";
import vm from "node:vm";
import type { ValidateFunction } from "ajv";
import ucs2length from "ajv/dist/runtime/ucs2length.js";

const RUNTIME = new Map([["ajv/dist/runtime/ucs2length", ucs2length]]);

let validators: Map<string, string | ValidateFunction> | undefined;

/** For a schema, as JSON, that the build has seen. They are kept as text, so a command parses only those it uses. */
export function prebuiltValidator(key: string): ValidateFunction | undefined {
  validators ??= new Map(JSON.parse(fs.readFileSync(new URL("./validators.json", import.meta.url), "utf8")));
  const found = validators.get(key);
  if (typeof found !== "string") return found;
  const validate = revive(found);
  validators.set(key, validate);
  return validate;
}

export function revive(source: string): ValidateFunction {
  const module = { exports: {} };
  vm.compileFunction(source, ["module", "require"])(module, (id: string) => RUNTIME.get(id));
  return module.exports as ValidateFunction;
}
