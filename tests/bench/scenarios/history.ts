import assert from "node:assert/strict";
import path from "node:path";
import { createKernel, type Kernel } from "agent-kernel";
import { type Message, textOf } from "agent-kernel/sdk";
import { writeFiles } from "agent-kernel/testing";
import { timeKernel } from "../child.ts";
import { eventsOf, serve } from "../loopback.ts";
import { interleave, type Pair, type Row, type Scenario } from "../samples.ts";

const SESSION_LENGTH = 1000;
const VOCABULARY = 30_000;
const NEEDLE = "The door code is 4711. 门的密码写在冰箱上。";
/** Two words of one message, its Chinese, a word of most messages, two common words, and a rare one. */
const QUERIES = ["door code", "密码", "w1", "w2 w7", "w900"];
const STEPS = 20;

const count = (number: number): string => number.toLocaleString("en");

/** Each figure is compared with the same at a tenth of the size. */
export const history: Scenario = async (folder, { repeats, messages }) => {
  const model = await serve("text/event-stream", (body) => eventsOf(replyTo(JSON.parse(String(body)))));
  const local = { baseUrl: `${model.url}/v1`, contextWindow: 128_000 };
  const config = { agent: { model: "local/m" }, models: { providers: { local } } };

  async function compare(name: string, size: number, prepare: Preparation): Promise<Row> {
    const kernels: Kernel[] = [];
    async function sideOf(size: number): Promise<() => Promise<number>> {
      const home = path.join(folder, `${prepare.name}-${size}`);
      writeFiles(home, { "config.yaml": config });
      const kernel = await createKernel({ home, workspace: path.join(folder, "workspace"), watch: false });
      kernels.push(kernel);
      return prepare(kernel, size);
    }
    try {
      const sides: Pair<() => Promise<number>> = {
        kernel: await sideOf(size),
        bare: await sideOf(size / 10),
      };
      // The first search makes the index, and the first turn compacts the session.
      await interleave(1, sides);
      const baseline = `the same with ${count(size / 10)}`;
      return {
        name: name.replace("N", count(size)),
        unit: "ms",
        baseline,
        ...(await interleave(repeats, sides)),
      };
    } finally {
      await Promise.all(kernels.map((kernel) => kernel.close()));
    }
  }

  writeFiles(path.join(folder, "workspace"), { "note.txt": "A note." });
  try {
    return [
      await compare("search of N messages", messages, searching),
      await compare("cold `kernel run` in a session of N messages", messages / 100, resuming),
      await compare("a step, beside N sessions", messages / 100, stepping),
    ];
  } finally {
    model.close();
  }
};

/** Fills a kernel's home, and gives what takes one sample. */
type Preparation = (kernel: Kernel, size: number) => Promise<() => Promise<number>>;

async function searching(kernel: Kernel, size: number): ReturnType<Preparation> {
  const said = talk();
  await store(kernel, "oldest", [{ role: "user", content: [{ type: "text", text: NEEDLE }] }]);
  for (let made = 0; made < size; made += SESSION_LENGTH)
    await store(kernel, `s${made}`, said(Math.min(SESSION_LENGTH, size - made)));
  const tools = await kernel.service("tools");
  return async () => {
    const start = performance.now();
    for (const [index, query] of QUERIES.entries()) {
      const found = textOf(await tools.call("session_search", { query }));
      assert.ok(found.includes(index < 2 ? "4711" : query.slice(-2)), `${query} gave: ${found}`);
    }
    return (performance.now() - start) / QUERIES.length;
  };
}

async function resuming(kernel: Kernel, size: number): ReturnType<Preparation> {
  await store(kernel, "long", talk()(size));
  await kernel.close();
  return async () => {
    const { ms, stdout } = await timeKernel(
      ["run", "And now?", "--session", "long"],
      kernel.home,
      kernel.home,
    );
    assert.equal(stdout.trim(), "Done.");
    return ms;
  };
}

async function stepping(kernel: Kernel, size: number): ReturnType<Preparation> {
  const said = talk();
  for (let made = 0; made < size; made++) await store(kernel, `s${made}`, said(4));
  const agent = await kernel.service("agent");
  return async () => {
    const start = performance.now();
    assert.equal((await agent.run({ prompt: "Work" })).steps, STEPS);
    return (performance.now() - start) / STEPS;
  };
}

async function store(kernel: Kernel, name: string, messages: Message[]): Promise<void> {
  const sessions = await kernel.service("sessions");
  const lock = await sessions.lock((await sessions.open({ name })).id);
  for (let at = 0; at < messages.length; at += SESSION_LENGTH)
    await sessions.append(lock, messages.slice(at, at + SESSION_LENGTH));
  await sessions.unlock(lock);
}

/** Messages of 20 words, the same on every run. As in a language, the nth word is n times rarer than the first. */
function talk(): (length: number) => Message[] {
  let seed = 1;
  function word(): string {
    seed = (seed * 48_271) % 2_147_483_647;
    return `w${Math.floor(VOCABULARY ** (seed / 2_147_483_647))}`;
  }
  return (length) =>
    Array.from({ length }, (_, i) => ({
      role: i % 2 ? "assistant" : "user",
      content: [{ type: "text", text: Array.from({ length: 20 }, word).join(" ") }],
    }));
}

function replyTo({ messages }: { messages: { role: string; content: unknown }[] }): object {
  const step = messages.filter(({ role }) => role === "assistant").length + 1;
  if (step >= STEPS || messages.find(({ role }) => role === "user")?.content !== "Work")
    return { content: "Done." };
  const call = { name: "read", arguments: JSON.stringify({ path: "note.txt", limit: step }) };
  return { tool_calls: [{ index: 0, id: `call_${step}`, type: "function", function: call }] };
}
