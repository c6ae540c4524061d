import {
  type AgentService,
  type Context,
  defineCommand,
  existingSession,
  KernelError,
  oneLine,
  type TurnChange,
  type TurnEvent,
  type TurnOutcome,
  type TurnRequest,
  textOf,
} from "agent-kernel/sdk";
import { agentCalled, originOf } from "./opening.ts";
import { SETTINGS_NOTE } from "./settings.ts";

export const UNDO = /^\s*\/undo(\s+--force)?\s*$/i;

type Options = NonNullable<Parameters<AgentService["undo"]>[0]>;

export const undoCommand = defineCommand({
  path: ["undo"],
  description: "Take back the last turn: its messages, and its changes to files",
  example: "kernel undo --session notes",
  faces: ["cli", "slash", "http"],
  role: "visitor",
  input: {
    type: "object",
    properties: {
      session: { type: "string", description: "By default the one used last", suggest: "session list" },
      force: { type: "boolean", description: "Also files that have been changed again since" },
    },
  },
  run: ({ session, force }, ctx) => ctx.service("agent").undo({ session, isForced: force }),
  render: summaryOf,
});

/** The files go first: if they cannot be restored, the session still tells what happened to them. */
export async function undo(
  ctx: Context,
  { session: wanted, isForced = false }: Options,
): Promise<TurnChange> {
  const sessions = ctx.service("sessions");
  const { id, name: session, agent } = await existingSession(ctx, wanted);
  const { hooks } = ctx
    .issue(originOf(ctx, await agentCalled(ctx, agent)))
    .narrow({ labels: [`session:${id}`] });
  const lock = await sessions.lock(id);
  try {
    const entries = await sessions.read(id);
    const start = entries.findLastIndex((entry) => entry.role === "user" && entry.turn);
    const first = entries[start];
    if (first?.role !== "user")
      throw new KernelError("NOT_FOUND", `The session ${session} has no turn to take back`);
    const turn = { session, turn: String(first.turn), prompt: textOf(first) };
    const { notices, refusal } = await hooks.fire("turn.undoing", { ...turn, isForced, notices: [] });
    if (refusal) throw KernelError.from(refusal);
    const settings = entries
      .slice(start)
      .filter((entry) => entry.role === "note" && entry.kind === SETTINGS_NOTE);
    await sessions.rewind(lock, start, settings);
    return { ...turn, notices: [notices].flat().map(String) };
  } finally {
    await sessions.unlock(lock);
  }
}

export async function* undoAsTurn(
  ctx: Context,
  { prompt, session }: TurnRequest,
): AsyncGenerator<TurnEvent, TurnOutcome> {
  const undone = await undo(ctx, { session, isForced: !!UNDO.exec(prompt)?.[1] });
  const outcome: TurnOutcome = {
    text: summaryOf(undone),
    session: undone.session,
    model: "",
    steps: 0,
    usage: { input: 0, output: 0 },
    stopped: "done",
  };
  yield { type: "started", session: undone.session };
  yield { type: "text", text: outcome.text };
  yield { type: "done", ...outcome };
  return outcome;
}

function summaryOf({ prompt, notices }: TurnChange): string {
  return [`✓ Took back "${oneLine(prompt, 80)}"`, ...notices].join("\n");
}
