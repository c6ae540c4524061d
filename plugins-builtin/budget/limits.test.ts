import { expect, test, vi } from "vitest";
import { homeWith, saying, setClock, start } from "../../tests/billing.ts";
import { contextWith } from "../../tests/support.ts";
import { Books } from "./books.ts";
import { report } from "./report.ts";

test("usage is kept for 400 days", async () => {
  setClock("2027-01-01");
  const { run, usage } = await start((await homeWith({}, () => saying({ prompt_tokens: 1 }))).home);
  for (const day of [1, 2, 402]) {
    vi.setSystemTime(Date.UTC(2027, 0, day));
    await run();
  }
  expect((await usage()).rows.map(({ name }) => name)).toEqual(["2028-02-06", "2027-01-02"]);
});

test("10,000 calls wait for a database that is away, and a report lists 1,000 rows and sums them all", async () => {
  const { ctx } = await contextWith(["service.use:db"]);
  const settings = { users: {}, keepDays: 400 };
  const origin = { principals: [{ kind: "owner" }], labels: [] };
  const db = { connect: () => Promise.reject(new Error("It is away")) };
  const warn = vi.fn();
  const books = new Books({ setTimeout: () => () => {}, log: { warn }, service: () => db }, settings);
  for (let i = 0; i < 10_001; i++) {
    const call = { id: String(i), model: `a/${i % 1001}`, plugin: "p", usage: { input: 1, output: 1 } };
    books.note({ call, origin, time: Date.now() });
    if (i % 5000 === 0) await books.write();
  }
  expect(warn.mock.calls).toEqual([["Usage is not recorded: It is away"]]);

  db.connect = ctx.service("db").connect;
  const { rows, total } = await report({ origin, state: { books, settings } }, "model", 2);
  expect([rows.length, total.calls]).toEqual([1000, 10_000]);
});
