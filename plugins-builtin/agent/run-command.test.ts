import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { loopbackServer, runKernel, tempFolder, writeFiles } from "../../tests/support.ts";

const READ = {
  content: "Let me look.",
  tool_calls: [{ function: { name: "read", arguments: '{"path":"a.txt"}' } }],
};

/** A home whose model gives the replies in order, and then repeats the last. */
async function setUp(replies: object[], agent = {}) {
  const bodies = [];
  const { url } = await loopbackServer(async (request, response) => {
    const delta = replies[bodies.push(await json(request)) - 1] ?? replies.at(-1);
    response.end(`data: ${JSON.stringify({ choices: [{ delta, finish_reason: "stop" }] })}\n\n`);
  });
  const [home, cwd] = [tempFolder(), tempFolder()];
  const models = { providers: { local: { baseUrl: url } } };
  writeFiles(home, { "config.yaml": { agent: { model: "local/m", ...agent }, models } });
  writeFiles(cwd, { "a.txt": "forty-two" });
  return { bodies, run: (args: string[], input?: string) => runKernel(args, { home, cwd, input }) };
}

test("stdout holds the answer alone, and the rest goes to stderr", async () => {
  const { run, bodies } = await setUp([READ, { content: "It is 42." }]);
  expect(await run(["run", "What", "is", "it?"])).toEqual({
    stdout: "It is 42.\n",
    stderr: 'Let me look.\n→ read {"path":"a.txt"}\n',
    code: 0,
  });
  expect(bodies[1].messages).toMatchObject([
    {},
    { content: "What is it?" },
    {},
    { content: expect.stringContaining("forty-two") },
  ]);
});

test("a piped prompt goes on with a named session, which session list shows", async () => {
  const { run, bodies } = await setUp([{ content: "ok" }]);
  await run(["run", "one", "--session", "notes"]);
  await run(["run", "--session", "notes", "--model", "local/other"], '["two"]');
  expect(bodies[1]).toMatchObject({
    model: "other",
    messages: [{}, { content: "one" }, { content: "ok" }, { content: '["two"]' }],
  });
  expect(JSON.parse((await run(["session", "list", "--json"])).stdout)).toMatchObject([{ name: "notes" }]);
  expect((await run(["session", "list"])).stdout).toMatch(/main +notes +one\n$/);
});

test("S10: --json gives one event a line, whatever the text holds", async () => {
  const text = "a\u2028b\u2029c\u0000d\n";
  const { stdout } = await (await setUp([{ content: text }])).run(["run", "hi", "--json"]);
  const events = stdout
    .trimEnd()
    .split(/[\n\u2028\u2029]/)
    .map((line) => JSON.parse(line));
  expect(events).toMatchObject([{ type: "started" }, { type: "text", text }, { type: "done", text }]);
});

test("the step limit is a failure, with or without --json", async () => {
  const { run } = await setUp([READ], { maxSteps: 2 });
  expect(await run(["run", "hi"])).toEqual({
    stdout: "",
    stderr: expect.stringContaining("agent.maxSteps"),
    code: 1,
  });
  expect(await run(["run", "hi", "--json"])).toMatchObject({
    stdout: expect.stringContaining("step-limit"),
    code: 1,
  });
});

test("with no model it names the commands that set one up", async () => {
  expect(await runKernel(["run", "hi"])).toEqual({
    stdout: "",
    stderr: expect.stringContaining("kernel config set models.providers.local.baseUrl"),
    code: 1,
  });
});
