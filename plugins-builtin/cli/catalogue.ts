import path from "node:path";
import { type Context, didYouMean, KernelError, type Listed, type PluginInfo } from "agent-kernel/sdk";

/** A command as the index describes it. */
export type Entry = Listed<"commands">;

/** A command with the arguments after its name, or the words that several commands start with. */
type Found = { command: Entry; rest: string[] } | { group: string; members: Entry[] };

/** Finds what a command line names, from the index alone. Throws why there is nothing to run. */
export async function lookUp(ctx: Context, args: string[]): Promise<Found> {
  const listed = await ctx.contributions.list("commands");
  const usable = listed.filter(({ data }) => data.faces?.includes("cli") ?? true);
  // Nothing can shadow a built-in's command, so the usual case needs no look at the other plugins.
  const builtins = usable.filter(({ builtin }) => builtin);
  const direct = longestMatch(builtins, args);
  if (direct) return direct;

  const owners = ownersOf(await ctx.service("plugins").list());
  const offered = usable.filter(({ fullName }) => owners.has(fullName));
  const match = longestMatch(offered, args);
  if (match) return match;

  const firstFlag = args.findIndex((arg) => arg.startsWith("-"));
  const words = firstFlag < 0 ? args : args.slice(0, firstFlag);
  const members = offered.filter(({ fullName }) => startsWith(fullName.split(" "), words));
  if (members.length > 0 && (words.length > 0 || args.length === 0))
    return { group: words.join(" "), members };
  if (words.length === 0) throw unknown(args.slice(0, 1), offered);

  for (const [name, owner] of owners) {
    const isMeant = startsWith(words, name.split(" ")) || startsWith(name.split(" "), words);
    if (isMeant && !listed.some(({ fullName }) => fullName === name)) throw await whyNot(ctx, owner, offered);
  }
  const barred = longestMatch(usable, args)?.command;
  if (!barred) throw unknown(words, offered);
  throw new KernelError("CONFLICT", `${barred.plugin} may have no commands: built-ins use that word`, {
    hint: "Give the plugin another id.",
  });
}

/**
 * The plugin of each command, whether it can run or not. A stranger's commands are left out if they start with
 * a built-in's word: `secret set api-key` must not become theirs, even while that built-in is disabled.
 */
function ownersOf(plugins: PluginInfo[]): Map<string, PluginInfo> {
  const namesOf = ({ contributes }: PluginInfo): string[] => contributes.commands ?? [];
  const builtins = plugins.filter(({ source }) => source === "builtin");
  const reserved = new Set(["help", ...builtins.flatMap(namesOf).map((name) => name.split(" ")[0])]);
  const allowed = plugins.filter(({ id, source }) => source === "builtin" || !reserved.has(id));
  return new Map(allowed.flatMap((plugin) => namesOf(plugin).map((name) => [name, plugin])));
}

export function nounOf({ fullName }: Entry): string {
  return fullName.split(" ")[0] ?? "";
}

export function longestMatch(
  commands: Entry[],
  args: string[],
): { command: Entry; rest: string[] } | undefined {
  const [command] = commands
    .filter(({ fullName }) => startsWith(args, fullName.split(" ")))
    .sort((a, b) => b.fullName.length - a.fullName.length);
  return command && { command, rest: args.slice(command.fullName.split(" ").length) };
}

function startsWith(words: string[], start: string[]): boolean {
  return start.every((word, i) => words[i] === word);
}

async function whyNot(
  ctx: Context,
  { id, state, error }: PluginInfo,
  offered: Entry[],
): Promise<KernelError> {
  const reason = KernelError.from(error ?? { code: "UNAVAILABLE", message: `${id} cannot run now` });
  if (state === "disabled" && !offered.some(({ fullName }) => fullName === "plugin enable")) {
    const { home } = await ctx.service("plugins").about();
    reason.hint = `To get it back, remove "enabled: false" under ${id} in ${path.join(home, "plugins.yaml")}.`;
  }
  return reason;
}

/** Blames the first word that leads nowhere. */
function unknown(words: string[], offered: Entry[]): KernelError {
  const paths = offered.map(({ fullName }) => fullName.split(" "));
  const below = (length: number): string[][] =>
    paths.filter((each) => startsWith(each, words.slice(0, length)));
  const wrong = words.findIndex((_, i) => below(i + 1).length === 0);
  const upTo = (each: string[]): string => each.slice(0, wrong + 1).join(" ");
  const group = ["kernel", ...words.slice(0, wrong)].join(" ");
  // Someone who types `kernel install` has left out the noun.
  const withNoun = paths.find((each) => wrong === 0 && each[1] === words[0])?.join(" ");
  const candidates = below(wrong).map((each) => each[wrong] ?? "");
  const guess = withNoun ? `Did you mean ${withNoun}?` : didYouMean(words[wrong] ?? "", candidates);
  return new KernelError("NOT_FOUND", `There is no command ${upTo(words)}`, {
    hint: [guess, `To see them all: ${group} --help`].filter(Boolean).join("\n"),
  });
}
