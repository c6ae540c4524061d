import { type Context, defineCommand, defineTool, type JobHandler } from "agent-kernel/sdk";
import type { State } from "../shelf.ts";

type Call = Context<State>;

const drafts = (): Promise<typeof import("./drafts.ts")> => import("./drafts.ts");
const lessons = (): Promise<typeof import("./lessons.ts")> => import("./lessons.ts");
const name = { type: "string", description: "The draft's name", suggest: "skill drafts" } as const;
const drafted = (draft: string): string => `✓ Drafted ${draft}. To read it: kernel skill drafts ${draft}`;

export const draftTool = defineTool({
  name: "skill_draft",
  description:
    "After a hard task, write down how it is done, as a skill for next time. It waits for the owner's approval.",
  parameters: {
    type: "object",
    required: ["name", "description", "instructions"],
    properties: {
      name: { type: "string", maxLength: 200 },
      description: { type: "string", maxLength: 1000, description: "When to use it" },
      instructions: { type: "string", maxLength: 50_000 },
    },
  },
  execute: async (written, ctx: Call) =>
    `Drafted. Tell the user that it waits for: kernel skill approve ${await (await drafts()).propose(ctx, written)}`,
});

export const learnJob: JobHandler<string, State> = {
  name: "learn",
  async run(session, ctx) {
    const draft = await (await lessons()).learn(ctx, session);
    if (draft) ctx.log.info(drafted(draft));
  },
};

export const learningCommands = [
  defineCommand({
    path: ["skill", "learn"],
    description: "Have a model draft a skill from what was done in a session",
    example: "kernel skill learn deploy",
    faces: ["cli", "slash", "http"],
    input: {
      type: "object",
      properties: {
        session: { type: "string", description: "By default the one used last", suggest: "session list" },
      },
    },
    positionals: ["session"],
    run: async ({ session }, ctx: Call) => ({ draft: await (await lessons()).learn(ctx, session) }),
    render: ({ draft }) => (draft ? drafted(draft) : "The model found nothing to learn from it."),
  }),
  defineCommand({
    path: ["skill", "drafts"],
    description: "Show the skills that the agent has drafted, which wait for you",
    example: "kernel skill drafts",
    faces: ["cli", "http"],
    readOnly: true,
    input: { type: "object", properties: { name } },
    positionals: ["name"],
    run: async ({ name }, ctx: Call) => (await drafts()).drafts(ctx, name),
    render(all) {
      const shown = all.map(({ name, file, text, replaces, cautions }) =>
        [
          `${name}, in ${file}`,
          ...(replaces.length > 0 ? [`! It replaces ${replaces.join(" and ")}`] : []),
          ...cautions.map((each) => `! ${each}`),
          text.trimEnd().replace(/^/gm, "  │ "),
        ].join("\n"),
      );
      return all.length > 0
        ? {
            out: `${shown.join("\n\n")}\n`,
            err: "To decide: kernel skill approve NAME, or kernel skill reject NAME\n",
          }
        : { err: "No draft is waiting.\n" };
    },
  }),
  defineCommand({
    path: ["skill", "approve"],
    description: "Make a draft one of your skills",
    example: "kernel skill approve deploy-site",
    faces: ["cli", "http"],
    input: {
      type: "object",
      required: ["name"],
      properties: { name, yes: { type: "boolean", description: "In spite of its cautions" } },
    },
    positionals: ["name"],
    run: async ({ name, yes }, ctx: Call) => (await drafts()).approve(ctx, name, yes),
    render: ({ name, replaces }) =>
      `✓ Approved ${name}${replaces.length > 0 ? `. It replaces ${replaces.join(" and ")}, kept in skills/.removed` : ""}`,
  }),
  defineCommand({
    path: ["skill", "reject"],
    description: "Delete a draft",
    example: "kernel skill reject deploy-site",
    faces: ["cli", "http"],
    input: { type: "object", required: ["name"], properties: { name } },
    positionals: ["name"],
    run: async ({ name }, ctx: Call) => (await drafts()).reject(ctx, name),
    render: ({ name }) => `✓ Rejected ${name}`,
  }),
  defineCommand({
    path: ["skill", "review"],
    description:
      "Propose merging skills that are alike, and removing those that go unused. It changes nothing",
    example: "kernel skill review",
    faces: ["cli", "http"],
    readOnly: true,
    run: async (_, ctx: Call) => (await import("./upkeep.ts")).proposals(ctx),
    render: (proposals) =>
      proposals
        .map(({ skills, why, command }) => `${skills.join(" and ")} ${why}\n  ${command}`)
        .join("\n") || { err: "There is nothing to propose.\n" },
  }),
  defineCommand({
    path: ["skill", "merge"],
    description: "Have a model draft one skill that replaces two of yours",
    example: "kernel skill merge deploy deploy-site",
    input: {
      type: "object",
      required: ["names"],
      properties: {
        names: {
          type: "array",
          minItems: 2,
          maxItems: 2,
          items: { type: "string" },
          description: "The two skills",
        },
      },
    },
    positionals: ["names"],
    run: async ({ names }, ctx: Call) => ({ draft: await (await lessons()).merge(ctx, names) }),
    render: ({ draft }) => drafted(draft),
  }),
];
