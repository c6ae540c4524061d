import { definePlugin } from "agent-kernel/sdk";
import { commands } from "./commands.ts";
import { forgetTodos, todoTool } from "./todo.ts";
import { taskTool } from "./tool.ts";

export default definePlugin({
  hooks: { "session.deleted": forgetTodos },
  contributes: { tools: [todoTool, taskTool], commands },
});
