import { type ModelRequest, parseJson, type ToolCall, textOf } from "agent-kernel/sdk";
import type { ChatHistoryItem, ResponseItem } from "node-llama-cpp";

/**
 * The library has all that a model does between two of the user's messages as one item, in which a call holds its
 * result. The last item is the one that the model goes on with.
 */
export function historyOf({
  system,
  messages,
}: Pick<ModelRequest, "system" | "messages">): ChatHistoryItem[] {
  const results = new Map(messages.flatMap((each) => (each.role === "tool" ? [[each.callId, each]] : [])));
  const history: ChatHistoryItem[] = system ? [{ type: "system", text: system }] : [];
  function response(): ResponseItem[] {
    const last = history.at(-1);
    if (last?.type === "model") return last.response;
    history.push({ type: "model", response: [] });
    return response();
  }

  for (const message of messages) {
    const text = textOf(message);
    if (message.role === "user") history.push({ type: "user", text });
    if (message.role !== "assistant") continue;
    if (text) response().push(text);
    for (const [i, call] of (message.toolCalls ?? []).entries()) {
      const told = results.get(call.id);
      const result = told ? `${told.isError ? "Error: " : ""}${textOf(told)}` : "";
      response().push({
        type: "functionCall",
        name: call.name,
        params: paramsOf(call),
        result,
        startsNewChunk: i === 0,
      });
    }
  }
  response();
  return history;
}

/** Another model may have written them. */
function paramsOf(call: ToolCall): unknown {
  return parseJson(call.arguments, {});
}
