import { definePlugin } from "agent-kernel/sdk";
import { tokenCheck, tokenCommand } from "./token.ts";

export default definePlugin({
  serve: async (ctx) => (await import("./server.ts")).startServer(ctx),
  contributes: { commands: [tokenCommand], checks: [tokenCheck] },
});
