import { type Ask, type Question, textOf } from "agent-kernel/sdk";
import { expect, onTestFinished, test, vi } from "vitest";
import { testKernel } from "../../tests/support.ts";

const SURE: Question = { kind: "confirm", title: "Sure?" };

async function watched(options?: Parameters<typeof testKernel>[0]) {
  const kernel = await testKernel(options);
  const asks = await kernel.service("asks");
  const events = (await asks.watch())[Symbol.asyncIterator]();
  const next = async () => (await events.next()).value;
  return { kernel, asks, events, next, nextAsk: async (): Promise<Ask> => (await next()).ask };
}

test("returns at once when no interface is watching, or when the last one leaves", async () => {
  const { asks, events, nextAsk } = await watched();
  const outcome = asks.ask(SURE);
  await nextAsk();
  await events.return?.();
  expect(await outcome).toEqual({ answered: false, reason: "nobody" });
  expect(await asks.ask(SURE)).toEqual({ answered: false, reason: "nobody" });
});

test("the first answer wins, and an interface that comes late sees what is open", async () => {
  const { asks, next, nextAsk } = await watched();
  const outcome = asks.ask({ kind: "choice", title: "Which?", choices: ["a", "b"] });
  const ask = await nextAsk();
  const late = (await asks.watch())[Symbol.asyncIterator]();
  expect((await late.next()).value).toEqual({ type: "asked", ask });
  await expect(asks.answer(ask.id, "c")).rejects.toMatchObject({ code: "INVALID_INPUT" });
  expect([await asks.answer(ask.id, "b"), await asks.answer(ask.id, "a")]).toEqual([true, false]);
  expect(await outcome).toEqual({ answered: true, answer: "b" });
  expect(await next()).toEqual({ type: "settled", id: ask.id });
});

test("an approval that gets a word names every answer that it takes", async () => {
  const { asks, nextAsk } = await watched();
  const outcome = asks.ask({ kind: "approval", title: "Allow?", choices: ["always"] });
  const { id } = await nextAsk();
  await expect(asks.answer(id, "yes")).rejects.toThrow('Answer with one of true, false, "always"');
  await asks.answer(id, false);
  expect(await outcome).toEqual({ answered: true, answer: false });
});

test("a question expires, and is withdrawn when its asker gives up", async () => {
  const { kernel, asks, next, nextAsk } = await watched();
  const giveUp = new AbortController();
  const outcome = (await kernel.service("asks", { signal: giveUp.signal })).ask(SURE);
  const { id } = await nextAsk();
  giveUp.abort();
  await expect(outcome).rejects.toMatchObject({ code: "CANCELLED" });
  expect(await next()).toEqual({ type: "settled", id });
  expect(await asks.ask({ ...SURE, timeoutMs: 1 })).toEqual({ answered: false, reason: "expired" });
});

test("only the owner in person may watch or answer", async () => {
  const { kernel, asks, nextAsk } = await watched();
  asks.ask(SURE).catch(() => {});
  const { id } = await nextAsk();
  for (const origin of [
    { principals: [{ kind: "user", id: "ada", role: "member" }] },
    { labels: ["untrusted"] },
  ] as const) {
    const other = await kernel.service("asks", { origin });
    await expect(other.watch()).rejects.toMatchObject({ code: "CAPABILITY_DENIED" });
    await expect(other.answer(id, true)).rejects.toMatchObject({ code: "CAPABILITY_DENIED" });
  }
});

test("refuses a question of the wrong shape or size, and a plugin's 21st", async () => {
  const { asks, nextAsk } = await watched();
  for (const wrong of [
    null,
    { ...SURE, kind: "essay" },
    { ...SURE, title: "x".repeat(501) },
    { ...SURE, detail: "x".repeat(32_001) },
    { ...SURE, timeoutMs: "soon" },
    { kind: "choice", title: "Which?", choices: [1] },
  ]) {
    await expect(asks.ask(wrong as never)).rejects.toMatchObject({ code: "INVALID_INPUT" });
  }
  for (let i = 0; i < 20; i++) {
    asks.ask(SURE).catch(() => {});
    await nextAsk();
  }
  await expect(asks.ask(SURE)).rejects.toMatchObject({ code: "LIMIT_EXCEEDED" });
});

test("a rule that says to ask follows the answer, however long that takes", async () => {
  const config = { policy: { rules: [{ effect: "ask", capability: "resource.write" }] } };
  const { kernel, asks, next, nextAsk } = await watched({ config });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());

  async function write(answer: boolean | null) {
    const result = kernel.call("write", { path: "a.txt", content: "hi" });
    const { id, detail } = await nextAsk();
    expect(detail).toContain("files wants to create, change and delete files in workspace/a.txt");
    await vi.advanceTimersByTimeAsync(200_000);
    await asks.answer(id, answer);
    await next();
    return result;
  }
  expect(textOf(await write(false))).toContain("The owner was asked and said no");
  expect(textOf(await write(null))).toContain("add to policy.rules");
  expect((await write(true)).isError).toBeFalsy();
});
