import { type Context, definePlugin, KernelError, turnKeysOf } from "agent-kernel/sdk";
import { advance, type Progress, START } from "./review.ts";

// A turn's progress is in the store, since the sandbox may sleep between its steps.
export default definePlugin({
  hooks: {
    async "step.finished"(step, ctx) {
      try {
        const progress = (await ctx.store.get<Progress>(keyOf(ctx))) ?? START;
        const next = advance(progress, step, ctx.config.get<number>("minToolCalls"));
        // Before the remark, so that a store which fails cannot have the review asked for again and again.
        if (next) await ctx.store.set(keyOf(ctx), next.progress);
        if (next?.remark) return { ...step, say: [{ from: ctx.pluginId, text: next.remark }] };
      } catch (thrown) {
        // A tap that throws would fail the turn.
        ctx.log.warn(`No review: ${KernelError.from(thrown).message}`);
      }
      return undefined;
    },

    "turn.ended": (_, ctx) => ctx.store.delete(keyOf(ctx)),
  },
});

const keyOf = ({ origin }: Context): string => turnKeysOf(origin).at(-1) ?? "";
