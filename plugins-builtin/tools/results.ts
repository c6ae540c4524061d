import {
  type ContentPart,
  type Context,
  formatError,
  isRecord,
  isStream,
  type Json,
  KernelError,
  parseJson,
  stageContent,
  type ToolLimit,
  type ToolResult,
  textOf,
} from "agent-kernel/sdk";

const MAX_TEXT_BYTES = 256 * 1024;
const NOTE_BYTES = 1024;
const MAX_PARTS = 1000;
const MAX_DETAILS_CHARACTERS = 1024 * 1024;
const RESULT_KEYS = ["content", "isError", "details", "labels", "onlyTools"];
const MAX_ALLOWED_TOOLS = 500;
const MAX_IMAGE_CHARACTERS = 20 * 1024 * 1024;
const MAX_STREAM_CHARACTERS = 16 * 1024 * 1024;

/** Gets what a tool shows while it runs. */
export type Watcher = (text: string) => unknown;

/** Whatever a tool returned, as a result. */
export async function toResult(value: unknown, show?: Watcher): Promise<ToolResult> {
  if (isStream(value)) return fromStream(value, show);
  if (!isResult(value)) return textResult(asText(value));
  const parts = typeof value.content === "string" ? [value.content] : value.content;
  if (parts.length > MAX_PARTS)
    throw new KernelError("LIMIT_EXCEEDED", `A result may have ${MAX_PARTS} parts`);
  const result: ToolResult = { content: parts.map(toPart) };
  if (value.isError) result.isError = true;
  const details = JSON.stringify(value.details) ?? "";
  if (details.length > MAX_DETAILS_CHARACTERS)
    throw new KernelError("LIMIT_EXCEEDED", "A result's details may be 1 MB");
  if (details) result.details = JSON.parse(details);
  if (Array.isArray(value.labels))
    result.labels = value.labels.slice(0, 5).map((label) => String(label).slice(0, 40));
  if (value.onlyTools) result.onlyTools = toLimit(value.onlyTools);
  return result;
}

/** An entry of the wrong shape allows nothing. */
function toLimit(value: unknown): ToolLimit {
  const json = JSON.stringify(value) ?? "null";
  const given: unknown = json.length > MAX_DETAILS_CHARACTERS ? null : JSON.parse(json);
  const { by, tools } = isRecord(given) ? given : ({} as Record<string, unknown>);
  return {
    by: typeof by === "string" ? by.slice(0, 200) : "a tool",
    tools: (Array.isArray(tools) ? tools : [])
      .slice(0, MAX_ALLOWED_TOOLS)
      .filter((tool) => isRecord(tool) && typeof tool.name === "string"),
  };
}

/** Data that merely has a `content`, such as a document with its title, is no result, and is shown whole. */
function isResult(value: unknown): value is Record<string, unknown> & { content: string | unknown[] } {
  if (!isRecord(value) || (typeof value.content !== "string" && !Array.isArray(value.content))) return false;
  const isTyped = (part: unknown): boolean =>
    isRecord(part) && (part.type === "text" || part.type === "image");
  const hasParts = Array.isArray(value.content) && value.content.length > 0 && value.content.every(isTyped);
  return hasParts || Object.keys(value).every((key) => RESULT_KEYS.includes(key));
}

export function errorResult(error: KernelError): ToolResult {
  return {
    ...textResult(formatError(error)),
    isError: true,
    details: { error: JSON.parse(JSON.stringify(error)) },
  };
}

/** The result with no stored secret in it, and with any text beyond 256 KB moved to a file. */
export async function capped(ctx: Context, result: ToolResult): Promise<ToolResult> {
  const { redact } = ctx.service("secrets");
  const content: ContentPart[] = [];
  for (const part of result.content)
    content.push(part.type === "text" ? { ...part, text: await redact(part.text) } : part);
  const details = result.details === undefined ? {} : { details: await redactedJson(redact, result.details) };
  const whole = Buffer.from(textOf({ content }));
  if (whole.length <= MAX_TEXT_BYTES) return { ...result, ...details, content };

  // As part of a stream, the decoder leaves out a character that the cut has split.
  const head = new TextDecoder().decode(whole.subarray(0, MAX_TEXT_BYTES - NOTE_BYTES), { stream: true });
  const where = await stageContent(ctx, "result.txt", whole).then(
    ({ filePath }) => `All of it is in the file ${filePath}`,
    (thrown) => `The rest could not be saved: ${KernelError.from(thrown).message}`,
  );
  const text = `${head}\n[Cut at 256 KB of ${Math.ceil(whole.length / 1024)} KB. ${where}]`;
  return {
    ...result,
    ...details,
    content: [{ type: "text", text }, ...content.filter(({ type }) => type !== "text")],
  };
}

async function redactedJson(redact: (text: string) => Promise<string>, value: Json): Promise<Json> {
  const text = await redact(JSON.stringify(value));
  // If the secret was a number, what took its place is not one.
  return parseJson(text, text);
}

async function fromStream(stream: AsyncIterable<unknown>, show?: Watcher): Promise<ToolResult> {
  const decoder = new TextDecoder();
  let text = "";
  for await (const item of stream) {
    if (isRecord(item) && item.type === "tool-result" && "result" in item) return toResult(item.result);
    if (isRecord(item) && item.type === "tool-output") await show?.(asText(item.text));
    else if (item instanceof Uint8Array) text += decoder.decode(item, { stream: true });
    else text += typeof item === "string" ? item : `${asText(item)}\n`;
    if (text.length > MAX_STREAM_CHARACTERS)
      throw new KernelError("LIMIT_EXCEEDED", "A tool may stream 16 MB");
  }
  return textResult(text + decoder.decode());
}

function toPart(part: unknown): ContentPart {
  const { type, text, mimeType, data } = isRecord(part) ? part : ({} as Record<string, unknown>);
  if (type === "text") return { type, text: asText(text) };
  if (type !== "image" || typeof mimeType !== "string" || typeof data !== "string")
    return { type: "text", text: asText(part) };
  return data.length > MAX_IMAGE_CHARACTERS
    ? { type: "text", text: "[An image over 15 MB was left out]" }
    : { type, mimeType, data };
}

function textResult(text: string): ToolResult {
  return { content: [{ type: "text", text }] };
}

function asText(value: unknown): string {
  if (value instanceof Uint8Array) return new TextDecoder().decode(value);
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}
