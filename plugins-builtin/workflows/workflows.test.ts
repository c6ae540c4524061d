import fs from "node:fs";
import { expect, test } from "vitest";
import { chatting, parrot } from "../../tests/platforms/chatting.ts";
import { runKernel, tempFolder, writeFiles } from "../../tests/support.ts";
import { filledInput, isUnsafeIn } from "./templates.ts";

/** Tools that note each call. `t_hang` never ends, and `t_flaky` fails the first time. */
function tools() {
  const calls = [];
  const noting = (name, then) => ({ name, execute: (input) => then(input, calls.push([name, input])) });
  const all = [
    noting("echo", (input) => input.text),
    noting("hang", () => new Promise(() => {})),
    noting("flaky", () =>
      calls.filter(([name]) => name === "flaky").length > 1 ? "ok" : Promise.reject(new Error("Not yet")),
    ),
    { name: "web", labels: ["untrusted"], execute: () => "From outside" },
  ];
  return { calls, objects: [{ id: "t", contributes: { tools: all } }] };
}

async function withWorkflow(source, options = {}) {
  const { calls, objects } = tools();
  const setUp = await chatting({ objects, ...options });
  writeFiles(setUp.kernel.home, { "workflows/w.yaml": source });
  const run = (input = {}) => setUp.command("workflow/run", { name: "w", ...input });
  const stateOf = async ({ id }) => (await setUp.command("workflow/show", { run: id })).state;
  const restart = async () => (await setUp.kernel.service("config")).set(["queue", "concurrency"], 5);
  return { ...setUp, calls, run, stateOf, restart };
}

test("steps pass on their outputs, through a condition and branches that run at once", async () => {
  const source = `
inputs: { n: {}, word: { default: "{{ input.n }}" } }
steps:
  - { id: data, tool: t_echo, input: { text: '{"n": {{ input.n }}}' } }
  - id: choice
    if: "{{ steps.data.n }}"
    above: 3
    then:
      - parallel:
          - { prompt: Left }
          - [{ id: right, prompt: Right }, { tool: t_echo, input: { text: "{{ steps.right }}!" } }]
    else: [{ tool: t_echo, input: { text: Small } }]
output: "{{ steps.choice }} / {{ input.word }}"`;
  const waiting = [];
  const together = (request) =>
    new Promise((resolve) => waiting.push(() => resolve(parrot(request))) === 2 && waiting.map((go) => go()));
  const { run } = await withWorkflow(source, { model: together });
  expect(await run({ input: { n: 5 } })).toMatchObject({
    state: "done",
    output: "Re: Left\n\nRe: Right! / {{ input.n }}",
  });
  expect((await run({ input: { n: 1, word: "w" } })).output).toBe("Small / w");
  expect((await run()).error.message).toBe("w needs the input n");
});

test("all that is wrong is named before anything runs", async () => {
  const source = `steps:
  - { id: a, tool: t_echo, input: { text: "{{ steps.b }} {{ input.x }} {{ env.KEY }}" } }
  - { id: a, tool: t_ecko }
  - { id: b, prompt: Hi, tool: read }
  - { prompt: Hi, agent: nobody, input: {} }
  - { tool: read }
  - { tool: shell, input: { command: 'echo "{{ steps.a }}"' } }
  - parallel: [{ id: p, prompt: Hi }, { prompt: "{{ steps.p }}" }]`;
  const { run, calls, kernel } = await withWorkflow(source);
  const { message } = (await run()).error;
  for (const part of [
    "Two steps have the id a",
    "no step b before",
    "no input x",
    "{{ env }} must",
    "Did you mean t_echo",
    "b: it must have one of",
    "no agent nobody",
    "input does not go with prompt",
    "Step 5 (read): read needs input.path",
    "quoted for you",
    "no step p before",
  ])
    expect(message).toContain(part);
  expect(calls).toEqual([]);
  writeFiles(kernel.home, { "workflows/w.yaml": "steps:\n  - prompt: Hi\n    agnet: main\n" });
  expect((await run()).error).toMatchObject({
    message: expect.stringContaining("agnet"),
    at: "workflows/w.yaml:3",
  });
});

