import type { Context, Listed } from "agent-kernel/sdk";
import { dataOf } from "./data.ts";
import { OWN_COMMANDS } from "./own-commands.ts";
import { words } from "./words.ts";

/** Something that can follow a slash. */
export interface MenuItem {
  name: string;
  description: string;
  kind: "own" | "command" | "skill";
}

export async function menuOf(ctx: Context): Promise<MenuItem[]> {
  const [commands, skills] = await Promise.all([
    ctx.contributions.list("commands"),
    dataOf(ctx, "skill list").catch(() => []),
  ]);
  const all: MenuItem[] = [
    ...Object.keys(OWN_COMMANDS).map((name) => ({
      name,
      description: words.commands[name as keyof typeof OWN_COMMANDS],
      kind: "own" as const,
    })),
    ...commands.filter(fitsHere).map(({ fullName, data }) => ({
      name: fullName,
      description: data.description ?? "",
      kind: "command" as const,
    })),
    ...skills
      .filter(({ invokedBy }) => invokedBy.includes("person"))
      .map(({ name, description }) => ({ name, description, kind: "skill" as const })),
  ];
  return all.filter((item) => all.find(({ name }) => name === item.name) === item);
}

/** The names of the commands that the menu leaves to the command line. */
export async function shellOnly(ctx: Context): Promise<string[]> {
  return (await ctx.contributions.list("commands"))
    .filter((command) => !fitsHere(command) && (command.data.faces?.includes("cli") ?? true))
    .map(({ fullName }) => fullName);
}

/** A built-in's command that has no other face than a shell's is about the process or the whole home, as `serve` is. */
function fitsHere({ builtin, fullName, data }: Listed<"commands">): boolean {
  const { faces = ["cli"], ownsTerminal } = data;
  return faces.includes("cli")
    ? !ownsTerminal && (!builtin || faces.length > 1 || fullName === "setup")
    : faces.includes("slash");
}
