import { type Entry, isRecord, KernelError, type Note, parseJson } from "agent-kernel/sdk";

const MAX_MESSAGES = 1000;
const MAX_MEGABYTES = 32;
const REWIND = "sessions.rewind";

/** Messages as they are stored. Throws unless every one of them could be read back. */
export function toEntries(messages: unknown): string[] {
  if (!Array.isArray(messages) || messages.length > MAX_MESSAGES || !messages.every(isEntry)) {
    throw new KernelError("INVALID_INPUT", `Append a list of up to ${MAX_MESSAGES} messages`, {
      hint: 'A message looks like { role: "user", content: [{ type: "text", text: "Hello" }] }.',
    });
  }
  const entries = messages.map((message) => JSON.stringify(message));
  if (entries.some((entry) => Buffer.byteLength(entry) > MAX_MEGABYTES * 1024 * 1024))
    throw new KernelError("LIMIT_EXCEEDED", `A message may be ${MAX_MEGABYTES} MB`);
  return entries;
}

/** Gives nothing for an entry that is damaged, or of a kind that a later version wrote. */
export function fromEntry(entry: string): Entry | undefined {
  const value: unknown = parseJson(entry);
  return isEntry(value) ? value : undefined;
}

export function rewinding(length: number): Entry {
  if (Number.isInteger(length) && length >= 0) return { role: "note", kind: REWIND, data: length };
  throw new KernelError("INVALID_INPUT", "A session is rewound to a number of entries");
}

/** An entry with its place in the log, which never changes, and when it was stored. */
export interface Logged {
  entry: Entry;
  position: number;
  time: number;
}

export function isRewind(entry: Entry): entry is Note {
  return entry.role === "note" && entry.kind === REWIND;
}

/** The log less what has been taken back. */
export function rewound(log: Logged[]): Logged[] {
  const kept: Logged[] = [];
  for (const logged of log) {
    if (isRewind(logged.entry)) kept.splice(Number(logged.entry.data));
    else kept.push(logged);
  }
  return kept;
}

function isEntry(value: unknown): value is Entry {
  if (isRecord(value) && value.role === "note") return isText(value.kind) && value.data !== undefined;
  if (!isRecord(value) || !isListOf(value.content, isPart)) return false;
  switch (value.role) {
    case "user":
      return isListOf(value.labels ?? [], isText);
    case "assistant":
      return (
        [value.reasoning ?? "", value.model ?? ""].every(isText) &&
        isListOf(value.toolCalls ?? [], isToolCall)
      );
    case "tool":
      return [value.callId, value.name].every(isText) && isListOf(value.labels ?? [], isText);
    default:
      return false;
  }
}

function isPart(part: unknown): boolean {
  if (!isRecord(part)) return false;
  return part.type === "image"
    ? [part.mimeType, part.data].every(isText)
    : part.type === "text" && isText(part.text);
}

function isToolCall(call: unknown): boolean {
  return isRecord(call) && [call.id, call.name, call.arguments].every(isText);
}

function isListOf(list: unknown, isItem: (item: unknown) => boolean): boolean {
  return Array.isArray(list) && list.every(isItem);
}

function isText(value: unknown): boolean {
  return typeof value === "string";
}
