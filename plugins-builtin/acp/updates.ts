import type { SessionUpdate, ToolKind } from "@agentclientprotocol/sdk";
import {
  type ContentPart,
  type Entry,
  isRecord,
  parseJson,
  type ToolCall,
  type TurnEvent,
} from "agent-kernel/sdk";

const KINDS = new Map<string, ToolKind>(
  Object.entries({
    read: "read",
    write: "edit",
    edit: "edit",
    shell: "execute",
    code: "execute",
    git: "execute",
    grep: "search",
    glob: "search",
    list: "search",
    web_search: "search",
    web_fetch: "fetch",
  } as const),
);

export function said(text: string): SessionUpdate {
  return { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
}

export function updatesOfEvent(event: TurnEvent): SessionUpdate[] {
  switch (event.type) {
    case "text":
      return [said(event.text)];
    case "reasoning":
      return [{ sessionUpdate: "agent_thought_chunk", content: { type: "text", text: event.text } }];
    case "notice":
      return [said(`\n\n> ${event.text.replaceAll("\n", "\n> ")}\n\n`)];
    case "tool-call":
      return [called(event.call)];
    case "tool-output": {
      const content = shown([{ type: "text", text: event.text }]);
      return [{ sessionUpdate: "tool_call_update", toolCallId: event.call.id, content }];
    }
    case "tool-result":
      return [ended(event.call.id, event.result)];
    case "done":
      return event.why ? [said(`\n\n> Stopped: ${event.why}`)] : [];
    default:
      return [];
  }
}

/** For a session that is loaded. */
export function updatesOfEntry(entry: Entry): SessionUpdate[] {
  if (entry.role === "tool") return [ended(entry.callId, entry)];
  if (entry.role === "note" || (entry.role === "user" && entry.from)) return [];
  const sessionUpdate = entry.role === "user" ? "user_message_chunk" : "agent_message_chunk";
  return [
    ...entry.content.map((content): SessionUpdate => ({ sessionUpdate, content })),
    ...(entry.role === "assistant" ? (entry.toolCalls ?? []).map(called) : []),
  ];
}

function called({ id, name, arguments: json }: ToolCall): SessionUpdate {
  const rawInput = parseJson(json, json);
  const subject = Object.values(isRecord(rawInput) ? rawInput : {}).find(
    (value) => typeof value === "string",
  );
  const title = `${name} ${subject ?? ""}`.slice(0, 120).toWellFormed().replace(/\s+/g, " ").trim();
  return {
    sessionUpdate: "tool_call",
    toolCallId: id,
    title,
    kind: KINDS.get(name) ?? "other",
    status: "in_progress",
    rawInput,
  };
}

function ended(
  toolCallId: string,
  { content, isError }: { content: ContentPart[]; isError?: boolean },
): SessionUpdate {
  return {
    sessionUpdate: "tool_call_update",
    toolCallId,
    status: isError ? "failed" : "completed",
    content: shown(content),
  };
}

/** An editor reads text as Markdown, and would load an image that a web page's text names. Indented, it is code. */
function shown(parts: ContentPart[]): { type: "content"; content: ContentPart }[] {
  return parts.map((part) => ({
    type: "content",
    content: part.type === "text" ? { ...part, text: part.text.replace(/^/gm, "    ") } : part,
  }));
}
