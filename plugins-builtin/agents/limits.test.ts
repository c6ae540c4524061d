import fs from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { testKernel, writeFiles } from "../../tests/support.ts";

const x = (length) => "x".repeat(length);
const times = (length, make) => Array.from({ length }, (_, i) => make(i));

test("an agent may name 500 tools and 500 skills, and have a persona of 64 KB", async () => {
  const kernel = await testKernel();
  const agents = await kernel.service("agents");
  writeFiles(kernel.home, { "agents/a/persona.md": x(64 * 1024) });
  for (const key of ["tools", "skills"]) {
    function naming(count) {
      writeFiles(kernel.home, { "agents/a/agent.yaml": { [key]: times(count, String) } });
      return agents.get("a");
    }
    expect(await naming(500)).toMatchObject({ [key]: times(500, String), persona: x(64 * 1024) });
    await expect(naming(501)).rejects.toThrow(new RegExp(`${key}.*500`));
  }
});

test("the last of 200 rules finds a word in a prompt's first 20,000 characters, and intent goes by 2,000", async () => {
  const routes = [
    ...times(199, (i) => ({ agent: `a${i}`, words: [`w${i}`] })),
    { agent: "judged", intent: "money" },
  ];
  const kernel = await testKernel({ config: { agents: { routes } }, model: [{ text: "1" }] });
  const agents = await kernel.service("agents");
  const routeOf = (length) => agents.route({ prompt: " w198".padStart(length, "x") });
  expect([await routeOf(20_000), await routeOf(20_004)]).toEqual(["a198", "judged"]);
  expect(kernel.modelRequests[0].messages[0].content).toEqual([{ type: "text", text: x(2000) }]);
});

test("agent list looks through the agents' folder once", async () => {
  const kernel = await testKernel();
  for (const id of ["a", "b", "last"]) writeFiles(kernel.home, { [`agents/${id}/persona.md`]: "Hello" });
  const listing = vi.spyOn(fs, "readdirSync");
  onTestFinished(() => listing.mockRestore());
  const listed = await (await kernel.fetch("/api/v1/agent/list", { method: "POST", body: "{}" })).json();
  expect(listed.map(({ id }) => id)).toEqual(["main", "a", "b", "last"]);
  expect(listing.mock.results.filter(({ value }) => value.includes?.("last"))).toHaveLength(1);
});
