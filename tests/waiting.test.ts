// The kernel's own deadlines, each passed without waiting for it.
import fs from "node:fs";
import path from "node:path";
import { instantiate } from "agent-kernel/sdk";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocketServer } from "ws";
import { watchDeadlines, watchIntervals } from "./deadlines.ts";
import { contextWith, loopbackServer, testKernel } from "./support.ts";

const never = () => new Promise(() => {});

function fakeClock(toFake = ["Date"]) {
  vi.useFakeTimers({ toFake });
  onTestFinished(() => void vi.useRealTimers());
}

/** A kernel in which the plugin `p` is run by these methods of a runtime. */
async function withRuntime(methods) {
  const runtime = { name: "own", build: async () => new Uint8Array(1), ...methods };
  const kernel = await testKernel({ objects: [{ id: "own", contributes: { runtimes: [runtime] } }] });
  const write = () => kernel.writePlugin("p", { "manifest.json": { runtime: "own" } });
  return { kernel, write, plugins: await kernel.service("plugins") };
}

// Undici keeps a clock of its own, which the fake timers of later tests would stop.
test.runIf(process.env.FULL_SIZE)("a socket that does not open", async () => {
  const { server, host } = await loopbackServer(() => {});
  server.on("upgrade", (_, peer) => peer.on("error", () => {}).resume());
  const { ctx } = await contextWith([`network.fetch:${host}`]);
  await expect(ctx.network.socket({ url: `ws://${host}` })).rejects.toThrow("Timeout");
});

test.each([
  ["building", (reached) => ({ build: reached }), "did not answer within 60 s"],
  ["loading", (reached) => ({ start: () => ({ ...instantiate({}), describe: reached }) }), "finish loading"],
])("%s a plugin", async (_, methodsWith, words) => {
  const reached = vi.fn(never);
  const { write, plugins } = await withRuntime(methodsWith(reached));
  const deadlines = watchDeadlines();
  const written = write();
  await expect.poll(() => reached).toHaveBeenCalled();
  await deadlines.pass(60_000);
  await written;
  expect(await plugins.info("p")).toMatchObject({ state: "failed", reason: expect.stringContaining(words) });
});

test("a call to a plugin that has been switched off", async () => {
  const wait = vi.fn(never);
  const kernel = await testKernel({ objects: [{ id: "p", provides: { slow: () => ({ wait }) } }] });
  const outcome = (await kernel.service("slow")).wait().catch((error) => error);
  await expect.poll(() => wait).toHaveBeenCalled();
  const deadlines = watchDeadlines();
  await (await kernel.service("plugins")).disable("p");
  await deadlines.pass(30_000);
  expect(await outcome).toMatchObject({ code: "CANCELLED", message: "p was stopped" });
});

test("a call and a deactivate that do not end, as the kernel closes", async () => {
  const [wait, deactivate] = [vi.fn(never), vi.fn(never)];
  const kernel = await testKernel({
    objects: [{ id: "p", deactivate, provides: { slow: () => ({ wait }) } }],
  });
  (await kernel.service("slow")).wait().catch(() => {});
  await expect.poll(() => wait).toHaveBeenCalled();
  const deadlines = watchDeadlines();
  const closed = kernel.close();
  await deadlines.pass(2000);
  await expect.poll(() => deactivate).toHaveBeenCalled();
  await deadlines.pass(5000);
  await closed;
  expect(fs.existsSync(kernel.home)).toBe(false);
});

test("a plugin that does not start waits 10 s, and then twice as long each time, up to 5 minutes", async () => {
  const activate = vi.fn(() => Promise.reject(new Error("No")));
  const kernel = await testKernel({ objects: [{ id: "p", activate, provides: { it: () => ({}) } }] });
  const [plugins, it] = [await kernel.service("plugins"), await kernel.service("it")];
  fakeClock();
  async function startsAfter(ms) {
    vi.setSystemTime(Date.now() + ms);
    await plugins.refresh();
    activate.mockClear();
    await expect(it.go()).rejects.toThrow("No");
    return activate.mock.calls.length;
  }
  await startsAfter(0);
  for (const seconds of [10, 20, 40, 80, 160, 300, 300])
    expect([await startsAfter(seconds * 1000 - 1), await startsAfter(1)], `${seconds} s`).toEqual([0, 1]);
});

test("one that crashes starts again at once five times, and then waits", async () => {
  let crash: (error) => void;
  const definition = { contributes: { tools: [{ name: "go", execute: () => "Ran" }] } };
  const { kernel, write, plugins } = await withRuntime({
    start({ onExit }) {
      crash = onExit;
      return instantiate(definition);
    },
  });
  await write();
  fakeClock();
  for (let i = 0; i < 6; i++) {
    expect(await kernel.text("p_go", {})).toBe("Ran");
    crash({ code: "PLUGIN_ERROR", message: "Crashed" });
  }
  await expect(kernel.text("p_go", {})).rejects.toThrow("Crashed");
  vi.setSystemTime(Date.now() + 2000);
  await plugins.refresh();
  expect(await kernel.text("p_go", {})).toBe("Ran");
});

test("a lock on a file in the home that a living process holds", async () => {
  const kernel = await testKernel();
  const config = await kernel.service("config");
  fs.writeFileSync(path.join(kernel.home, "config.yaml.lock"), String(process.pid));
  const start = Date.now();
  let now = start;
  const clock = vi.spyOn(Date, "now").mockImplementation(() => (now += 1000));
  const error = await config.set(["log", "level"], "debug").catch((thrown) => thrown);
  clock.mockRestore();
  expect(error.message).toContain("Another process holds");
  expect(Math.floor((now - start) / 10_000)).toBe(6);
});

test.each([
  [undefined, 300_000],
  [86_400_000, 3_600_000],
])("a question with the timeout %s ends after %s ms", async (timeoutMs, ms) => {
  const asks = await (await testKernel()).service("asks");
  await asks.watch();
  const timers = watchIntervals();
  const outcome = asks.ask({ kind: "confirm", title: "Sure?", timeoutMs });
  await timers.pass(ms);
  expect(await outcome).toEqual({ answered: false, reason: "expired" });
});

test("a plugin's request that gets no answer", async () => {
  const { host, url, requests } = await loopbackServer(() => {});
  const { ctx } = await contextWith([`network.fetch:${host}`]);
  const deadlines = watchDeadlines();
  for (const [timeoutMs, ms] of [
    [undefined, 60_000],
    [86_400_000, 3_600_000],
  ]) {
    const outcome = ctx.network.request({ url, timeoutMs }).catch((error) => error);
    await expect.poll(() => requests.splice(0)).toHaveLength(1);
    await deadlines.pass(ms);
    expect(await outcome).toMatchObject({ code: "DEADLINE_EXCEEDED" });
  }
});

test("a socket whose server answers no ping", async () => {
  const { server, host } = await loopbackServer(() => {});
  let pings = 0;
  new WebSocketServer({ server, autoPong: false }).on("connection", (peer) => peer.on("ping", () => pings++));
  const { ctx } = await contextWith([`network.fetch:${host}`]);
  const { messages } = await ctx.network.socket({ url: `ws://${host}` });
  fakeClock(["Date", "setTimeout", "clearTimeout"]);
  const outcome = messages[Symbol.asyncIterator]()
    .next()
    .catch((error) => error);
  await vi.advanceTimersByTimeAsync(90_000);
  await expect.poll(() => pings).toBe(3);
  await vi.advanceTimersByTimeAsync(30_000);
  expect((await outcome).message).toContain("it answers no ping");
});
