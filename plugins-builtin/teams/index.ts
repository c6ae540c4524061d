import { definePlugin } from "agent-kernel/sdk";
import { backgroundJob } from "./background.ts";
import { commands } from "./commands.ts";
import type { State } from "./stages.ts";
import { delegateTool } from "./tool.ts";

export default definePlugin({
  activate: (own): State => ({ own, headcount: new Map() }),
  contributes: { tools: [delegateTool], commands, jobs: [backgroundJob] },
});
