import { expect, test } from "vitest";
import { testKernel } from "../../tests/support.ts";

const x = (length) => "x".repeat(length);
const times = (length, make) => Array.from({ length }, (_, i) => make(i));

test("a task and a checklist at their limits are kept whole", async () => {
  const kernel = await testKernel();
  for (let i = 0; i < 100; i++) await kernel.text("task", { action: "add", title: "Earlier" });
  const after = times(100, (i) => i + 1);
  await kernel.text("task", {
    action: "add",
    title: x(300),
    notes: "y".repeat(20_000),
    labels: times(20, (i) => `l${i}`),
    after,
  });
  const sheet = await kernel.text("task", { action: "show", id: 101 });
  for (const part of [x(300), "y".repeat(20_000), "l19", "99, 100"]) expect(sheet).toContain(part);

  await kernel.text("todo", { items: times(100, () => ({ text: x(500) })) });
  expect((await kernel.text("todo", {})).split("\n")).toEqual(Array(100).fill(`[ ] ${x(500)}`));
});
