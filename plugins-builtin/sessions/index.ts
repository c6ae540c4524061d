import { type Context, definePlugin, unlessAbsent } from "agent-kernel/sdk";
import { commands } from "./commands.ts";
import { holderOf, type State } from "./rows.ts";
import { createSessions } from "./sessions.ts";
import { searchTool } from "./tool.ts";

const FILING_DELAY_MS = 3000;

export default definePlugin({
  activate: (ctx): State => ({ db: ctx.service("db"), isServing: false, filings: new Map() }),
  serve({ state, onClose }) {
    state.isServing = true;
    onClose(() => (state.isServing = false));
  },
  provides: { sessions: createSessions },
  hooks: {
    // Otherwise no job would run soon. A search brings the index up to date by itself.
    async "turn.ended"(_, ctx) {
      const { isServing, filings } = ctx.state;
      const unique = holderOf(ctx);
      if (!isServing || (filings.get(unique) ?? 0) > Date.now()) return;
      // One job serves all of a user's turns that end before it starts.
      const runAt = Date.now() + FILING_DELAY_MS;
      filings.set(unique, runAt);
      await ctx
        .service("queue")
        .add({ handler: "file", unique, runAt, maxAttempts: 2 })
        .catch(unlessAbsent());
    },
  },
  contributes: {
    commands,
    tools: [searchTool],
    jobs: [
      {
        name: "file",
        async run(_, ctx: Context<State>) {
          await (await import("./lineage.ts")).removeOldBackground(ctx);
          await (await import("./searching.ts")).catchUp(ctx).catch(unlessAbsent());
          await (await import("./titles.ts")).giveTitles(ctx);
        },
      },
    ],
  },
});
