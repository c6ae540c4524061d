// Lets a test go past a deadline of minutes without waiting for it, in a kernel of the test's own process.
import { expect, onTestFinished, vi } from "vitest";

/**
 * Call it before the work starts. `pass(ms)` waits until a timer of just that length is running, and makes all such
 * timers fire now, so it fails if the deadline is missing or has another length. Other timers run as usual.
 */
export function watchDeadlines() {
  const running = new Map();
  const { setTimeout: set, clearTimeout: clear } = globalThis;
  vi.stubGlobal("setTimeout", (run, ms, ...args) => {
    const fire = () => {
      globalThis.clearTimeout(timer);
      run(...args);
    };
    const timer = set(fire, ms);
    running.set(timer, { ms, fire });
    return timer;
  });
  vi.stubGlobal("clearTimeout", (timer) => {
    running.delete(timer);
    clear(timer);
  });
  const signals = vi.spyOn(AbortSignal, "timeout").mockImplementation((ms) => {
    const controller = new AbortController();
    const late = new DOMException("The operation was aborted due to timeout", "TimeoutError");
    setTimeout(() => controller.abort(late), ms).unref();
    return controller.signal;
  });
  onTestFinished(() => {
    vi.unstubAllGlobals();
    signals.mockRestore();
  });

  const lasting = (ms) => [...running.values()].filter((timer) => timer.ms === ms);
  return {
    async pass(ms) {
      await expect.poll(() => lasting(ms).length, { message: `a timer of ${ms} ms` }).toBeGreaterThan(0);
      for (const { fire } of lasting(ms)) fire();
    },
  };
}
