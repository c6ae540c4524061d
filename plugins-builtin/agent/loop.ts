import {
  type Context,
  type FinishedStep,
  KernelError,
  type ModelRequest,
  type ToolCall,
  type TurnEvent,
  type TurnOutcome,
  textOf,
  type Usage,
} from "agent-kernel/sdk";
import { nextReply } from "./reply.ts";
import type { Steering } from "./steering.ts";
import { callTools, resolveStandIns } from "./tool-calls.ts";
import type { Toolbox } from "./toolbox.ts";
import type { Transcript } from "./transcript.ts";

const STOPS = { stop: "done", "tool-calls": "done", length: "output-limit", refusal: "refusal" } as const;

/** What stays the same through a turn. */
export interface Course {
  session: string;
  turn: string;
  prompt: string;
  /** Free of clocks, so that the provider's cache holds. */
  prefix: Omit<ModelRequest, "messages">;
  toolbox: Toolbox;
  transcript: Transcript;
  steering: Steering;
  callerTools: NonNullable<ModelRequest["tools"]>;
}

/** Asks the model and runs the tools that it calls, until it calls none and nobody has more to say to it. */
export async function* loop(ctx: Context, course: Course): AsyncGenerator<TurnEvent, TurnOutcome> {
  const { session, turn, toolbox, transcript, steering, prefix, callerTools } = course;
  const maxSteps = ctx.config.get<number>("maxSteps");
  let usage: Usage = { input: 0, output: 0 };
  let isChanging = false;

  for (let steps = 1; ; steps++) {
    const step = transcript.labelled(ctx);
    const { reply, reason, standIns = [] } = yield* nextReply(step, course);
    const isCallers = (call: ToolCall): boolean => callerTools.some(({ name }) => name === call.name);
    const { toolCalls = [] } = reply;
    const theirs = toolCalls.filter(isCallers);
    const ours = toolCalls.filter((call) => !isCallers(call));
    const calls = await resolveStandIns(step, ours, standIns, course);
    if (!isChanging && calls.some(toolbox.changesFiles)) {
      isChanging = true;
      for (const text of await announceChanges(ctx, course)) yield { type: "notice", text };
    }
    // After a power cut, the session must show that a tool with effects may have run.
    if (!calls.every(toolbox.isReadOnly)) await transcript.add([reply], { durable: true });
    else if (calls.length > 0) transcript.defer(reply);
    else await transcript.add([reply]);
    const results = yield* callTools(step, calls, toolbox, transcript);

    usage = sum(usage, reply.usage);
    const outcome = { session, text: textOf(reply), model: reply.model ?? prefix.model, steps, usage };
    // Taps see the calls that were made, whichever way the model put them.
    const made = standIns.length > 0 && calls.length > 0 ? { ...reply, toolCalls: calls } : reply;
    const finished: FinishedStep = { session, turn, step: steps, reply: made, reason, results, say: [] };
    const { say, stop } = await transcript.labelled(ctx).hooks.fire("step.finished", finished);
    if (stop) return { ...outcome, stopped: "halted", why: String(stop) };
    if (theirs.length > 0) return { ...outcome, stopped: "caller-tools", calls: theirs };
    if (steps >= maxSteps) return { ...outcome, stopped: calls.length > 0 ? "step-limit" : STOPS[reason] };

    // No tap can put words into the user's mouth.
    const remarks = say.map(({ text, from }) => ({ text: String(text), from: String(from || "a plugin") }));
    const added = [...(yield* transcript.hear(remarks)), ...(yield* steering.takeUp(transcript))];
    if (calls.length + added.length === 0) return { ...outcome, stopped: STOPS[reason] };
  }
}

/** Gives what the user should know. A tap that fails keeps no tool from running. */
async function announceChanges(ctx: Context, { session, turn, prompt }: Course): Promise<string[]> {
  try {
    const { notices } = await ctx.hooks.fire("turn.changing", { session, turn, prompt, notices: [] });
    return [notices].flat().map(String);
  } catch (thrown) {
    ctx.signal.throwIfAborted();
    return [KernelError.from(thrown).message];
  }
}

function sum(total: Usage, more: Usage = { input: 0, output: 0 }): Usage {
  const both = (key: "cachedInput" | "cacheWrite" | "reasoning"): number | undefined =>
    (total[key] ?? 0) + (more[key] ?? 0) || undefined;
  return {
    input: total.input + more.input,
    output: total.output + more.output,
    cachedInput: both("cachedInput"),
    cacheWrite: both("cacheWrite"),
    reasoning: both("reasoning"),
    estimated: total.estimated || more.estimated,
  };
}
