import { definePlugin } from "agent-kernel/sdk";
import { TOOLS } from "./tools.ts";

export default definePlugin({
  contributes: {
    tools: TOOLS,
    drivers: [{ name: "search", search: async (job, ctx) => (await import("./search.ts")).search(job, ctx) }],
  },
});
