import { definePlugin } from "agent-kernel/sdk";
import { describe, expect, test } from "vitest";
import { startNode } from "../../../tests/node-plugin.ts";
import { shortCpu } from "../../../tests/short-cpu.ts";
import { hasJail } from "../../../tests/support.ts";
import { CpuAllowance } from "./cpu.ts";

const ONE_SECOND = { limits: { cpuSeconds: 1 } };
const BURN = "const burn = (ms) => { for (const end = Date.now() + ms; Date.now() < end; ); };";

const startShort = (body, manifest = {}, objects = []) =>
  startNode(body, { runtime: "short-node", ...manifest }, {}, { objects: [shortCpu, ...objects] });

async function expectStop(k, error) {
  await expect(k.run()).rejects.toThrow(error);
  expect(await k.text("p_ok")).toBe("ok");
}

describe.runIf(hasJail)("on Node, the call fails and the next one works after", () => {
  test("an endless loop", async () =>
    expectStop(await startNode("for (;;);", ONE_SECOND), "p computed for over 1 s"));

  test.each([
    ["computing between timers", `${BURN} for (;;) { burn(20); await new Promise((go) => setTimeout(go)); }`],
    ["blocking its thread", "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)"],
  ])("%s", async (_, body) => expectStop(await startShort(body), "p computed for over 0.5 s"));

  test.each([
    ["filling the heap", "const all = []; for (;;) all.push(Array(1e5).fill(1))"],
    ["filling buffers", "const all = []; while (all.length < 100) all.push(Buffer.alloc(1e7, 1))"],
  ])("%s", async (_, body) => {
    await expectStop(await startNode(body, { limits: { memoryMb: 32 } }), "p ran out of its 32 MB");
  });

  test.each([
    ["process.exit", "process.exit(3)", /p called process\.exit\(3\).*p\/tools\/run\.js:2/s],
    ["a signal to itself", "process.kill(process.pid, 'SIGKILL')", "Its process ended with"],
    [
      "an error that nothing catches",
      "await new Promise(() => setTimeout(() => { throw new Error('boom') }))",
      /nothing caught: boom.*p\/tools\/run\.js:2/s,
    ],
    ["a promise that never settles", "await new Promise(() => {})", "can never settle"],
    ["endless recursion", "const down = () => 1 + down(); down()", "the stack overflowed"],
    [
      "an answer that nests 100,000 deep, past its own check",
      `const { stringify } = JSON;
      JSON.stringify = (value) => stringify(value).replace('"DEEP"', "[".repeat(1e5) + "]".repeat(1e5));
      return "DEEP"`,
      "64 deep",
    ],
    ["returning too much", "return 'x'.repeat(33 * 2 ** 20)", "32 MB of text"],
  ])("%s", async (_, body, error) => expectStop(await startNode(body), error));

  const SEND = `
    const send = (bytes) => { for (let sent = 0; sent < bytes.length; ) sent += fs.writeSync(4, bytes, sent); };
    const head = (...words) => send(Buffer.from(new Uint32Array(words).buffer));
    const frame = (kind, text) => (head(kind, text.length, 0, 0), send(Buffer.from(text)));`;

  test.each([
    ["text on the channel", `send(Buffer.from("this is not a frame at all"))`, "malformed"],
    ["a frame that claims 4 GB", "head(0, 2 ** 32 - 1, 0, 0)", "32 MB of text"],
    ["a frame whose parts do not add up", "head(0, 0, 1, 0); head(99)", "malformed"],
    ["a frame that is not JSON", `frame(0, "{")`, "sandbox was stopped"],
    ["a frame of millions of values", `frame(0, "[" + "[],".repeat(2e6) + "0]")`, "1000000 values"],
    ["a crash report that is not one", `frame(6, "null")`, "sandbox was stopped"],
    ["half a frame", "head(0, 1e6, 0, 0)", "its CPU limit"],
    ["closing the channel", "fs.closeSync(4)", "Its process ended"],
  ])("%s", async (_, body, error) => {
    const k = await startNode(`${SEND} ${body}; await new Promise((go) => setTimeout(go, 1e6))`, ONE_SECOND);
    await expectStop(k, error);
  });

  test("a flood of frames, during which the kernel serves others", async () => {
    const flood = `${SEND} await ctx.service("flag").raise(); for (;;) frame(0, '[{"operation":"x","scope":0},[]]')`;
    const events = [];
    const raise = () => void k.text("read", { path: "." }).then(() => events.push("served"));
    const objects = [definePlugin({ id: "flag", provides: { flag: () => ({ raise }) } })];
    const k = await startShort(flood, { requires: ["flag"] }, objects);
    await expect(k.run().finally(() => events.push("stopped"))).rejects.toThrow("its CPU limit");
    expect([events, await k.text("p_ok")]).toEqual([["served", "stopped"], "ok"]);
  });

  test("writing more data than it may keep", async () => {
    const body = `fs.writeFileSync(ctx.dataDir + "/big", Buffer.alloc(2e6)); await new Promise((go) => setTimeout(go, 1e6))`;
    await expectStop(await startNode(body, { limits: { dataMb: 1 } }), "p may keep 1 MB");
  });
});

