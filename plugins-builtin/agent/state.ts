import type { Context } from "agent-kernel/sdk";
import type { ToolLimits } from "./tool-limits.ts";

export interface State {
  /** The `ctx` of `activate`, which outlives a cancelled call. */
  own: Context;
  /** The turns, by the labels of their sessions. Callers choose a turn's id, so two sessions may have the same. */
  running: Map<string, { turn: string; limits: ToolLimits }>;
  /** What each user was last told about the list of tools. */
  told: Map<string, string[]>;
}

/** The limits of every running turn that a call is a part of. */
export function limitsAbove({ origin, state }: Context<State>): ToolLimits[] {
  return origin.labels
    .flatMap((label) => state.running.get(label) ?? [])
    .filter(({ turn }) => origin.labels.includes(`turn:${turn}`))
    .map(({ limits }) => limits);
}

export async function admit(ctx: Context<State>, tool: string, input: unknown): Promise<void> {
  for (const limits of limitsAbove(ctx)) await limits.assertAllows(ctx, tool, input);
}
