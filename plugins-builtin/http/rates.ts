import { Refusal } from "./errors.ts";

const MINUTE_MS = 60_000;

/** A bucket for each token, which holds a minute's requests and fills evenly. */
export class Rates {
  readonly #buckets = new Map<string, { left: number; at: number }>();

  take(name: string, perMinute: number, now = Date.now()): void {
    const { left, at } = this.#buckets.get(name) ?? { left: perMinute, at: now };
    const available = Math.min(perMinute, left + (Math.max(0, now - at) * perMinute) / MINUTE_MS);
    this.#buckets.set(name, { left: available >= 1 ? available - 1 : available, at: now });
    if (available >= 1) return;
    const seconds = Math.ceil(((1 - available) * 60) / perMinute);
    const message = `This token may make ${perMinute} requests a minute`;
    const hint = `Try again in ${seconds} s. The owner can raise http.requestsPerMinute.`;
    throw new Refusal(429, { code: "LIMIT_EXCEEDED", message, hint }, { "retry-after": String(seconds) });
  }
}
