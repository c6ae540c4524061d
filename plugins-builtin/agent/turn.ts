import { randomUUID } from "node:crypto";
import {
  type Context,
  type ErrorData,
  KernelError,
  type Message,
  TURN_STOPPED,
  type TurnEvent,
  type TurnOutcome,
  type TurnRequest,
} from "agent-kernel/sdk";
import { BEGIN_AGAIN, earlierTry, type Unfinished } from "./earlier-try.ts";
import { loop } from "./loop.ts";
import { openSession } from "./opening.ts";
import { prepare } from "./preparation.ts";
import { assertValid } from "./request.ts";
import type { State } from "./state.ts";
import { Steering } from "./steering.ts";
import type { Toolbox } from "./toolbox.ts";
import { Transcript } from "./transcript.ts";
import { UNDO, undoAsTurn } from "./undo.ts";

export async function runTurn(ctx: Context<State>, request: TurnRequest): Promise<TurnOutcome> {
  const events = streamTurn(ctx, request);
  let step = await events.next();
  while (!step.done) step = await events.next();
  return step.value;
}

/** Throws at once if the request is not valid. Nothing is locked or sent until the stream is read. */
export function streamTurn(
  ctx: Context<State>,
  request: TurnRequest,
): AsyncGenerator<TurnEvent, TurnOutcome> {
  assertValid(request);
  // A prompt that comes through a tool may be a model's.
  const isUndo =
    !request.results && !request.id && UNDO.test(request.prompt) && !ctx.origin.labels.includes("delegated");
  return (isUndo ? undoAsTurn : takeTurn)(ctx.narrow({ signal: request.signal }), request);
}

async function* takeTurn(call: Context<State>, given: TurnRequest): AsyncGenerator<TurnEvent, TurnOutcome> {
  const { id, name: session, agent, origin } = await openSession(call, given);
  const turn = given.id ?? randomUUID();
  const startedAt = Date.now();
  const stopping = new AbortController();
  // The labels go with all that the turn sets off, so that a budget can tell whose spending it is.
  const ctx = call.issue(
    { ...origin, labels: [...origin.labels, `session:${id}`, `turn:${turn}`] },
    stopping.signal,
  );
  // `ctx` dies on cancelling. This one acts for the same origin, and is left to finish up with.
  const lasting = call.state.own.issue(ctx.origin);
  const lock = await ctx.service("sessions").lock(id);
  const steering = new Steering(lasting, lock, () => stopping.abort());
  let outcome: TurnOutcome | undefined;
  let error: ErrorData = { code: "CANCELLED", message: "The turn was cancelled" };

  const { report } = lasting.service("audit");

  try {
    await report({ capability: "turn.started", resource: turn, facts: { session } });
    const history = await ctx.service("sessions").read(id);
    const transcript = new Transcript(lasting.service("sessions"), lock, history);
    const earlier = given.id === undefined ? undefined : earlierTry(transcript, session, turn);
    if (earlier && "outcome" in earlier) {
      outcome = earlier.outcome;
      yield { type: "started", session };
      yield { type: "done", ...outcome };
      return outcome;
    }
    const results = earlier ? [] : given.results;
    const request = results ? { ...given, prompt: transcript.resume(earlier && turn) } : given;
    const { prompt, prefix, toolbox, notices, labels, aside } = await prepare(
      ctx,
      { ...request, session },
      agent,
      transcript.notes,
    );
    call.state.running.set(`session:${id}`, { turn, limits: toolbox.limits });
    await transcript.add(openingOf({ ...request, prompt, results }, turn, labels));
    if (earlier) await takeOver(earlier, toolbox, transcript);
    if (aside) transcript.aside(aside);
    await ctx.hooks.fire("turn.started", { session, turn, prompt: request.prompt });
    yield { type: "started", session };
    for (const text of notices) yield { type: "notice", text };
    outcome = yield* loop(ctx, {
      session,
      turn,
      prompt: request.prompt,
      prefix,
      toolbox,
      transcript,
      steering,
      callerTools: request.callerTools ?? [],
    });
    if (transcript.labels.length > 0) outcome.labels = transcript.labels;
  } catch (thrown) {
    const hint = "What it had produced is kept in the session.";
    const cause = stopping.signal.aborted ? new KernelError("CANCELLED", TURN_STOPPED, { hint }) : thrown;
    error = KernelError.from(cause).toJSON();
    throw cause;
  } finally {
    steering.end();
    call.state.running.delete(`session:${id}`);
    await lasting.service("sessions").unlock(lock);
    await lasting.hooks.fire("turn.ended", outcome ? { session, turn, outcome } : { session, turn, error });
    await report({
      capability: "turn.ended",
      resource: turn,
      facts: { ending: outcome?.stopped ?? error.code, ms: Date.now() - startedAt },
    });
  }
  yield { type: "done", ...outcome };
  return outcome;
}

/** What a turn adds to its session before the first step: the results that it goes on with, or else its prompt. */
function openingOf({ prompt, images = [], results }: TurnRequest, turn: string, labels: string[]): Message[] {
  if (results)
    return results.map((result) => ({
      ...result,
      labels: [...new Set([...(result.labels ?? []), ...labels])],
    }));
  const content = [{ type: "text" as const, text: prompt }, ...images];
  return [{ role: "user", content, turn, ...(labels.length > 0 && { labels }) }];
}

async function takeOver(
  { unknown, isCut }: Unfinished,
  toolbox: Toolbox,
  transcript: Transcript,
): Promise<void> {
  for (const call of unknown)
    if (!toolbox.isReadOnly({ id: "", name: call.name, arguments: "" })) toolbox.limits.neverAgain(call);
  if (isCut) await transcript.add([BEGIN_AGAIN]);
}
