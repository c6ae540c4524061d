import {
  type Context,
  didYouMean,
  formatError,
  isAtLeast,
  type JsonObject,
  KernelError,
  unlessAbsent,
  type Work,
} from "agent-kernel/sdk";
import { problemsOf, type Surroundings } from "./checking.ts";
import { SCHEMA, type Workflow } from "./steps.ts";

/** What a run does. It is kept with the run, so editing a file changes none that has begun. */
export interface Plan {
  workflow: Workflow;
  input: JsonObject;
  /** Its text is no template. */
  isLiteral?: boolean;
}

const at = (path: string) => ({ kind: "mount", mountId: "workflows", path }) as const;
const stemOf = (file: string): string => file.replace(/\.ya?ml$/i, "").normalize();

/** Files by the names of their workflows. */
async function filesOf(ctx: Context): Promise<Map<string, string>> {
  const { items } = (await ctx.resources.stat(at(""))).exists
    ? await ctx.resources.list(at(""))
    : { items: [] };
  return new Map(
    items.filter(({ name }) => /^[^.].*\.ya?ml$/i.test(name)).map(({ name }) => [stemOf(name), name]),
  );
}

/** The workflow of that name, if nothing is wrong with it. */
export async function load(ctx: Context, name: string): Promise<Workflow> {
  const files = await filesOf(ctx);
  const file =
    files.get(stemOf(name)) ??
    [...files].find(([stem]) => stem.toLowerCase() === stemOf(name).toLowerCase())?.[1];
  if (!file)
    throw new KernelError("NOT_FOUND", `There is no workflow ${name}`, {
      hint:
        didYouMean(name, [...files.keys()]) ?? `Write workflows/${stemOf(name)}.yaml, in the kernel's home.`,
    });
  return read(ctx, file, await surroundingsOf(ctx));
}

/** Every workflow, or what is wrong with it. */
export async function loadAll(
  ctx: Context,
): Promise<{ name: string; description?: string; error?: string }[]> {
  const files = await filesOf(ctx);
  if (files.size === 0) return [];
  const around = await surroundingsOf(ctx);
  return Promise.all(
    [...files].map(([name, file]) =>
      read(ctx, file, around).then(
        (workflow) => ({ name, ...workflow }),
        (thrown) => ({ name, error: formatError(KernelError.from(thrown)) }),
      ),
    ),
  );
}

async function read(ctx: Context, file: string, around: Surroundings): Promise<Workflow> {
  const path = `workflows/${file}`;
  const { content } = await ctx.resources.read(at(file));
  const { value } = await ctx.service("schemas").read<Workflow>({ path, content }, SCHEMA);
  assertSound(value, around, path);
  return value;
}

/** Warnings, and no refusal: a webhook gives its inputs to a workflow that may want none of them. */
export async function strayInputs(ctx: Context, name: string, input: object = {}): Promise<string[]> {
  const known = Object.keys((await load(ctx, name)).inputs ?? {});
  return Object.keys(input)
    .filter((key) => !known.includes(key))
    .map((key) => `${name} has no input ${key}, so that is ignored. ${didYouMean(key, known) ?? ""}`.trim());
}

async function surroundingsOf(ctx: Context, { hasTools = true } = {}): Promise<Surroundings> {
  return {
    tools: hasTools ? await ctx.service("tools").list() : [],
    agents: await ctx
      .service("agents")
      .ids()
      .catch(unlessAbsent(["main"])),
  };
}

function assertSound(workflow: Workflow, around: Surroundings, path?: string): void {
  const problems = problemsOf(workflow, around, !path).map((problem) =>
    path ? problem : problem.replace(/^Step \w+: t?/, (start) => (start.endsWith("t") ? "T" : "")),
  );
  if (problems.length > 0)
    throw new KernelError("INVALID_INPUT", problems.slice(0, 20).join("\n"), { at: path });
}

export async function planOf(
  ctx: Context,
  { prompt, agent, tools, tool, workflow: name, input = {} }: Work,
): Promise<Plan> {
  if ([prompt, tool, name].filter((each) => each?.trim()).length !== 1)
    throw new KernelError("INVALID_INPUT", "Give one of a prompt, a tool and a workflow");
  if (!name?.trim()) {
    const workflow = {
      steps: [prompt?.trim() ? { id: "prompt", prompt, agent, tools } : { id: "tool", tool, input }],
    };
    assertSound(workflow, await surroundingsOf(ctx, { hasTools: !!tool?.trim() }));
    return { workflow, input: {}, isLiteral: true };
  }
  if (!isAtLeast(ctx.origin, "owner"))
    throw new KernelError("CAPABILITY_DENIED", "Workflows are the owner's");
  const workflow = await load(ctx, name);
  const declared = Object.entries(workflow.inputs ?? {});
  const values = declared.map(([key, spec]) => [key, input[key] === undefined ? spec.default : input[key]]);
  const lacking = values.filter(([, value]) => value === undefined).map(([key]) => key);
  if (lacking.length > 0)
    throw new KernelError("INVALID_INPUT", `${name} needs the input ${lacking.join(", ")}`, {
      hint: `Give it as JSON: '{"${lacking[0]}": "…"}'`,
    });
  return { workflow, input: Object.fromEntries(values) };
}
