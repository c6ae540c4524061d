import fs from "node:fs";
import path from "node:path";
import type { Document, Node } from "yaml";
import { type ErrorCode, isRecord, type JsonObject, KernelError } from "../../sdk/core/index.ts";
import { attempt, writeAtomic } from "./disk.ts";
import { withLock } from "./locks.ts";

const MAX_BYTES = 4 * 1024 * 1024;

/** What often lies behind a parse error, and is hard to see or to guess from the parser's words. */
const SLIPS: [sign: RegExp, hint: string][] = [
  [/^```/m, "Remove the lines with ```."],
  [/^[ \t]*\/[/*]/m, "Remove the comment: JSON has none, and those of YAML start with #."],
  [/[:-]\u00a0|^ *\u00a0/m, "It has no-break spaces, as in text copied from a web page. Type them again."],
  [/\r(?!\n)/, "Its lines end in CR alone. Save it with LF or CRLF."],
];

/** A YAML or JSON file that a person wrote. */
export interface Parsed {
  value: JsonObject;
  /** `file:line` of a key, or of the nearest key above it that is there. */
  at(keys: readonly string[]): string;
}

export function emptyDocument(name: string): Parsed {
  return { value: {}, at: () => name };
}

/** Reads a file whose top level is a map. `name` is how errors refer to it. A missing file is empty. */
export async function readDocument(file: string, name: string, code: ErrorCode): Promise<Parsed> {
  if (!fs.existsSync(file)) return emptyDocument(name);
  return parse(readText(file, name, code), name, code);
}

/** The same for a file's bytes. */
export async function parseDocument(bytes: Uint8Array, name: string, code: ErrorCode): Promise<Parsed> {
  if (bytes.length > MAX_BYTES) throw new KernelError(code, `${name} must be a file under 4 MB`);
  return parse(decode(bytes, name, code), name, code);
}

/** Changes a config file under a lock, keeping its comments. `verify` sees the outcome first, and may throw. */
export function editDocument(
  file: string,
  change: (document: Document, current: JsonObject) => void,
  verify?: (outcome: Parsed) => Promise<unknown>,
): Promise<void> {
  const name = path.basename(file);
  return withLock(file, async () => {
    const text = fs.existsSync(file) ? readText(file, name, "CONFIG_INVALID") : "";
    const { document, value } = await parse(text, name, "CONFIG_INVALID");
    change(document, value);
    const edited = document.toString({ lineWidth: 0 });
    await verify?.(await parse(edited, name, "CONFIG_INVALID"));
    writeAtomic(file, text.includes("\r\n") ? edited.replace(/\r?\n/g, "\r\n") : edited, { mode: 0o600 });
  });
}

function readText(file: string, name: string, code: ErrorCode): string {
  const stat = fs.statSync(file);
  if (!stat.isFile() || stat.size > MAX_BYTES)
    throw new KernelError(code, `${name} must be a file under 4 MB`);
  return decode(fs.readFileSync(file), name, code);
}

function decode(bytes: Uint8Array, name: string, code: ErrorCode): string {
  const text = attempt(() => new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  if (text !== undefined) return text;
  throw new KernelError(code, `${name} is not UTF-8 text`, { at: name, hint: "Save it as UTF-8." });
}

async function parse(text: string, name: string, code: ErrorCode): Promise<Parsed & { document: Document }> {
  const { parseDocument: parseYaml, LineCounter, isNode, visit } = await import("yaml");
  const lineCounter = new LineCounter();
  const document = parseYaml(text, {
    lineCounter,
    intAsBigInt: true,
    prettyErrors: false,
    merge: true,
    logLevel: "error",
    // Its own check compares every key with every other.
    uniqueKeys: false,
  });
  const lineAt = (offset: number): string => `${name}:${lineCounter.linePos(offset).line}`;
  const refuse = (problem: string, at: string): never => {
    throw new KernelError(code, `${name} does not parse: ${problem}`, {
      at,
      hint: SLIPS.find(([sign]) => sign.test(text))?.[1] ?? "Correct it and save again.",
    });
  };

  const [error] = document.errors;
  if (error) refuse(error.message, lineAt(Math.min(error.pos[0], text.trimEnd().length)));
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<string>();
      for (const { key } of items) {
        if (seen.has(String(key)))
          refuse(`the key ${key} is there twice`, lineAt((key as Node).range?.[0] ?? 0));
        seen.add(String(key));
      }
    },
  });
  let value: unknown;
  try {
    value = JSON.parse(JSON.stringify(document.toJS() ?? {}, keepDigits));
  } catch (thrown) {
    refuse(KernelError.from(thrown).message, name);
  }
  if (!isRecord(value)) refuse("it must hold keys with values", lineAt(0));

  const at = (keys: readonly string[]): string => {
    if (keys.length === 0) return name;
    const node = document.getIn(keys, true);
    return isNode(node) && node.range ? lineAt(node.range[0]) : at(keys.slice(0, -1));
  };
  return { value: value as JsonObject, at, document };
}

/** An integer too long for a number, such as a user's id, stays exact as text. */
function keepDigits(_key: string, value: unknown): unknown {
  if (typeof value !== "bigint") return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}
