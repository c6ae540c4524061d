// Nested values, as JSON and YAML give them.
import { isRecord, type Json } from "../../sdk/core/index.ts";

export function valueAt(value: unknown, keys: readonly string[]): Json | undefined {
  const step = (owner: unknown, key: string): unknown =>
    Object.hasOwn(owner ?? {}, key) ? (owner as Record<string, unknown>)[key] : undefined;
  return keys.reduce(step, value) as Json | undefined;
}

/** A copy with every string replaced. Keys with nothing after their colon are left out. */
export function mapStrings(
  value: unknown,
  keys: string[],
  replace: (text: string, keys: string[]) => string,
): unknown {
  if (typeof value === "string") return replace(value, keys);
  if (Array.isArray(value)) return value.map((item, i) => mapStrings(item, [...keys, String(i)], replace));
  if (!isRecord(value)) return value;
  const present = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(present.map(([key, item]) => [key, mapStrings(item, [...keys, key], replace)]));
}

export function merge(under: unknown, over: unknown): unknown {
  if (!isRecord(under) || !isRecord(over)) return over ?? under;
  return Object.fromEntries(
    Object.keys({ ...under, ...over }).map((key) => [key, merge(under[key], over[key])]),
  );
}
