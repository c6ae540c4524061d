import { type Check, defineCommand } from "agent-kernel/sdk";
import type { Ctx, State } from "../state.ts";

const pairing = (): Promise<typeof import("./pairing.ts")> => import("./pairing.ts");
const status = (): Promise<typeof import("./status.ts")> => import("./status.ts");
const setup = (): Promise<typeof import("./setup.ts")> => import("./setup.ts");

const NAME = { type: "string", description: "Such as telegram", suggest: "gateway list" } as const;

const add = defineCommand({
  path: ["gateway", "add"],
  description:
    "Set up a chat app, and pair with it. With no terminal, secrets are read from standard input, a line each",
  example: "kernel gateway add telegram",
  faces: ["cli", "http"],
  input: {
    type: "object",
    required: ["name"],
    properties: {
      name: NAME,
      set: {
        type: "array",
        items: { type: "string" },
        title: "KEY=VALUE",
        description: "A setting that is no secret",
      },
      secrets: { type: "string", writeOnly: true },
    },
  },
  positionals: ["name"],
  stdin: "secrets",
  run: async (input, ctx: Ctx) => (await setup()).add(ctx, input),
  render: async (added) => (await setup()).renderAdded(added),
});

const remove = defineCommand({
  path: ["gateway", "remove"],
  description: "Take away a chat app's settings and keys. Who is paired stays so",
  example: "kernel gateway remove telegram",
  faces: ["cli", "http"],
  input: { type: "object", required: ["name"], properties: { name: NAME } },
  positionals: ["name"],
  run: async ({ name }, ctx: Ctx) => (await setup()).remove(ctx, name),
  render: ({ name }) => `✓ Removed ${name}`,
});

const list = defineCommand({
  path: ["gateway", "list"],
  description: "List the chat apps that there are adapters for",
  example: "kernel gateway list",
  faces: ["cli", "http"],
  readOnly: true,
  run: async (_, ctx: Ctx) => (await status()).reports(ctx),
  render: async (reports) => (await status()).renderList(reports),
});

const show = defineCommand({
  path: ["gateway", "status"],
  description: "Show each gateway's connection, who is paired, and what waits or was set aside",
  example: "kernel gateway status",
  faces: ["cli", "slash", "http"],
  readOnly: true,
  run: async (_, ctx: Ctx) =>
    (await (await status()).reports(ctx)).filter(({ state }) => state !== "not set up"),
  render: async (reports) => (await status()).renderStatus(reports),
});

const resend = defineCommand({
  path: ["gateway", "resend"],
  description: "Try again to send the messages that were set aside",
  example: "kernel gateway resend",
  faces: ["cli", "http"],
  run: async (_, ctx: Ctx) => (await status()).resend(ctx),
  render: ({ count }) => `✓ ${count} will be tried again`,
});

const pair = defineCommand({
  path: ["gateway", "pair"],
  description: "Make a code that lets in whoever sends it to the agent, once",
  example: "kernel gateway pair ada --role member --zone Europe/Paris",
  faces: ["cli", "http"],
  input: {
    type: "object",
    properties: {
      user: {
        type: "string",
        pattern: "^[\\p{L}\\p{N}][\\p{L}\\p{N}_.@-]{0,63}$",
        description: "Who it is for. By default you",
      },
      role: {
        enum: ["member", "visitor"],
        description: "How far another is trusted. By default as a member",
      },
      zone: { type: "string", description: "Their time zone. By default this machine's" },
      workspace: { type: "string", description: "Their folder. By default one of their own" },
      hours: {
        type: "number",
        exclusiveMinimum: 0,
        maximum: 168,
        default: 1,
        description: "How long the code holds",
      },
    },
  },
  positionals: ["user"],
  run: async (input, ctx: Ctx) => (await pairing()).pair(ctx, input),
  render: async (made) => ({ out: `${made.code}\n`, err: `${(await pairing()).instructionsFor(made)}\n` }),
});

const unpair = defineCommand({
  path: ["gateway", "unpair"],
  description: "Shut out a user, or one account of theirs, from their next message on",
  example: "kernel gateway unpair ada",
  faces: ["cli", "http"],
  input: {
    type: "object",
    required: ["who"],
    properties: { who: { type: "string", description: "A name, or gateway:id" } },
  },
  positionals: ["who"],
  run: async ({ who }, ctx: Ctx) => (await pairing()).unpair(ctx, who),
  render: ({ ids }) => `✓ Unpaired ${ids.join(", ")}`,
});

export const commands = [add, remove, list, show, resend, pair, unpair];

export const checks: Check<State>[] = [
  { name: "gateway", run: async (_, ctx) => (await status()).faults(ctx) },
  { name: "allowlist", isSecurity: true, run: async (_, ctx) => (await status()).risks(ctx) },
];