describe.runIf(hasJail)("on Node", () => {
  test("waiting on the host or on a timer is not computing", async () => {
    const wait = () => new Promise((resolve) => setTimeout(resolve, 800));
    const objects = [definePlugin({ id: "slow", provides: { slow: () => ({ wait }) } })];
    const body = `await ctx.service("slow").wait(); await new Promise((go) => setTimeout(go, 800)); return "done"`;
    expect(await (await startShort(body, { requires: ["slow"] }, objects)).run()).toBe("done");
  });

  test("computing that a call leaves behind is stopped too", async () => {
    const k = await startShort(`${BURN} setInterval(() => burn(200), 1)`);
    await k.run();
    await expect.poll(async () => JSON.stringify(await k.logs())).toContain("its CPU limit");
  });

  test("the largest read fits in the default memory, again and again", async () => {
    const body = "return (await ctx.resources.read('big')).content.length";
    const files = { big: Buffer.alloc(64 * 2 ** 20) };
    const k = await startNode(body, { capabilities: ["resource.read"] }, {}, { files });
    for (let round = 0; round < 4; round++) expect(await k.json()).toBe(64 * 2 ** 20);
  });

  test("what it prints goes to the log, and not into its answer", async () => {
    const k = await startNode(`process.stdout.write("noise\\n"); fs.writeSync(2, "alarm"); return "clean"`);
    expect(await k.run()).toBe("clean");
    await expect
      .poll(async () => (await k.logs()).map(({ level, message }) => `${level} ${message}`))
      .toEqual(expect.arrayContaining(["info noise", "error alarm"]));
  });

  test("100 overlapping calls each get their own answer", async () => {
    const k = await startNode("await new Promise((go) => setTimeout(go, input.n % 7)); return input.n");
    const numbers = [...Array(100).keys()];
    expect(await Promise.all(numbers.map((n) => k.json({ n })))).toEqual(numbers);
  });
});

test("calls under way pool their CPU, up to four of them", () => {
  const cpu = new CpuAllowance(1);
  for (let account = 1; account <= 10; account++) cpu.note({ account, isFresh: true });
  cpu.spend(4000, 4000, false);
  expect(cpu.isOver).toBe(false);
  cpu.spend(250, 250, false);
  expect(cpu.isOver).toBe(true);
});

test("calls that are given up on do not keep an endless loop alive", () => {
  const cpu = new CpuAllowance(1);
  for (let account = 1; account <= 5; account++) {
    cpu.note({ account, isFresh: true });
    cpu.spend(250, 250, true);
    cpu.note({ account, isLast: true });
  }
  expect(cpu.isOver).toBe(true);
});
