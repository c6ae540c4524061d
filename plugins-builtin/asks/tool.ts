import { type Context, defineTool, KernelError } from "agent-kernel/sdk";
import type { Board } from "./board.ts";

const OTHER = "Something else…";
const SILENCE = {
  nobody: "Nobody is there to answer",
  expired: "No answer came in time",
  dismissed: "The user chose not to answer",
};

const ASKER = { plugin: "the agent" };

export const askUserTool = defineTool({
  name: "ask_user",
  description:
    "Ask the user something that you cannot find out or decide, and wait for the answer. Never for a secret.",
  parameters: {
    type: "object",
    required: ["question"],
    properties: {
      question: { type: "string", minLength: 1, maxLength: 500 },
      choices: { type: "array", maxItems: 20, items: { type: "string", minLength: 1, maxLength: 200 } },
    },
  },
  async execute({ question: title, choices = [] }, ctx: Context<Board>) {
    // Questions go to the owner, whose answer is not for another person's conversation.
    if (ctx.origin.principals.some((each) => "role" in each && each.role !== "owner"))
      throw new KernelError("UNAVAILABLE", "This user cannot be asked so", {
        hint: "Put the question in your reply.",
      });
    const offered = [...new Set([...choices, OTHER])];
    const chosen =
      choices.length > 0
        ? await ctx.state.ask(ctx, { kind: "choice", title, choices: offered }, ASKER)
        : undefined;
    const isOpen = !chosen || (chosen.answered && chosen.answer === OTHER);
    const outcome = isOpen ? await ctx.state.ask(ctx, { kind: "text", title }, ASKER) : chosen;
    if (outcome.answered) return { content: `The user answered: ${outcome.answer}`, labels: ["private"] };
    return `${SILENCE[outcome.reason]}. Go on with what is safest and say what you assumed, or end with the question.`;
  },
});
