import { expect, test } from "vitest";
import { calling, expectLongTurnToFinish, pages, saying, windowed } from "../windowed-model.ts";

test("2,000 steps on an 8,000-token window end with an early instruction still in the request", async () => {
  console.info(await expectLongTurnToFinish(2000));
});

test("200 heartbeats with 20 KB results keep the request flat, with the default settings", async () => {
  const { run, chats } = await windowed({
    window: 1_000_000,
    objects: [pages],
    chat: (step) => (step % 2 ? calling(["book_page", { n: step, bytes: 20_000 }]) : undefined),
  });
  for (let beat = 0; beat < 200; beat++) await run("Anything new?");
  const largest = (bodies) => Math.max(...bodies.map(({ raw }) => raw.length));
  console.info({ first: largest(chats.slice(0, 200)), second: largest(chats.slice(200)) });
  expect(largest(chats.slice(200))).toBeLessThan(largest(chats.slice(0, 200)) * 1.2);
  expect(largest(chats)).toBeLessThan(160_000);
});

const PLUGINS = process.env.FULL_SIZE ? 1000 : 200;

test(`with ${PLUGINS} plugins the first request is at most 6 KB, and each one's tool is found`, async () => {
  const ids = Array.from({ length: PLUGINS }, (_, i) => `p${i}`);
  const plugin = (id, i) => ({
    "tools/stock.js": `export const description = "Counts the stock of warehouse ${i}"; export const execute = () => "${id} is full";`,
  });
  const found = [];
  const { run, chats } = await windowed({
    window: 8000,
    plugins: Object.fromEntries(ids.map((id, i) => [id, plugin(id, i)])),
    chat(step, { messages }) {
      const last = messages.at(-1).content;
      if (step > 1 && step <= PLUGINS + 1) found.push(JSON.parse(last.split("\n")[0]).name);
      if (step <= PLUGINS) return calling(["tool_search", { query: `stock in warehouse ${step - 1}` }]);
      if (step === PLUGINS + 1) return calling(["tool_call", { name: found[177] }]);
      return step === PLUGINS + 2 ? calling([found[3], {}]) : saying(`${messages.at(-3).content}, ${last}`);
    },
  });
  expect(await run("How are the warehouses?")).toMatchObject({ text: "p177 is full, p3 is full" });
  console.info({ firstRequestBytes: Buffer.byteLength(chats[0].raw) });
  expect(Buffer.byteLength(chats[0].raw)).toBeLessThanOrEqual(6000);
  expect(found).toEqual(ids.map((id) => `${id}_stock`));
});
