import { definePlugin } from "agent-kernel/sdk";
import { callTool, listTools } from "./call.ts";
import { callCommand, listCommand } from "./commands.ts";

export default definePlugin({
  provides: {
    tools: (ctx) => ({
      list: () => listTools(ctx),
      call: (name, input, options) => callTool(ctx, name, input, options?.onOutput),
    }),
  },
  contributes: { commands: [listCommand, callCommand] },
});
