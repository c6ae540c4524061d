import { defineCommand, formatTable, KernelError, oneLine, textOf } from "agent-kernel/sdk";

export const listCommand = defineCommand({
  path: ["tool", "list"],
  description: "List the tools that the agent can call",
  example: "kernel tool list --json",
  faces: ["cli", "http"],
  role: "visitor",
  readOnly: true,
  run: (_, ctx) => ctx.service("tools").list(),
  render: async (tools, ctx) => ({
    out: `${formatTable(tools.map(({ name, description }) => [name, summaryOf(description)]))}\n`,
    err: (await ctx.service("tools").notices()).map((notice) => `! ${notice}\n`).join(""),
  }),
});

export const callCommand = defineCommand({
  path: ["tool", "call"],
  description: "Call a tool, with no model",
  example: `kernel tool call read '{"path": "notes.txt"}'`,
  input: {
    type: "object",
    required: ["name"],
    properties: {
      name: { type: "string", description: "The tool's name", suggest: "tool list" },
      input: { type: "string", description: "Its input, as a JSON object" },
    },
  },
  positionals: ["name", "input"],
  run: async ({ name, input }, ctx) => ctx.service("tools").call(name, parseInput(input ?? "{}")),
  render(result) {
    const images = result.content.flatMap((part) =>
      part.type === "image" ? [`[${part.mimeType}; --json shows it]`] : [],
    );
    const text = [textOf(result), ...images].filter(Boolean).join("\n").replace(/\n?$/, "\n");
    return result.isError ? { err: `✗ ${text}`, exitCode: 1 } : { out: text };
  },
});

function parseInput(text: string): unknown {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch (thrown) {
    throw new KernelError("INVALID_INPUT", `The input is not JSON: ${KernelError.from(thrown).message}`, {
      hint: `Put it in single quotes, as in '{"text": "hello"}'.`,
    });
  }
}

function summaryOf(description: string): string {
  const [sentence = ""] = description.split(/\n|(?<=\.) /, 1);
  return oneLine(sentence, 80);
}
