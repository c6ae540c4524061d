import { definePlugin } from "agent-kernel/sdk";
import { commands } from "./commands.ts";
import { agentFor, foldersOf, idsOf, type State } from "./folder.ts";

export default definePlugin({
  activate: (own): State => ({ own }),
  provides: {
    agents: (ctx) => ({
      ids: async () => idsOf(await foldersOf(ctx)),
      get: (id) => agentFor(ctx, id),
      route: async (start) =>
        ctx.config.get<unknown[]>("routes").length > 0
          ? (await import("./routing.ts")).route(ctx, start)
          : "main",
    }),
  },
  contributes: { commands },
});
