import { type Context, defineCommand, existingSession } from "agent-kernel/sdk";
import { decisionsIn, notesOf } from "./decisions.ts";
import { inputLimit, MIN_ROOM, SHARES } from "./room.ts";

interface Compacted {
  /** Estimated tokens. */
  before: number;
  after: number;
  notices: string[];
}

export const compactCommand = defineCommand({
  path: ["session", "compact"],
  description: "Shorten what the model is sent of a session now, keeping all of it on disk",
  example: "kernel session compact notes",
  faces: ["cli", "http"],
  role: "member",
  input: {
    type: "object",
    required: ["name"],
    properties: { name: { type: "string", description: "The session's name", suggest: "session list" } },
  },
  positionals: ["name"],
  async run({ name }, ctx): Promise<Compacted> {
    return compactSession(ctx, (await existingSession(ctx, name)).id);
  },
  render: ({ before, after, notices }) => ({
    out:
      after < before
        ? `✓ From about ${before} tokens to ${after}\n`
        : `It is short already: about ${before} tokens.\n`,
    err: notices.map((notice) => `! ${notice}\n`).join(""),
  }),
});

async function compactSession(ctx: Context, id: string): Promise<Compacted> {
  const { compactFurther, historyWith } = await import("./compaction.ts");
  const sessions = ctx.service("sessions");
  const lock = await sessions.lock(id);
  try {
    const entries = await sessions.read(id);
    const messages = entries.filter((entry) => entry.role !== "note");
    const decisions = decisionsIn(
      entries.filter((entry) => entry.role === "note"),
      messages.length,
    );
    const conversation = { messages, decisions, prompt: messages.length };
    const before = await historyWith(ctx, conversation, {});
    if (before <= MIN_ROOM) return { before, after: before, notices: [] };

    const lastModel = messages.findLast((message) => message.role === "assistant")?.model;
    const info = await ctx.service("models").info(lastModel ?? "chat");
    const room = Math.min(before * SHARES.refused, inputLimit(info));
    const { made, notices } = await compactFurther(ctx, {
      ...conversation,
      model: info.name,
      fixed: MIN_ROOM,
      room,
    });
    await sessions.append(lock, notesOf(made));
    return { before, after: await historyWith(ctx, conversation, made), notices };
  } finally {
    await sessions.unlock(lock);
  }
}
