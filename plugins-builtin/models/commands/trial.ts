import { randomInt } from "node:crypto";
import {
  type AssistantMessage,
  type FinishReason,
  isRecord,
  KernelError,
  type Message,
  type ModelRequest,
  parseJson,
  type ToolCall,
  textOf,
  type Usage,
} from "agent-kernel/sdk";
import { agentModelOf } from "../agent-model.ts";
import { withFailover } from "../failover.ts";
import { type Route, routeTo } from "../route.ts";
import type { Call } from "../state.ts";
import type { Event, Finding } from "./events.ts";
import { isKeyRefused } from "./offers.ts";

/** Enough for a local server to load its model. */
const REPLY_SECONDS = 180;
/** Room to reason in, and little for a budget to set aside. */
const MAX_OUTPUT_TOKENS = 2048;

const COUNT = "Count from one to twelve, in words.";
const FETCH = "Use the tool to get the code of the north door, then tell me the code.";
const DOOR_CODE = {
  name: "door_code",
  description: "Gives the code of a door",
  parameters: { type: "object", properties: { door: { type: "string" } }, required: ["door"] },
};

interface Exchange {
  reply: AssistantMessage;
  reason: FinishReason;
  ms: number;
  /** When each piece of text or reasoning came. */
  arrivals: number[];
}

type Ask = (request: Omit<ModelRequest, "model">) => AsyncGenerator<Event, Exchange>;

export async function testModel(ctx: Call, model?: string): Promise<AsyncIterable<Event>> {
  return trial(ctx, await routeTo(ctx, model?.trim() ?? (await agentModelOf(ctx)) ?? "chat"));
}

/** Puts one model through what the agent needs of it, and gives why it cannot serve, if so. */
export async function* trial(ctx: Call, route: Route): AsyncGenerator<Event, KernelError | undefined> {
  const usage: Usage = { input: 0, output: 0 };
  const server = { ...route.server, timeoutSeconds: route.server.timeoutSeconds ?? REPLY_SECONDS };
  const ask: Ask = (request) => exchange(ctx, { ...route, server, fallbacks: [] }, request, usage);
  const progress: Pick<Finding, "check"> = { check: "reply" };
  let failure: KernelError | undefined;

  yield { type: "progress", text: `Testing ${route.name}` };
  try {
    yield* examine(ask, progress);
  } catch (thrown) {
    ctx.signal.throwIfAborted();
    failure = thrown instanceof KernelError ? thrown : KernelError.from(thrown);
    // The usual advice for a refused key is to run setup, which is what is running.
    if (server.isUnsaved && isKeyRefused(failure)) failure.hint = undefined;
    yield { type: "finding", ...progress, outcome: "failed", text: failure.message, error: failure.toJSON() };
  }
  const { price } = route;
  const usd = price && (usage.input * price.input + usage.output * price.output) / 1_000_000;
  yield { type: "verdict", model: route.name, canServe: !failure, usage, usd };
  return failure;
}

/** Throws at the first thing that the agent could not do without. `progress` says which that was. */
async function* examine(ask: Ask, progress: Pick<Finding, "check">): AsyncGenerator<Event, void> {
  const passed = (text: string, ms?: number): Finding => ({
    type: "finding",
    ...progress,
    outcome: "passed",
    text,
    ms,
  });

  const counted = yield* ask({ messages: [said(COUNT)] });
  if (textOf(counted.reply).trim() === "") throw unfit("It gave no text", counted);
  yield passed("it answers", counted.ms);

  progress.check = "streaming";
  const { arrivals } = counted;
  yield arrivals.length > 1
    ? passed(`${arrivals.length} pieces, the first after ${arrivals[0]} ms`)
    : { ...passed("the reply came in one piece"), outcome: "warning" };

  progress.check = "tool call";
  const tools = [DOOR_CODE];
  const called = yield* ask({ messages: [said(FETCH)], tools });
  const calls = called.reply.toolCalls ?? [];
  if (!calls.some(({ name }) => name === DOOR_CODE.name)) throw unfit("It did not call the tool", called);
  if (!calls.some(namesDoor)) throw unfit("It called the tool with the wrong arguments", called);
  yield passed("it calls a tool", called.ms);

  progress.check = "tool result";
  const code = String(randomInt(100, 1000));
  const results = calls.map(
    ({ id, name }): Message => ({ role: "tool", callId: id, name, content: [{ type: "text", text: code }] }),
  );
  const told = yield* ask({ messages: [said(FETCH), called.reply, ...results], tools });
  if (!textOf(told.reply).includes(code)) throw unfit("It did not pass on what the tool gave", told);
  yield passed("it uses the result", told.ms);
}

/** Below the response cache and above the budget's hooks, with the retries and keys that the agent would have. */
async function* exchange(
  ctx: Call,
  route: Route,
  request: Omit<ModelRequest, "model">,
  total: Usage,
): AsyncGenerator<Event, Exchange> {
  const maxOutputTokens = Math.min(MAX_OUTPUT_TOKENS, Math.ceil((route.contextWindow ?? Infinity) / 2));
  const start = performance.now();
  const blank = () => ({ text: "", reasoning: "", calls: [] as ToolCall[], arrivals: [] as number[] });
  let heard = blank();
  for await (const event of withFailover(ctx, route, { ...request, model: route.name, maxOutputTokens })) {
    const ms = Math.round(performance.now() - start);
    if (event.type === "notice") yield { type: "warning", text: event.text };
    else if (event.type === "restart") heard = blank();
    else if (event.type === "tool-call") heard.calls.push(event.call);
    else if (event.type === "finish") {
      const { reason, usage, model, providerData } = event;
      total.input += usage.input;
      total.output += usage.output;
      total.estimated ||= usage.estimated;
      const reply: AssistantMessage = {
        role: "assistant",
        content: [{ type: "text", text: heard.text }],
        toolCalls: heard.calls,
        model,
        providerData,
        reasoning: heard.reasoning || undefined,
      };
      return { reply, reason, ms, arrivals: heard.arrivals };
    } else {
      heard[event.type] += event.text;
      heard.arrivals.push(ms);
    }
  }
  throw new KernelError("MODEL_FAILED", `The reply of ${route.name} was cut short`);
}

function namesDoor({ arguments: input }: ToolCall): boolean {
  const given = parseJson(input);
  return isRecord(given) && /north/i.test(String(given.door));
}

function unfit(message: string, { reason }: Exchange): KernelError {
  const hint =
    reason === "length"
      ? "It ran into the output limit. Lower its reasoningEffort, or use another model."
      : "The agent needs a model that is trained to use tools, on a server with tool calling switched on.";
  return new KernelError("MODEL_FAILED", message, { hint });
}

function said(text: string): Message {
  return { role: "user", content: [{ type: "text", text }] };
}
