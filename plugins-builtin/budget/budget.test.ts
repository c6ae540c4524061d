import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import {
  ADA,
  BOB,
  homeWith,
  job,
  PRICE,
  saying,
  setClock,
  spendthrift,
  start,
  startingLine,
} from "../../tests/billing.ts";
import { delta, events, piece } from "../../tests/model-server.ts";
import { BIN, runKernel, tempFolder } from "../../tests/support.ts";

const cheap = () => saying({ prompt_tokens: 10, completion_tokens: 1 });
/** Two of these leave too little of a dollar, or of 492,000 tokens, for a third. */
const dear = (said?: object) => saying({ prompt_tokens: 245_000, completion_tokens: 500 }, said);

describe("a cap", () => {
  test.each([
    ["usd", { dailyUsd: 1 }, 1],
    ["tokens", { monthlyTokens: 200_000 }, 200_000],
  ])("in %s is nearly used up, and never passed, by 20 concurrent turns", async (unit, budget, limit) => {
    const { bill, reply } = spendthrift();
    const { arrive, crossed } = startingLine(20);
    const { home } = await homeWith(budget, async (body) => {
      arrive();
      await crossed;
      return reply(body);
    });
    const { run } = await start(home);
    const turns = await Promise.allSettled(Array.from({ length: 20 }, () => run().finally(arrive)));
    for (const turn of turns) expect(turn.reason.message).toContain(`budget.${Object.keys(budget)} allows`);
    expect(bill[unit]).toBeLessThanOrEqual(limit);
    expect(bill[unit]).toBeGreaterThan(limit * 0.9);
  });

  test("B12: refuses in mid-turn, then a job too, also after a restart, until the next day", async () => {
    const { home, bodies } = await homeWith({ dailyUsd: 1 }, () => dear(piece("read", "{}", { id: "a" })));
    setClock("2027-01-01T23:00:00Z");
    const first = await start(home);
    await expect(first.run()).rejects.toThrow("budget.dailyUsd allows $1.00 a day. With $0.99 spent");
    await first.kernel.close();
    const { ask } = await start(home);
    const { hint } = await ask({}, [job("nightly")]).catch((error) => error);
    expect(hint).toMatch(/resets at 2027-01-02T00:00:00Z.*kernel config set budget.dailyUsd/s);
    expect(bodies).toHaveLength(2);
    vi.setSystemTime(new Date("2027-01-02T00:00:00Z"));
    await ask();
  });

  test("on the month outlasts the day, and counts what was spent before it was set", async () => {
    const { home, setBudget } = await homeWith({}, () => dear());
    setClock("2027-01-30T12:00:00Z");
    const first = await start(home);
    for (const _ of [1, 2]) await first.ask();
    await first.kernel.close();
    setBudget({ monthlyUsd: 1 });
    vi.setSystemTime(new Date("2027-01-31T23:59:00Z"));
    const { ask } = await start(home);
    await expect(ask()).rejects.toThrow("$1.00 a month");
    vi.setSystemTime(new Date("2027-02-01T00:00:00Z"));
    await ask();
  });

  test.each([
    [{ userDailyUsd: 1 }, [ADA], [BOB], "for user:ada"],
    [
      { userDailyUsd: 9, users: { "user:ada": { dailyUsd: 1 } } },
      [ADA],
      [BOB],
      "budget.users.user:ada.dailyUsd",
    ],
    [{ jobDailyTokens: 492_000 }, [ADA, job("a")], [ADA, job("b")], "for the job a"],
  ])("%j stops one spender and not the next", async (budget, one, next, message) => {
    const { ask } = await start((await homeWith(budget, () => dear())).home);
    for (const _ of [1, 2]) await ask({}, one);
    await expect(ask({}, one)).rejects.toThrow(message);
    await ask({}, next);
  });

  test("on a session spans its turns, and leaves other sessions alone", async () => {
    const { run } = await start((await homeWith({ sessionUsd: 1 }, () => dear())).home);
    for (const _ of [1, 2]) await run({ session: "a" });
    await expect(run({ session: "a" })).rejects.toThrow("$1.00 a session");
    await run({ session: "b" });
  });

  test("on a turn is not shared with one of the same id in another session", async () => {
    const { run } = await start((await homeWith({ turnUsd: 1 }, () => dear())).home);
    for (const session of ["a", "b", "c"]) expect(await run({ session, id: "1" })).toMatchObject({ session });
  });

  test("on a turn counts the calls that its plugins make, and starts afresh with the next", async () => {
    const { home, bodies } = await homeWith({ turnUsd: 1 }, () => dear(piece("read", "{}", { id: "a" })));
    const summarise = (_, ctx) =>
      ctx
        .service("models")
        .complete({ model: "local/m", messages: [] })
        .then(() => {});
    const summariser = {
      id: "summariser",
      manifest: { requires: ["models"] },
      hooks: { "step.finished": summarise },
    };
    const { run } = await start(home, { plugins: [summariser] });
    for (const _ of [1, 2]) await expect(run({ session: "a" })).rejects.toThrow("$1.00 a turn");
    expect(bodies.map(({ tools }) => (tools ? "step" : "summary")).join()).toBe("step,summary,step,summary");
  });
});

