import type { ToolCall, TurnEvent } from "agent-kernel/sdk";

/** Beyond this, nobody is reading, and the oldest go. */
const MAX_WAITING = 100;
const KEPT_CHARACTERS = 4000;

/** What tools show while they run, on its way into the turn's events. */
export class Outputs {
  readonly #waiting: TurnEvent[] = [];
  readonly #latest = new Map<ToolCall, string>();
  #wake?: () => void;

  add(call: ToolCall, text: string): void {
    if (this.#waiting.push({ type: "tool-output", call, text }) > MAX_WAITING) this.#waiting.shift();
    this.#latest.set(call, (this.latestOf(call) + text).slice(-KEPT_CHARACTERS));
    this.#wake?.();
  }

  /** The end of what a call has shown. */
  latestOf(call: ToolCall): string {
    return this.#latest.get(call)?.toWellFormed() ?? "";
  }

  /** Gives the outputs as they come, and then what `work` gives. It must not reject. */
  async *until<T>(work: Promise<T>): AsyncGenerator<TurnEvent, T> {
    let isDone = false;
    void work.then(() => {
      isDone = true;
      this.#wake?.();
    });
    while (!isDone || this.#waiting.length > 0) {
      if (this.#waiting.length > 0) yield* this.#waiting.splice(0);
      else await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    return work;
  }
}
