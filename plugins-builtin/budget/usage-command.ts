import { type Context, defineCommand } from "agent-kernel/sdk";
import type { State } from "./state.ts";

export const usageCommand = defineCommand({
  path: ["usage"],
  description: "Show what model calls have used and cost, and what is left of each cap",
  example: "kernel usage --by model --days 7",
  readOnly: true,
  faces: ["cli", "slash", "http"],
  input: {
    type: "object",
    properties: {
      by: {
        enum: ["day", "model", "plugin", "job", "user", "session"],
        default: "day",
        description: "What each row is for",
      },
      days: {
        type: "integer",
        minimum: 1,
        maximum: 36_500,
        default: 30,
        description: "How many days (UTC) to cover, today included",
      },
    },
  },
  run: async ({ by, days }, ctx: Context<State>) => (await import("./report.ts")).report(ctx, by, days),
  render: async (report) => (await import("./report-text.ts")).reportText(report),
});
