import { type Context, didYouMean, KernelError } from "agent-kernel/sdk";
import type { Conversation } from "./conversation.ts";
import { type MenuItem, menuOf, shellOnly } from "./menu.ts";
import { OWN_COMMANDS, type OwnCommand } from "./own-commands.ts";
import { words } from "./words.ts";

/** What a slash command works with. Its `ctx` dies on Ctrl+C. */
export interface Call {
  ctx: Context;
  conversation: Conversation;
}

/** Gives false for what is the agent's to read: a skill's name, a path, or anything with no slash. */
export async function obey(conversation: Conversation, text: string): Promise<boolean> {
  const [, typed, rest = ""] = /^\/([\p{L}\p{N}_:.-]+)(?:\s+(.*))?$/su.exec(text.trim()) ?? [];
  if (!typed) return false;
  const word = typed.toLowerCase();
  const line = `${word} ${rest}`;
  const item = await itemFor(conversation.ctx, word, line);
  if (item.kind === "skill") return false;
  const own: OwnCommand | undefined = item.kind === "own" ? Reflect.get(OWN_COMMANDS, word) : undefined;
  const run = async (ctx: Context): Promise<void> => {
    conversation.screen.transcript.prompt(text);
    await (own ? own.run({ ctx, conversation }, rest) : runCommand({ ctx, conversation }, line));
  };
  if (own?.isInstant) await run(conversation.ctx);
  else conversation.jobs.add({ text, run });
  return true;
}

/** Runs another plugin's command, and shows what it gives as it comes. */
export async function runCommand({ ctx, conversation }: Call, line: string | string[]): Promise<void> {
  const show = conversation.screen.transcript.output();
  for await (const { out = "", err = "" } of await ctx.service("commands").stream(line)) show(out + err);
}

/** The longest name that the line starts with, or else the commands that share its first word. */
async function itemFor(ctx: Context, word: string, line: string): Promise<MenuItem> {
  const menu = await menuOf(ctx);
  const typed = `${line.toLowerCase().replace(/\s+/g, " ")} `;
  const [whole] = menu
    .filter(({ name }) => typed.startsWith(`${name.toLowerCase()} `))
    .sort((a, b) => b.name.length - a.name.length);
  if (whole) return whole;
  const nouns = menu.map(({ name }) => name.split(" ")[0] ?? "");
  const noun = [word, word.replace(/s$/, "")].find((each) => nouns.includes(each));
  const group = menu.filter(({ name }) => name.startsWith(`${noun} `));
  const isBare = /^\S+ +(-|$)/.test(typed);
  const list = isBare && group.find(({ name }) => name === `${noun} list`);
  if (list) return list;
  const elsewhere = await shellOnly(ctx);
  const isShellsNoun = !noun && elsewhere.some((name) => name.startsWith(`${word} `));
  const meant = elsewhere.find((name) => typed.startsWith(`${name} `)) ?? (isShellsNoun && word);
  if (meant) throw new KernelError("NOT_FOUND", words.onlyInShell(meant), { hint: `kernel ${meant}` });
  throw new KernelError("NOT_FOUND", words.noCommand(typed.split(" ", group.length > 0 ? 2 : 1).join(" ")), {
    hint: group.map(({ name }) => `/${name}`).join(", ") || (didYouMean(word, nouns) ?? words.seeCommands),
  });
}
