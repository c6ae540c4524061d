import { isRecord, type Json, type JsonObject, KernelError, parseJson, shellWord } from "agent-kernel/sdk";

const PLACEHOLDER = /\{\{\s*([^{}]{0,200}?)\s*\}\}/g;
const MAX_FILLED = 1_000_000;

/** What `{{ input.NAME }}` and `{{ steps.ID }}` stand for. */
export interface Values {
  input: JsonObject;
  steps: JsonObject;
}

export const pathsIn = (template: string): string[][] =>
  [...template.matchAll(PLACEHOLDER)].map(([, path = ""]) => path.split("."));

/** A path goes on into text that is JSON. What is not there is `null`, and as text is empty. */
function valueAt(values: Values, path: string): Json {
  return path
    .split(".")
    .reduce(
      (owner: unknown, key) => Object.getOwnPropertyDescriptor(asData(owner) ?? {}, key)?.value ?? null,
      values,
    ) as Json;
}

function asData(value: unknown): unknown {
  return typeof value === "string" ? parseJson(value.trim().replace(/^```\w*|```$/g, ""), null) : value;
}

export const asText = (value: unknown): string =>
  typeof value === "string" ? value : value == null ? "" : JSON.stringify(value);

/** What is put in is not looked through again, so no value can name another. */
export function filled(
  template: string,
  values: Values,
  escaped = (text: string, _at: number): string => text,
): string {
  let room = MAX_FILLED;
  return template.replace(PLACEHOLDER, (_, path: string, at: number) => {
    const text = asText(valueAt(values, path));
    room -= text.length;
    if (room < 0)
      throw new KernelError("LIMIT_EXCEEDED", "What is filled into one text may have a million characters");
    return escaped(text, at);
  });
}

/** How a value stays a value in what a key holds: a command line, a script, or an address. */
const ESCAPES = new Map<string, (text: string, at: number) => string>([
  ["command", (text) => shellWord(text)],
  ["code", (text) => JSON.stringify(text)],
  ["url", (text, at) => (at === 0 ? text : encodeURIComponent(text.toWellFormed()))],
]);

/** Where quotes may nest, end or not count: substitutions, arithmetic, tests, comments, here-documents, expressions. */
const TRICKY = { command: /\$[({'"[]|`|\(\(|\[\[|(^|\s)#|<</, code: /`|\/[/*]|\beval\b/ };
/** Words after which the next is run. */
const RUNS_NEXT =
  /(^|[;&|(\n{!]|\b(then|else|do|if|while|until|eval|exec|env|time|xargs|source|let)|\s-[a-z]*[ce])\s*(\w+=\S*\s+)*\0/;

/** Whether a placeholder stands where quoting it would not keep it a value. When in doubt, it does. */
export function isUnsafeIn(key: string, template: string): boolean {
  if ((key !== "command" && key !== "code") || pathsIn(template).length === 0) return false;
  const marked = template.replace(PLACEHOLDER, "\0");
  const bare = marked.replace(/\\.|"(\\.|[^"\\])*"|'[^']*'/gs, "_");
  const isQuoted = bare.split("\0").length < marked.split("\0").length;
  return (
    isQuoted ||
    TRICKY[key].test(key === "code" ? bare : marked) ||
    (key === "command" && RUNS_NEXT.test(bare))
  );
}

/** A tool's input. A text that is one placeholder takes that value's type. */
export function filledInput(given: unknown, values: Values, key = ""): Json {
  if (Array.isArray(given)) return given.map((item) => filledInput(item, values));
  if (isRecord(given))
    return Object.fromEntries(
      Object.entries(given).map(([name, item]) => [name, filledInput(item, values, name)]),
    );
  if (typeof given !== "string") return given as Json;
  const [, only] = /^\{\{\s*([^{}]*?)\s*\}\}$/.exec(given) ?? [];
  return only && !ESCAPES.has(key) ? (valueAt(values, only) ?? "") : filled(given, values, ESCAPES.get(key));
}
