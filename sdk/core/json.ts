/** A value that survives `JSON.stringify`. */
export type Json = null | boolean | number | string | readonly Json[] | JsonObject;

/** A JSON object. A property that is `undefined` counts as absent. */
export interface JsonObject {
  readonly [key: string]: Json | undefined;
}

/** A JSON Schema (draft-07). */
export type JsonSchema = JsonObject;

interface Primitives {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  null: null;
}

/**
 * The type of the values that a schema accepts. It follows `type`, `enum`, `const`, `anyOf`, `oneOf`,
 * `items`, `properties`, `required` and `default`; anything else is `unknown`.
 */
export type FromSchema<S> = S extends { const: infer Value }
  ? Value
  : S extends { enum: readonly (infer Value)[] }
    ? Value
    : S extends { anyOf: readonly (infer Option)[] } | { oneOf: readonly (infer Option)[] }
      ? FromSchema<Option>
      : S extends { type: infer Type }
        ? FromType<S, Type extends readonly (infer Name)[] ? Name : Type>
        : unknown;

type FromType<S, Name> = Name extends keyof Primitives
  ? Primitives[Name]
  : Name extends "array"
    ? (S extends { items: infer Item } ? FromSchema<Item> : unknown)[]
    : S extends { properties: infer Properties }
      ? FromProperties<Properties, RequiredKeys<S> | DefaultedKeys<Properties>>
      : Record<string, S extends { additionalProperties: infer Value } ? FromSchema<Value> : unknown>;

type RequiredKeys<S> = S extends { required: readonly (infer Key)[] } ? Key : never;
type DefaultedKeys<P> = { [Key in keyof P]: P[Key] extends { default: unknown } ? Key : never }[keyof P];

type FromProperties<P, Present> = Flatten<
  { -readonly [Key in keyof P as Key extends Present ? Key : never]: FromSchema<P[Key]> } & {
    -readonly [Key in keyof P as Key extends Present ? never : Key]?: FromSchema<P[Key]>;
  }
>;

type Flatten<T> = { [Key in keyof T]: T[Key] } & {};

/** Whether a value is an object with named properties, and so not `null` or an array. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value that a text writes. If it is not JSON, as a model's or a server's may not be, gives `otherwise`. */
export function parseJson<Otherwise = undefined>(text: string, otherwise?: Otherwise): Json | Otherwise {
  try {
    return JSON.parse(text);
  } catch {
    return otherwise as Otherwise;
  }
}

/** Whether a value can be read with `for await`. */
export function isStream(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.asyncIterator in value;
}
