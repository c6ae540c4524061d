import {
  type Context,
  isRecord,
  KernelError,
  type Note,
  type TurnPlan,
  type TurnRequest,
} from "agent-kernel/sdk";
import type { Course } from "./loop.ts";
import { checkedSettings, merged, settingsIn } from "./settings.ts";
import { openToolbox } from "./toolbox.ts";

/** Lets the taps of `turn.preparing` shape the turn. Of the tools that they give back, only the names count. */
export async function prepare(
  ctx: Context,
  request: TurnRequest & { session: string },
  notes: readonly Note[],
): Promise<Pick<Course, "prefix" | "toolbox" | "prompt"> & { notices: string[] }> {
  const { session, prompt } = request;
  const chosen = merged(await checkedSettings(ctx, request), settingsIn(notes));
  const { model = "chat", ...tuning } = merged(chosen, ctx.config.getAll());
  const toolbox = await openToolbox(ctx);
  const plan = checked(
    await ctx.hooks.fire("turn.preparing", {
      ...{ session, prompt, model, isModelChosen: chosen.model !== undefined },
      system: ctx.config.get<string>("systemPrompt"),
      tools: structuredClone(toolbox.described),
    }),
  );
  // Before anything is stored, and once: a role must not change its model in mid-turn.
  const { name } = await ctx.service("models").info(chosen.model ?? plan.model ?? model);

  const kept = new Set(plan.tools.map(({ name }) => name));
  for (const { name } of toolbox.described) if (!kept.has(name)) toolbox.limits.withhold(name);
  for (const limit of plan.onlyTools ?? []) toolbox.limits.add(limit);
  const tools = toolbox.described.filter(({ name }) => kept.has(name));
  const notices = [plan.notices ?? []].flat().map(String);
  return {
    prompt: plan.prompt,
    notices,
    toolbox,
    prefix: { ...tuning, model: name, system: plan.system, tools },
  };
}

function checked(plan: TurnPlan): TurnPlan {
  const { prompt, system, tools, onlyTools = [] } = plan;
  const areNamed = (list: unknown): boolean =>
    Array.isArray(list) && list.every((item) => isRecord(item) && typeof item.name === "string");
  const areTexts = typeof system === "string" && typeof prompt === "string" && prompt.trim() !== "";
  const areLimits = Array.isArray(onlyTools) && onlyTools.every((limit) => areNamed(limit?.tools));
  if (areTexts && areNamed(tools) && areLimits) return plan;
  throw new KernelError("HOOK_REFUSED", "A tap on turn.preparing gave back a payload of the wrong shape", {
    hint: "prompt and system are text, and each tool has a name. To see who taps it: kernel plugin list --json",
  });
}
