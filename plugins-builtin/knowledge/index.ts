import { definePlugin } from "agent-kernel/sdk";
import { commands } from "./commands.ts";
import { graphTool, knowledgeTool } from "./tools.ts";

export default definePlugin({ contributes: { tools: [knowledgeTool, graphTool], commands } });
