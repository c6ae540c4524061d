// What an author is warned of, in a file under tools/, commands/ or routes/ that loads and does not do as meant.
import { didYouMean, isRecord } from "agent-kernel/sdk";
import type { Convention, Exports } from "./conventions.ts";

const METHODS = ["execute", "run", "handle"];
/** What other products, and our other folders, call the schema of an input. */
const SCHEMA_NAMES = ["parameters", "input", "inputSchema", "input_schema", "params"];
/** These hold a schema, and so look like a parameter of that name. */
const SCHEMA_KEYWORDS = ["not", "additionalProperties", "propertyNames"];

/** Why a file that gives nothing may have been meant to. */
export function slipInExports(
  convention: Convention,
  exports: Exports,
  isListed: (item: unknown) => boolean,
): string | undefined {
  const { method } = convention;
  if (seemsMeant(convention, exports)) return `exports no ${method}, so it is taken for a helper`;
  // A helper's own object may well have a `run`, but hardly a description too.
  const [name] =
    Object.entries(exports).find(
      ([, each]) =>
        isRecord(each) && typeof each[method] === "function" && each.description && !isListed(each),
    ) ?? [];
  return name && `is taken for a helper. To offer ${name}, make it the default export`;
}

/** Either slip leaves the input unchecked, and the model with no word of it. */
export function slipInSchema({ schema }: Convention, exports: Exports): string | undefined {
  const given = exports[schema];
  if (given === undefined) {
    const stray = SCHEMA_NAMES.find(
      (name) => isRecord(exports[name]) && ("type" in exports[name] || "properties" in exports[name]),
    );
    return stray && `has ${stray}, which is not read. The schema of its input is called ${schema}`;
  }
  const isBareMap =
    isRecord(given) &&
    !("properties" in given) &&
    Object.values(given).length > 0 &&
    Object.entries(given).every(
      ([key, each]) => !SCHEMA_KEYWORDS.includes(key) && isRecord(each) && typeof each.type === "string",
    );
  return isBareMap ? `lists its ${schema} directly. Write: { type: "object", properties: { … } }` : undefined;
}

/** Whether a file with no entry point looks like one that was meant to have it. */
function seemsMeant({ method, fields }: Convention, exports: Exports): boolean {
  const names = [...Object.keys(exports), ...(isRecord(exports.default) ? Object.keys(exports.default) : [])];
  return names.some(
    (name) =>
      fields[name] === true || METHODS.includes(name) || (method.length > 3 && didYouMean(name, [method])),
  );
}
