import type { Message } from "./models.ts";

/**
 * Each step of a turn sends the whole history again. This keeps what has been worked out from it, such as its size
 * or its bytes on the wire, so that a step pays only for the messages that are new.
 *
 * ```ts
 * const counts = new Incremental<number>();
 * const parts = counts.over(messages, (sum = 0, added) => sum + added.flatMap(({ content }) => content).length);
 * ```
 */
export class Incremental<T> {
  /** By the last message, so that each goes when its conversation does. */
  readonly #known = new WeakMap<Message, { messages: readonly Message[]; variant: string; value: T }>();

  /**
   * `extend` gets the value for an earlier start of these messages, which it may change, and those that follow it.
   * With no such start, it gets no value and all of them. `variant` names whatever else the value depends on.
   */
  over(messages: readonly Message[], extend: (soFar: T | undefined, added: Message[]) => T, variant = ""): T {
    const end = messages.findLast((message) => this.#known.has(message));
    const known = end && this.#known.get(end);
    if (end) this.#known.delete(end);
    const isStart = known?.variant === variant && known.messages.every((each, i) => each === messages[i]);
    const added = messages.slice(isStart ? known.messages.length : 0);
    const value = extend(isStart ? known.value : undefined, added);
    const last = messages.at(-1);
    // The agent's are frozen. Any other may be changed in place before it comes again.
    if (last && added.every(Object.isFrozen))
      this.#known.set(last, { messages: [...messages], variant, value });
    return value;
  }
}
