import { type Context, formatError, KernelError, type TurnPlan } from "agent-kernel/sdk";
import type { Settings } from "./settings.ts";

const NAME = "AGENTS.md";
/** Listing the workspace would find any other, but would make each turn pay for every file in it. */
const SPELLINGS = [NAME, "agents.md", "Agents.md", "AGENTS.MD"];
/** A fifth of the window. */
const BYTES_PER_WINDOW_TOKEN = 0.6;

interface Found {
  name: string;
  size: number;
}

/** Adds the workspace's instructions to the system prompt. A file that cannot be read stops no turn. */
export async function withAgentsFile(plan: TurnPlan, ctx: Context): Promise<TurnPlan | undefined> {
  const { agentsFileBytes } = ctx.config.getAll<Settings>();
  try {
    const file = agentsFileBytes > 0 ? await find(ctx) : undefined;
    if (!file) return undefined;
    const { contextWindow = Infinity } = await ctx.service("models").info(plan.model);
    const limit = Math.floor(Math.min(agentsFileBytes, contextWindow * BYTES_PER_WINDOW_TOKEN));
    const text = await read(ctx, file, limit);
    const objection = await objectionTo(ctx, file.name, text);
    if (objection)
      return { ...plan, notices: [...(plan.notices ?? []), `${file.name} was left out. ${objection}`] };
    const section = `# ${file.name}\nThe workspace has these instructions for you.\n\n${text}`;
    return text ? { ...plan, system: `${plan.system}\n\n${section}` } : undefined;
  } catch (thrown) {
    ctx.signal.throwIfAborted();
    ctx.log.warn(`${NAME} was not read: ${KernelError.from(thrown).message}`);
    return undefined;
  }
}

async function objectionTo(ctx: Context, name: string, text: string): Promise<string | undefined> {
  try {
    await ctx.service("scan").vet({ name, text });
  } catch (thrown) {
    const error = KernelError.from(thrown);
    // Which plugin has the scan is of no help to whoever wrote the file.
    if (error.code !== "UNAVAILABLE") return formatError({ ...error.toJSON(), plugin: undefined });
  }
}

/** An origin with no workspace, or no right to read it, has none. */
async function find(ctx: Context): Promise<Found | undefined> {
  if (!(await ctx.can("resource.read", NAME).catch(() => false))) return undefined;
  for (const name of SPELLINGS) {
    const { exists, isDirectory, size = 0 } = await ctx.resources.stat(name);
    if (exists && !isDirectory) return { name, size };
  }
  return undefined;
}

async function read(ctx: Context, { name, size }: Found, limit: number): Promise<string> {
  const { content } = await ctx.resources.read(name, { length: limit });
  const { legacyHookDecode } = await import("@exodus/bytes/encoding-lite.js");
  const whole = legacyHookDecode(content).replace(/\r\n?/g, "\n");
  if (whole.includes("\0")) throw new KernelError("INVALID_INPUT", "it is not UTF-8 text");
  const { redact } = ctx.service("secrets");
  if (size <= limit) return redact(whole.trim());

  ctx.log.warn(`Only ${limit} of the ${size} bytes of ${name} fit the window and context.agentsFileBytes`);
  // Half a word may be half a character, or half a secret that would not be recognised.
  const start = whole.slice(0, Math.max(whole.lastIndexOf("\n"), whole.lastIndexOf(" "), whole.length - 500));
  return `${await redact(start.trim())}\n[Cut here. Read ${name} for the rest.]`;
}
