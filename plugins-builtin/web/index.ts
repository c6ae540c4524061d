import { definePlugin, defineTool } from "agent-kernel/sdk";

const fromOutside = { readOnly: true, labels: ["untrusted"] };

const fetchTool = defineTool({
  name: "web_fetch",
  description: "Get a web page as Markdown, or a PDF or other document as text.",
  ...fromOutside,
  parameters: {
    type: "object",
    required: ["url"],
    properties: {
      url: { type: "string", maxLength: 8000 },
      offset: { type: "integer", minimum: 0, description: "To go on with a long one" },
    },
  },
  execute: async (input, ctx) => (await import("./fetch.ts")).fetchPage(input, ctx),
});

const searchTool = defineTool({
  name: "web_search",
  description: "Search the web.",
  ...fromOutside,
  parameters: {
    type: "object",
    required: ["query"],
    properties: {
      query: { type: "string", minLength: 1, maxLength: 400 },
      count: { type: "integer", minimum: 1, maximum: 20 },
    },
  },
  execute: async (input, ctx) => (await import("./search.ts")).search(input, ctx),
});

export default definePlugin({ contributes: { tools: [fetchTool, searchTool] } });
