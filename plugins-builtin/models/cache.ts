import { createHash } from "node:crypto";
import { type ModelEvent, type ModelRequest, userOf } from "agent-kernel/sdk";
import { keep, type Shelf } from "./keeping.ts";
import type { Call } from "./state.ts";

const REPLIES: Shelf = { prefix: "reply/", most: 200 };
const MAX_REPLY_LENGTH = 20_000;

interface Kept {
  text: string;
  at: number;
}

/** Gives a user the reply that they got to the very same request, if that was not long ago. */
export async function* cached(
  ctx: Call,
  request: ModelRequest,
  minutes: number,
  ask: () => AsyncIterable<ModelEvent>,
): AsyncIterable<ModelEvent> {
  // With tools, the same words can call for something else each time.
  if (request.tools?.length || request.messages.some(({ role }) => role === "tool")) return yield* ask();
  const { messages, ...rest } = request;
  const said = messages.map(({ role, content }) => [role, content]);
  const key =
    REPLIES.prefix +
    createHash("sha256")
      .update(JSON.stringify([userOf(ctx.origin), rest, said]))
      .digest("hex");
  const kept = await ctx.state.own.store.get<Kept>(key);
  if (kept && Date.now() - kept.at < minutes * 60_000) {
    yield { type: "text", text: kept.text };
    return yield { type: "finish", reason: "stop", model: request.model, usage: { input: 0, output: 0 } };
  }

  let text = "";
  for await (const event of ask()) {
    if (event.type === "text") text += event.text;
    if (event.type === "restart") text = "";
    const isWhole = event.type === "finish" && event.reason === "stop" && event.model === request.model;
    if (isWhole && text !== "" && text.length <= MAX_REPLY_LENGTH)
      await keep(ctx, REPLIES, key, { text, at: Date.now() });
    yield event;
  }
}
