import { type Context, definePlugin, defineTool, type Format } from "agent-kernel/sdk";
import { commands } from "./commands.ts";
import { mayHaveSkills, mayHoldSkills, type State, TOOL, withoutTool } from "./shelf.ts";

const format: Format = {
  name: "skills",
  async read(folder) {
    const names = await folder.list("");
    if (await mayHoldSkills(folder, names)) return (await import("./format.ts")).readSkills(folder, names);
  },
};

const tool = defineTool({
  name: TOOL,
  description: "Load a skill's instructions or one of its files, or search the skills.",
  readOnly: true,
  parameters: {
    type: "object",
    required: ["name"],
    properties: {
      name: { type: "string", maxLength: 1000, description: "The skill's name, or words to search for" },
      file: { type: "string", maxLength: 2000, description: "One of its files, instead of its instructions" },
      arguments: { type: "string", description: "What to apply it to, if it takes arguments" },
    },
  },
  execute: async (input, ctx: Context<State>) => (await import("./using.ts")).useSkill(ctx, input),
});

export default definePlugin({
  activate: (ctx): State => ({ own: ctx }),
  provides: { scan: (ctx) => ({ vet: async (given) => (await import("./vetting.ts")).vet(given, ctx) }) },
  hooks: {
    async "turn.preparing"(plan, ctx) {
      // Whoever may not call the tool, such as a visitor, learns nothing of the skills.
      if (!plan.tools.some(({ name }) => name === TOOL)) return plan;
      return (await mayHaveSkills(ctx))
        ? (await import("./using.ts")).withSkills(ctx, plan)
        : withoutTool(plan);
    },
  },
  contributes: { commands, formats: [format], tools: [tool] },
});
