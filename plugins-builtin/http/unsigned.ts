import { Refusal } from "./errors.ts";

const MAX_BYTES = 256 * 1024 * 1024;
/** No route under `/hooks` reads more. */
const LARGEST_BYTES = 32 * 1024 * 1024;
/** What platforms usually send, which large requests must not crowd out. */
const SMALL_BYTES = 64 * 1024;

/** Bounds the memory that anyone can take: a body under `/hooks` is read before its signature can be checked. */
export class UnsignedBodies {
  #bytes = 0;

  /** Counts a request's body until `over` aborts. Throws if there is no room for it. */
  admit({ headers }: Request, over: AbortSignal): void {
    const stated = headers.has("transfer-encoding") ? Infinity : Number(headers.get("content-length"));
    const bytes = Math.min(stated, LARGEST_BYTES);
    if (this.#bytes + bytes > MAX_BYTES && bytes > SMALL_BYTES) {
      const error = { code: "LIMIT_EXCEEDED", message: "Too many large requests are under way" };
      throw new Refusal(429, error, { "retry-after": "10" });
    }
    over.throwIfAborted();
    this.#bytes += bytes;
    over.addEventListener("abort", () => {
      this.#bytes -= bytes;
    });
  }
}
