import type { ContentPart, Message } from "agent-kernel/sdk";

const IMAGE_NOTE: ContentPart = { type: "text", text: "(An image, which follows these results.)" };

/**
 * A result holds only text on this wire, so its images go into a user's message after the last result of the step.
 * With `needsReply`, a reply stands between the two.
 */
export function withImagesAfterResults(messages: Message[], needsReply = false): Message[] {
  const moved: Message[] = [];
  let waiting: ContentPart[] = [];
  for (const [index, message] of messages.entries()) {
    if (message.role === "tool" && message.content.some(isImage)) {
      const source = `From the result of ${message.name}, not from the user:`;
      waiting.push({ type: "text", text: source }, ...message.content.filter(isImage));
      moved.push({ ...message, content: message.content.map((part) => (isImage(part) ? IMAGE_NOTE : part)) });
    } else moved.push(message);

    if (waiting.length === 0 || messages[index + 1]?.role === "tool") continue;
    if (needsReply) moved.push({ role: "assistant", content: [{ type: "text", text: "(Noted.)" }] });
    moved.push({ role: "user", content: waiting });
    waiting = [];
  }
  return moved;
}

/**
 * Numbers the calls in order, on from those in `ids`. Unlike hashes these cannot collide, and a longer history
 * leaves them alone.
 */
export function withMistralIds(messages: Message[], ids = new Map<string, string>()): Message[] {
  const idFor = (given: string): string => {
    const id = ids.get(given) ?? `c${String(ids.size).padStart(8, "0")}`;
    ids.set(given, id);
    return id;
  };
  return messages.map((message) => {
    if (message.role === "tool") return { ...message, callId: idFor(message.callId) };
    if (message.role === "user" || !message.toolCalls) return message;
    return { ...message, toolCalls: message.toolCalls.map((call) => ({ ...call, id: idFor(call.id) })) };
  });
}

function isImage({ type }: ContentPart): boolean {
  return type === "image";
}
