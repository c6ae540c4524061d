import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import {
  type Ask,
  type AskEvent,
  type AskOutcome,
  type Context,
  isOwnerInPerson,
  KernelError,
} from "agent-kernel/sdk";
import { checkAnswer, checkQuestion } from "./question.ts";

const MAX_OPEN = 200;
/** So that one plugin's flood leaves room for the others' questions. */
const MAX_OPEN_PER_PLUGIN = 20;

/** The questions that wait for an answer, and the interfaces that show them. */
export class Board {
  readonly #open = new Map<string, { ask: Ask; resolve(outcome: AskOutcome): void }>();
  readonly #watchers = new Set<Readable>();

  async ask(ctx: Context, given: unknown, plugin = ctx.caller?.id ?? ctx.pluginId): Promise<AskOutcome> {
    const question = checkQuestion(given);
    const ask = { ...question, id: randomUUID(), plugin, expiresAt: Date.now() + question.timeoutMs };
    return ctx.pauseDeadlines(async () => {
      if (this.#watchers.size === 0) return { answered: false, reason: "nobody" };
      this.#assertRoomFor(plugin);
      return new Promise<AskOutcome>((resolve) => {
        this.#open.set(ask.id, { ask, resolve });
        this.#announce({ type: "asked", ask });
        ctx.setTimeout(
          () => this.#settle(ask.id, { answered: false, reason: "expired" }),
          question.timeoutMs,
        );
        ctx.onClose(() => this.#settle(ask.id, { answered: false, reason: "dismissed" }));
      });
    });
  }

  watch(ctx: Context): AsyncIterable<AskEvent> {
    assertOwner(ctx);
    const events = new Readable({ objectMode: true, read: () => {} });
    for (const { ask } of this.#open.values()) events.push({ type: "asked", ask });
    this.#watchers.add(events);
    ctx.onClose(() => {
      this.#watchers.delete(events);
      events.push(null);
      if (this.#watchers.size > 0) return;
      for (const id of this.#open.keys()) this.#settle(id, { answered: false, reason: "nobody" });
    });
    return events;
  }

  answer(ctx: Context, id: string, answer: unknown): boolean {
    assertOwner(ctx);
    const ask = this.#open.get(id)?.ask;
    if (!ask) return false;
    if (answer === null) this.#settle(id, { answered: false, reason: "dismissed" });
    else this.#settle(id, { answered: true, answer: checkAnswer(ask, answer) });
    return true;
  }

  #settle(id: string, outcome: AskOutcome): void {
    this.#open.get(id)?.resolve(outcome);
    if (this.#open.delete(id)) this.#announce({ type: "settled", id });
  }

  #announce(event: AskEvent): void {
    for (const watcher of this.#watchers) watcher.push(event);
  }

  #assertRoomFor(plugin: string): void {
    const own = [...this.#open.values()].filter(({ ask }) => ask.plugin === plugin);
    if (own.length < MAX_OPEN_PER_PLUGIN && this.#open.size < MAX_OPEN) return;
    throw new KernelError("LIMIT_EXCEEDED", "Too many questions are waiting for the owner", {
      hint: `One plugin may have ${MAX_OPEN_PER_PLUGIN} open, and all together ${MAX_OPEN}. Wait for the answers.`,
    });
  }
}

function assertOwner({ origin }: Context): void {
  if (isOwnerInPerson(origin)) return;
  throw new KernelError("CAPABILITY_DENIED", "Only the owner, in person, may see or answer questions");
}
