import path from "node:path";
import { type Context, didYouMean, isAmong, KernelError, type Skill } from "agent-kernel/sdk";
import { homeSkills } from "./home.ts";
import { checkRequirements } from "./requirements.ts";
import { agentOfCall, hasHomeFolder, type State } from "./shelf.ts";
import { oneLine } from "./text.ts";

/** A skill from anywhere, under its full name. */
export interface Entry extends Skill {
  file: string;
  invokedBy: NonNullable<Skill["invokedBy"]>;
  /** Absent for the owner's own. */
  plugin?: string;
  state: "ready" | "unmet" | "broken";
  /** Why it is not ready. */
  reason?: string;
}

/** Every skill that the call's agent has: the owner's first, then the plugins', each by name. */
export async function catalogue(ctx: Context<State>): Promise<Entry[]> {
  const { own } = ctx.state;
  const agent = await agentOfCall(ctx);
  const shared = (await hasHomeFolder(own)) ? await homeSkills(ctx.state) : [];
  const ofAgent = agent?.folder ? await homeSkills(ctx.state, `../agents/${agent.folder}/skills`) : [];
  const shadowing = new Set(ofAgent.map(({ name }) => name));
  const isGiven = ({ name }: Skill): boolean => isAmong(name, agent?.skills ?? ["*"]) && !shadowing.has(name);
  const owners = [...ofAgent, ...shared.filter(isGiven)];
  const plugins = (await ctx.contributions.list("skills")).map(({ fullName, plugin, data }) => ({
    ...data,
    name: fullName,
    plugin,
  }));
  const byName = (a: Skill, b: Skill): number => (a.name < b.name ? -1 : +(a.name > b.name));
  const skills: (Skill & { plugin?: string })[] = [
    ...owners.sort(byName),
    ...plugins.filter(isGiven).sort(byName),
  ];
  const lacksOf = await checkRequirements(
    own,
    skills.flatMap(({ requires }) => requires ?? []),
  );
  return skills.map((skill): Entry => {
    const lacks = lacksOf(skill.requires ?? {});
    const unmet = lacks.length > 0 ? `it needs ${lacks.join(", ")}` : undefined;
    const reason = skill.broken || unmet;
    return {
      ...skill,
      description: oneLine(skill.description),
      file: skill.file ?? path.posix.join(skill.folder, "SKILL.md"),
      invokedBy: skill.invokedBy ?? ["person", "model"],
      state: skill.broken ? "broken" : unmet ? "unmet" : "ready",
      reason: reason && oneLine(reason),
    };
  });
}

/** Those that are the owner's, and no plugin's. */
export async function ownSkills(ctx: Context<State>): Promise<Entry[]> {
  return (await catalogue(ctx)).filter(({ plugin }) => plugin === undefined);
}

/** By its full name, or else by the name that it has in its plugin. Throws if that could be several. */
export function lookUp(skills: readonly Entry[], given: string): Entry | undefined {
  const name = given.trim().normalize().toLowerCase();
  const exact = skills.filter((skill) => skill.name.toLowerCase() === name);
  if (exact.length > 0) return exact.find(({ state }) => state !== "broken") ?? exact[0];
  const short = skills.filter((skill) => skill.name.toLowerCase() === `${skill.plugin}:${name}`);
  if (short.length < 2) return short[0];
  throw new KernelError("CONFLICT", `Several skills are named ${name}`, {
    hint: `Say which: ${short.map((skill) => skill.name).join(", ")}`,
  });
}

/** As `lookUp`, but throws if there is none. */
export function skillNamed(skills: readonly Entry[], given: string): Entry {
  const skill = lookUp(skills, given);
  if (skill) return skill;
  const names = skills.map(({ name }) => name);
  throw new KernelError("NOT_FOUND", `There is no skill ${oneLine(given, 200)}`, {
    hint: didYouMean(given, names) ?? "To see them all: kernel skill list",
  });
}

/** Where its file is, as its author or the owner knows the place. */
export function placeOf({ plugin, file }: Entry): string {
  return path.posix.join(plugin ?? "skills", file);
}
