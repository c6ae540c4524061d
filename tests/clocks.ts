// For the deadlines that `watchDeadlines` cannot see: the timers of a `ctx`, which are all intervals, and waits that
// read the clock.
import { expect, onTestFinished, vi } from "vitest";

const HURRIED_MS = 40;

/** As `watchDeadlines`. Timers of the lengths in `hurried`, such as the pauses of a poll, come almost at once. */
export function watchIntervals({ hurried = [] } = {}) {
  const running = new Map();
  const { setInterval: set, clearInterval: clear } = globalThis;
  vi.stubGlobal("setInterval", (run, ms, ...args) => {
    const timer = set(run, hurried.includes(ms) ? HURRIED_MS : ms, ...args);
    running.set(timer, { ms, fire: () => run(...args) });
    return timer;
  });
  vi.stubGlobal("clearInterval", (timer) => {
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
