import { definePlugin } from "agent-kernel/sdk";
import { runCommand } from "./run-command.ts";
import { sessionCommands } from "./session-commands.ts";
import { configure } from "./settings.ts";
import { checkedPrompt, runTurn, type State, streamTurn } from "./turn.ts";
import { undo, undoCommand } from "./undo.ts";

export default definePlugin({
  activate: (ctx): State => ({ own: ctx, limits: new Map() }),
  provides: {
    agent: (ctx) => ({
      run: (request) => runTurn(ctx, request),
      stream: async (request) => streamTurn(ctx, request),
      steer: async (session, text) => ctx.service("sessions").post(session, { text: checkedPrompt(text) }),
      stop: (session) => ctx.service("sessions").post(session, {}),
      undo: (options) => undo(ctx, options ?? {}),
      async admit(tool, input) {
        for (const label of ctx.origin.labels)
          await ctx.state.limits.get(label)?.assertAllows(ctx, tool, input);
      },
      configure: (session, settings) => configure(ctx, session, settings),
    }),
  },
  contributes: { commands: [runCommand, undoCommand, ...sessionCommands] },
});
