import { definePlugin, defineTool } from "agent-kernel/sdk";

const code = defineTool({
  name: "code",
  description:
    "Run JavaScript that calls tools, to do many calls in one step. await tools.NAME(input) gives the result's text, or throws. You get only what it returns or prints with console.log. It has no other I/O.",
  parameters: {
    type: "object",
    required: ["script"],
    properties: {
      script: { type: "string", maxLength: 200_000, description: "The body of an async function" },
    },
  },
  execute: async ({ script }, ctx) => (await import("./run.ts")).run(script, ctx),
});

export default definePlugin({ contributes: { tools: [code] } });
