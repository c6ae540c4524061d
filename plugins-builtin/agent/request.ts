import { KernelError, type TurnRequest } from "agent-kernel/sdk";

const MAX_PROMPT_MEGABYTES = 4;
const MAX_IMAGES = 20;

export function checkedPrompt(prompt: unknown): string {
  if (typeof prompt !== "string" || prompt.trim() === "")
    throw new KernelError("INVALID_INPUT", "The prompt is empty", { hint: "Give it some text." });
  if (Buffer.byteLength(prompt) <= MAX_PROMPT_MEGABYTES * 1024 * 1024) return prompt;
  throw new KernelError("LIMIT_EXCEEDED", `A prompt may be ${MAX_PROMPT_MEGABYTES} MB`, {
    hint: "Put the text in a file in the workspace, and name the file in the prompt.",
  });
}

/** By hand, because checking against a schema would load its compiler in every run. */
export function assertValid(request: TurnRequest | undefined): void {
  const { prompt, signal, id, images = [], tools = [], agent = "", channel = "" } = request ?? {};
  const { results, callerTools = [], instructions = "" } = request ?? {};
  if (!results) checkedPrompt(prompt);
  else if (!isListOf(results, (each) => each?.role === "tool") || results.length === 0)
    refuse("A turn's results are a list of messages with the role tool");
  if (!isText(instructions) || !isListOf(callerTools, (tool) => Boolean(tool?.name)))
    refuse("A turn's instructions are text, and each of its callerTools has a name");
  if (!isText(agent) || !isText(channel) || !isListOf(tools, isText))
    refuse("A turn's agent and channel are names, and its tools a list of names");
  if (id !== undefined && !(isText(id) && /^.{1,100}$/.test(id)))
    refuse("A turn's id is text of up to 100 characters");
  if (signal !== undefined && !(signal instanceof AbortSignal))
    refuse("A turn's signal must be an AbortSignal");
  if (!isListOf(images, (image) => image?.type === "image") || images.length > MAX_IMAGES)
    refuse(
      `A turn takes a list of up to ${MAX_IMAGES} images`,
      'Each is { type: "image", mimeType, data }, with the data in base64.',
    );
}

function isText(value: unknown): boolean {
  return typeof value === "string";
}

function isListOf<Item>(list: Item[], fits: (item: Item) => boolean): boolean {
  return Array.isArray(list) && list.every(fits);
}

function refuse(message: string, hint?: string): never {
  throw new KernelError("INVALID_INPUT", message, { hint });
}
