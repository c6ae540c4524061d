// Lets a test go past a deadline of minutes without waiting for it, in a kernel of the test's own process.
import { expect, onTestFinished, vi } from "vitest";

const HURRIED_MS = 40;

/**
 * Call it before the work starts. `pass(ms)` waits until a timer of just that length is running, and makes all such
 * timers fire now, so it fails if the deadline is missing or has another length. Other timers run as usual.
 */
export function watchDeadlines() {
  const signals = vi.spyOn(AbortSignal, "timeout").mockImplementation((ms) => {
    const controller = new AbortController();
    const late = new DOMException("The operation was aborted due to timeout", "TimeoutError");
    setTimeout(() => controller.abort(late), ms).unref();
    return controller.signal;
  });
  onTestFinished(() => signals.mockRestore());
  return watch("Timeout");
}

/** The same for the timers of a `ctx`, which are all intervals. Those of the lengths in `hurried` come almost at once. */
export function watchIntervals({ hurried = [] } = {}) {
  return watch("Interval", hurried);
}

function watch(kind, hurried = []) {
  const running = new Map();
  const [set, clear] = [globalThis[`set${kind}`], globalThis[`clear${kind}`]];
  vi.stubGlobal(`set${kind}`, (run, ms, ...args) => {
    function fire() {
      if (kind === "Timeout") clearTimeout(timer);
      run(...args);
    }
    const timer = set(fire, hurried.includes(ms) ? HURRIED_MS : ms);
    running.set(timer, { ms, fire });
    return timer;
  });
  vi.stubGlobal(`clear${kind}`, (timer) => {
    running.delete(timer);
    clear(timer);
  });
  onTestFinished(() => void vi.unstubAllGlobals());

  const lasting = (ms) => [...running.values()].filter((timer) => timer.ms === ms);
  return {
    async pass(ms) {
      await expect.poll(() => lasting(ms).length, { message: `a timer of ${ms} ms` }).toBeGreaterThan(0);
      for (const { fire } of lasting(ms)) fire();
    },
  };
}

/** Runs `work` on a `performance.now` that moves by `stepMs` at each reading. Gives its error, and how far that got. */
export async function failureInFastTime(stepMs, work) {
  const start = Math.ceil(performance.now());
  let now = start;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += stepMs));
  const error = await work().catch((thrown) => thrown);
  clock.mockRestore();
  return { message: error?.message, seconds: (now - start) / 1000 };
}
