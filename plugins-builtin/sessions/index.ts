import { type Context, definePlugin, sessionOf } from "agent-kernel/sdk";
import { commands } from "./commands.ts";
import type { State } from "./rows.ts";
import { createSessions } from "./sessions.ts";
import { searchTool } from "./tool.ts";

export default definePlugin({
  activate: (ctx): State => ({ db: ctx.service("db"), isServing: false }),
  serve({ state, onClose }) {
    state.isServing = true;
    onClose(() => (state.isServing = false));
  },
  provides: { sessions: createSessions },
  hooks: {
    // Otherwise no job would run soon. A search brings the index up to date by itself.
    async "turn.ended"(_, ctx) {
      const id = sessionOf(ctx.origin);
      if (ctx.state.isServing && id)
        await ctx.service("queue").add({ handler: "file", payload: id, unique: id, maxAttempts: 2 });
    },
  },
  contributes: {
    commands,
    tools: [searchTool],
    jobs: [
      {
        name: "file",
        run: async (id: string, ctx: Context<State>) => (await import("./titles.ts")).file(ctx, id),
      },
    ],
  },
});
