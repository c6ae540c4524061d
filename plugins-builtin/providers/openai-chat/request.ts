import { createHash } from "node:crypto";
import type { JsonObject, JsonSchema, ProviderCall } from "agent-kernel/sdk";
import type { Dialect } from "../dialects.ts";
import { geminiSchema } from "../gemini-schema.ts";
import { bodyOf, functionsOf, withSchema } from "../request-body.ts";
import { wireMessages } from "./messages.ts";

/** The body of a request. `session` is the conversation that it belongs to, if any. */
export function requestBody(
  { model, request, settings }: Omit<ProviderCall, "send">,
  dialect: Dialect,
  session?: string,
): Buffer {
  const { schema, maxOutputTokens, temperature } = request;
  const adapted = (given: JsonSchema): JsonSchema => (dialect.hasGeminiSchemas ? geminiSchema(given) : given);
  const tools = functionsOf(
    request.tools?.map((tool) => ({ ...tool, parameters: adapted(tool.parameters) })),
  );
  const effort = (tools && dialect.effortWithTools) ?? request.reasoningEffort;
  // Servers hold a model only to an object.
  const format = schema?.type === "object" ? dialect.structuredOutput : "none";
  const system = format === "json_schema" ? request.system : withSchema(request);

  const fields = {
    stream_options: dialect.takesStreamOptions ? { include_usage: true } : undefined,
    temperature: dialect.takesTemperature ? temperature : undefined,
    ...(effort && dialect.effort(effort)),
    response_format: schema && responseFormat(format, adapted(schema)),
    prompt_cache_key: dialect.caching === "prompt_cache_key" && session ? digest(session) : undefined,
    ...fieldsFrom(settings.options),
    // The budget has been reserved for this limit, so no option may raise it.
    ...(maxOutputTokens && {
      max_tokens: undefined,
      max_completion_tokens: undefined,
      [dialect.limitName]: maxOutputTokens,
    }),
    model,
    stream: true,
    tools,
  };
  return bodyOf(fields, wireMessages({ ...request, system }, dialect));
}

/** Not `strict`, under which OpenAI refuses any schema that has an optional property. */
function responseFormat(type: Dialect["structuredOutput"], schema: JsonSchema): JsonObject | undefined {
  if (type === "json_schema") return { type, json_schema: { name: "reply", schema } };
  return type === "json_object" ? { type } : undefined;
}

/** Options are fields of the request, but for `omit`, which names those to leave out. */
function fieldsFrom({ omit = [], ...added }: JsonObject = {}): JsonObject {
  return { ...added, ...Object.fromEntries([omit].flat().map((name) => [name, undefined])) };
}

/** A session's id may be long, and may name a person. */
function digest(session: string): string {
  return createHash("sha256").update(session).digest("base64url");
}
