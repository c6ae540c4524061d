import { KernelError } from "agent-kernel/sdk";
import { parseDocument } from "yaml";

const MAX_FILE_KILOBYTES = 200;
const MAX_HEAD_CHARACTERS = 32_000;
const KEY = /^(["']?)([A-Za-z_][\w-]{0,63})\1[ \t]?:/;

export const MAX_FILE_BYTES = MAX_FILE_KILOBYTES * 1024;

/** A Markdown file, taken apart. */
export interface Page {
  /** What follows each key, as written. Keys are in lower case, without `-` and `_`. Absent with no front matter. */
  fields?: Map<string, string>;
  body: string;
}

/**
 * Front matter is often not quite YAML, as other products forgive that. Each key is therefore read by itself, and
 * a slip under one costs nothing of the others, least of all a restriction.
 */
export function readPage(bytes: Uint8Array): Page {
  const text = decode(bytes).replace(/\r\n?/g, "\n").trim();
  const [first = "", ...lines] = text.split("\n");
  if (first.trimEnd() !== "---") return { body: text };
  const end = lines.findIndex((line) => line.trimEnd() === "---");
  if (end < 0) throw fault("its front matter has no closing ---");
  const head = lines.slice(0, end);
  if (head.join("\n").length > MAX_HEAD_CHARACTERS) throw fault("its front matter is over 32,000 characters");
  const body = lines.slice(end + 1).join("\n");
  return { fields: fieldsOf(head), body: body.trim() };
}

/** What YAML makes of a field, with every scalar as text. Nothing if it is not YAML. */
export function yamlOf(field: string): unknown {
  // Most keys are absent from most skills, and the parser is slow to start.
  if (field === "") return "";
  // By itself, JSON on several lines need not be indented.
  const isFlow = /^[[{]/.test(field.trimStart());
  try {
    const document = parseDocument(`${isFlow ? "" : "key: "}${field}\n`, {
      schema: "failsafe",
      prettyErrors: false,
      logLevel: "error",
    });
    if (document.errors.length > 0) return undefined;
    return isFlow ? document.toJS() : document.toJS().key;
  } catch {
    return undefined;
  }
}

/** A field that is meant as text. Where YAML sees something else in it, it is taken as written. */
export function textOfField(field = ""): string {
  const value = yamlOf(field);
  return typeof value === "string" ? value : field.trim();
}

/** What is wrong with a skill's file, in words that follow its name. */
export function fault(reason: string): KernelError {
  return new KernelError("INVALID_INPUT", reason);
}

function decode(bytes: Uint8Array): string {
  if (bytes.length > MAX_FILE_BYTES)
    throw fault(`it is over ${MAX_FILE_KILOBYTES} KB; move some of it to files beside it`);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw fault("it is not UTF-8 text; save it as UTF-8");
  }
}

function fieldsOf(head: string[]): Map<string, string> {
  const lines = head.map((line) => line.replace(/^\s+/, (indent) => indent.replace(/[^ ]/g, " ")));
  const margin = lines.find((line) => KEY.test(line.trimStart()))?.search(/\S/) ?? 0;
  const fields = new Map<string, string>();
  let key: string | undefined;
  for (const indented of lines) {
    const line = indented.slice(Math.min(margin, indented.length - indented.trimStart().length));
    const [start = "", quote, name] = KEY.exec(line) ?? [];
    const isInJson = quote && key === "metadata";
    if (name && !isInJson) {
      key = name.toLowerCase().replace(/[-_]/g, "");
      if (fields.has(key)) throw fault(`its front matter has ${name} twice`);
      fields.set(key, line.slice(start.length).trimStart());
    } else if (line.startsWith("#")) continue;
    else if (key) fields.set(key, `${fields.get(key)}\n${line}`);
    else if (line.trim()) throw fault("its front matter must start with a key, such as name:");
  }
  return fields;
}
