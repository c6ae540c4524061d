import {
  type AssistantMessage,
  type ContentPart,
  Incremental,
  type JsonObject,
  type Message,
  type ModelRequest,
  textOf,
} from "agent-kernel/sdk";
import type { Dialect } from "../dialects.ts";
import { encoded } from "../request-body.ts";
import { withImagesAfterResults, withMistralIds } from "./history.ts";

/** The very last message may be one that the next step leaves out, such as the time. */
const CACHE_MARKS = 2;

type Replay = Pick<Dialect, "replay" | "unsignedCall">;

/** The start of a history, which no later message changes. */
interface Settled {
  bytes: Buffer;
  /** For Mistral, what each call's id has become. */
  ids: ReadonlyMap<string, string>;
}

const settlements = new Incremental<Settled>();

/** The one system message comes first. */
export function wireMessages({ system, messages, tools }: ModelRequest, dialect: Dialect): Buffer[] {
  const { hasMistralRules, replay, unsignedCall } = dialect;
  const adapted = (run: Message[], ids: Map<string, string>): Message[] => {
    const shown = withImagesAfterResults(run, hasMistralRules);
    return hasMistralRules ? withMistralIds(shown, ids) : shown;
  };
  // Writing to the cache costs extra, which a single question never earns back.
  const isCached = dialect.caching === "cache_control" && (messages.length > 1 || Boolean(tools?.length));
  const cut = startOfLast(isCached ? CACHE_MARKS : 1, messages);

  const settled = settlements.over(
    messages.slice(0, cut),
    (earlier, added) => {
      const ids = new Map(earlier?.ids);
      const wired = adapted(added, ids).map((message) => toWire(message, dialect));
      return { bytes: encoded(wired, earlier?.bytes), ids };
    },
    JSON.stringify([hasMistralRules, replay, unsignedCall]),
  );
  const recent = adapted(messages.slice(cut), new Map(settled.ids));
  const marked = isCached ? recent.filter(({ role }) => role !== "assistant").slice(-CACHE_MARKS) : [];
  const wired = recent.map((message) =>
    marked.includes(message) ? withCacheMark(toWire(message, dialect)) : toWire(message, dialect),
  );
  const opening = system ? [{ role: "system", content: system }] : [];
  return [encoded(isCached ? opening.map(withCacheMark) : opening), settled.bytes, encoded(wired)];
}

/** Where the last so many replies start. A cut before a reply parts no result from the others of its step. */
function startOfLast(replies: number, messages: Message[]): number {
  let left = replies;
  return Math.max(
    0,
    messages.findLastIndex(({ role }) => role === "assistant" && --left === 0),
  );
}

function toWire(message: Message, replay: Replay): JsonObject {
  switch (message.role) {
    case "user": {
      const isPlain = message.content.every(({ type }) => type === "text");
      return { role: "user", content: isPlain ? textOf(message) : message.content.map(toWirePart) };
    }
    case "assistant":
      return toWireReply(message, replay);
    case "tool":
      return { role: "tool", tool_call_id: message.callId, content: textOf(message) };
  }
}

function toWireReply(message: AssistantMessage, { replay, unsignedCall }: Replay): JsonObject {
  const { toolCalls, reasoning = "", providerData } = message;
  // DeepSeek insists on this field, even in a reply that is not its own. Servers that never send it refuse it.
  const hasField =
    replay === "every-reply" || toolCalls?.some((call) => call.providerData?.replayReasoning) === true;
  const thought = replay === "think-tags" && reasoning && !hasField ? `<think>${reasoning}</think>\n\n` : "";
  return {
    role: "assistant",
    content: thought + textOf(message) || (toolCalls ? null : "(no text)"),
    reasoning_content: hasField ? reasoning : undefined,
    reasoning_details: providerData?.reasoningDetails,
    tool_calls: toolCalls?.map((call, index) => ({
      id: call.id,
      type: "function",
      function: { name: call.name, arguments: call.arguments },
      // Gemini signs only the first call of a reply.
      extra_content: call.providerData?.extraContent ?? (index === 0 ? unsignedCall : undefined),
    })),
  };
}

function toWirePart(part: ContentPart): JsonObject {
  if (part.type === "text") return { type: "text", text: part.text };
  return { type: "image_url", image_url: { url: `data:${part.mimeType};base64,${part.data}` } };
}

/** Has Anthropic keep the prompt up to the end of this message. */
function withCacheMark(message: JsonObject): JsonObject {
  const { content } = message;
  const parts = Array.isArray(content) ? (content as JsonObject[]) : [{ type: "text", text: content }];
  const last = { ...parts.at(-1), cache_control: { type: "ephemeral" } };
  return { ...message, content: [...parts.slice(0, -1), last] };
}
