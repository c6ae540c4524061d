import { defineTool } from "agent-kernel/sdk";
import type { Call } from "./rows.ts";

export const FILTERS = {
  role: { enum: ["user", "assistant", "tool"], description: "Only what this one said" },
  since: { type: "string", description: "As 2027-01-31, or 7d" },
  until: { type: "string", description: "The last day to look at" },
} as const;

export const searchTool = defineTool({
  name: "session_search",
  description:
    "Search earlier conversations with this user. With no query, lists the latest. With session and no query, shows its messages, around a position if you give one.",
  readOnly: true,
  labels: ["private"],
  parameters: {
    type: "object",
    properties: {
      query: { type: "string" },
      ...FILTERS,
      session: { type: "string" },
      around: { type: "integer", minimum: 0 },
      limit: { type: "integer", minimum: 1, maximum: 50 },
    },
  },
  execute: async (input, ctx: Call) => (await import("./answers.ts")).answer(ctx, input),
});
