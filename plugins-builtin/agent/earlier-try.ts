// What a session shows of a turn that is asked for a second time.
import { isRecord, type ToolCall, type TurnOutcome, textOf, type UserMessage } from "agent-kernel/sdk";
import { INTERRUPTED } from "./tool-calls.ts";
import type { Transcript } from "./transcript.ts";

/** Some providers would go on from the last word of a reply that was cut, and the user has none of it. */
export const BEGIN_AGAIN: UserMessage = {
  role: "user",
  from: "agent",
  content: [{ type: "text", text: "Your reply was cut off before the user saw it. Give all of it again." }],
};

export interface Unfinished {
  /** The calls that may or may not have run. */
  unknown: { name: string; input: unknown }[];
  /** Whether it ends in a part of a reply. */
  isCut: boolean;
}

/** Nothing if it can begin afresh. One that had called a tool when another turn followed it is over. */
export function earlierTry(
  { messages, labels }: Transcript,
  session: string,
  turn: string,
): Unfinished | { outcome: TurnOutcome } | undefined {
  const start = messages.findLastIndex((message) => message.role === "user" && message.turn === turn);
  if (start < 0) return undefined;
  const next = messages.findIndex((message, i) => i > start && message.role === "user" && message.turn);
  const own = messages.slice(start, next < 0 ? undefined : next);
  const replies = own.filter((message) => message.role === "assistant");
  const last = own.at(-1);
  // Only a whole reply is stored with its usage.
  const isWhole = last?.role === "assistant" && last.usage && !last.toolCalls?.length;
  if (!isWhole && next >= 0 && !replies.some(({ toolCalls }) => toolCalls?.length)) return undefined;
  if (isWhole || next >= 0) {
    const text = isWhole
      ? textOf(last)
      : "That had used tools when it broke off, and more has been said since. Ask again for what is left.";
    const model = replies.at(-1)?.model ?? "";
    return {
      outcome: {
        text,
        session,
        model,
        steps: replies.length,
        usage: { input: 0, output: 0 },
        stopped: "done",
        labels,
      },
    };
  }
  // Some servers give each step's calls the same ids.
  const isSettled = (call: ToolCall, from: number): boolean => {
    const result = own.slice(from + 1).find((each) => each.role !== "tool" || each.callId === call.id);
    return result?.role === "tool" && !textOf(result).endsWith(INTERRUPTED);
  };
  const unknown = own.flatMap((message, i) =>
    message.role === "assistant" ? (message.toolCalls ?? []).filter((call) => !isSettled(call, i)) : [],
  );
  return { unknown: unknown.flatMap(meanings), isCut: last?.role === "assistant" && !last.toolCalls?.length };
}

/** It is stored as the model made it, which may have been through a tool that stands in for others. */
function meanings({ name, arguments: json }: ToolCall): Unfinished["unknown"] {
  try {
    const input: unknown = JSON.parse(json.trim() || "{}");
    if (!isRecord(input) || typeof input.name !== "string") return [{ name, input }];
    const inner = input.input ?? input.arguments ?? {};
    const text = typeof inner === "string" ? inner : JSON.stringify(inner);
    return [{ name, input }, ...meanings({ id: "", name: input.name, arguments: text })];
  } catch {
    // It was not run.
    return [];
  }
}