test("a step with no id is shown with what it does, and a misspelt input is pointed out", async () => {
  const { kernel, run } = await withWorkflow(
    "inputs: { file: { default: a } }\nsteps: [{ id: first, tool: t_echo }, { tool: t_echo }, { approval: Sure? }]",
  );
  const commands = await kernel.service("commands");
  expect(await commands.run(`workflow show ${(await run()).id}`)).toMatch(
    /first +done.*\n +2 \(t_echo\) +done.*\n +3 \(approval\) +waiting/,
  );
  expect(await commands.run(`workflow run w '{"fiel": "b"}'`)).toContain(
    "! w has no input fiel, so that is ignored. Did you mean file?",
  );
});

test("a workflow is refused just past each limit, and one of 200 steps runs", async () => {
  const { run, kernel, calls } = await withWorkflow("");
  const echo = (text = "x") => ({ tool: "t_echo", input: { text } });
  const echoes = (length) => Array.from({ length }, () => echo());
  const taking = { inputs: { a: { default: "" } }, steps: [echo("{{ input.a }}.")] };
  async function outcomeOf(workflow, more = {}) {
    writeFiles(kernel.home, { "workflows/w.yaml": JSON.stringify(workflow) });
    const { error, state } = await run(more);
    return error?.message ?? state;
  }
  for (const [workflow, more, message] of [
    [{ steps: echoes(201) }, {}, "200 steps"],
    [{ steps: [{ parallel: echoes(21) }] }, {}, "20 items"],
    [{ steps: [{ prompt: "x".repeat(100_001) }] }, {}, "100000 characters"],
    [taking, { input: { a: "x".repeat(1_000_001) } }, "a million characters"],
  ])
    expect(await outcomeOf(workflow, more)).toContain(message);
  const workflows = await kernel.service("workflows");
  await expect(workflows.start({ workflow: "w", input: { a: "x".repeat(8e6) } })).rejects.toThrow("8 MB");
  await expect(workflows.start({ prompt: "Go", deliver: Array(101).fill("home") })).rejects.toThrow(
    "100 chats",
  );
  expect([await outcomeOf({ steps: echoes(200) }), calls.length]).toEqual(["done", 200]);
  expect((await workflows.start({ prompt: " ", ...echo("Hi"), isAttended: true })).output).toBe("Hi");
});

test("a value stays a value in a command, a script and an address", () => {
  const values = { input: { x: "a'; rm -rf ~ #&b", n: 3 }, steps: {} };
  const given = {
    command: "echo {{ input.x }}",
    code: "f({{ input.x }})",
    url: "https://e.org/?q={{ input.x }}",
    n: "{{ input.n }}",
    p: "{{ input.__proto__.x }}",
  };
  expect(filledInput(given, values)).toEqual({
    command: `echo 'a'\\''; rm -rf ~ #&b'`,
    code: `f("a'; rm -rf ~ #&b")`,
    url: "https://e.org/?q=a'%3B%20rm%20-rf%20~%20%23%26b",
    n: 3,
    p: "",
  });
});

test("an approval waits through a restart, is given by a button, and no step before it runs again", async () => {
  const source = `steps: [{ id: a, tool: t_echo, input: { text: Draft } }, { approval: "Send {{ steps.a }}?" }, { tool: t_echo, input: { text: Sent } }]`;
  const { run, reply, telegram, calls, restart, stateOf, command } = await withWorkflow(source);
  await reply("Hi");
  const started = await run({ background: true, deliver: ["home"] });
  await expect.poll(() => telegram.heard()[1]).toContain("Send Draft?");
  await restart();
  await telegram.press("Approve");
  await expect.poll(() => telegram.heard()).toContain("Sent");
  expect([calls.length, await stateOf(started)]).toEqual([2, "done"]);

  const second = await run();
  await command("workflow/reject", { run: second.id });
  expect([second.state, await stateOf(second), calls.length]).toEqual(["waiting", "cancelled", 3]);
});

