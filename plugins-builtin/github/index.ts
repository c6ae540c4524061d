import { definePlugin, defineTool } from "agent-kernel/sdk";
import { ACTIONS, INPUT } from "./actions.ts";

const needs = Object.entries(ACTIONS).map(([name, { needs = [] }]) => `${name}(${needs.join(", ")})`);

const github = defineTool({
  name: "github",
  description: `Work with GitHub's pull requests, issues, labels and releases. The actions, and what each needs: ${needs.join(", ")}. Those on issues also take a pull request's number.`,
  labels: ["untrusted", "private"],
  parameters: {
    ...INPUT,
    required: ["action"],
    properties: { action: { type: "string", enum: Object.keys(ACTIONS) }, ...INPUT.properties },
  },
  execute: async (input, ctx) => (await import("./api.ts")).perform(input, ctx),
});

export default definePlugin({ contributes: { tools: [github] } });
