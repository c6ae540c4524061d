import { definePlugin } from "agent-kernel/sdk";
import { checkedPrompt } from "./request.ts";
import { resumeCommand, runCommand } from "./run-command.ts";
import { sessionCommands } from "./session-commands.ts";
import { configure } from "./settings.ts";
import { admit, type State } from "./state.ts";
import { runTurn, streamTurn } from "./turn.ts";
import { undo, undoCommand } from "./undo.ts";

export default definePlugin({
  activate: (ctx): State => ({ own: ctx, running: new Map(), told: new Map() }),
  provides: {
    agent: (ctx) => ({
      run: (request) => runTurn(ctx, request),
      stream: async (request) => streamTurn(ctx, request),
      steer: async (session, text) => ctx.service("sessions").post(session, { text: checkedPrompt(text) }),
      stop: (session) => ctx.service("sessions").post(session, {}),
      undo: (options) => undo(ctx, options ?? {}),
      admit: (tool, input) => admit(ctx, tool, input),
      configure: (session, settings) => configure(ctx, session, settings),
    }),
  },
  hooks: { "serve.closing": ({ busy }, { state }) => ({ busy: busy + state.running.size }) },
  contributes: { commands: [runCommand, resumeCommand, undoCommand, ...sessionCommands] },
});
