import { definePlugin } from "agent-kernel/sdk";
import { routes } from "./own-routes.ts";
import type { State } from "./settings.ts";
import { tokenCommands } from "./tokens/commands.ts";
import { tokenCheck, tokenCommand } from "./tokens/standing.ts";

export default definePlugin({
  activate: (): State => ({ busy: 0, isClosing: false }),
  serve: async (ctx) => (await import("./server.ts")).startServer(ctx),
  hooks: {
    "serve.closing"({ busy }, { state }) {
      state.isClosing = true;
      return { busy: busy + state.busy };
    },
  },
  contributes: { routes, commands: [tokenCommand, ...tokenCommands], checks: [tokenCheck] },
});
