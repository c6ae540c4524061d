import { type Context, defineTool, type Session, sessionOf, userOf } from "agent-kernel/sdk";
import { connect } from "./tables.ts";

const MARKS = { pending: "[ ]", doing: "[>]", done: "[x]" };

export const todoTool = defineTool({
  name: "todo",
  description: "Keep a checklist for this conversation's work. items replaces it; with none, it is shown.",
  parameters: {
    type: "object",
    properties: {
      items: {
        type: "array",
        maxItems: 100,
        items: {
          type: "object",
          required: ["text"],
          properties: {
            text: { type: "string", maxLength: 500 },
            status: { enum: ["pending", "doing", "done"] },
          },
        },
      },
    },
  },
  async execute({ items: given }, ctx) {
    const db = await connect(ctx);
    const key = {
      user_id: userOf(ctx.origin),
      session_id: sessionOf(ctx.origin) ?? "",
    };
    if (given) {
      const body = JSON.stringify(given);
      await db
        .insertInto("todos")
        .values({ ...key, body })
        .onConflict((conflict) => conflict.columns(["user_id", "session_id"]).doUpdateSet({ body }))
        .execute();
    }
    const row = await db
      .selectFrom("todos")
      .select("body")
      .where((where) => where.and(key))
      .executeTakeFirst();
    const items: NonNullable<typeof given> = JSON.parse(row?.body ?? "[]");
    const lines = items.map(
      ({ text, status = "pending" }) => `${MARKS[status]} ${text.replace(/\s+/g, " ")}`,
    );
    return { content: lines.join("\n") || "[The list is empty]", details: { items } };
  },
});

export async function forgetTodos({ id, user }: Session, ctx: Context): Promise<void> {
  await (await connect(ctx))
    .deleteFrom("todos")
    .where("user_id", "=", user)
    .where("session_id", "=", id)
    .execute();
}