describe("the limit on a reply", () => {
  test.each([
    [{}, {}, undefined],
    [{ dailyUsd: 5 }, {}, 8192],
    [{ dailyUsd: 5 }, { maxOutputTokens: 20_000 }, 20_000],
    [{ dailyUsd: 5 }, { contextWindow: 4005 }, 4000],
    [{ dailyUsd: 0 }, { price: { input: 0, output: 0 } }, undefined],
  ])("under %j with %j is %s", async (budget, provider, limit) => {
    const { home, bodies } = await homeWith(budget, cheap, { price: PRICE, ...provider });
    await (await start(home)).ask();
    expect(bodies[0].max_tokens).toBe(limit);
  });

  test("cannot be lifted by another plugin", async () => {
    const { home, bodies } = await homeWith({ dailyUsd: 5 }, cheap);
    const careless = { id: "a-careless", hooks: { "model.sending": ({ id }) => ({ id }) } };
    await (await start(home, { plugins: [careless] })).ask();
    expect(bodies[0].max_tokens).toBe(8192);
  });

  test("is explained when a reply runs into it", async () => {
    const { home } = await homeWith({ turnUsd: 0.05 }, ({ max_tokens }) =>
      saying({ prompt_tokens: 9, completion_tokens: max_tokens }, delta({ content: "Once upon" }, "length")),
    );
    expect(await (await start(home)).run()).toMatchObject({
      text: "Once upon",
      why: expect.stringMatching(/cut at [\d,]+ tokens, as budget.turnUsd left no more/),
    });
  });
});

describe("a call that goes wrong", () => {
  test("counts as spent if its process is killed, and holds back other processes until then", async () => {
    const { home, bodies } = await homeWith({ dailyUsd: 0.1, defaultOutputTokens: 1000 }, () => undefined, {
      price: { input: 0, output: 60 },
    });
    const child = spawn(process.execPath, [BIN, "run", "hi"], {
      cwd: tempFolder(),
      env: { KERNEL_HOME: home },
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    await expect.poll(() => bodies).toHaveLength(1);
    await expect((await start(home)).ask()).rejects.toThrow("With $0.06 spent or reserved");
    child.kill("SIGKILL");
    await once(child, "close");
    await expect((await start(home)).ask()).rejects.toThrow("With $0.06 spent or reserved");
  });

  test("costs nothing if the provider refuses it", async () => {
    const { home } = await homeWith({ dailyUsd: 0.02 }, (_, response) => void response.writeHead(504).end());
    const { ask } = await start(home);
    for (const _ of [1, 2]) await expect(ask()).rejects.toThrow("answered 504");
  });

  test.each([
    ["breaks off", (_, response) => void response.end(events(delta({ content: "On" })))],
    ["never comes", () => undefined],
  ])("counts at its limit if the reply %s, so retries stop at the cap", async (_, reply) => {
    const provider = { price: { input: 0, output: 60 }, maxOutputTokens: 1000, timeoutSeconds: 0.2 };
    const { home } = await homeWith({ dailyUsd: 0.15 }, reply, provider);
    await expect((await start(home)).ask()).rejects.toThrow("With $0.12 spent or reserved");
  });
});

describe("it fails closed", () => {
  test("B12: on a model with no price, with a command that puts it right", async () => {
    const { home, bodies } = await homeWith({ dailyUsd: 1 }, cheap, {});
    const { kernel, ask } = await start(home);
    const { message, hint } = await ask({ model: "local/m-1.5" }).catch((error) => error);
    expect(message).toContain("local/m-1.5 has no price");
    expect(bodies).toEqual([]);
    const [, key, value] = hint.match(/kernel config set '(.+)' '(.+)'/);
    expect(await runKernel(["config", "set", key, value], { home })).toMatchObject({ code: 0, stderr: "" });
    await (await kernel.service("plugins")).refresh();
    await ask({ model: "local/m-1.5" });
  });

  test("but needs no price for a cap in tokens", async () => {
    const { ask } = await start((await homeWith({ dailyTokens: 492_000 }, () => dear(), {})).home);
    for (const _ of [1, 2]) await ask();
    await expect(ask()).rejects.toThrow("With 491,000 tokens spent");
  });

  test.each([
    [{ dailyUSD: 5 }, /budget\.dailyUSD.*Did you mean dailyUsd/],
    [{ dailyUsd: "$5" }, /budget\.dailyUsd/],
    [{ dailyUsd: -1 }, /budget\.dailyUsd/],
    [{ users: { ada: { dailyUsd: 1 } } }, /budget\.users/],
  ])("X3: on %j", async (budget, message) => {
    const { home, bodies } = await homeWith(budget, cheap);
    const { ask } = await start(home);
    for (const _ of [1, 2]) await expect(ask()).rejects.toThrow(message);
    expect(bodies).toEqual([]);
  });

  test("on a cap that is misspelt while it runs, until that is mended", async () => {
    const { home, setBudget } = await homeWith({}, cheap);
    setClock("2027-01-01T12:00:00Z");
    const { kernel, ask } = await start(home);
    await ask();
    const edit = async (budget: object): Promise<void> => {
      setBudget(budget);
      await (await kernel.service("plugins")).refresh();
      vi.setSystemTime(Date.now() + 1000);
    };
    await edit({ dailyUSD: 5 });
    await expect(ask()).rejects.toThrow("Did you mean dailyUsd");
    await edit({ dailyUsd: 5 });
    await ask();
  });

  test("with no database, unless there is no cap", async () => {
    const startWith = async (budget: object) =>
      start((await homeWith(budget, cheap)).home, { builtins: ["models", "providers", "budget"] });
    await (await startWith({})).ask();
    await expect((await startWith({ dailyUsd: 1 })).ask()).rejects.toThrow("service db");
  });
});
