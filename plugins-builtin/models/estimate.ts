import { Incremental, type Message, type ModelRequest } from "agent-kernel/sdk";

/** English takes about four bytes a token and Chinese three, so this errs on the high side. */
const BYTES_PER_TOKEN = 3;
/** What a message and an image count for, in bytes. Each is also more tokens than any provider charges. */
const PER_MESSAGE = 12;
const PER_IMAGE = 4800;
/** Providers add instructions of their own, above all about tools. */
const MOST_HIDDEN_TOKENS = 600;

type Prompt = Partial<Pick<ModelRequest, "system" | "tools" | "messages" | "schema">>;

/** Not rounded, so that it can be summed over the pieces of a stream. */
export function tokensIn(text: string | undefined): number {
  return bytesIn(text) / BYTES_PER_TOKEN;
}

/** How many tokens a prompt is likely to have, and can have at most: no tokenizer makes more than one of a byte. */
export function inputOf(prompt: Prompt): { likely: number; most: number } {
  const size = sizeOf(prompt);
  return { likely: Math.ceil(size / BYTES_PER_TOKEN), most: size + MOST_HIDDEN_TOKENS };
}

const historySizes = new Incremental<number>();
/** Every step of a turn sends the same tools, as a frozen list. */
const toolSizes = new WeakMap<object, number>();

function sizeOf({ system, tools, schema, messages = [] }: Prompt): number {
  const history = historySizes.over(messages, (bytes = 0, added) =>
    added.reduce((sum, message) => sum + sizeOfMessage(message), bytes),
  );
  return bytesIn(system) + bytesIn(JSON.stringify(schema)) + (tools ? sizeOfTools(tools) : 0) + history;
}

function sizeOfTools(tools: object): number {
  const bytes = toolSizes.get(tools) ?? bytesIn(JSON.stringify(tools));
  if (Object.isFrozen(tools)) toolSizes.set(tools, bytes);
  return bytes;
}

function sizeOfMessage(message: Message): number {
  let bytes = PER_MESSAGE;
  for (const part of message.content) bytes += part.type === "text" ? bytesIn(part.text) : PER_IMAGE;
  if (message.role === "assistant") {
    for (const call of message.toolCalls ?? [])
      bytes += bytesIn(call.id) + bytesIn(call.name) + bytesIn(call.arguments);
    bytes += bytesIn(message.reasoning);
  }
  return bytes;
}

function bytesIn(text: string | undefined): number {
  return text ? Buffer.byteLength(text) : 0;
}
