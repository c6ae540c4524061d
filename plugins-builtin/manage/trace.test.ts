import { expect, test } from "vitest";
import { loopbackServer, runKernel, testKernel } from "../../tests/support.ts";
import { calling, ownerOf } from "../../tests/working.ts";

test("a trace shows one turn's model calls, tools, files, hosts, decisions and cost", async () => {
  const site = await loopbackServer((_, response) => response.end("page"));
  const kernel = await testKernel({
    config: { models: { providers: { test: { price: { input: 1000, output: 2000 } } } } },
    files: { ".env": "", "a.txt": "" },
    model: [
      ...[
        calling("web_fetch", { url: site.url }),
        calling("read", { path: ".env" }),
        calling("read", { path: "../out" }),
      ],
      ...[
        calling("write", { path: "b.txt", content: "" }),
        { text: "Done" },
        calling("read", { path: "a.txt" }),
        { text: "Later" },
      ],
    ],
  });
  await (await kernel.service("plugins")).grant("web", `network.fetch:${site.host}`);
  await ownerOf(kernel, [true]);
  const agent = await kernel.service("agent");
  const { usage } = await agent.run({ prompt: "Go", session: "first" });
  await agent.run({ prompt: "Again" });
  const trace = async (...args) => (await runKernel(["trace", ...args], { home: kernel.home })).stdout;

  const first = JSON.parse(await trace("--session", "first", "--json"));
  expect(first).toMatchObject({
    ending: "done",
    modelCalls: 5,
    tokens: { input: usage.input, output: usage.output },
    hosts: [site.host],
    files: { read: ["workspace/.env"], written: ["workspace/b.txt"] },
    usd: expect.closeTo((usage.input + 2 * usage.output) / 1000),
  });
  expect(await trace(first.turn.slice(0, 8))).toMatch(
    /model +test\/scripted: \d+ in.*tool +web_fetch.*✓ approved +resource.read:workspace\/.env.*✗ refused .*out.*↳ failed +read.*Cost +\$\d/s,
  );
  expect(await trace()).toMatch(/Read +workspace\/a.txt/);
});

test("a trace leaves out a turn with the same id in another session", async () => {
  const kernel = await testKernel({ model: [{ text: "One" }, { text: "Two" }] });
  for (const session of ["a", "b"])
    await (await kernel.service("agent")).run({ prompt: "Go", session, id: "1" });
  const { stdout } = await runKernel(["trace", "--session", "a", "--json"], { home: kernel.home });
  expect(JSON.parse(stdout)).toMatchObject({ session: "a", modelCalls: 1 });
});
