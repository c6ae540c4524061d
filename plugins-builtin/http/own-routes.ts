import { isRecord, type Route, type ToolResult } from "agent-kernel/sdk";
import { jsonIn } from "./body.ts";
import { statusOf } from "./errors.ts";

export const routes: Route[] = [
  {
    path: "/api/v1/tools/:name",
    methods: ["POST"],
    description:
      "Call a tool. The body is its input, and the reply is its result, whether or not that is an error",
    role: "visitor",
    async handle({ params: { name = "" }, body }, ctx) {
      const result = await ctx.service("tools").call(name, jsonIn(body));
      return { json: result as never, status: result.isError ? failureStatus(result) : 200 };
    },
  },
  {
    path: "/api/v1/openapi.json",
    methods: ["GET"],
    description: "Describe all that this token may call, in OpenAPI 3.1",
    role: "visitor",
    handle: async (_, ctx) => ({ json: await (await import("./openapi.ts")).describe(ctx) }),
  },
];

/** 422 is for a tool that ran, and itself reported a failure. */
function failureStatus({ details }: ToolResult): number {
  const error = isRecord(details) ? details.error : undefined;
  // A limit that a tool ran into is not the 413 of a body that is too large.
  return isRecord(error) && error.code !== "LIMIT_EXCEEDED" ? statusOf(String(error.code)) : 422;
}
