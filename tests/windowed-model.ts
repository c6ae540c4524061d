// A Chat Completions server with a context window, which refuses what real ones do.
import { text as readText } from "node:stream/consumers";
import { expect } from "vitest";
import { type Answer, delta, piece, refusing, sse } from "./model-server.ts";
import { loopbackServer, testKernel } from "./support.ts";

export const saying = (content: string) => sse(delta({ content }, "stop"));
/** Each call is `[name, input]`. */
export const calling = (...calls) =>
  sse(
    ...calls.map(([name, input], index) => piece(name, JSON.stringify(input), { index, id: `c${index}` })),
    delta({}, "tool_calls"),
  );

interface Options {
  /** What the config says, and what the server takes, at 3.5 bytes a token. */
  window?: number;
  takes?: number;
  /** With a window, few by default, so that its arithmetic does not change with each new built-in tool. */
  toolBytes?: number;
  /** The answer to the conversation's request with this number, from 1. */
  chat?: (step: number, body) => Answer;
  summary?: (body) => Answer;
  config?;
  [forTheKernel: string]: unknown;
}

/** A kernel whose model is such a server. `chats` and `summaries` are the requests that it has accepted. */
export async function windowed(options: Options = {}) {
  const { window, takes = window, chat, summary, config, toolBytes = window && 1500, ...rest } = options;
  const [chats, summaries, refused] = [[], [], []];
  const { url } = await loopbackServer(async (request, response) => {
    const raw = await readText(request);
    const body = { ...JSON.parse(raw), raw };
    const isSummary = body.messages[0].content.startsWith("You keep the notes");
    const fault = faultIn(body, takes);
    (fault ? refused : isSummary ? summaries : chats).push(body);
    const given = isSummary ? () => summary?.(body) : () => chat?.(chats.length, body);
    const answer = fault ? refusing(400, fault) : (given() ?? saying(isSummary ? "Work went on." : "ok"));
    if (typeof answer === "string") response.end(answer);
    else answer(response);
  });
  const local = { baseUrl: `${url}/v1`, contextWindow: window, ...config?.local };
  const { local: _, ...sections } = config ?? {};
  const kernel = await testKernel({
    ...rest,
    config: {
      memory: { nudge: false },
      ...sections,
      context: { toolBytes, ...config?.context },
      agent: { model: "local/big", maxSteps: 5000, ...config?.agent },
      models: { retry: { attempts: 1 }, providers: { local }, ...config?.models },
    },
  });
  const agent = await kernel.service("agent");
  async function run(prompt: string, session = "s") {
    const events = [];
    for await (const event of await agent.stream({ prompt, session })) events.push(event);
    return {
      ...events.at(-1),
      notices: events.filter(({ type }) => type === "notice").map(({ text }) => text),
    };
  }
  async function stored() {
    const sessions = await kernel.service("sessions");
    return sessions.read((await sessions.open({ name: "s" })).id);
  }
  return { kernel, run, stored, chats, summaries, refused };
}

function faultIn({ raw, messages, tools }, window = Infinity): string | undefined {
  if (Buffer.byteLength(raw) / 3.5 > window) return "The prompt is too long";
  if (tools?.length === 0) return "tools must not be empty";
  if (/\\ud[89a-f]/i.test(raw)) return "Invalid JSON: a lone surrogate";
  const open = new Set();
  for (const { role, tool_calls = [], tool_call_id } of messages) {
    if (role === "tool" ? !open.delete(tool_call_id) : open.size > 0)
      return "A call and its result are apart";
    for (const { id } of tool_calls) open.add(id);
  }
}

/** The tool `book_page`, whose result is different for each `n`. */
export const pages = {
  id: "book",
  contributes: {
    tools: [{ name: "page", execute: ({ n, bytes = 600, fill = "x" }) => `Page ${n}: `.padEnd(bytes, fill) }],
  },
};

/** One turn of many steps on an 8,000-token window, after an instruction that no summary repeats. */
export async function expectLongTurnToFinish(steps: number) {
  const [rule, request] = ["Never delete mail without asking.", "Go through the whole log"];
  const { run, chats, summaries, refused } = await windowed({
    window: 8000,
    objects: [pages],
    chat: (step) => (step > 2 && step < steps + 2 ? calling(["book_page", { n: step }]) : undefined),
  });
  await run("Hello");
  await run(`${"Some background. ".repeat(150)}${rule} ${"More of it. ".repeat(150)}`);
  expect(await run(request)).toMatchObject({ stopped: "done", steps });

  const [first, last] = [chats[0], chats.at(-1)];
  expect(last.messages[0]).toEqual(first.messages[0]);
  expect(last.raw).toContain(`<user-said>${rule}</user-said>`);
  expect(last.messages).toContainEqual({ role: "user", content: request });
  expect(refused).toEqual([]);
  expect(chats.filter(({ raw }) => raw.includes("Outcome unknown"))).toEqual([]);
  expect(summaries.length).toBeGreaterThanOrEqual(2);
  expect(summaries.length).toBeLessThan(steps / 10);
  const breaks = chats.filter((body, i) => i > 0 && !startsWith(body, chats[i - 1]));
  expect(breaks.length).toBeLessThan(steps / 5);
  return { summaries: summaries.length, breaks: breaks.length };
}

/** Whether a provider's cache of one request would serve the next. */
export function startsWith(next, { tools, messages }) {
  return (
    JSON.stringify([next.tools, next.messages.slice(0, messages.length)]) ===
    JSON.stringify([tools, messages])
  );
}
