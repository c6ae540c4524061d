// What every turn and every plugin's build pays for. The rest is imported only where there are skills.
import {
  type Agent,
  agentOf,
  type Context,
  type FolderView,
  type ResourceRef,
  type Skill,
  sessionOf,
  type TurnPlan,
  unlessAbsent,
} from "agent-kernel/sdk";

export const TOOL = "skill";

export interface State {
  /** The `ctx` of `activate`. The owner's skills and their requirements are the same whoever asks. */
  own: Context;
  /** What the last search of each folder of the owner's skills found. */
  readings: Map<string, Reading[]>;
}

/** A skill as one version of its file describes it. There is no version if that could not be read. */
export interface Reading {
  skill: Skill & { file: string };
  version?: string;
}

export function inHome(path: string): ResourceRef {
  return { kind: "mount", mountId: "skills", path };
}

export async function hasHomeFolder(ctx: Context): Promise<boolean> {
  // A link in its place that leads nowhere must not stop every turn.
  return (await ctx.resources.stat(inHome("")).catch(() => undefined))?.isDirectory === true;
}

export async function mayHaveSkills(ctx: Context): Promise<boolean> {
  return (
    (await ctx.contributions.list("skills")).length > 0 ||
    (await hasHomeFolder(ctx)) ||
    !!(await agentOfCall(ctx))?.folder
  );
}

/** Gives nothing outside a turn, so that the owner's commands are about the skills that all agents share. */
export async function agentOfCall(ctx: Context): Promise<Agent | undefined> {
  if (!sessionOf(ctx.origin)) return undefined;
  return ctx.service("agents").get(agentOf(ctx.origin)).catch(unlessAbsent());
}

export function withoutTool(plan: TurnPlan): TurnPlan {
  return { ...plan, tools: plan.tools.filter(({ name }) => name !== TOOL) };
}

/** `names` are the folder's top level. A `commands/` with only code in it is another convention's. */
export async function mayHoldSkills(folder: FolderView, names: string[]): Promise<boolean> {
  if (names.some((name) => /^(skills|skill\.md)$/i.test(name))) return true;
  const commands = names.find((name) => /^commands$/i.test(name));
  return commands !== undefined && (await folder.list(commands)).some((name) => /^[^.]*$|\.md$/i.test(name));
}
