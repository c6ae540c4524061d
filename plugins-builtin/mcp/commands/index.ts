import { type Check, defineCommand } from "agent-kernel/sdk";
import type { Ctx, State } from "../state.ts";

const work = (): Promise<typeof import("./managing.ts")> => import("./managing.ts");
const wording = (): Promise<typeof import("./wording.ts")> => import("./wording.ts");

const faces = ["cli", "http"] as const;
const NAME = { type: "string", description: "The server's name", suggest: "mcp list" } as const;
const named = {
  input: { type: "object", required: ["name"], properties: { name: NAME } },
  positionals: ["name"],
} as const;
const texts = (description: string): { type: "array"; items: { type: "string" }; description: string } => ({
  type: "array",
  items: { type: "string" },
  description,
});
const ADDING = {
  network: {
    type: "boolean",
    description: "Give it the whole network. With neither this nor --no-network, a terminal asks",
  },
  trust: { type: "boolean", description: "Run it outside the jail, with all your rights" },
  replace: { type: "boolean", description: "Take the place of a server with that name" },
} as const;

const add = defineCommand({
  path: ["mcp", "add"],
  description: "Add an MCP server by its address or its command, or from the catalogue, and try it",
  example: "kernel mcp add notes -- npx -y @modelcontextprotocol/server-filesystem ~/notes",
  faces,
  input: {
    type: "object",
    required: ["name"],
    properties: {
      name: { ...NAME, suggest: "mcp catalogue" },
      target: texts("Its address, or after -- its command line"),
      env: texts("A variable for it, as NAME=VALUE. With no value, a terminal asks"),
      header: texts('A header for its address, as "Name: value"'),
      read: texts("A file or folder that it may read"),
      write: texts("A file or folder that it may also change"),
      ...ADDING,
    },
  },
  positionals: ["name", "target"],
  run: async (input, ctx: Ctx) => (await import("./adding.ts")).add(ctx, input),
  render: async (report) => (await wording()).added(report),
});

const importing = defineCommand({
  path: ["mcp", "import"],
  description: "Add the servers of another program's mcpServers block, from a file or standard input",
  example: "kernel mcp import .mcp.json",
  faces,
  input: {
    type: "object",
    properties: {
      file: { type: "string", description: "The file, or the block itself" },
      text: { type: "string", writeOnly: true },
      yes: {
        type: "boolean",
        description: "Give it the files and variables that it names, with no question",
      },
      ...ADDING,
    },
  },
  positionals: ["file"],
  stdin: "text",
  run: async (input, ctx: Ctx) => (await import("./adding.ts")).addPasted(ctx, input),
  render: async (reports) => (await wording()).added(...reports),
});

const list = defineCommand({
  path: ["mcp", "list"],
  description: "List the MCP servers, as they were when last used",
  example: "kernel mcp list",
  faces,
  readOnly: true,
  run: async (_, ctx: Ctx) => (await work()).list(ctx),
  render: async (reports) => (await wording()).listed(reports),
});

const catalogue = defineCommand({
  path: ["mcp", "catalogue"],
  description: "List the servers that can be added by name",
  example: "kernel mcp catalogue",
  faces,
  readOnly: true,
  run: async () => (await import("./catalogue.ts")).CATALOGUE,
  render: async (entries) => (await wording()).catalogued(entries),
});

const test = defineCommand({
  path: ["mcp", "test"],
  faces,
  ...named,
  description: "Start a server, and show its tools or why it fails",
  example: "kernel mcp test notes",
  run: async ({ name }, ctx: Ctx) => (await work()).test(ctx, name),
  render: async (report) => (await wording()).tested(report),
});

const accept = defineCommand({
  path: ["mcp", "accept"],
  faces,
  positionals: named.positionals,
  description: "Show the descriptions that a server has changed, and let the model read them",
  example: "kernel mcp accept notes",
  input: { ...named.input, properties: { name: NAME, yes: { type: "boolean", description: "Do not ask" } } },
  run: async ({ name, yes }, ctx: Ctx) => (await work()).accept(ctx, name, yes),
  render: ({ name, accepted }) =>
    accepted.length > 0 ? `✓ Accepted ${accepted.join(", ")}` : `Nothing of ${name} was accepted.`,
});

const remove = defineCommand({
  path: ["mcp", "remove"],
  faces,
  ...named,
  description: "Remove a server with its keys. Its files go to the trash",
  example: "kernel mcp remove notes",
  run: async ({ name }, ctx: Ctx) => (await work()).remove(ctx, name),
  render: ({ name }) => `✓ Removed ${name}`,
});

const login = defineCommand({
  path: ["mcp", "login"],
  ...named,
  description: "Sign in to a server, in a browser",
  example: "kernel mcp login linear",
  run: async ({ name }, ctx: Ctx) => (await work()).login(ctx, name),
  render: async (item) =>
    "open" in item ? `Open this page to sign in:\n${item.open}` : (await wording()).tested(item),
});

const logout = defineCommand({
  path: ["mcp", "logout"],
  faces,
  ...named,
  description: "Forget a server's sign-in",
  example: "kernel mcp logout linear",
  run: async ({ name }, ctx: Ctx) => (await work()).logout(ctx, name),
  render: ({ name }) => `✓ Signed out of ${name}`,
});

export const commands = [add, importing, list, catalogue, test, accept, remove, login, logout];

export const checks: Check<State>[] = [
  { name: "mcp", run: async (_, ctx) => (await work()).faults(ctx) },
  { name: "mcp servers", isSecurity: true, run: async (_, ctx) => (await work()).risks(ctx) },
];
