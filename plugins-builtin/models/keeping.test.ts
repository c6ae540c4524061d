import { expect, test } from "vitest";
import { keep } from "./keeping.ts";

test("a full shelf makes room, and a store that fails is only logged", async () => {
  const kept = new Set(["a/1", "a/2", "a/3"]);
  const warnings = [];
  const store = {
    keys: async () => [...kept],
    set: async (key) => kept.add(key),
    delete: async (key) => kept.delete(key),
  };
  const ctx = { state: { own: { store, log: { warn: (text) => warnings.push(text) } } } };
  await keep(ctx, { prefix: "a/", most: 2 }, "a/new", "text");
  expect([...kept]).toEqual([expect.any(String), "a/new"]);

  store.set = () => Promise.reject(new Error("It is full"));
  await keep(ctx, { prefix: "a/", most: 2 }, "a/other", "text");
  expect(warnings).toEqual(["A model's reply was not kept: It is full"]);
});
