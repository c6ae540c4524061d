import { EventEmitter, once } from "node:events";
import { KernelError, type ServerEvent } from "agent-kernel/sdk";

const MAX_CHARACTERS = 4_000_000;

/** A run's latest events, numbered from 1. Readers keep only their place, so a slow one costs no memory. */
export class Journal {
  readonly #events = new Map<number, ServerEvent>();
  readonly #news = new EventEmitter().setMaxListeners(0);
  #first = 1;
  #last = 0;
  #characters = 0;
  #isOver = false;

  get characters(): number {
    return this.#characters;
  }

  add(event: { type: string }): void {
    const data = JSON.stringify(event);
    this.#events.set(++this.#last, { id: String(this.#last), event: event.type, data });
    this.#characters += data.length;
    for (; this.#characters > MAX_CHARACTERS && this.#first < this.#last; this.#first++) {
      this.#characters -= this.#events.get(this.#first)?.data.length ?? 0;
      this.#events.delete(this.#first);
    }
    this.#news.emit("news");
  }

  end(): void {
    this.#isOver = true;
    this.#news.emit("news");
  }

  /** Throws at once if there never was such an event. */
  after(id: string, signal: AbortSignal): AsyncIterable<ServerEvent> {
    if (/^\d+$/.test(id) && Number(id) <= this.#last) return this.#from(Number(id) + 1, signal);
    throw new KernelError("INVALID_INPUT", `This run has no event ${id.slice(0, 40)}`, {
      hint: "Send the id of the last one that you got, or none.",
    });
  }

  async *#from(start: number, signal: AbortSignal): AsyncIterable<ServerEvent> {
    for (let next = start; next <= this.#last || !this.#isOver; ) {
      if (next < this.#first) {
        const data = JSON.stringify({ type: "gap", missed: this.#first - next });
        next = this.#first;
        yield { id: String(next - 1), event: "gap", data };
      } else if (next > this.#last) await once(this.#news, "news", { signal });
      else yield this.#events.get(next++) as ServerEvent;
    }
  }
}
