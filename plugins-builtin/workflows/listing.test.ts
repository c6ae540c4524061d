import fs from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { testKernel, writeFiles } from "../../tests/support.ts";

test("workflow list looks through the workflows and the agents once", async () => {
  const kernel = await testKernel();
  writeFiles(kernel.home, {
    "agents/coder/persona.md": "Hello",
    "workflows/a.yaml": { steps: [{ prompt: "Hi", agent: "coder" }] },
    "workflows/b.yaml": { steps: [{ prompt: "Hi", agent: "nobody" }] },
  });
  const listing = vi.spyOn(fs, "readdirSync");
  onTestFinished(() => listing.mockRestore());
  const response = await kernel.fetch("/api/v1/workflow/list", { method: "POST", body: "{}" });
  expect(await response.json()).toMatchObject([
    { name: "a", steps: [{ agent: "coder" }] },
    { name: "b", error: expect.stringContaining("no agent nobody") },
  ]);
  for (const name of ["a.yaml", "coder"])
    expect(listing.mock.results.filter(({ value }) => value.includes?.(name))).toHaveLength(1);
});
