import { type Context, didYouMean, type JsonObject, KernelError, type ToolResult } from "agent-kernel/sdk";
import { type Found, findTool, listTools } from "./catalogue.ts";
import { capped, errorResult, toResult, type Watcher } from "./results.ts";

export async function callTool(
  ctx: Context,
  name: string,
  input: unknown,
  onOutput?: Watcher,
): Promise<ToolResult> {
  let tool: Found | undefined;
  let result: ToolResult;
  const start = performance.now();
  try {
    await ctx.authorize("tool.call", String(name));
    tool = (await findTool(ctx, name)) ?? (await refuseUnknown(ctx, name));
    result = await run(ctx, tool, input ?? {}, onOutput);
  } catch (thrown) {
    result = failed(ctx, thrown);
  }
  const facts = { ms: Math.round(performance.now() - start), isError: !!result.isError };
  if (tool) await ctx.service("audit").report({ capability: "tool.ended", resource: tool.info.name, facts });
  const labels = [...new Set([...(result.labels ?? []), ...(tool?.labels ?? [])])];
  return capped(ctx, labels.length > 0 ? { ...result, labels } : result);
}

async function run(ctx: Context, tool: Found, given: unknown, onOutput?: Watcher): Promise<ToolResult> {
  const { name, plugin, parameters } = tool.info;
  const { value: input, problems } = await ctx
    .service("schemas")
    .check<JsonObject>(parameters, given)
    .catch((thrown) => {
      const { code, message, hint } = KernelError.from(thrown);
      throw new KernelError(code, `The input of ${name} could not be checked. ${message}`, { plugin, hint });
    });
  if (problems.length > 0) {
    throw new KernelError("INVALID_INPUT", `The input of ${name} does not fit: ${problems.join("; ")}`, {
      hint: `It takes: ${JSON.stringify(parameters).slice(0, 2000)}`,
    });
  }
  const use = { name, plugin, input };
  const verdict = await ctx.hooks.fire("tool.before", use);
  if (verdict) throw new KernelError("HOOK_REFUSED", `${name} was stopped by ${verdict.by}: ${verdict.deny}`);

  // Whoever wrote the input, it may have been the model: a tool never acts as the owner in person.
  const delegated = ctx.narrow({ labels: ["delegated"] });
  const show = onOutput && (async (text: string) => onOutput(await ctx.service("secrets").redact(text)));
  const result = await tool
    .execute(delegated, input)
    .then((value) => toResult(value, show))
    .catch((thrown) => failed(ctx, thrown));
  const after = await ctx.hooks.fire("tool.after", { ...use, result });
  if (after.result === result) return result;
  const changed = await toResult(after.result);
  // A tap can take away neither a label nor a limit.
  if (result.onlyTools) changed.onlyTools = result.onlyTools;
  return { ...changed, labels: [...(result.labels ?? []), ...(changed.labels ?? [])] };
}

async function refuseUnknown(ctx: Context, name: string): Promise<never> {
  const known = (await listTools(ctx)).map((each) => each.name);
  const hint = didYouMean(name, known) ?? "To see them all: kernel tool list";
  throw new KernelError("NOT_FOUND", `There is no tool ${name}`, { hint });
}

function failed(ctx: Context, thrown: unknown): ToolResult {
  ctx.signal.throwIfAborted();
  return errorResult(KernelError.from(thrown));
}
