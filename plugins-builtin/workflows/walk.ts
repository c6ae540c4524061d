// One pass over a run's steps. Those that are recorded as done give their results, and the rest are run.
import {
  askOwner,
  type Context,
  formatError,
  formatTime,
  isRecord,
  type Json,
  KernelError,
  provenanceIn,
  type ToolResult,
  textOf,
  zoneOf,
} from "agent-kernel/sdk";
import { nameOf, type Step } from "./steps.ts";
import type { Brief, Database, Result, RunRow, StepRow } from "./tables.ts";
import { asText, filled, filledInput, type Values } from "./templates.ts";

/** A step during which the kernel has died this often may well be the cause. */
const MAX_STARTS = 5;
const MAX_REFUSALS = 5;

/** Thrown when an approval has yet to come. */
export const WAITING = new KernelError("WAITING", "It waits for an approval");
/** The code of a step whose outcome is unknown. */
export const INTERRUPTED = "INTERRUPTED";
/** The code of an approval that was refused. */
export const REJECTED = "REJECTED";

export class Walk {
  /** The approvals that it waits for, with their words. */
  readonly waiting = new Map<string, string>();
  /** The steps whose tool has effects, and has begun and not ended. */
  readonly unsettled = new Set<string>();
  readonly #ctx: Context;
  readonly #db: Database;
  readonly #run: RunRow;
  readonly #brief: Brief;
  readonly #rows: Map<string, StepRow>;
  readonly #outputs: Record<string, Json> = {};
  readonly #labels = new Set<string>();
  readonly #isAttended: boolean;

  constructor(ctx: Context, db: Database, run: RunRow, rows: StepRow[], isAttended: boolean) {
    this.#ctx = ctx;
    this.#db = db;
    this.#run = run;
    this.#isAttended = isAttended;
    this.#brief = JSON.parse(run.brief);
    this.#rows = new Map(rows.map((row) => [row.id, row]));
  }

  /** Gives the run's output. */
  async all(): Promise<string> {
    const { steps, output } = this.#brief.workflow;
    const last = await this.#inTurn(steps);
    return output === undefined ? asText(last) : this.#filled(output);
  }

  get #values(): Values {
    return { input: this.#brief.input, steps: this.#outputs };
  }

