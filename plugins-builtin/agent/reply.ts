import {
  type AssistantMessage,
  type Context,
  type FinishReason,
  type Fitted,
  KernelError,
  type ModelRequest,
  type ToolCall,
  type TurnEvent,
  unlessAbsent,
} from "agent-kernel/sdk";
import type { Course } from "./loop.ts";
import type { Transcript } from "./transcript.ts";

/** How often a request that the provider finds too large is made smaller. */
const MAX_SHRINKS = 2;

interface Replied {
  reply: AssistantMessage;
  reason: FinishReason;
  /** The tools of its request that stood in for others. */
  standIns?: string[];
}

/** Gets the model's next reply to the conversation, made to fit its window. */
export async function* nextReply(
  ctx: Context,
  { prefix, transcript, callerTools }: Course,
): AsyncGenerator<TurnEvent, Replied> {
  let overflow: KernelError | undefined;
  for (let shrinks = 0; ; shrinks++) {
    const { request, notes = [], notices = [], standIns } = await fitted(ctx, prefix, transcript, overflow);
    if (notes.length > 0) await transcript.add(notes);
    for (const text of notices) yield { type: "notice", text };
    try {
      return { ...(yield* ask(ctx, withCallers(request, callerTools), transcript)), standIns };
    } catch (thrown) {
      overflow = KernelError.from(thrown);
      if (overflow.code !== "CONTEXT_OVERFLOW" || shrinks === MAX_SHRINKS) throw thrown;
    }
  }
}

/** They are added last, so that none is put behind a search. */
function withCallers(request: ModelRequest, callerTools: Course["callerTools"]): ModelRequest {
  if (callerTools.length === 0) return request;
  const own = request.tools?.filter(({ name }) => !callerTools.some((tool) => tool.name === name));
  return { ...request, tools: [...(own ?? []), ...callerTools] };
}

async function fitted(
  ctx: Context,
  prefix: Omit<ModelRequest, "messages">,
  { messages, notes, start }: Transcript,
  overflow?: KernelError,
): Promise<Fitted> {
  const request = { ...prefix, messages };
  const draft = { request, notes, prompt: start, overflow: overflow?.message };
  const made = await ctx.service("context").fit(draft).catch(unlessAbsent());
  if (!made && overflow) throw overflow;
  return made ?? { request };
}

/** Streams one reply. Of one that fails or is cancelled, the text so far is stored, and no call is. */
async function* ask(
  ctx: Context,
  request: ModelRequest,
  transcript: Transcript,
): AsyncGenerator<TurnEvent, Replied> {
  let said = { text: "", reasoning: "", toolCalls: [] as ToolCall[] };
  /** The text of a try that broke off. It is all there is, if no other gets further. */
  let abandoned = "";
  const messageOf = (text: string): AssistantMessage => ({
    role: "assistant",
    content: text ? [{ type: "text", text }] : [],
    model: request.model,
  });

  try {
    for await (const event of await ctx.service("models").stream(request)) {
      if (event.type === "finish") {
        const { reason, model, usage, providerData } = event;
        const reply = {
          ...messageOf(said.text),
          model,
          usage,
          providerData,
          reasoning: said.reasoning || undefined,
          toolCalls: said.toolCalls.length > 0 ? said.toolCalls : undefined,
        };
        said.text = abandoned = "";
        return { reply, reason };
      }
      if (event.type === "tool-call") said.toolCalls.push(event.call);
      else if (event.type === "restart") {
        abandoned = said.text || abandoned;
        said = { text: "", reasoning: "", toolCalls: [] };
      } else if (event.type !== "notice") said[event.type] += event.text;
      if (event.type !== "tool-call") yield event;
    }
    throw new KernelError("MODEL_FAILED", `The reply of ${request.model} was cut short`);
  } finally {
    if (said.text || abandoned) await transcript.add([messageOf(said.text || abandoned)]);
  }
}
