import vm from "node:vm";
import type { ErrorObject, Options, ValidateFunction } from "ajv";
import {
  didYouMean,
  isRecord,
  type JsonObject,
  type JsonSchema,
  KernelError,
  parseJson,
} from "../../sdk/core/index.ts";
import { digest } from "./disk.ts";
import { bundled } from "./home.ts";

const TIME_LIMIT_MS = 1000;
const MAX_DEPTH = 100;
const MAX_KNOWN = 500;
const MAX_PROBLEMS = 10;
const ANY: JsonObject = {};

/** The build compiles the built-ins' schemas with the same options. */
export const AJV_OPTIONS: Options = {
  allErrors: true,
  useDefaults: true,
  strict: false,
  logger: false,
  meta: false,
  validateSchema: false,
  validateFormats: false,
};

/** Something wrong with a value, and the keys that lead to it. */
export interface Problem {
  keys: string[];
  message: string;
}

export interface Checked<T> {
  /** A copy with defaults filled in, and with text read as the type that the schema wants. */
  value: T;
  problems: Problem[];
  /** Keys that the schema neither knows nor forbids. */
  unknown: Problem[];
}

/** `root` is the keys that lead to `input`, for the messages. */
export type Checker<T = JsonObject> = (input: unknown, root?: string[]) => Checked<T>;

type Validate = (value: unknown) => ErrorObject[];

/** `key` is the schema as JSON. */
export function validatorName(key: string): string {
  return `validator-${digest(key)}`;
}

/** Checks values against schemas. One that was not compiled at build time is a stranger's, and is timed. */
export class Validator {
  readonly #prebuilt: readonly string[];
  readonly #known = new Map<string, Validate>();
  #timed?: vm.Context;

  constructor(prebuilt: readonly string[]) {
    this.#prebuilt = prebuilt;
  }

  async check<T = JsonObject>(schema: JsonSchema, input: unknown, root?: string[]): Promise<Checked<T>> {
    return (await this.checkerOf<T>(schema))(input, root);
  }

  /** For many values, since finding a schema's validator takes longer than running it. */
  async checkerOf<T>(schema: JsonSchema): Promise<Checker<T>> {
    const key = JSON.stringify(schema);
    const validate = this.#known.get(key) ?? this.#keep(key, await this.#load(schema, key));
    return (input, root = []) => {
      const unknown: Problem[] = [];
      const value = conform(schema, input, root, unknown);
      const errors = validate(value).slice(0, MAX_PROBLEMS);
      return { value: value as T, problems: errors.map((error) => explain(error, root, unknown)), unknown };
    };
  }

  #keep(key: string, validate: Validate): Validate {
    if (this.#known.size >= MAX_KNOWN) this.#known.clear();
    this.#known.set(key, validate);
    return validate;
  }

  async #load(schema: JsonSchema, key: string): Promise<Validate> {
    const name = validatorName(key);
    if (this.#prebuilt.includes(name)) return errorsBy(await bundled(name));
    const { Ajv } = (await import("ajv")).default;
    // One Ajv for each schema: an instance keeps all that it has compiled.
    const compiled = this.#withinLimit(() => new Ajv(AJV_OPTIONS).compile({ ...schema, $async: false }));
    return (value) => this.#withinLimit(() => errorsBy(compiled)(value));
  }

  #withinLimit<T>(job: () => T): T {
    this.#timed ??= vm.createContext();
    this.#timed.job = job;
    try {
      return vm.runInContext("job()", this.#timed, { timeout: TIME_LIMIT_MS });
    } catch (thrown) {
      const { code, message } = KernelError.from(thrown);
      if (code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") {
        throw new KernelError("INVALID_INPUT", `The schema is not valid: ${message}`);
      }
      throw new KernelError("LIMIT_EXCEEDED", `Checking against the schema took over ${TIME_LIMIT_MS} ms`, {
        hint: "Simplify its patterns.",
      });
    } finally {
      this.#timed.job = undefined;
    }
  }
}

function errorsBy(validate: ValidateFunction): Validate {
  return (value) => (validate(value) ? [] : (validate.errors ?? []));
}

/** Copies a value along its schema. Ajv's own coercion would also turn `null` into `""` and `0` into `false`. */
function conform(schema: unknown, given: unknown, keys: string[], unknown: Problem[]): unknown {
  if (keys.length > MAX_DEPTH)
    throw new KernelError("LIMIT_EXCEEDED", `A value nests over ${MAX_DEPTH} deep`);
  const { type, items, properties, additionalProperties, patternProperties } = isRecord(schema)
    ? schema
    : ANY;
  const value = type === undefined ? given : convert(Array.isArray(type) ? type : [type], given);
  if (Array.isArray(value))
    return value.map((item, i) => conform(items, item, [...keys, String(i)], unknown));
  if (!isRecord(value)) return value;

  const known = isRecord(properties) ? properties : ANY;
  const isClosed = isRecord(properties) && !additionalProperties && !patternProperties;
  const copy = { ...value };
  for (const key of Object.keys(copy)) {
    const here = [...keys, key];
    const isKnown = Object.hasOwn(known, key);
    if (isClosed && !isKnown) unknown.push(unknownKey(here, unknown.length < MAX_PROBLEMS ? known : ANY));
    copy[key] = conform(isKnown ? known[key] : additionalProperties, copy[key], here, unknown);
  }
  return copy;
}

/** Its message is made when it is read, which that of a contribution never is. */
function unknownKey(keys: string[], known: object): Problem {
  return {
    keys,
    get message() {
      const guess = didYouMean(String(keys.at(-1)), Object.keys(known));
      return `${keys.join(".")} is not a known key${guess ? `. ${guess}` : ""}`;
    },
  };
}

function convert(types: unknown[], value: unknown): unknown {
  if (types.length === 0 || fits(types, value)) return value;
  if (typeof value === "number" && types.includes("string") && isExact(value)) return String(value);
  const parsed = typeof value === "string" ? parseJson(value) : undefined;
  return fits(types, parsed) && isExact(parsed) ? parsed : value;
}

function fits(types: unknown[], value: unknown): boolean {
  return typeof value === "number"
    ? types.includes("number") || (types.includes("integer") && Number.isInteger(value))
    : types.includes(value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
}

function isExact(value: unknown): boolean {
  return typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER;
}

function explain(error: ErrorObject, root: string[], unknown: Problem[]): Problem {
  const { missingProperty, additionalProperty, allowedValues } = error.params;
  const inside = error.instancePath.split("/").slice(1);
  const keys = [
    ...root,
    ...inside.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~")),
    ...[missingProperty ?? additionalProperty ?? error.propertyName ?? []].flat(),
  ];
  const name = keys.join(".") || "the value";
  if (missingProperty) return { keys, message: `${name} is required` };
  if (allowedValues)
    return { keys, message: `${name} must be one of ${allowedValues.map(String).join(", ")}` };
  if (!additionalProperty) return { keys, message: `${name} ${error.message}` };
  return (
    unknown.find((key) => key.keys.join(".") === name) ?? { keys, message: `${name} is not a known key` }
  );
}
