import { KernelError } from "../../sdk/core/index.ts";
import { attempt } from "../state/disk.ts";

export interface Deadline {
  ms: number;
  error(): KernelError;
}

/** A lifetime: of the kernel, a running plugin or one call. What was opened in it is released when it closes. */
export class Scope {
  isClosed = false;
  readonly #parent?: Scope;
  readonly #releases = new Set<() => unknown>();
  #reason?: KernelError;
  #closing?: Promise<unknown>;
  #controller?: AbortController;
  #deadline?: Deadline;
  #timer?: NodeJS.Timeout;
  #pauses = 0;

  /** It closes with its parent, and when `signal` aborts. */
  constructor(parent?: Scope, signal?: AbortSignal) {
    this.#parent = parent;
    if (parent) this.follow(parent);
    if (!signal) return;
    const abort = (): unknown => this.close(new KernelError("CANCELLED", "The call was cancelled"));
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    this.onClose(() => signal.removeEventListener("abort", abort));
  }

  /** Made only when asked for, since most calls end with nobody watching. */
  get reason(): KernelError {
    this.#reason ??= new KernelError("CANCELLED", "The call has ended, and its ctx with it", {
      hint: "Await the work before returning, or use the ctx of activate for work that outlives a call.",
    });
    return this.#reason;
  }

  get signal(): AbortSignal {
    if (!this.#controller) {
      const controller = new AbortController();
      this.#controller = controller;
      this.onClose(() => controller.abort(this.reason));
    }
    return this.#controller.signal;
  }

  assertOpen(): void {
    if (this.isClosed) throw this.reason;
  }

  /** Closes this scope when `other` closes. */
  follow(other: Scope): void {
    this.onClose(other.onClose(() => this.close(other.#reason)));
  }

  /** Runs `release` on closing, or now if that is past. Gives a function that withdraws it. */
  onClose(release: () => unknown): () => void {
    if (this.isClosed) settle(release);
    else this.#releases.add(release);
    return () => void this.#releases.delete(release);
  }

  /** Releases the latest first. Resolves once all releases have, and never rejects. */
  close(reason?: KernelError): Promise<unknown> {
    if (!this.isClosed) {
      this.isClosed = true;
      this.#reason ??= reason;
      clearTimeout(this.#timer);
      const releases = [...this.#releases].reverse();
      this.#releases.clear();
      const pending = releases.map(settle).filter(Boolean);
      if (pending.length > 0) this.#closing = Promise.all(pending);
    }
    return this.#closing ?? Promise.resolve();
  }

  /** What `work` gives, unless the scope closes first. With a deadline, being late closes the scope. */
  race<T>(work: Promise<T>, deadline?: Deadline): Promise<T> {
    this.#setDeadline(deadline);
    return new Promise<T>((resolve, reject) => {
      const withdraw = this.onClose(() => reject(this.reason));
      const end = (): void => {
        withdraw();
        this.#setDeadline(undefined);
      };
      work.then(end, end);
      work.then(resolve, reject);
    });
  }

  /** Suspends the deadlines of this scope and those above it. They start afresh once `wait` is done. */
  async pause<T>(wait: () => Promise<T>): Promise<T> {
    this.#pauses++;
    this.#restartTimer();
    try {
      return await (this.#parent ? this.#parent.pause(wait) : wait());
    } finally {
      this.#pauses--;
      this.#restartTimer();
    }
  }

  #setDeadline(deadline?: Deadline): void {
    if (!deadline && !this.#deadline) return;
    this.#deadline = deadline;
    this.#restartTimer();
  }

  #restartTimer(): void {
    clearTimeout(this.#timer);
    const deadline = this.#deadline;
    if (!deadline || this.#pauses > 0 || this.isClosed) return;
    this.#timer = setTimeout(() => this.close(deadline.error()), deadline.ms);
  }
}

/** One release that fails must not keep the others from running. Plugins' own are logged by their ctx. */
function settle(release: () => unknown): Promise<unknown> | undefined {
  const outcome = attempt(release);
  return outcome instanceof Promise ? outcome.catch(() => {}) : undefined;
}

/** Waits for `work`, but no longer than `ms`. */
export async function atMost(ms: number, work: Promise<unknown>): Promise<void> {
  const late = (): KernelError => new KernelError("DEADLINE_EXCEEDED", "Gave up waiting");
  await new Scope().race(work, { ms, error: late }).catch(() => {});
}
