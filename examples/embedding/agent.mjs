// Gives the agent a tool of the program's own, and streams one turn:
//   node agent.mjs http://127.0.0.1:8080/v1 MODEL "Where is order 1042?"
import { createKernel, definePlugin, defineTool } from "agent-kernel";

const [baseUrl, model, prompt] = process.argv.slice(2);
if (!prompt) {
  console.error("Usage: node agent.mjs BASE_URL MODEL PROMPT (with any key in API_KEY)");
  process.exit(2);
}

/** @type {Map<number, string>} */
const orders = new Map([[1042, "shipped on Monday"]]);

const status = defineTool({
  name: "status",
  description: "Look up an order",
  parameters: { type: "object", properties: { order: { type: "integer" } }, required: ["order"] },
  execute: ({ order }) => orders.get(order) ?? "no such order",
});

const kernel = await createKernel({
  config: {
    agent: { model: `mine/${model}` },
    models: { providers: { mine: { baseUrl, apiKey: process.env.API_KEY } } },
  },
  plugins: [definePlugin({ id: "shop", contributes: { tools: [status] } })],
});

try {
  const agent = await kernel.service("agent");
  for await (const event of await agent.stream({ prompt })) {
    if (event.type === "text") process.stdout.write(event.text);
    if (event.type === "tool-call") console.error(`calling ${event.call.name}`);
  }
  process.stdout.write("\n");
} finally {
  await kernel.close();
}
