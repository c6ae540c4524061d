import {
  type AskEvent,
  type Context,
  defineRoute,
  eventStream,
  KernelError,
  type ServerEvent,
} from "agent-kernel/sdk";
import type { Board } from "./board.ts";

export const routes = [
  defineRoute({
    path: "/api/v1/approvals",
    methods: ["GET"],
    description: "List the approvals and other questions that wait for you",
    handle: (_, ctx: Context<Board>) => ({ json: ctx.state.open(ctx) as never }),
  }),
  defineRoute({
    path: "/api/v1/approvals/events",
    methods: ["GET"],
    description:
      "Stream the questions as they are asked and settled. While you do, questions wait for your answer",
    handle: (_, ctx: Context<Board>) => eventStream(eventsOf(ctx.state.watch(ctx))),
  }),
  defineRoute({
    path: "/api/v1/approvals/:id",
    methods: ["POST"],
    description: "Answer a question",
    input: {
      type: "object",
      required: ["answer"],
      properties: { answer: { description: "true, false, text or one of its choices. null dismisses it" } },
    },
    handle({ params: { id = "" }, input }, ctx: Context<Board>) {
      if (ctx.state.answer(ctx, id, input.answer)) return { json: { id } };
      throw new KernelError("NOT_FOUND", "No such question is waiting", {
        hint: "It may have been answered, or have expired.",
      });
    },
  }),
];

async function* eventsOf(events: AsyncIterable<AskEvent>): AsyncIterable<ServerEvent> {
  for await (const event of events) yield { event: event.type, data: JSON.stringify(event) };
}
