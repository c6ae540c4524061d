import { createHash } from "node:crypto";
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { type ErrorData, type Extractable, KernelError } from "agent-kernel/sdk";

const MB = 1024 * 1024;
const MAX_DOCUMENT_MB = 32;
const MAX_MEMORY_MB = 1024;
const SECONDS = 30;
const WATCH_MS = 50;
const IDLE_MS = 30_000;

export type Answer = { text: string } | { error: ErrorData };

/** Parses one document at a time, where a hostile one can be stopped and holds up nothing else. */
export class Thread {
  #worker?: Worker;
  #queue: Promise<unknown> = Promise.resolve();
  #idle?: NodeJS.Timeout;
  /** A long document is asked for again with each part of it that is read. This goes when the thread does. */
  #latest?: { digest: string; answer: Answer };

  async extract({ bytes, contentType, url }: Extractable, signal: AbortSignal): Promise<string> {
    if (!(bytes instanceof Uint8Array))
      throw new KernelError("INVALID_INPUT", "A document is given as bytes");
    if (bytes.length > MAX_DOCUMENT_MB * MB) throw tooMuch(`is over ${MAX_DOCUMENT_MB} MB`);
    const answer = this.#queue.then(() => this.#answer({ bytes, contentType, url }, signal));
    this.#queue = answer.catch(() => {});
    const given = await answer;
    if ("error" in given) throw KernelError.from(given.error);
    return given.text;
  }

  async stop(): Promise<void> {
    const worker = this.#worker;
    this.#worker = undefined;
    this.#latest = undefined;
    clearTimeout(this.#idle);
    await worker?.terminate();
  }

  async #answer(document: Extractable, cancelled: AbortSignal): Promise<Answer> {
    cancelled.throwIfAborted();
    const digest = digestOf(document);
    clearTimeout(this.#idle);
    if (this.#latest?.digest !== digest)
      this.#latest = { digest, answer: await this.#ask(document, cancelled) };
    this.#idle = setTimeout(() => this.stop(), IDLE_MS).unref();
    return this.#latest.answer;
  }

  async #ask(document: Extractable, cancelled: AbortSignal): Promise<Answer> {
    this.#worker ??= this.#start();
    const exhausted = new AbortController();
    // A Worker's own limits leave out buffers, which is where a compressed bomb unpacks.
    const [since, memory] = [performance.now(), process.memoryUsage.rss()];
    const watch = setInterval(() => {
      if (performance.now() - since > SECONDS * 1000)
        exhausted.abort(tooMuch(`takes over ${SECONDS} s to read`));
      if (process.memoryUsage.rss() - memory > MAX_MEMORY_MB * MB)
        exhausted.abort(tooMuch("takes over 1 GB to read"));
    }, WATCH_MS);
    const signal = AbortSignal.any([cancelled, exhausted.signal]);
    try {
      this.#worker.postMessage(document);
      const [answer] = await once(this.#worker, "message", { signal });
      return answer;
    } catch (thrown) {
      await this.stop();
      throw signal.reason ?? tooMuch(`could not be read: ${KernelError.from(thrown).message}`);
    } finally {
      clearInterval(watch);
    }
  }

  #start(): Worker {
    const worker = new Worker(new URL("./extract.worker.js", import.meta.url), { env: {}, execArgv: [] });
    // An error between two documents must neither end the kernel nor leave the next waiting for a dead thread.
    worker.on("error", () => {
      if (this.#worker === worker) this.#worker = undefined;
    });
    worker.unref();
    return worker;
  }
}

/** Of all that the text depends on, so that only a caller who has the very bytes is given it. */
function digestOf({ bytes, contentType, url }: Extractable): string {
  return createHash("sha256")
    .update(JSON.stringify([contentType, url]))
    .update(bytes)
    .digest("hex");
}

function tooMuch(what: string): KernelError {
  return new KernelError("LIMIT_EXCEEDED", `The document ${what}`, { hint: "Use a smaller part of it." });
}
