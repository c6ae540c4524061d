import { defineCommand } from "agent-kernel/sdk";
import type { Branch } from "./lineage.ts";
import { type Call, lookUp, shortName } from "./rows.ts";
import { FILTERS } from "./tool.ts";

const answers = (): Promise<typeof import("./answers.ts")> => import("./answers.ts");
const viewing = (): Promise<typeof import("./viewing.ts")> => import("./viewing.ts");
const lineage = (): Promise<typeof import("./lineage.ts")> => import("./lineage.ts");

const faces = ["cli", "slash", "http"] as const;
const name = {
  type: "string",
  description: "The session's name, or the start of its id",
  suggest: "session list",
} as const;
const limit = (byDefault: number, maximum = 100_000) =>
  ({ type: "integer", minimum: 1, maximum, default: byDefault, description: "How many at most" }) as const;

export const commands = [
  defineCommand({
    path: ["session", "list"],
    description: "List your sessions, the last used first",
    example: "kernel session list --json",
    role: "visitor",
    readOnly: true,
    faces,
    input: {
      type: "object",
      properties: {
        limit: limit(100),
        agent: { type: "string", description: "Only those with this agent" },
        all: { type: "boolean", description: "Those of sub-agents and jobs too" },
      },
    },
    run: async ({ limit = 100, ...rest }, ctx: Call) => (await viewing()).recent(ctx, { limit, ...rest }),
    render: async (sessions) =>
      sessions.length > 0
        ? (await answers()).sessionsText(sessions)
        : { err: 'No sessions yet. Start one: kernel run "Hello" --session first\n' },
  }),
  defineCommand({
    path: ["session", "show"],
    description: "Show a session's last messages, by default of the one used last",
    example: "kernel session show notes --around 12",
    role: "visitor",
    readOnly: true,
    faces,
    input: {
      type: "object",
      properties: {
        name,
        around: { type: "integer", minimum: 0, description: "Those around this position instead" },
        limit: limit(20),
      },
    },
    positionals: ["name"],
    run: async ({ name, around, limit = 20 }, ctx: Call) =>
      (await viewing()).excerpt(ctx, await lookUp(ctx, name), { around, limit }),
    render: async (part) => (await viewing()).excerptText(part, 4000),
  }),
  defineCommand({
    path: ["session", "search"],
    description: "Search what was said in your sessions",
    example: 'kernel session search "door code" --role user --since 30d',
    role: "visitor",
    readOnly: true,
    faces,
    input: {
      type: "object",
      required: ["query"],
      properties: {
        query: { type: "string", description: "Any text" },
        words: { type: "array", items: { type: "string" }, description: "The rest of a text without quotes" },
        ...FILTERS,
        session: { ...name, description: "Only in this session" },
        limit: limit(10, 100),
      },
    },
    positionals: ["query", "words"],
    run: async ({ query, words = [], ...rest }, ctx: Call) =>
      (await answers()).searchNamed(ctx, { ...rest, query: [query, ...words].join(" ") }),
    render: async (found) =>
      found.length > 0 ? (await answers()).hitsText(found) : { err: "Nothing was found.\n" },
  }),
  defineCommand({
    path: ["session", "rename"],
    description: "Give a session another name or title",
    example: 'kernel session rename 3f2a9c1e trip --title "Lisbon in May"',
    role: "visitor",
    faces,
    input: {
      type: "object",
      required: ["name"],
      properties: {
        name,
        to: { type: "string", description: "Its new name" },
        title: { type: "string", description: "Its new title" },
      },
    },
    positionals: ["name", "to"],
    run: async ({ name, ...changes }, ctx: Call) => (await lineage()).rename(ctx, name, changes),
    render: (session) => `✓ ${shortName(session)}: ${session.title}`,
  }),
  defineCommand({
    path: ["session", "fork"],
    description: "Copy a session, to go on from there in another way",
    example: "kernel session fork trip by-train --before 6",
    role: "member",
    faces,
    input: {
      type: "object",
      required: ["name"],
      properties: {
        name,
        to: { type: "string", description: "The copy's name" },
        before: { type: "integer", minimum: 0, description: "Only the messages before this position" },
      },
    },
    positionals: ["name", "to"],
    run: async ({ name, ...rest }, ctx: Call) => (await lineage()).fork(ctx, name, rest),
    render: (session) => `✓ Forked as ${shortName(session)}`,
  }),
  defineCommand({
    path: ["session", "tree"],
    description: "Show a session's forks and sub-agents, and what it came from",
    example: "kernel session tree trip",
    role: "member",
    readOnly: true,
    faces,
    input: { type: "object", properties: { name } },
    positionals: ["name"],
    run: async ({ name }, ctx: Call) => (await lineage()).tree(ctx, name),
    render: (branches) => branches.map(branchText).join("\n"),
  }),
  defineCommand({
    path: ["session", "export"],
    description: "Print a whole session, with secrets masked",
    example: "kernel session export trip --format sharegpt > trip.json",
    role: "visitor",
    readOnly: true,
    faces,
    input: {
      type: "object",
      properties: {
        name,
        format: { enum: ["markdown", "json", "sharegpt"], default: "markdown", description: "As what" },
      },
    },
    positionals: ["name"],
    run: async ({ name, format = "markdown" }, ctx: Call) =>
      (await import("./exporting.ts")).exportSession(ctx, name, format),
    render: (exported) => ({
      out: typeof exported === "string" ? exported : `${JSON.stringify(exported, null, 2)}\n`,
    }),
  }),
  defineCommand({
    path: ["session", "delete"],
    description: "Delete a session for good, with those of its sub-agents",
    example: "kernel session delete trip",
    role: "visitor",
    faces,
    input: { type: "object", required: ["name"], properties: { name } },
    positionals: ["name"],
    run: async ({ name }, ctx: Call) => (await lineage()).remove(ctx, await lookUp(ctx, name)),
    render: (session) => `✓ Deleted ${shortName(session)}`,
  }),
];

function branchText(branch: Branch): string {
  const { depth, isDelegated, agent, title } = branch;
  const indent = depth > 0 ? `${"  ".repeat(depth - 1)}└ ` : "";
  return `${indent}${shortName(branch)}${isDelegated ? ` (sub-agent ${agent})` : ""}: ${title}`;
}
