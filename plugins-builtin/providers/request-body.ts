import type { JsonObject, ModelRequest } from "agent-kernel/sdk";

/** Messages as they stand in a body, each with a comma before it. Kept in this form, they need only be copied. */
export function encoded(messages: JsonObject[], after: Uint8Array = Buffer.alloc(0)): Buffer {
  const json = messages.map((message) => `,${JSON.stringify(message)}`).join("");
  return Buffer.concat([after, Buffer.from(withoutLoneSurrogates(json))]);
}

/** The messages come in runs that are {@link encoded} already, so that a step can reuse those of the last. */
export function bodyOf(fields: { model: string }, runs: Buffer[]): Buffer {
  const head = JSON.stringify({ ...fields, messages: undefined }).slice(0, -1);
  const [first, ...rest] = runs.filter(({ length }) => length > 0);
  return Buffer.concat([
    Buffer.from(withoutLoneSurrogates(`${head},"messages":[`)),
    ...(first ? [first.subarray(",".length), ...rest] : []),
    Buffer.from("]}"),
  ]);
}

/** The system prompt, for a model that would not otherwise see the schema of its reply. */
export function withSchema({ system, schema }: ModelRequest): string | undefined {
  if (!schema) return system;
  const rule = `Reply with nothing but JSON that fits this schema:\n${JSON.stringify(schema)}`;
  return system ? `${system}\n\n${rule}` : rule;
}

/** Gives nothing for no tools, because vLLM refuses an empty list. */
export function functionsOf(tools: ModelRequest["tools"] = []): JsonObject[] | undefined {
  if (tools.length === 0) return undefined;
  return tools.map(({ name, description, parameters }) => ({
    type: "function",
    // OpenAI and LM Studio refuse an object schema that has no properties.
    function: { name, description, parameters: { ...parameters, properties: parameters.properties ?? {} } },
  }));
}

/** `JSON.stringify` escapes a surrogate only if it is unpaired. Servers answer those with a 400. */
export function withoutLoneSurrogates(json: string): string {
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\(?:\\|ud[89a-f][\da-f]{2})/g, (found) => (found === "\\\\" ? found : "\ufffd"));
}
