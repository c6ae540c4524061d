import { type Context, definePlugin, KernelError, textOf, turnKeysOf } from "agent-kernel/sdk";
import { stepsIn } from "./steps.ts";

const PLAN_FIRST = "(Start with a short numbered plan for this, as a reply of its own with no tool calls.)";
const CARRY_OUT =
  "Now carry out the plan, and change it where it proves wrong. The user sees only your last reply, so put the whole result there.";

// A turn that awaits its plan is marked in the store, since the sandbox may sleep while the model writes.
export default definePlugin({
  hooks: {
    "turn.preparing": (plan, ctx) =>
      orUnchanged(ctx, async () => {
        if (stepsIn(plan.prompt) < ctx.config.get<number>("minSteps")) return undefined;
        await ctx.store.set(keyOf(ctx), true);
        // In the user's message, because a system prompt that changes empties the provider's cache.
        return { ...plan, prompt: `${plan.prompt}\n\n${PLAN_FIRST}` };
      }),

    "step.finished": (step, ctx) =>
      orUnchanged(ctx, async () => {
        // A model that has called a tool is under way already.
        const mayBePlan = step.step === 1 && step.results.length === 0 && textOf(step.reply).trim() !== "";
        if (!mayBePlan || !(await ctx.store.get(keyOf(ctx)))) return undefined;
        return { ...step, say: [...step.say, { from: ctx.pluginId, text: CARRY_OUT }] };
      }),

    "turn.ended": (_, ctx) => ctx.store.delete(keyOf(ctx)),
  },
});

const keyOf = ({ origin }: Context): string => turnKeysOf(origin).at(-1) ?? "";

/** A tap that throws refuses the turn, which is worse than a turn with no plan. */
function orUnchanged<T>(ctx: Context, tap: () => Promise<T>): Promise<T | undefined> {
  return tap().catch((thrown) => void ctx.log.warn(`No plan: ${KernelError.from(thrown).message}`));
}
