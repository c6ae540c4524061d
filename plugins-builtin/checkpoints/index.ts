import { definePlugin } from "agent-kernel/sdk";
import { commands } from "./commands.ts";
import type { State } from "./workspace.ts";

const turns = (): Promise<typeof import("./turns.ts")> => import("./turns.ts");

export default definePlugin({
  activate: (ctx): State => ({ own: ctx, open: new Set() }),
  hooks: {
    "turn.changing": async (change, ctx) => (await turns()).before(change, ctx),
    async "turn.ended"({ turn, error }, ctx) {
      if (ctx.state.open.size > 0) await (await turns()).after(turn, error !== undefined, ctx);
    },
    "turn.undoing": async (undoing, ctx) => (await turns()).takeBack(undoing, ctx),
  },
  contributes: { commands },
});
