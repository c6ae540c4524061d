import { type Json, type Message, oneLine, parseJson, textOf, withoutSecrets } from "agent-kernel/sdk";
import { type Call, lookUp } from "./rows.ts";
import { lineOf } from "./titles.ts";
import { type Excerpt, excerpt } from "./viewing.ts";

const FORMATS = { markdown, json, sharegpt };

export async function exportSession(
  ctx: Call,
  name: string | undefined,
  format: keyof typeof FORMATS,
): Promise<Json> {
  const row = await lookUp(ctx, name);
  const unmasked = await excerpt(ctx, row, { limit: Infinity });
  const whole = (await masked(ctx, unmasked as unknown as Json)) as unknown as Excerpt;
  // Such a title is cut from the first message, and half a secret would not be known for one.
  if (!row.title) whole.session.title = lineOf(whole.messages.map(textOf).find(Boolean) ?? "");
  return FORMATS[format](whole);
}

/** Each text by itself, so that a mask cannot break the JSON around it. What a provider signed is of no use to others. */
async function masked(ctx: Call, value: Json): Promise<Json> {
  if (typeof value === "string") return withoutSecrets(ctx, value);
  if (typeof value !== "object" || value === null || ("type" in value && value.type === "image"))
    return value;
  const entries: [string, Json][] = [];
  for (const [key, item] of Object.entries(value))
    if (item !== undefined && key !== "providerData") entries.push([key, await masked(ctx, item as Json)]);
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

function json({ session, messages }: Excerpt): Json {
  return { ...session, messages } as unknown as Json;
}

/** What was said is quoted and what tools gave is fenced, so that neither passes for a heading, and HTML stays text. */
function markdown({ session, messages }: Excerpt): string {
  const parts = messages.map((message) => {
    if (message.role === "tool")
      return `Result of ${inert(oneLine(message.name))}:\n\n${fenced(wordsOf(message))}`;
    const calls = message.role === "assistant" ? (message.toolCalls ?? []) : [];
    const who = message.role === "assistant" ? "Assistant" : inert(oneLine(message.from ?? "User"));
    const said = wordsOf(message).trim();
    return [
      `## ${who}, ${message.time.replace(/\.\d+/, "")}`,
      ...(said ? [inert(said).replace(/^/gm, "> ")] : []),
      ...calls.map((call) => `Calls ${inert(oneLine(call.name))}:\n\n${fenced(call.arguments)}`),
    ].join("\n\n");
  });
  return `${[`# ${inert(session.title || session.name)}`, ...parts].join("\n\n")}\n`;
}

/** As fine-tuning tools read it: the user or a tool's results, and then the model, in turns. */
function sharegpt({ session, messages }: Excerpt): Json {
  const turns = messages.flatMap((message) => {
    if (message.role !== "assistant")
      return [{ from: message.role === "user" ? "human" : "observation", value: wordsOf(message) }];
    const calls = (message.toolCalls ?? []).map(({ name, arguments: given }) => ({
      name,
      arguments: parseJson(given, given),
    }));
    if (calls.length === 0) return [{ from: "gpt", value: wordsOf(message) }];
    return [{ from: "function_call", value: JSON.stringify(calls.length > 1 ? calls : calls[0]) }];
  });
  const conversations: typeof turns = [];
  const isModels = ({ from }: (typeof turns)[number]): boolean => from === "gpt" || from === "function_call";
  for (const turn of turns) {
    const last = conversations.at(-1);
    if (last && !isModels(last) && !isModels(turn)) last.value += `\n\n${turn.value}`;
    else conversations.push(turn);
  }
  return [{ id: session.id, conversations }];
}

function wordsOf(message: Message): string {
  return [textOf(message), ...message.content.flatMap(({ type }) => (type === "image" ? ["[An image]"] : []))]
    .filter(Boolean)
    .join("\n");
}

/** With no HTML and no image. An escape that is there stays, as a second backslash would undo it. */
function inert(text: string): string {
  return text.replace(/\\.|<(?=[a-z/!?])|!(?=\[)/gi, (found) => (found.length > 1 ? found : `\\${found}`));
}

function fenced(text: string): string {
  const fence = "`".repeat(
    (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3),
  );
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}
