import { expect, test } from "vitest";
import { watchIntervals } from "../../tests/deadlines.ts";
import { contextWith } from "../../tests/support.ts";
import { Switchboard } from "./switchboard.ts";

test("a call to other replicas may be 1 MB, and waits 3 s for one that is silent", async () => {
  const { ctx } = await contextWith(["service.use:db"]);
  const switchboard = new Switchboard(ctx, ctx);
  await switchboard.open();
  await ctx.service("db").acquire("replica/silent");
  const ask = (length) => switchboard.ask(ctx, "relay", "x".repeat(length));

  const timers = watchIntervals();
  const answers = ask(1_000_000);
  await timers.pass(3000);
  expect(await answers).toEqual([]);
  await expect(ask(2 ** 20)).rejects.toThrow("may be 1 MB");
});
