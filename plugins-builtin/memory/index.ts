import { type Context, definePlugin, defineTool } from "agent-kernel/sdk";
import { commands } from "./commands.ts";
import type { Due } from "./consolidation.ts";
import { Shelf, type State } from "./shelf.ts";

const NUDGE =
  "[From the system] The start of this conversation is about to be summarised. If it holds lasting facts that you have not saved, save them with the tool memory now. Then go on.";

const tool = defineTool({
  name: "memory",
  description:
    "Your memory of this user, across conversations. Save one lasting fact at a time, when you learn it.",
  parameters: {
    type: "object",
    required: ["action"],
    properties: {
      action: { enum: ["save", "search", "forget"] },
      text: { type: "string", maxLength: 2000 },
      kind: {
        enum: ["fact", "profile", "journal"],
        description: "profile: who they are. journal: today's events",
      },
      id: { type: "string", description: "The fact to forget or replace" },
    },
  },
  execute: async (input, ctx) => (await import("./tool.ts")).use(input, ctx),
});

export default definePlugin({
  activate: (own): State => ({ own }),
  hooks: {
    async "turn.preparing"(plan, ctx) {
      const shelf = await Shelf.of(ctx);
      if (!shelf) return { ...plan, tools: plan.tools.filter(({ name }) => name !== tool.name) };
      return (await shelf.exists()) ? (await import("./recall.ts")).withMemory(plan, shelf) : undefined;
    },
    "context.summarising": (soon, ctx) =>
      ctx.config.get("nudge") && soon.tools.includes("memory")
        ? { ...soon, say: [...soon.say, NUDGE] }
        : undefined,
  },
  contributes: {
    commands,
    tools: [tool],
    jobs: [
      {
        name: "consolidate",
        run: async (due: Due, ctx: Context) => (await import("./consolidation.ts")).runJob(due, ctx),
      },
    ],
  },
});
