import { definePlugin, defineTool } from "agent-kernel/sdk";
import { environment } from "./environment.ts";

const git = defineTool({
  name: "git",
  description: "Run git in the workspace, with no hooks or editor. Unlike shell, it can fetch and push.",
  labels: ["private"],
  parameters: {
    type: "object",
    required: ["args"],
    properties: {
      args: {
        type: "array",
        minItems: 1,
        maxItems: 1000,
        items: { type: "string" },
        description: 'As in ["commit", "-am", "Fix it"]',
      },
    },
  },
  execute: async ({ args }, ctx) => (await import("./tool.ts")).runGit(args, ctx),
});

export default definePlugin({
  provides: {
    git: (ctx) => ({
      environment: () => environment(ctx),
      async remote(name) {
        await ctx.authorize("git.read", "remote");
        return (await (await import("./remotes.ts")).addressOf(ctx, String(name))).href;
      },
    }),
  },
  contributes: { tools: [git] },
});
