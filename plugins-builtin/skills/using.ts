// The two ways into a skill: the model calls the tool, or a person starts a prompt with its name.
import { type Context, didYouMean, KernelError, type ToolResult, type TurnPlan } from "agent-kernel/sdk";
import { catalogue, type Entry, lookUp } from "./catalogue.ts";
import { countUse } from "./learning/uses.ts";
import { assertReady, fileOf, instructionsOf, limitOf } from "./loading.ts";
import { skillLine, skillsSection } from "./prompt.ts";
import { type State, TOOL, withoutTool } from "./shelf.ts";
import { oneLine } from "./text.ts";

const MAX_MATCHES = 10;
const MAX_WORDS = 20;

export async function withSkills(ctx: Context<State>, plan: TurnPlan): Promise<TurnPlan> {
  const all = await catalogue(ctx);
  const offered = all.filter(isOffered);
  const section = offered.length > 0 && skillsSection(offered, ctx.config.get<number>("promptCharacters"));
  const told = section ? { ...plan, system: [plan.system, section].filter(Boolean).join("\n\n") } : plan;

  const [start = "", name] = /^\s*\/([^\s/]{1,200})(?!\S)/.exec(plan.prompt) ?? [];
  const forPeople = all.filter(({ invokedBy }) => invokedBy.includes("person"));
  const skill = name && lookUp(forPeople, name);
  if (!skill) return section ? told : withoutTool(plan);

  assertReady(skill);
  await ctx.authorize("tool.call", TOOL);
  const instructions = await instructionsOf(ctx, skill, plan.prompt.slice(start.length));
  await countUse(ctx, skill.name);
  const limit = limitOf(skill);
  return {
    ...told,
    prompt: `${plan.prompt.trim()}\n\n${instructions}`,
    onlyTools: [...(plan.onlyTools ?? []), ...(limit ? [limit] : [])],
  };
}

export async function useSkill(
  ctx: Context<State>,
  { name, file, arguments: given }: { name: string; file?: string; arguments?: string },
): Promise<ToolResult | string> {
  const all = await catalogue(ctx);
  const skill = lookUp(all, name);
  if (!skill) return search(all.filter(isOffered), name);
  assertReady(skill);
  // Its files stay open to the model, which needs them once a person has invoked it.
  if (!file && !skill.invokedBy.includes("model")) {
    throw new KernelError("CAPABILITY_DENIED", `Only a person may invoke the skill ${skill.name}`, {
      hint: `They can start a message with /${skill.name}`,
    });
  }
  const text = file ? await fileOf(ctx, skill, file, all) : await instructionsOf(ctx, skill, given);
  if (!file) await countUse(ctx, skill.name);
  return { content: [{ type: "text", text }], onlyTools: limitOf(skill) };
}

function isOffered({ state, invokedBy }: Entry): boolean {
  return state === "ready" && invokedBy.includes("model");
}

/** A word in a name counts for more than one in a description. */
function search(skills: Entry[], query: string): string {
  const words =
    query
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu)
      ?.slice(0, MAX_WORDS) ?? [];
  const scoreOf = ({ name, description }: Entry): number => {
    const text = description.toLowerCase();
    return words.reduce((sum, word) => sum + 3 * +name.includes(word) + +text.includes(word), 0);
  };
  const matches = skills
    .map((skill) => ({ skill, score: scoreOf(skill) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .slice(0, MAX_MATCHES);
  const lines = matches.map(({ skill }) => skillLine(skill));
  if (lines.length > 0)
    return ["No skill has that name. These match; load one by its name:", ...lines].join("\n");
  const names = skills.map(({ name }) => name);
  throw new KernelError("NOT_FOUND", `No skill is named or described so: ${oneLine(query, 200)}`, {
    hint: didYouMean(query, names) ?? "Try other words.",
  });
}
