import { defineCommand, formatTable, KernelError } from "agent-kernel/sdk";
import { SETTINGS_SCHEMA } from "./settings.ts";

const NAME = { type: "string", description: "The session's name", suggest: "session list" } as const;

const set = defineCommand({
  path: ["session", "set"],
  description: "Choose a session's model, and how it answers",
  example: "kernel session set notes --model heavy --reasoning-effort high",
  faces: ["cli", "http"],
  role: "member",
  input: {
    type: "object",
    required: ["name"],
    properties: {
      name: NAME,
      ...SETTINGS_SCHEMA,
      reset: { type: "boolean", description: "Go back to the agent's settings" },
    },
  },
  positionals: ["name"],
  run: ({ name, reset, ...settings }, ctx) => ctx.service("agent").configure(name, reset ? null : settings),
  render: (settings) =>
    formatTable(Object.entries(settings).map(([key, value]) => [key, String(value)])) ||
    "It has the agent's settings.",
});

const steer = defineCommand({
  path: ["session", "steer"],
  description: "Say something to the turn that is running, which it takes up at its next step",
  example: 'kernel session steer notes "Leave out the drafts"',
  faces: ["cli", "http"],
  role: "visitor",
  input: { type: "object", required: ["name", "text"], properties: { name: NAME, text: { type: "string" } } },
  positionals: ["name", "text"],
  stdin: "text",
  async run({ name, text }, ctx) {
    if (await ctx.service("agent").steer(name, text)) return "✓ Taken up";
    throw idle(name, "The message was not kept. To start a turn with it: kernel run --session NAME");
  },
});

const stop = defineCommand({
  path: ["session", "stop"],
  description: "Stop the turn that is running, keeping what it has produced",
  example: "kernel session stop notes",
  faces: ["cli", "http"],
  role: "visitor",
  input: { type: "object", required: ["name"], properties: { name: NAME } },
  positionals: ["name"],
  async run({ name }, ctx) {
    if (await ctx.service("agent").stop(name)) return "✓ Stopped";
    throw idle(name);
  },
});

export const sessionCommands = [set, steer, stop];

function idle(name: string, hint?: string): KernelError {
  return new KernelError("NOT_FOUND", `No turn is running in the session ${name}`, { hint });
}
