import { type FinishedStep, type Origin, turnKeysOf } from "agent-kernel/sdk";
import type { Allowance } from "./allowance.ts";
import { Progress } from "./progress.ts";
import type { LoopSettings } from "./settings.ts";
import { cutShort } from "./wording.ts";

/** A turn is forgotten when it ends. This is for ends that are missed, and for labels that name no turn. */
const MAX_TURNS = 1000;

interface Turn {
  progress: Progress;
  /** Of its latest model call, if the limit on the reply was the budget's doing. */
  allowance?: Allowance;
}

/** What is known of the turns that are running in this process. */
export class Turns {
  readonly #turns = new Map<string, Turn>();

  limited(origin: Origin, allowance: Allowance | undefined): void {
    this.#get(origin).allowance = allowance;
  }

  /** Gives the step with a warning for the model or a reason to stop, or nothing if all is well. */
  review(origin: Origin, step: FinishedStep, limits: LoopSettings): FinishedStep | undefined {
    if (step.stop) return undefined;
    const { progress, allowance } = this.#get(origin);
    if (allowance && step.reason === "length" && step.results.length === 0)
      return { ...step, stop: cutShort(allowance) };
    const { warning, stop } = progress.judge(step, limits);
    if (stop) return { ...step, stop };
    return warning ? { ...step, say: [...step.say, { text: warning, from: "budget" }] } : undefined;
  }

  forget(origin: Origin): void {
    this.#turns.delete(keyOf(origin));
  }

  #get(origin: Origin): Turn {
    const key = keyOf(origin);
    const turn = this.#turns.get(key) ?? { progress: new Progress() };
    this.#turns.delete(key);
    this.#turns.set(key, turn);
    if (this.#turns.size > MAX_TURNS) this.#turns.delete(this.#turns.keys().next().value as string);
    return turn;
  }
}

function keyOf(origin: Origin): string {
  return turnKeysOf(origin).at(-1) ?? "";
}
