import { defineTool, type ToolResult } from "agent-kernel/sdk";
import { get, list, type Shown, save } from "./board.ts";
import { FIELDS, ID } from "./task.ts";
import { sheetOf, tableOf } from "./wording.ts";

const LISTED = 200;

export const taskTool = defineTool({
  name: "task",
  description:
    "The user's task board, which outlasts this conversation. list filters by state, labels, assignee and ready.",
  labels: ["private"],
  parameters: {
    type: "object",
    required: ["action"],
    properties: {
      action: { enum: ["list", "show", "add", "update"] },
      id: ID,
      ...FIELDS,
      ready: { type: "boolean", description: "Only those that can be started" },
    },
  },
  async execute({ action, id, ...rest }, ctx) {
    if (action === "list") {
      const tasks = await list(ctx, rest);
      const more = tasks.length > LISTED ? `\n[And ${tasks.length - LISTED} more. Filter them]` : "";
      return resultOf(tasks.length > 0 ? tableOf(tasks.slice(0, LISTED)) + more : "[No tasks]", tasks);
    }
    const known = action === "add" ? undefined : await get(ctx, id);
    const task = action === "show" && known ? known : await save(ctx, known?.id, rest);
    return resultOf(sheetOf(task), [task]);
  },
});

function resultOf(text: string, tasks: Shown[]): ToolResult {
  return {
    content: [{ type: "text", text }],
    labels: [...new Set(tasks.flatMap(({ provenance }) => provenance))],
  };
}
