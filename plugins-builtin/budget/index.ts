import { definePlugin } from "agent-kernel/sdk";
import { admit, record } from "./guard.ts";
import { createState } from "./state.ts";
import { usageCommand } from "./usage-command.ts";

export default definePlugin({
  activate: createState,
  deactivate: ({ state }) => state.books.write(),
  hooks: {
    "model.sending": admit,
    "model.finished": record,
    "step.finished": (step, { origin, state }) => state.turns.review(origin, step, state.settings.loops),
    async "turn.ended"(_, { origin, state }) {
      state.turns.forget(origin);
      await state.books.write();
    },
  },
  contributes: { commands: [usageCommand] },
});
