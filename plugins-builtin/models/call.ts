import {
  type Completion,
  Incremental,
  isRecord,
  KernelError,
  type Message,
  type ModelEvent,
  type ModelRequest,
  parseJson,
} from "agent-kernel/sdk";
import { cached } from "./cache.ts";
import { withFailover } from "./failover.ts";
import { type Route, routeTo } from "./route.ts";
import type { Settings } from "./settings.ts";
import type { Call } from "./state.ts";

const ROLES: unknown[] = ["user", "assistant", "tool"];

/** Throws at once if there is no such model. Nothing is sent until the stream is read. */
export async function streamReply(ctx: Call, given: ModelRequest): Promise<AsyncIterable<ModelEvent>> {
  const route = await routeTo(ctx, checked(given).model);
  return call(ctx, route, { ...given, model: route.name });
}

export async function complete(ctx: Call, request: ModelRequest): Promise<Completion> {
  let text = "";
  const notices: string[] = [];
  for await (const event of await streamReply(ctx, request)) {
    if (event.type === "text") text += event.text;
    else if (event.type === "restart") text = "";
    else if (event.type === "notice") notices.push(event.text);
    else if (event.type === "finish") {
      const { reason, model, usage } = event;
      return {
        text,
        reason,
        model,
        usage,
        notices,
        value: request.schema && (await valueIn(ctx, text, { ...request, model })),
      };
    }
  }
  throw new KernelError("MODEL_FAILED", `The reply of ${request.model} was cut short`);
}

async function* call(ctx: Call, first: Route, asked: ModelRequest): AsyncIterable<ModelEvent> {
  const { request } = await ctx.hooks.fire("model.request", { request: asked });
  if (request !== asked) checked(request);
  const route = request.model === first.name ? first : await routeTo(ctx, request.model);
  const { cacheMinutes } = ctx.config.getAll<Settings>();
  const ask = (): AsyncIterable<ModelEvent> => withFailover(ctx, route, request);
  yield* cacheMinutes > 0 ? cached(ctx, { ...request, model: route.name }, cacheMinutes, ask) : ask();
}

/** Not every server holds a model to a schema, and some models wrap their JSON in a fence. */
async function valueIn(
  ctx: Call,
  text: string,
  { model, schema = {} }: ModelRequest,
): Promise<Completion["value"]> {
  const misfit = (problem: string): KernelError =>
    new KernelError("MODEL_FAILED", `The reply of ${model} does not fit the schema: ${problem}`, {
      hint: "Try again, or use a model that supports structured output.",
    });
  const given = parseJson(text.trim().replace(/^```\w*|```$/g, ""));
  if (given === undefined) throw misfit("it is not JSON");
  const { value, problems } = await ctx.service("schemas").check(schema, given);
  if (problems.length > 0) throw misfit(problems.join("; "));
  return value;
}

function checked(request: ModelRequest | undefined): ModelRequest {
  const { model, system = "", messages, tools = [], maxOutputTokens = 1 } = request ?? {};
  const hasTexts = typeof model === "string" && typeof system === "string";
  const hasLists = Array.isArray(messages) && areMessages(messages) && Array.isArray(tools);
  if (request && hasTexts && hasLists && Number.isInteger(maxOutputTokens) && maxOutputTokens > 0)
    return request;
  throw new KernelError(
    "INVALID_INPUT",
    "The request to the model does not have the shape of a ModelRequest",
    {
      hint: "Give { model, messages }, each with the role user, assistant or tool. Instructions go in system.",
    },
  );
}

const wellFormed = new Incremental<boolean>();

function areMessages(messages: Message[]): boolean {
  const isMessage = (message: unknown): boolean =>
    isRecord(message) && ROLES.includes(message.role) && Array.isArray(message.content);
  // What is no object at all could not be remembered.
  if (messages.length > 0 && !isMessage(messages.at(-1))) return false;
  return wellFormed.over(messages, (are = true, added) => are && added.every(isMessage));
}
