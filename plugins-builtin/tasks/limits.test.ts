import { expect, onTestFinished, test, vi } from "vitest";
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

test("adding, showing and advancing a task read only it and those that it comes after", async () => {
  const kernel = await testKernel();
  const task = (action, more) => kernel.text("task", { action, ...more });
  for (const title of ["Unrelated", "First"]) await task("add", { title });
  const parse = vi.spyOn(JSON, "parse");
  onTestFinished(() => parse.mockRestore());
  expect(await task("add", { title: "Second", after: [2] })).toContain("waits for 2");
  await expect(task("update", { id: 3, state: "doing" })).rejects.toThrow("waits for 2");
  await task("update", { id: 2, state: "done" });
  expect(await task("show", { id: 3 })).toMatch(/state +todo\n +after +2/);
  await expect(task("show", { id: 2 ** 40 })).rejects.toThrow("There is no task");
  expect(parse.mock.calls.filter(([text]) => String(text).startsWith('{"id":1,"title"'))).toEqual([]);
});
