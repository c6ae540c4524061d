import type { Message } from "agent-kernel/sdk";

/**
 * Every step of a turn sends the whole history again. What is worked out from a frozen message is kept for as
 * long as the message is, so that a step pays only for the new ones.
 */
export function onceIfFrozen<T>(work: (message: Message) => T): (message: Message) => T {
  const known = new WeakMap<Message, T>();
  return (message) => {
    const kept = known.get(message);
    if (kept !== undefined) return kept;
    const outcome = work(message);
    if (Object.isFrozen(message)) known.set(message, outcome);
    return outcome;
  };
}
