import { type Context, isAmong, type ModelRequest } from "agent-kernel/sdk";
import type { Settings } from "./settings.ts";

export type Described = NonNullable<ModelRequest["tools"]>[number];

/** About what a wire format wraps around each tool. */
const WRAPPING_BYTES = 32;
/** These go first. Then come the installed tools, if all of them fit, and then the other built-in ones. */
const ESSENTIAL = ["read", "write", "edit", "skill", "shell", "grep", "memory", "web_fetch"];
const USEFUL = ["glob", "web_search", "process", "ask_user", "todo", "list", "git", "code"];

// They name no count and no installed plugin, so that installing one more leaves the request as it is.
export const SEARCH: Described = {
  name: "tool_search",
  description:
    "Many more tools are installed than are listed here. Find them by what they do, or by name, and get their schemas. Search before you say that you cannot do something.",
  parameters: {
    type: "object",
    required: ["query"],
    properties: { query: { type: "string", description: "A few words" } },
  },
};
export const CALL: Described = {
  name: "tool_call",
  description: "Call a tool that tool_search has found.",
  parameters: {
    type: "object",
    required: ["name"],
    properties: {
      name: { type: "string" },
      input: { type: "object", additionalProperties: true, description: "As the tool's schema says" },
    },
  },
};

interface Offer {
  tools?: Described[];
  standIns?: string[];
}

/** A turn gives the same list at each step, and gets the same answer whatever is installed meanwhile. */
const offers = new WeakMap<Described[], Offer>();

/** All the tools if they fit. Otherwise the pinned ones, those that fit, and a way to the rest. */
export async function offer(ctx: Context, tools: Described[] | undefined, window = Infinity): Promise<Offer> {
  if (!tools) return {};
  const known = offers.get(tools);
  if (known) return known;
  const { toolBytes, pinnedTools } = ctx.config.getAll<Settings>();
  // As many bytes as the window has tokens are about a third of it.
  const budget = Math.min(toolBytes, window);
  const made =
    bytesOf(tools) <= budget ? { tools: [...tools] } : await deferred(ctx, tools, budget, pinnedTools);
  // The `models` service measures a frozen list only once.
  Object.freeze(made.tools);
  offers.set(tools, made);
  return made;
}

async function deferred(ctx: Context, tools: Described[], budget: number, pins: string[]): Promise<Offer> {
  const listed = await ctx.contributions.list("tools");
  const builtIn = new Set(listed.flatMap(({ builtin, fullName }) => (builtin ? [fullName] : [])));
  const standIns = [SEARCH.name, CALL.name];
  const isPinned = ({ name }: Described): boolean => !standIns.includes(name) && isAmong(name, pins);
  const own = tools.filter(({ name }) => builtIn.has(name));
  const ranked = (names: string[]): Described[][] =>
    names.flatMap((name) => own.filter((tool) => tool.name === name)).map((tool) => [tool]);
  const rest = own.map(({ name }) => name).filter((name) => ![...ESSENTIAL, ...USEFUL].includes(name));
  const installed = tools.filter(({ name }) => !builtIn.has(name) && !standIns.includes(name));

  const direct = new Set<Described>();
  let left = budget - bytesOf([searchFor(own), CALL]);
  for (const group of [...ranked(ESSENTIAL), installed, ...ranked([...USEFUL, ...rest])]) {
    const bytes = group.length > 0 ? bytesOf(group) : 0;
    if (bytes > left) continue;
    left -= bytes;
    for (const tool of group) direct.add(tool);
  }
  for (const tool of tools.filter(isPinned)) direct.add(tool);
  if (direct.size === tools.length) return { tools: [...tools] };
  return { tools: [...direct, searchFor(own.filter((tool) => !direct.has(tool))), CALL], standIns };
}

/** A model looks only for what it knows might be there. */
function searchFor(unlisted: Described[]): Described {
  const names = unlisted.map(({ name }) => name).join(", ");
  return names ? { ...SEARCH, description: `${SEARCH.description} Among them: ${names}.` } : SEARCH;
}

function bytesOf(tools: Described[]): number {
  return Buffer.byteLength(JSON.stringify(tools)) + tools.length * WRAPPING_BYTES;
}