  #filled(template: string): string {
    return this.#brief.isLiteral ? template : filled(template, this.#values);
  }

  async #inTurn(steps: Step[] = []): Promise<Json> {
    let last: Json = null;
    for (const step of steps) {
      const output = await this.#outputOf(step);
      this.#outputs[step.id] = output;
      if (step.approval === undefined) last = output;
    }
    return last;
  }

  async #outputOf(step: Step): Promise<Json> {
    // A condition needs no record: it follows from what is recorded.
    if (step.if !== undefined) return this.#inTurn(this.#holds(step) ? step.then : step.else);
    if (step.parallel) return this.#atOnce(step.parallel.map((branch) => [branch].flat()));
    const row = this.#rows.get(step.id);
    const result: Result = row?.state === "done" ? JSON.parse(row.result) : await this.#perform(step);
    for (const label of result.labels ?? []) this.#labels.add(label);
    return result.output ?? null;
  }

  /** A branch that fails or waits lets the others finish. */
  async #atOnce(branches: Step[][]): Promise<Json> {
    const outcomes = await Promise.allSettled(branches.map((branch) => this.#inTurn(branch)));
    const reasons = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? [outcome.reason] : []));
    if (reasons.length > 0) throw reasons.find((reason) => reason !== WAITING) ?? WAITING;
    return outcomes
      .map((outcome) => asText((outcome as PromiseFulfilledResult<Json>).value))
      .filter(Boolean)
      .join("\n\n");
  }

  #holds(step: Step): boolean {
    const { if: template = "", equals, contains, above, below } = step;
    const plain = (given: unknown): string => this.#filled(asText(given)).trim().toLowerCase();
    const value = plain(template);
    const number = (text: string): number => {
      if (text !== "" && !Number.isNaN(Number(text))) return Number(text);
      throw new KernelError(
        "INVALID_INPUT",
        `Step ${nameOf(step)}: ${JSON.stringify(text.slice(0, 100))} is not a number`,
      );
    };
    const tests = [
      equals === undefined ? [] : [value === plain(equals)],
      contains === undefined ? [] : [value.includes(plain(contains))],
      above === undefined ? [] : [number(value) > number(plain(above))],
      below === undefined ? [] : [number(value) < number(plain(below))],
    ].flat();
    return tests.length > 0 ? tests.every(Boolean) : !["", "false", "no", "0", "[]"].includes(value);
  }

  async #perform(step: Step): Promise<Result> {
    // What an earlier step has read may steer this one.
    const ctx = this.#ctx.narrow({ labels: [...this.#labels] });
    ctx.signal.throwIfAborted();
    if (step.approval !== undefined) return this.#approve(ctx, step);
    const { state, starts = 0 } = this.#rows.get(step.id) ?? {};
    const hasEffects =
      !!step.tool &&
      !(await ctx.service("tools").list()).some(({ name, readOnly }) => name === step.tool && readOnly);
    if (state === "started" && (hasEffects || starts >= MAX_STARTS)) {
      this.unsettled.add(step.id);
      throw new KernelError(
        INTERRUPTED,
        `The kernel stopped during ${step.tool ?? `the step ${nameOf(step)}`}, so its outcome is unknown. It is not run again`,
      );
    }
    const input = this.#brief.isLiteral ? step.input : filledInput(step.input ?? {}, this.#values);

    await this.#record(step, "started", {}, starts + 1);
    if (hasEffects) {
      await ctx.service("db").flush();
      this.unsettled.add(step.id);
    }
    const result: Result = { refusals: [] };
    try {
      await (step.tool ? this.#call(ctx, step.tool, input, result) : this.#ask(ctx, step, result));
    } catch (thrown) {
      if (ctx.signal.aborted) throw thrown;
      await this.#record(step, "failed", result);
      const error = KernelError.from(thrown);
      if (hasEffects && mayHaveWorked(error)) this.unsettled.add(step.id);
      throw this.#brief.isLiteral
        ? error
        : Object.assign(error, { message: `Step ${nameOf(step)}: ${error.message}` });
    }
    await this.#record(step, "done", result);
    return result;
  }

  async #call(ctx: Context, tool: string, input: unknown, result: Result): Promise<void> {
    const given = await ctx.service("tools").call(tool, input);
    Object.assign(result, { output: textOf(given), labels: provenanceIn(given.labels ?? []) });
    if (given.isError) throw errorIn(given);
  }

  async #ask(
    ctx: Context,
    { id, prompt = "", agent = "main", model, tools }: Step,
    result: Result,
  ): Promise<void> {
    // The agent is named, because the owner's routing would go by words that may be a stranger's.
    const text = this.#filled(prompt);
    const events = await ctx.service("agent").stream({
      // Only the workflow's author may start a prompt with the name of a skill.
      prompt: /^\s*\//.test(text) && !/^\s*\//.test(prompt) ? `Task: ${text}` : text,
      agent,
      model,
      tools,
      id: `${this.#run.id}/${id}`,
      session: `run:${this.#run.id}/${id}`,
      isBackground: true,
      channel: "job",
      aside: `It is ${formatTime(Date.now(), zoneOf(ctx.origin))}. This is a run of ${this.#run.title}, which is scheduled already, and nobody is typing. Your last message is its result.`,
    });
    for await (const event of events) {
      const error = event.type === "tool-result" && event.result.isError ? errorIn(event.result) : undefined;
      if (error?.code === "CAPABILITY_DENIED")
        result.refusals = [...new Set([...(result.refusals ?? []), formatError(error)])].slice(
          0,
          MAX_REFUSALS,
        );
      if (event.type !== "done") continue;
      Object.assign(result, { output: event.text.trim(), labels: provenanceIn(event.labels ?? []) });
      if (event.stopped !== "done")
        throw new KernelError("LIMIT_EXCEEDED", `The agent did not finish: ${event.why ?? event.stopped}`);
    }
  }

  async #approve(ctx: Context, step: Step): Promise<Result> {
    const words = this.#filled(step.approval ?? "");
    const question = {
      kind: "confirm",
      title: `Go on with ${this.#run.title}?`,
      detail: words.slice(0, 30_000),
    } as const;
    const answer = this.#isAttended ? await askOwner(ctx, question) : undefined;
    if (answer === false) throw new KernelError(REJECTED, "The owner said no");
    // A record that is there may have become a yes a moment ago.
    if (answer || !this.#rows.has(step.id))
      await this.#record(step, answer ? "done" : "waiting", { output: words }, 1);
    if (answer) return { output: words };
    this.waiting.set(step.id, words);
    throw WAITING;
  }

  async #record({ id }: Step, state: StepRow["state"], result: Result, starts?: number): Promise<void> {
    const before = this.#rows.get(id) ?? { run_id: this.#run.id, id, seq: this.#rows.size, starts: 0 };
    const row = { ...before, state, result: JSON.stringify(result), starts: starts ?? before.starts };
    this.#rows.set(id, row);
    await this.#db
      .insertInto("workflow_steps")
      .values(row)
      .onConflict((conflict) => conflict.columns(["run_id", "id"]).doUpdateSet(row))
      .execute();
    if (state !== "started") this.unsettled.delete(id);
  }
}

/** A tool that says that it failed is believed. One that fell silent, or lost its connection, cannot know. */
function mayHaveWorked({ code, message }: KernelError): boolean {
  return ["DEADLINE_EXCEEDED", "CANCELLED", "NETWORK_FAILED"].includes(code)
    ? !message.includes("ECONNREFUSED")
    : /outcome is unknown/.test(message);
}

function errorIn(result: ToolResult): KernelError {
  const { details } = result;
  return isRecord(details) && isRecord(details.error)
    ? KernelError.from(details.error)
    : new KernelError("PLUGIN_ERROR", textOf(result).slice(-2000));
}
