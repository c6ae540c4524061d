import { expect, test } from "vitest";
import { testKernel } from "../../tests/support.ts";

const times = (length, make) => Array.from({ length }, (_, i) => make(i));

test("a search goes by its first 4,000 characters and 48 words, and gives 200 hits", async () => {
  const search = await (await testKernel()).service("search");
  await search.put({
    space: "s",
    source: "a",
    version: "1",
    passages: times(201, (i) => ({ text: `needle n${i}` })),
  });
  const hitsOf = async (text, more) => (await search.find({ space: "s", text, ...more })).hits.length;
  const afterWords = (count) => [...times(count, (i) => `w${i}`), "needle"].join(" ");
  for (const [text, more, hits] of [
    ["needle".padStart(4000), {}, 10],
    ["needle".padStart(4006), {}, 0],
    [afterWords(47), {}, 10],
    [afterWords(48), {}, 0],
    ["needle", { limit: 200 }, 200],
    ["needle", { limit: 201 }, 200],
    ["needle", { limit: 201, among: "recent" }, 200],
  ])
    expect(await hitsOf(text, more), JSON.stringify([text.length, more])).toBe(hits);
});
