import {
  type AssistantMessage,
  type ContentPart,
  type JsonObject,
  type Message,
  type ModelRequest,
  textOf,
} from "agent-kernel/sdk";
import type { Dialect } from "../dialects.ts";
import { onceIfFrozen } from "../memo.ts";
import { encoded } from "../request-body.ts";
import { withImagesAfterResults, withMistralIds } from "./history.ts";

/** The very last message may be one that the next step leaves out, such as the time. */
const CACHE_MARKS = 2;

type Replay = Pick<Dialect, "replay" | "unsignedCall">;

/** The one system message comes first. */
export function wireMessages({ system, messages, tools }: ModelRequest, dialect: Dialect): Buffer[] {
  const shown = withImagesAfterResults(messages, dialect.hasMistralRules);
  const history = dialect.hasMistralRules ? withMistralIds(shown) : shown;
  // Writing to the cache costs extra, which a single question never earns back.
  const isCached = dialect.caching === "cache_control" && (messages.length > 1 || Boolean(tools?.length));
  const marked = isCached ? history.filter(({ role }) => role !== "assistant").slice(-CACHE_MARKS) : [];
  const encode = encoderFor(dialect);
  const wired = history.map((message) =>
    marked.includes(message) ? encoded(withCacheMark(toWire(message, dialect))) : encode(message),
  );
  if (!system) return wired;
  const opening = { role: "system", content: system };
  return [encoded(isCached ? withCacheMark(opening) : opening), ...wired];
}

const encoders = new Map<string, (message: Message) => Buffer>();

function encoderFor({ replay, unsignedCall }: Replay): (message: Message) => Buffer {
  const key = JSON.stringify([replay, unsignedCall]);
  const encode =
    encoders.get(key) ?? onceIfFrozen((message) => encoded(toWire(message, { replay, unsignedCall })));
  encoders.set(key, encode);
  return encode;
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
