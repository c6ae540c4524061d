import { defineCommand, definePlugin } from "agent-kernel/sdk";

const command = defineCommand({
  path: ["acp"],
  description: "Be an editor's agent, over the Agent Client Protocol on standard input and output",
  example: "kernel acp",
  run: async (_, ctx) => (await import("./connection.ts")).serve(ctx),
});

export default definePlugin({ contributes: { commands: [command] } });
