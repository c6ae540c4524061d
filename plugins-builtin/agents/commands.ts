import {
  assertOwner,
  type Context,
  defineCommand,
  formatError,
  formatTable,
  KernelError,
} from "agent-kernel/sdk";
import {
  agentAmong,
  agentFor,
  foldersOf,
  idFrom,
  idsOf,
  inFolder,
  namesIn,
  pathOf,
  type State,
  TEXT,
} from "./folder.ts";

const byId = { type: "string", description: "The agent's id", suggest: "agent list" } as const;

const list = defineCommand({
  path: ["agent", "list"],
  description: "List the agents, and say what is wrong with any",
  example: "kernel agent list",
  faces: ["cli", "http"],
  readOnly: true,
  async run(_, ctx: Context<State>) {
    const folders = await foldersOf(ctx);
    const summaryOf = (
      id: string,
    ): Promise<{ id: string; description?: string; model?: string; error?: string }> =>
      agentAmong(ctx, folders, id).then(
        ({ name, description, model }) => ({ id, name, description, model }),
        (thrown) => ({ id, error: formatError(KernelError.from(thrown)) }),
      );
    return Promise.all(idsOf(folders).map(summaryOf));
  },
  render: (agents) =>
    formatTable([
      ["ID", "MODEL", "DESCRIPTION"],
      ...agents.map(({ id, model = "", description = "", error }) => [
        id,
        model,
        (error ? `✗ ${error}` : description).replace(/\s+/g, " "),
      ]),
    ]),
});

const show = defineCommand({
  path: ["agent", "show"],
  description: "Show an agent as you meet it",
  example: "kernel agent show coder",
  faces: ["cli", "http"],
  readOnly: true,
  input: { type: "object", required: ["id"], properties: { id: byId } },
  positionals: ["id"],
  run: ({ id }, ctx: Context<State>) => agentFor(ctx, id),
  render({ id, name, description, model, tools, skills, workspace, persona }) {
    const among = (names?: string[]): string => (names ? names.join(", ") || "none" : "all");
    const facts = Object.entries({
      name,
      description,
      model,
      tools: among(tools),
      skills: among(skills),
      workspace,
    });
    const rows = facts.flatMap(([key, value]) => (value ? [[`  ${key}`, value]] : []));
    return [id, formatTable(rows), "", persona].join("\n").trimEnd();
  },
});

const create = defineCommand({
  path: ["agent", "new"],
  description: "Make an agent's folder, to edit",
  example: 'kernel agent new coder --description "Writes and reviews code"',
  faces: ["cli", "http"],
  input: {
    type: "object",
    required: ["id"],
    properties: {
      id: { type: "string", description: "Its id. With main, the agent that you have already" },
      description: { ...TEXT, description: "What it is for" },
      model: { ...TEXT, description: "As provider/model, or a role" },
    },
  },
  positionals: ["id"],
  async run({ id: given, description = "", model }, ctx: Context<State>) {
    assertOwner(ctx.origin, "make an agent");
    const id = idFrom(given);
    if ((await namesIn(ctx, "")).has(id))
      throw new KernelError("CONFLICT", `There is an agent ${id} already`, {
        hint: `Give another id, or edit agents/${id} in the kernel's home.`,
      });
    const settings = [
      `name: ${JSON.stringify(given.trim())}`,
      `description: ${JSON.stringify(description)}`,
      model ? `model: ${JSON.stringify(model)}` : "# model: heavy",
      '# tools: [read, grep, "web_*"]',
      "# skills: [trip]",
      "# workspace: ~/projects/site",
    ];
    const files = {
      "agent.yaml": `${settings.join("\n")}\n`,
      "persona.md": "Your name is {{agent}}. You are talking to {{user}}.\n",
      "visitors.md":
        "Your name is {{agent}}. You are talking to {{user}}, a guest. Be polite, and promise nothing in anyone's name.\n",
    };
    for (const [name, text] of Object.entries(files)) await ctx.resources.write(inFolder(id, name), text);
    // The main agent works wherever it is started.
    if (id !== "main") await ctx.resources.mkdir(inFolder(id, "workspace"));
    return { id, folder: pathOf(ctx, id) };
  },
  render: ({ id, folder }) => `✓ Made ${folder}\n  To talk to it: kernel run --agent ${id} "Hello"`,
});

export const commands = [list, show, create];
