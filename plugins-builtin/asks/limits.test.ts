import { expect, test } from "vitest";
import { testKernel } from "../../tests/support.ts";
import { describe as describeAction } from "./action.ts";
import { askApproval } from "./approval.ts";

const x = (length) => "x".repeat(length);
const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const ACTION = { plugin: "files", meaning: "write", resource: "a", rule: "A rule asks" };

test("the largest question takes an answer of 64,000 characters", async () => {
  const asks = await (await testKernel()).service("asks");
  const events = (await asks.watch())[Symbol.asyncIterator]();
  const outcome = asks.ask({ kind: "text", title: x(500), detail: x(32_000) });
  const { id } = (await events.next()).value.ask;
  await expect(asks.answer(id, x(64_001))).rejects.toThrow("up to 64000 characters");
  await asks.answer(id, x(64_000));
  expect(await outcome).toEqual({ answered: true, answer: x(64_000) });
});

test("200 questions may be open in all", async () => {
  const asker = (i) => ({
    id: `p${i}`,
    manifest: { capabilities: ["service.use:asks"] },
    provides: {
      [`p${i}`]: (ctx) => ({ ask: () => ctx.service("asks").ask({ kind: "confirm", title: "Sure?" }) }),
    },
  });
  const kernel = await testKernel({ objects: times(11, asker) });
  const events = (await (await kernel.service("asks")).watch())[Symbol.asyncIterator]();
  for (let i = 0; i < 200; i++) {
    (await kernel.service(`p${i % 10}`)).ask().catch(() => {});
    await events.next();
  }
  await expect((await kernel.service("p10")).ask()).rejects.toMatchObject({
    code: "LIMIT_EXCEEDED",
    hint: expect.stringContaining("all together 200"),
  });
});

test("an approval shows 24,000 characters of a change, and says how many more there are", () => {
  const shown = (length) =>
    describeAction({ ...ACTION, detail: { text: x(length) } })
      .split("\n")
      .slice(3);
  expect(shown(24_000)).toEqual([`│ ${x(24_000)}`]);
  expect(shown(24_005)).toEqual([`│ ${x(24_000)}`, "And about 5 more characters, which are not shown."]);
});

test("2,000 approvals are remembered, and old ones make room for new", async () => {
  // Higher than any hash, as the keys of a store that has long been full would be if the lowest went first.
  const kept = new Set(times(1999, (i) => `approved/z${i}`));
  const store = {
    get: async (key) => kept.has(key),
    keys: async () => [...kept].sort(),
    set: async (key) => kept.add(key),
    delete: async (key) => kept.delete(key),
  };
  const ctx = { store, state: { ask: async () => ({ answered: true, answer: "session" }) } };
  const sizes = new Set();
  for (let i = 0; i < 20; i++) {
    await askApproval({ ...ACTION, origin: { labels: [`session:${i}`], principals: [] } }, ctx);
    sizes.add(kept.size);
  }
  expect([...sizes]).toEqual([2000]);
  expect([...kept].filter((key) => !key.includes("z")).length).toBeGreaterThan(10);
});
