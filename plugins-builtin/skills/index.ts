import { type Context, definePlugin, defineTool, type Format } from "agent-kernel/sdk";
import { commands } from "./commands.ts";
import { draftTool, learningCommands, learnJob } from "./learning/declarations.ts";
import { mayHaveSkills, mayHoldSkills, type State, TOOL, withoutTool } from "./shelf.ts";

const format: Format = {
  name: "skills",
  sign: "skills",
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
  activate: (ctx): State => ({ own: ctx, readings: new Map() }),
  provides: { scan: (ctx) => ({ vet: async (given) => (await import("./vetting.ts")).vet(given, ctx) }) },
  hooks: {
    async "turn.ended"({ session, outcome }, ctx) {
      const steps = ctx.config.get<number>("learnAfterSteps");
      const wasHard =
        steps > 0 &&
        outcome?.stopped === "done" &&
        outcome.steps >= steps &&
        !ctx.origin.labels.includes("delegated");
      if (wasHard && (await ctx.can("skill.draft")))
        await ctx
          .service("queue")
          .add({ handler: "learn", payload: session, unique: session, maxAttempts: 1 });
    },
    async "turn.preparing"(plan, ctx) {
      // Whoever may not call the tool, such as a visitor, learns nothing of the skills.
      if (!plan.tools.some(({ name }) => name === TOOL)) return plan;
      return (await mayHaveSkills(ctx))
        ? (await import("./using.ts")).withSkills(ctx, plan)
        : withoutTool(plan);
    },
  },
  contributes: {
    commands: [...commands, ...learningCommands],
    formats: [format],
    tools: [tool, draftTool],
    jobs: [learnJob],
  },
});
