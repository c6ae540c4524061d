import { type Context, defineCommand, definePlugin, defineRoute } from "agent-kernel/sdk";
import { Histories } from "./histories.ts";

const command = defineCommand({
  path: ["mcp", "serve"],
  description: "Offer the tools to another agent, as an MCP server on standard input and output",
  example: "kernel mcp serve",
  run: async (_, ctx: Context<Histories>) => (await import("./stdio.ts")).serve(ctx),
});

const route = defineRoute({
  path: "/mcp",
  methods: ["GET", "POST"],
  description: "The tools that this token may call, over MCP's Streamable HTTP",
  role: "visitor",
  handle: async (request, ctx: Context<Histories>) => (await import("./http.ts")).answer(ctx, request),
});

export default definePlugin({
  activate: () => new Histories(),
  contributes: { commands: [command], routes: [route] },
});
