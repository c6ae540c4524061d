import { callApi, Incremental, stageContent, turnKeysOf, wordsOf } from "agent-kernel/sdk";
import fc from "fast-check";
import { expect, test } from "vitest";

test("an opening quote that is never closed ends at the next, so no line is searched again and again", () => {
  expect(wordsOf("„a „b c“")).toEqual(["„a", "b c"]);
  expect(wordsOf("„ ".repeat(200_000))).toHaveLength(200_000);
});

test("an API's JSON may start with a byte order mark", async () => {
  const request = async () => ({ status: 200, headers: {}, body: [Buffer.from('\ufeff{"a":1}')] });
  expect((await callApi({ network: { request } }, { url: "http://127.0.0.1" })).json).toEqual({ a: 1 });
});

test("a staged file's name does not start with a dot, even once it is cut", async () => {
  const done = async () => {};
  const ctx = { dataDir: "", resources: { write: done, delete: done }, stageFile: async (file) => file };
  const rest = "a".repeat(49);
  expect((await stageContent(ctx, `report.${rest}`, "")).filePath.split("/").at(-1)).toBe(rest);
});

test("what is worked out step by step is what would be worked out afresh, whatever becomes of the history", () => {
  const change = fc.record({
    keep: fc.nat(6),
    replaced: fc.nat(12),
    added: fc.array(fc.boolean(), { maxLength: 3 }),
    variant: fc.constantFrom("a", "a", "b"),
  });
  const property = fc.property(fc.array(change), (changes) => {
    const texts = new Incremental();
    let [history, count] = [[], 0];
    for (const { keep, replaced, added, variant } of changes) {
      const fresh = added.map((isFrozen) => (isFrozen ? Object.freeze({ n: count++ }) : { n: count++ }));
      history = [...history.slice(0, keep), ...fresh];
      if (replaced < history.length) history[replaced] = Object.freeze({ n: count++ });
      for (const message of history) if (!Object.isFrozen(message)) message.n = count++;
      const extend = (list = [], more) => (list.push(...more.map(({ n }) => variant + n)) ? list : []);
      expect(texts.over(history, extend, variant)).toEqual(history.map(({ n }) => variant + n));
    }
  });
  fc.assert(property, { seed: 1 });
});

test("a step pays only for the messages that are new", () => {
  const [sizes, history, seen] = [new Incremental(), [], []];
  for (let step = 0; step < 3; step++) {
    history.push(Object.freeze({}), Object.freeze({}));
    sizes.over(history, (_, added) => seen.push(added.length));
  }
  expect(seen).toEqual([2, 2, 2]);
});

test("each turn above a call has a key, which a turn with its id in another session does not share", () => {
  const keysOf = (...labels) => turnKeysOf({ labels });
  const [outer] = keysOf("session:a", "turn:1");
  expect(keysOf("session:a")).toEqual([]);
  expect(keysOf("session:b", "turn:1")).toEqual([expect.not.stringContaining(outer)]);
  expect(keysOf("session:a", "turn:1", "delegated", "session:b", "turn:2")).toEqual([
    outer,
    ...keysOf("session:b", "turn:2"),
  ]);
  expect(keysOf("session:a", "turn:1", "session:b")).toEqual([outer, ...keysOf("session:b", "turn:1")]);
});