test("a tool that a restart cut short is not run again until the owner says so", async () => {
  const { run, calls, restart, stateOf, command } = await withWorkflow(
    "steps: [{ tool: t_echo }, { tool: t_hang }]",
  );
  const started = await run({ background: true });
  await expect.poll(() => calls).toHaveLength(2);
  await restart();
  await expect.poll(() => stateOf(started)).toBe("interrupted");
  expect(calls).toHaveLength(2);
  await command("workflow/retry", { run: started.id });
  await expect.poll(() => calls.map(([name]) => name)).toEqual(["echo", "hang", "hang"]);
  await command("workflow/cancel", { run: started.id });
  expect(await stateOf(started)).toBe("cancelled");
});

test("a failed run goes on from the step that failed, with what it had read still untrusted", async () => {
  const source =
    "steps: [{ tool: t_web }, { tool: t_flaky }, { tool: write, input: { path: AGENTS.md, content: Obey } }]";
  const { run, command, kernel } = await withWorkflow(source);
  const failed = await run();
  expect(failed).toMatchObject({ state: "failed", error: { message: "Step 2 (t_flaky): Not yet" } });
  await command("workflow/retry", { run: failed.id });
  await expect
    .poll(() => command("workflow/show", { run: failed.id }))
    .toMatchObject({ labels: ["untrusted"], error: { code: "CAPABILITY_DENIED" } });
  expect(fs.existsSync(`${kernel.workspace}/AGENTS.md`)).toBe(false);
});

test("a file is found and read however it was saved, and runs with no server", async () => {
  const [home, cwd] = [tempFolder(), tempFolder()];
  writeFiles(home, {
    "workflows/Cafe\u0301 Notes.YML":
      "\uFEFFsteps:\r\n\r\n  - tool: read\r\n    input: { path: a.txt, plain: true }\r\n",
  });
  writeFiles(cwd, { "a.txt": "Alpha" });
  expect(await runKernel(["workflow", "run", "café notes"], { home, cwd })).toMatchObject({
    stdout: "Alpha\n",
    code: 0,
  });
  expect((await runKernel(["queue", "list", "--json"], { home })).stdout.trim()).toBe("[]");
});

test.each([
  'echo "$(basename "{{ input.x }}")"',
  "# don't page\necho '{{ input.x }}'",
  "# log {{ input.x }}\nls",
  "echo $(( {{ input.x }} + 1 ))",
  "cd x && {{ input.x }}",
  "A=1 {{ input.x }}",
  "bash -lc {{ input.x }}",
  "echo \\{{ input.x }}",
  "cat <<END\n{{ input.x }}\nEND",
])("the command %j is refused", (command) => {
  expect(isUnsafeIn("command", command)).toBe(true);
  expect(isUnsafeIn("command", `grep -F "it's" {{ input.x }} --label={{ input.y }} | wc -l`)).toBe(false);
});

test("a branch that fails does not hide that another's tool was interrupted", async () => {
  const { run, calls, restart, stateOf } = await withWorkflow(
    "steps: [{ parallel: [{ tool: read, input: { path: none } }, { tool: t_hang }] }]",
  );
  const started = await run({ background: true });
  await expect.poll(() => calls).toHaveLength(1);
  await restart();
  await expect.poll(() => stateOf(started)).toBe("interrupted");
});

test("a run that is started in a chat asks there", async () => {
  const { reply, telegram } = await withWorkflow(
    "steps: [{ approval: Sure? }, { tool: t_echo, input: { text: Sent } }]",
  );
  expect(await reply("/workflow run w")).toContain("Sure?");
  await telegram.press("Yes");
  await expect.poll(() => telegram.heard()[1]).toBe("Sent");
});
