import {
  Incremental,
  type Json,
  type JsonObject,
  type Message,
  type ProviderCall,
  textOf,
} from "agent-kernel/sdk";
import { asRecord } from "../json.ts";
import { bodyOf, encoded, functionsOf, withSchema } from "../request-body.ts";

/** `window` is the context size to ask for, and `think` what the model is to be told about thinking. */
export function requestBody(
  { model, request, settings }: ProviderCall,
  window: number,
  think?: Json,
): Buffer {
  const { messages, tools, schema, maxOutputTokens, temperature } = request;
  const { options: sampling, ...more } = settings.options ?? {};
  const fields = {
    think,
    ...more,
    model,
    stream: true,
    tools: functionsOf(tools),
    ...(schema && { format: schema }),
    options: {
      ...asRecord(sampling),
      ...(temperature !== undefined && { temperature }),
      ...(maxOutputTokens && { num_predict: maxOutputTokens }),
      // Left to itself the server picks a small size, and drops what does not fit without a word.
      num_ctx: window,
    },
  };
  // `format` limits what the model can write, but is not shown to it.
  const system = withSchema(request);
  const opening = encoded(system ? [{ role: "system", content: system }] : []);
  const history = histories.over(messages, (earlier, added) => encoded(added.map(toWire), earlier));
  return bodyOf(fields, [opening, history]);
}

const histories = new Incremental<Buffer>();

function toWire(message: Message): JsonObject {
  const images = message.content.flatMap((part) => (part.type === "image" ? [part.data] : []));
  return {
    role: message.role,
    content: textOf(message),
    images: images.length > 0 ? images : undefined,
    ...fieldsOfRole(message),
  };
}

function fieldsOfRole(message: Message): JsonObject {
  if (message.role === "user") return {};
  if (message.role === "tool") return { tool_name: message.name, tool_call_id: message.callId };
  return {
    thinking: message.reasoning,
    tool_calls: message.toolCalls?.map(({ id, name, arguments: input }) => ({
      id,
      function: { name, arguments: JSON.parse(input) },
    })),
  };
}
