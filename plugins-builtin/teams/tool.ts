import { type Context, defineTool, KernelError } from "agent-kernel/sdk";
import { configured, stagesOf, type Team } from "./plans.ts";
import { finish, resultOf, type State, start } from "./stages.ts";

const text = { type: "string", maxLength: 100_000 } as const;
const names = { type: "array", maxItems: 200, items: { type: "string" } } as const;

export const delegateTool = defineTool({
  name: "delegate",
  description:
    "Hand work to sub-agents, each with a fresh context and at most your rights, and get only their answers. Say all that they need. Give task alone for one, or with team, models or members for several.",
  parameters: {
    type: "object",
    properties: {
      task: { ...text, description: "What all of them are told" },
      agent: { type: "string", description: "By default, one like you" },
      team: { type: "string", description: "One that the user has defined" },
      models: { ...names, description: "Each answers, and you get the best of that" },
      members: {
        type: "array",
        maxItems: 100,
        items: {
          type: "object",
          required: ["task"],
          properties: {
            task: text,
            agent: { type: "string" },
            tools: names,
            stage: {
              type: "integer",
              description: "Those of a stage work at once, with what earlier stages gave",
            },
          },
        },
      },
    },
  },
  async execute({ task, agent, team, models = [], members = [] }, ctx: Context<State>) {
    if (!task?.trim() && members.length === 0)
      throw new KernelError("INVALID_INPUT", "Give task, or members");
    const numbers = [...new Set(members.map(({ stage = 0 }) => stage))].sort((a, b) => a - b);
    const several: Team = {
      ...(team && configured<Team>(ctx, "defined", team)),
      ...(models.length > 0 && { mixture: models }),
      ...(members.length > 0 && {
        stages: numbers.map((number) => members.filter(({ stage = 0 }) => stage === number)),
      }),
    };
    const stages = Object.keys(several).length > 0 ? stagesOf(several) : [[{ agent: agent || undefined }]];
    const run = await finish(ctx, start(ctx, stages, task));
    const { text: content, isError } = resultOf(run);
    return { content: content || "[It gave no answer]", isError, labels: run.labels };
  },
});
