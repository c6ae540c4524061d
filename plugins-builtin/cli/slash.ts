// The face `slash`: a command line typed into a chat or the terminal's conversation.
import {
  type Context,
  type Face,
  isAtLeast,
  isOwnerInPerson,
  isStream,
  KernelError,
  type Rendering,
  roleOf,
  wordsOf,
} from "agent-kernel/sdk";
import { type Entry, longestMatch, nounOf } from "./catalogue.ts";
import { commandHelp } from "./help.ts";
import { inputOf } from "./input.ts";
import { render } from "./rendering.ts";
import { parametersOf, parse } from "./syntax.ts";

const MAX_SHOWN = 12_000;
/** A stream such as `logs --follow` has no end of its own. */
const QUIET_MS = 10_000;

export async function list(ctx: Context): Promise<{ name: string; description: string }[]> {
  return (await offered(ctx))
    .filter((command) => isAtLeast(ctx.origin, roleOf(command)))
    .map(({ fullName, data }) => ({ name: fullName, description: data.description ?? "" }));
}

export async function has(ctx: Context, word: string): Promise<boolean> {
  return (await offered(ctx)).some((command) => [word, word.replace(/s$/, "")].includes(nounOf(command)));
}

export async function run(ctx: Context, line: string, given: Record<string, unknown> = {}): Promise<string> {
  const { command, help, input } = await understood(ctx, await offered(ctx), wordsOf(line), given);
  return help ?? shownBy(ctx, command, input);
}

export async function* stream(ctx: Context, line: string | string[]): AsyncIterable<Rendering> {
  if (!isOwnerInPerson(ctx.origin))
    throw new KernelError("CAPABILITY_DENIED", "Only the owner, in person, has a shell's commands");
  const all = await offered(ctx, ["slash", "cli"]);
  const { command, help, input } = await understood(ctx, all, Array.isArray(line) ? line : wordsOf(line));
  if (help) return yield { out: help };
  const result = await ctx.contributions.invoke("commands", command.fullName, "run", input);
  for await (const item of isStream(result) ? result : [result]) yield await render(ctx, command, item);
}

async function understood(
  ctx: Context,
  all: Entry[],
  [first = "", ...rest]: string[],
  given: Record<string, unknown> = {},
): Promise<{ command: Entry; help?: string; input?: unknown }> {
  const noun = all.some((command) => nounOf(command) === first) ? first : first.replace(/s$/, "");
  const isBare = rest.length === 0 || rest[0]?.startsWith("-");
  const found =
    longestMatch(all, [noun, ...rest]) ?? (isBare ? longestMatch(all, [noun, "list", ...rest]) : undefined);
  if (!found) {
    const known = all.filter((command) => nounOf(command) === noun).map(({ fullName }) => `/${fullName}`);
    throw new KernelError("NOT_FOUND", `There is no command /${[first, ...rest.slice(0, 1)].join(" ")}`, {
      hint: `There are: ${known.join(", ") || "/help"}`,
    });
  }
  const { command } = found;
  if (!isAtLeast(ctx.origin, roleOf(command)))
    throw new KernelError("CAPABILITY_DENIED", `/${command.fullName} takes the role ${roleOf(command)}`, {
      hint: "Ask the owner. In a group, even the owner has only the group's role.",
    });
  const { values, shared } = await parse(command, found.rest);
  if (shared.has("help"))
    return { command, help: commandHelp(command).replace(/^(Usage: | {2})kernel /gm, "$1/") };
  for (const { key } of parametersOf(command).flags)
    if (!values.has(key) && given[key] !== undefined) values.set(key, given[key]);
  return { command, input: await inputOf(ctx, command, values) };
}

async function shownBy(ctx: Context, command: Entry, input: unknown): Promise<string> {
  const result = await ctx.contributions.invoke("commands", command.fullName, "run", input);
  const late = new Promise<undefined>((resolve) => ctx.setTimeout(() => resolve(undefined), QUIET_MS));
  const items = isStream(result) ? result[Symbol.asyncIterator]() : [result].values();
  let text = "";
  while (text.length <= MAX_SHOWN) {
    const next = await Promise.race([items.next(), late]);
    if (!next || next.done) break;
    const { out = "", err = "" } = await render(ctx, command, next.value);
    text += out + err;
  }
  return (text.length > MAX_SHOWN ? `…${text.slice(-MAX_SHOWN).toWellFormed()}` : text).trimEnd();
}

/** As in a terminal, no stranger's command starts with a built-in's word. */
async function offered(ctx: Context, faces: Face[] = ["slash"]): Promise<Entry[]> {
  if (!ctx.caller?.trusted)
    throw new KernelError("CAPABILITY_DENIED", "Only a plugin that runs in process may run commands");
  const all = await ctx.contributions.list("commands");
  const reserved = new Set(all.filter(({ builtin }) => builtin).map(nounOf));
  return all.filter(
    (command) =>
      (command.data.faces ?? ["cli"]).some((face) => faces.includes(face)) &&
      (command.builtin || !reserved.has(nounOf(command))),
  );
}
