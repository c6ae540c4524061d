import { expect, test } from "vitest";
import { watchIntervals } from "../../tests/deadlines.ts";
import { testKernel } from "../../tests/support.ts";
import { calling, contentOf, ownerOf, resultsSeen } from "../../tests/working.ts";

const running = (kernel) => async (script) => (await kernel.call("code", { script })).content[0].text;

test("a hundred calls cost one step, and the model sees only what the script gives", async () => {
  const files = Object.fromEntries(Array.from({ length: 100 }, (_, i) => [`n/${i}.txt`, `${i}`]));
  const script = `const names = (await tools.glob({ pattern: "*.txt" })).split("\\n");
    const texts = await Promise.all(names.map((path) => tools.read({ path, plain: true })));
    console.log(names.length, "files");
    return { sum: texts.reduce((sum, text) => sum + Number(text), 0) };`;
  const kernel = await testKernel({ files, model: [calling("code", { script }), { text: "Done" }] });
  expect((await (await kernel.service("agent")).run({ prompt: "Add" })).steps).toBe(2);
  expect(resultsSeen(kernel)).toEqual([{ isError: false, text: '100 files\n{"sum":4950}' }]);
  expect((await kernel.call("code", { script: "await tools.list()" })).labels).toEqual(["private"]);
});

test("its calls are judged by the policy, with the labels of what it has read so far", async () => {
  const fetched = [];
  const network = ({ url }) => fetched.push(url) && new Response("page");
  const kernel = await testKernel({ files: { ".env": "KEY", "a.txt": "text" }, network });
  const asked = await ownerOf(kernel);
  const text = await running(kernel)(`
    const attempt = (call) => call.then(() => "allowed", (error) => /CAPABILITY_DENIED/.test(error.message) ? "refused" : error.message);
    console.log(await attempt(tools.read({ path: ".env" })));
    console.log(await attempt(tools.web_fetch({ url: "https://a.example.org" })));
    console.log(await attempt(tools.web_fetch({ url: "https://b.example.org" })));`);
  expect([text, fetched, asked.length]).toEqual([
    "refused\nallowed\nrefused\n",
    ["https://a.example.org/"],
    2,
  ]);
});

test("it cannot call a tool that the turn keeps from the model", async () => {
  const withholding = {
    id: "plan",
    hooks: {
      "turn.preparing": (plan) => ({ ...plan, tools: plan.tools.filter(({ name }) => name !== "write") }),
    },
  };
  const model = [
    calling("code", { script: 'await tools.write({ path: "a", content: "new" })' }),
    { text: "Done" },
  ];
  const kernel = await testKernel({ files: { a: "old" }, objects: [withholding], model });
  await (await kernel.service("agent")).run({ prompt: "Go" });
  expect([resultsSeen(kernel)[0].text, contentOf(kernel, "a")]).toEqual([
    expect.stringContaining("not offered in this turn"),
    "old",
  ]);
});

test("it reaches nothing but tools, and its mistakes and limits are explained", async () => {
  const run = running(await testKernel());
  for (const [script, expected] of [
    ['await globalThis.fetch("https://a.example.org")', "can reach nothing"],
    ['require("fs")', "Use tools.read"],
    ["let x = ;", "unexpected token"],
    ['console.log("so far"); await tools.raed({})', /^so far\n.*Did you mean read\?.*made 1 tool call,/s],
    ['await tools.code({ script: "1" })', "cannot run another"],
    ["await new Promise(() => {})", /never|nothing/],
    ["const all = []; for (;;) all.push(new Uint8Array(1e7))", "128 MB of memory"],
    ["for (;;) await tools.todo({})", "may make 1000 tool calls"],
    ['for (let i = 0; i < 1e5; i++) console.log("line", i)', /^line 0\n.{59000,61000}left out\]\n$/s],
  ])
    expect(await run(script)).toMatch(expected);
});

test("it is stopped after 10 minutes, and what it has printed is kept", async () => {
  const calls = [];
  const tools = [{ name: "hang", execute: () => new Promise((end) => calls.push(end)) }];
  const run = running(await testKernel({ objects: [{ id: "t", contributes: { tools } }] }));
  const timers = watchIntervals();
  const text = run('console.log("so far"); await tools.t_hang({})');
  await expect.poll(() => calls).toHaveLength(1);
  await timers.pass(600_000);
  expect(await text).toMatch(/^so far\n.*ran for over 10 minutes/);
  // Or the kernel would wait for it as it closes.
  calls[0]();
});

test.runIf(process.env.FULL_SIZE)("it is stopped after 10 s of CPU", async () => {
  expect(await running(await testKernel())("for (;;);")).toMatch(/computed for over 10 s/);
});
