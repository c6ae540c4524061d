import type { Context, ToolCall, ToolInfo, ToolResult, TurnPlan } from "agent-kernel/sdk";
import { limitsAbove, type State } from "./state.ts";
import { ToolLimits } from "./tool-limits.ts";

type Described = TurnPlan["tools"][number];

/** Capabilities with which a plugin can change no file outside its own data, not even by asking another. */
const CHANGES_NO_FILES =
  /^(resource\.(read|search|watch)|network\.fetch|secret\.\w+|hook\.tap|limit\.\w+)(:|$)/;
/** Only these let a built-in change files, itself or through others. */
const BUILTIN_CHANGES_FILES = /^(resource\.write|tool\.call|plugin\.develop|service\.use:agent$)/;

/** The tools of one turn. A tool that appears in mid-turn can be called, and is assumed to have effects. */
export interface Toolbox {
  described: Described[];
  limits: ToolLimits;
  /** The results of calls that need no tool to run, such as a search among the tools. */
  answers: WeakMap<ToolCall, ToolResult>;
  isReadOnly(call: ToolCall): boolean;
  changesFiles(call: ToolCall): boolean;
  /** Whether it can run beside other calls with no risk that two edit one file. */
  isConcurrent(call: ToolCall): boolean;
}

const describe = ({ name, description, parameters }: ToolInfo): Described => ({
  name,
  description,
  parameters,
});

/** The turn's tools as things stand, without those that have gone and with the new. The same list, if none has. */
export async function toolsNow(
  ctx: Context,
  { described, limits }: Toolbox,
  offered: Described[],
): Promise<Described[]> {
  const now = await ctx.service("tools").list();
  const before = new Set(described.map(({ name }) => name));
  const after = new Set(now.map(({ name }) => name));
  const all = [limits, ...limitsAbove(ctx as Context<State>)];
  const added = now.filter(({ name }) => !before.has(name) && all.every((each) => each.offers(name)));
  const kept = offered.filter(({ name }) => after.has(name) || !before.has(name));
  return added.length === 0 && kept.length === offered.length ? offered : [...kept, ...added.map(describe)];
}

export async function openToolbox(ctx: Context): Promise<Toolbox> {
  const tools = await ctx.service("tools").list();
  const readOnly = new Set(tools.flatMap((tool) => (tool.readOnly ? [tool.name] : [])));
  // Which file a call will touch cannot be told from its input, but its plugin's grant says whether it can at all.
  const listed = await ctx.contributions.list("tools");
  const confined = listed.filter(
    ({ builtin, grant }) => !builtin && grant.every((capability) => CHANGES_NO_FILES.test(capability)),
  );
  const concurrent = new Set([...readOnly, ...confined.map(({ fullName }) => fullName)]);
  const harmless = listed.filter(
    ({ builtin, grant }) => builtin && !grant.some((each) => BUILTIN_CHANGES_FILES.test(each)),
  );
  const leavingFiles = new Set([...concurrent, ...harmless.map(({ fullName }) => fullName)]);
  const answers = new WeakMap<ToolCall, ToolResult>();
  return {
    answers,
    described: tools.map(describe),
    limits: new ToolLimits(),
    isReadOnly: (call) => answers.has(call) || readOnly.has(call.name),
    changesFiles: (call) => !answers.has(call) && !leavingFiles.has(call.name),
    isConcurrent: (call) => answers.has(call) || concurrent.has(call.name),
  };
}
