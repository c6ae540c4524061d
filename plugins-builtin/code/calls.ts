import { type Context, KernelError, type ToolLimit, type ToolResult, textOf } from "agent-kernel/sdk";

const MAX_CALLS = 1000;
const AT_ONCE = 8;
/** So that no script runs another, even through a third tool. */
const IN_SCRIPT = "script";

/** A script's tool calls. Each is judged as if the model had read the results before it and then made it. */
export class Calls {
  count = 0;
  readonly #ctx: Context;
  readonly #labels = new Set<string>();
  readonly #lanes: Promise<unknown>[] = [];
  #limit?: ToolLimit;

  constructor(ctx: Context) {
    if (ctx.origin.labels.includes(IN_SCRIPT))
      throw new KernelError("INVALID_INPUT", "A script cannot run another", {
        hint: "Put its code in a function.",
      });
    this.#ctx = ctx;
  }

  /** What the results bring to the rest of the turn. */
  get consequences(): Pick<ToolResult, "labels" | "onlyTools"> {
    return { labels: [...this.#labels], onlyTools: this.#limit };
  }

  async make(name: string, input: unknown): Promise<string> {
    if (this.count >= MAX_CALLS)
      throw new KernelError("LIMIT_EXCEEDED", `A script may make ${MAX_CALLS} tool calls`);
    const lane = this.count++ % AT_ONCE;
    const result = Promise.resolve(this.#lanes[lane]).then(() => this.#call(name, input));
    this.#lanes[lane] = result.catch(() => {});
    return result;
  }

  async #call(name: string, input: unknown): Promise<string> {
    if (this.#limit)
      throw new KernelError(
        "CAPABILITY_DENIED",
        `${name} was not run: ${this.#limit.by} limits the tools from here on`,
        {
          hint: "Go on outside this script.",
        },
      );
    const ctx = this.#ctx.narrow({ labels: [IN_SCRIPT, ...this.#labels] });
    if (ctx.origin.labels.some((label) => label.startsWith("turn:")))
      await ctx.service("agent").admit(name, input);
    const result = await ctx.service("tools").call(name, input);
    for (const label of result.labels ?? []) this.#labels.add(label);
    this.#limit ??= result.onlyTools;
    if (result.isError) throw new KernelError("PLUGIN_ERROR", `${name} failed: ${textOf(result)}`);
    return textOf(result);
  }
}
