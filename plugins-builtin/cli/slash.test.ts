import { expect, test } from "vitest";
import { watchIntervals } from "../../tests/deadlines.ts";
import { testKernel } from "../../tests/support.ts";

/** Runs lines as a chat does. `cli` serves only plugins that run in process. */
async function slashWith(command) {
  const talk = {
    id: "talk",
    manifest: { capabilities: ["service.use:commands"] },
    provides: { talk: (ctx) => ({ run: (line) => ctx.service("commands").run(line) }) },
    contributes: { commands: [{ path: ["it"], faces: ["slash"], ...command }] },
  };
  return (await (await testKernel({ objects: [talk] })).service("talk")).run;
}

test("a chat gets the last 12,000 characters of a command's output", async () => {
  const run = await slashWith({
    input: { type: "object", properties: { count: { type: "integer" } } },
    run: ({ count }) => "z".padStart(count, "a"),
    render: (out) => ({ out }),
  });
  expect(await run("talk it --count 12000")).toBe("z".padStart(12_000, "a"));
  expect(await run("talk it --count 12001")).toBe(`…${"z".padStart(12_000, "a")}`);
});

test("a stream that does not end is read for 10 s", async () => {
  let isSilent = false;
  const run = await slashWith({
    async *run(_, ctx) {
      yield "So far";
      isSilent = true;
      await new Promise((resolve) => ctx.onClose(resolve));
    },
  });
  const timers = watchIntervals();
  const shown = run("talk it");
  await expect.poll(() => isSilent).toBe(true);
  await timers.pass(10_000);
  expect(await shown).toBe("So far");
});

test("its help has a slash in the usage and the example, and leaves other words alone", async () => {
  const run = await slashWith({ description: "Ask the kernel why", example: "kernel talk it", run() {} });
  expect(await run("talk it --help")).toMatch(
    /^Ask the kernel why\s+Usage: \/talk it.*Example:\s+\/talk it/s,
  );
});
