import { definePlugin } from "agent-kernel/sdk";
import { commands } from "./commands.ts";
import { todoTool } from "./todo.ts";
import { taskTool } from "./tool.ts";

export default definePlugin({ contributes: { tools: [todoTool, taskTool], commands } });
