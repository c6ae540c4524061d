import { expect, test } from "vitest";
import { watchIntervals } from "../../tests/deadlines.ts";
import { testKernel } from "../../tests/support.ts";
import { shown } from "../../tests/working.ts";

const x = (length) => "x".repeat(length);
const times = (length, make) => Array.from({ length }, (_, i) => make(i));

const promptOf = ({ messages }) => messages[0].content[0].text;

test("a task of 100,000 characters is handed on whole, and an answer is cut at 16,000", async () => {
  const kernel = await testKernel({ model: [{ text: x(16_000) }, { text: x(16_001) }] });
  expect(await kernel.text("delegate", { task: x(100_000) })).toBe(x(16_000));
  expect(promptOf(kernel.modelRequests[0]).includes(x(100_000))).toBe(true);
  expect(await kernel.text("delegate", { task: "More" })).toBe(`${x(16_000)}\n[Cut here]`);
});

test("a team may have 20 stages", async () => {
  const teamOf = (count) => ({ stages: times(count, () => ["main"]) });
  const kernel = await testKernel({
    config: { teams: { defined: { long: teamOf(20) } } },
    model: times(20, (i) => ({ text: `Stage ${i + 1}` })),
  });
  expect(await kernel.text("delegate", { task: "Go", team: "long" })).toBe("Stage 20");
  await expect(
    (await kernel.service("config")).set(["teams", "defined", "long"], teamOf(21)),
  ).rejects.toThrow("20");
});

test("a stage in the background is ended after an hour", async () => {
  let reply: (said: object) => void;
  const kernel = await testKernel({
    config: { teams: { defined: { slow: { sequential: ["main"] } } } },
    model: [() => new Promise((resolve) => (reply = resolve))],
  });
  await shown(kernel, "team", "run", "slow", "Go", "--background");
  const timers = watchIntervals();
  const working = shown(kernel, "queue", "work");
  await expect.poll(() => kernel.modelRequests).toHaveLength(1);
  await timers.pass(3_600_000);
  await working;
  reply({ text: "Too late" });
  expect(await shown(kernel, "queue", "list")).toContain("It ran for over 3600 s");
});

test("an agent in a group of 20 catches up on the last 50 messages", async () => {
  const kernel = await testKernel({
    config: { teams: { groups: { g: { agents: ["main", ...times(19, (i) => `a${i}`)] } } } },
    model: [{ text: "Here" }],
  });
  await shown(kernel, "group", "show", "g");
  const db = await (await kernel.service("db")).connect([]);
  const rows = times(50, (position) => ({
    group_id: "agents/g",
    position,
    body: JSON.stringify({ by: "user", text: `Note ${position}` }),
  }));
  await db.insertInto("group_messages").values(rows).execute();
  await shown(kernel, "group", "say", "g", "@main Well?");
  const [, ...heard] = promptOf(kernel.modelRequests[0]).split("\n");
  expect(heard).toEqual([...times(49, (i) => `user: Note ${i + 1}`), "user: @main Well?"]);
});
