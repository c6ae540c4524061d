import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { events, parts, user } from "../../../tests/model-server.ts";
import { loopbackServer, PROJECT, runKernel, tempFolder, testKernel } from "../../../tests/support.ts";
import { MODELS, streamOf, stubbedKernel } from "../../../tests/wires.ts";

const RECORDINGS = path.join(PROJECT, "..", "shared", "recordings");
const TOOLS = [{ name: "ls", description: "List", parameters: { type: "object" } }];
const APIS = Object.keys(MODELS);

function recording(name: string, skip) {
  skip(!fs.existsSync(RECORDINGS), "the recordings are not on this machine");
  const lines = fs.readFileSync(path.join(RECORDINGS, `${name}.jsonl`), "utf8").split("\n");
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

/** The history after a reply, by way of JSON as from the database. */
function historyWith({ text, reasoning, calls, providerData, model }) {
  const reply = { role: "assistant", content: parts(text), reasoning, toolCalls: calls, providerData, model };
  const results = calls.map(({ id, name }) => ({ role: "tool", callId: id, name, content: parts("done") }));
  return JSON.parse(JSON.stringify([user("hi"), reply, ...(calls.length > 0 ? results : [user("and?")])]));
}

const start = (usage = {}) => ({ type: "message_start", message: { usage: { input_tokens: 9, ...usage } } });
const block = (index: number, content_block: object, ...deltas: object[]) => [
  { type: "content_block_start", index, content_block },
  ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
  { type: "content_block_stop", index },
];
const thinking = (index: number, text: string, signature: string) =>
  block(
    index,
    { type: "thinking", thinking: "" },
    { type: "thinking_delta", thinking: text },
    { type: "signature_delta", signature },
  );
const saying = (index: number, text: string) =>
  block(index, { type: "text", text: "" }, { type: "text_delta", text });
const using = (index: number, partial_json: string) =>
  block(
    index,
    { type: "tool_use", id: "a", name: "ls", input: {} },
    { type: "input_json_delta", partial_json },
  );
const stop = (stop_reason: string, output_tokens = 2) => [
  { type: "message_delta", delta: { stop_reason }, usage: { output_tokens } },
  { type: "message_stop" },
];
const candidate = (part: object, finishReason?: string) => ({
  candidates: [{ content: { role: "model", parts: [part] }, finishReason }],
});

/** A call with these arguments, with nothing after it. */
const CALLS = {
  anthropic: (input: string) => [start(), ...using(0, input)],
  "openai-responses": (input: string) =>
    ["added", "done"].map((stage) => ({
      type: `response.output_item.${stage}`,
      output_index: 0,
      item: {
        type: "function_call",
        id: "fc",
        call_id: "a",
        name: "ls",
        arguments: input,
        status: "completed",
      },
    })),
  gemini: () => [candidate({ functionCall: { name: "ls", args: {} } })],
  bedrock: (input: string) => [
    { contentBlockStart: { contentBlockIndex: 0, start: { toolUse: { toolUseId: "a", name: "ls" } } } },
    { contentBlockDelta: { contentBlockIndex: 0, delta: { toolUse: { input } } } },
    { contentBlockStop: { contentBlockIndex: 0 } },
  ],
};

describe("streams recorded from real providers", () => {
  const calling = (name: string, input: string) => ({
    reason: "tool-calls",
    calls: [{ name, arguments: input }],
  });
  const weather = calling("weather", '{"location":"San Francisco"}');
  const EXPECTED = {
    "anthropic/anthropic-text": {
      text: "Hello! I'm doing well, thank you for asking. How are you doing today? Is there anything I can help you with?",
      usage: { input: 12, output: 30 },
    },
    "anthropic/anthropic-clear-thinking.1": {
      reasoning: "The previous result was 925. Now I need to divide that by 5.\n\n925 ÷ 5 = 185",
      text: "925 ÷ 5 = 185",
      usage: { input: 69, output: 53 },
    },
    "anthropic/anthropic-json-tool.1": {
      ...calling(
        "json",
        '{"elements": [{"location": "San Francisco", "temperature": 58, "condition": "sunny"}]}',
      ),
      usage: { input: 849, output: 47 },
    },
    "anthropic/anthropic-message-delta-input-tokens": { text: "pong", usage: { input: 61, output: 2 } },
    "anthropic/anthropic-refusal": { reason: "refusal", usage: { input: 18, output: 5 } },
    "anthropic/anthropic-tool-no-args": {
      text: "I'll update the issue list for you.",
      ...calling("updateIssueList", "{}"),
      usage: { input: 565, output: 48 },
    },
    "bedrock/amazon-bedrock-text": {
      text: expect.stringMatching(/^Let me count the "r"s.*are \*\*3\*\* r's in "strawberry."$/s),
      usage: { input: 22, output: 55 },
    },
    "bedrock/amazon-bedrock-reasoning": {
      reasoning: expect.stringMatching(/^Let me count the r's.*So there are 3 r's\.$/s),
      text: 'There are **3** r\'s in "strawberry":\n\n1. st**r**awbe**r****r**y',
      usage: { input: 51, output: 94 },
    },
    "bedrock/amazon-bedrock-tool-call.1": {
      ...calling("test-tool", '{"value":"Sparkle Day"}'),
      usage: { input: 125, output: 45 },
    },
    "gemini/google-text": {
      text: 'There are **3** "r"s in strawberry.\n\nst**r**awbe**rr**y',
      usage: { input: 9, output: 208, reasoning: 185 },
    },
    "gemini/google-reasoning": {
      text: 'There are **3** "r"s in strawberry.\n\nHere is the breakdown: st**r**awbe**rr**y.',
      usage: { input: 9, output: 285, reasoning: 256 },
    },
    "gemini/google-tool-call": { ...weather, usage: { input: 29, output: 60, reasoning: 45 } },
    "gemini/google-tool-call-gemini3": { ...weather, usage: { input: 29, output: 819, reasoning: 804 } },
  };

  test.for(Object.entries(EXPECTED))("%s", async ([name, expected], { skip }) => {
    const chunks = recording(name, skip);
    const model = MODELS[path.dirname(name)];
    const { ask, sent } = await stubbedKernel();
    const reply = await ask(model, chunks);
    expect(reply).toMatchObject({ text: "", reasoning: "", calls: [], reason: "stop", ...expected });

    // P8, S4: a signature goes back to its issuer, and to no other.
    const [signature] = /(?<=ignature":")[^"]+/.exec(JSON.stringify(chunks)) ?? [];
    for (const next of signature ? Object.values(MODELS) : []) {
      const { text } = await sent(next, {
        messages: historyWith(reply),
        tools: TOOLS,
        reasoningEffort: "low",
      });
      expect([next, text.includes(signature)]).toEqual([next, next === model]);
    }
  });

  test("a reply that came through a forced tool is the value", async ({ skip }) => {
    const { kernel, answers, requests } = await stubbedKernel();
    answers.push(recording("anthropic/anthropic-json-tool.1", skip));
    const request = {
      model: "anthropic/claude-sonnet-4-0",
      messages: [user("hi")],
      schema: { type: "object" },
    };
    const { value } = await (await kernel.service("models")).complete({
      ...request,
      reasoningEffort: "high",
    });
    expect(value).toEqual({ elements: [{ location: "San Francisco", temperature: 58, condition: "sunny" }] });
    expect(requests[0].body).toMatchObject({ tool_choice: { type: "any" } });
    expect(requests[0].body.thinking).toBeUndefined();
  });

  test("openai-responses/openai-reasoning-encrypted-content.1", async ({ skip }) => {
    const chunks = recording("openai-responses/openai-reasoning-encrypted-content.1", skip);
    const starts = chunks.flatMap(({ type }, i) => (type === "response.created" ? i : []));
    const { ask, sent } = await stubbedKernel();
    const model = MODELS["openai-responses"];
    const replies = [];
    for (const [i, from] of starts.entries())
      replies.push(await ask(model, chunks.slice(from, starts[i + 1])));

    const { item } = chunks.find(({ type }) => type === "response.output_item.done");
    const step = (input: string, usage: object) => ({ ...calling("calculator", input), usage });
    expect(replies).toMatchObject([
      { ...step('{"a":12,"b":7,"op":"add"}', { input: 134, output: 28 }), reasoning: item.summary[0].text },
      step('{"a":19,"b":3,"op":"multiply"}', { input: 221, output: 26 }),
      step('{"a":57,"b":10,"op":"multiply"}', { input: 260, output: 26 }),
      { text: "The final result is **570**.", reason: "stop", usage: { input: 299, output: 12 } },
    ]);
    const { body } = await sent(model, { messages: historyWith(replies[0]), tools: TOOLS });
    expect(body).toMatchObject({ store: false, include: ["reasoning.encrypted_content"] });
    expect(body.input.slice(1)).toEqual([
      item,
      expect.objectContaining({ type: "function_call", call_id: "call_AB6AaRZ1FYZB2RwS6A5vbdqn" }),
      { type: "function_call_output", call_id: "call_AB6AaRZ1FYZB2RwS6A5vbdqn", output: "done" },
    ]);
  });

  test("openai-responses/openai-error.1", async ({ skip }) => {
    const chunks = recording("openai-responses/openai-error.1", skip);
    await expect((await stubbedKernel()).ask(MODELS["openai-responses"], chunks)).rejects.toMatchObject({
      message: expect.stringMatching(/You exceeded your current quota.*\[insufficient_quota\]$/),
      hint: expect.stringContaining("Add credit"),
    });
  });
});

describe("replies", () => {
  const CUTS = {
    anthropic: stop("max_tokens"),
    "openai-responses": [
      {
        type: "response.incomplete",
        response: {
          incomplete_details: { reason: "max_output_tokens" },
          usage: { input_tokens: 9, output_tokens: 2 },
        },
      },
    ],
    gemini: [candidate({ text: "" }, "MAX_TOKENS")],
    bedrock: [{ messageStop: { stopReason: "max_tokens" } }],
  };

  test.for(APIS)("P5: a call that is cut off is never given: %s", async (api) => {
    const { kernel, ask, answers } = await stubbedKernel();
    const call = CALLS[api]('{"path":"a","content":"hel');
    expect(await ask(MODELS[api], [...call, ...CUTS[api]])).toMatchObject({ calls: [], reason: "length" });

    answers.push(call);
    const stream = await (await kernel.service("models")).stream({
      model: MODELS[api],
      messages: [user("hi")],
    });
    await expect(stream[Symbol.asyncIterator]().next()).rejects.toThrow("broke off in mid-reply");
  });

  test("B10: cached tokens count as input, however the API reports them", async () => {
    const { ask } = await stubbedKernel();
    const usage = { input: 10_000, cachedInput: 8000, output: 500 };
    const cached = { input_tokens: 1500, cache_read_input_tokens: 8000, cache_creation_input_tokens: 500 };
    const counted = {
      inputTokens: 1500,
      cacheReadInputTokens: 8000,
      cacheWriteInputTokens: 500,
      outputTokens: 500,
    };
    const details = {
      input_tokens: 10_000,
      input_tokens_details: { cached_tokens: 8000 },
      output_tokens: 500,
    };
    const usageMetadata = {
      promptTokenCount: 10_000,
      cachedContentTokenCount: 8000,
      candidatesTokenCount: 500,
    };
    const replies = [
      await ask(MODELS.anthropic, [start(cached), ...stop("end_turn", 500)]),
      await ask(MODELS.bedrock, [
        { messageStop: { stopReason: "end_turn" } },
        { metadata: { usage: { ...counted, totalTokens: 10_500 } } },
      ]),
      await ask(MODELS["openai-responses"], [{ type: "response.completed", response: { usage: details } }]),
      await ask(MODELS.gemini, [{ ...candidate({ text: "ok" }, "STOP"), usageMetadata }]),
    ];
    const written = { ...usage, cacheWrite: 500 };
    expect(replies.map((reply) => reply.usage)).toEqual([written, written, usage, usage]);
  });

  test("signed and redacted thinking goes back where it stood, also after a restart", async () => {
    const redacted = { type: "redacted_thinking", data: "c2VjcmV0" };
    const first = [
      ...[start(), ...thinking(0, "Hm. ", "c2ln"), ...saying(1, "One."), ...block(2, redacted)],
      ...[...saying(3, "Two."), ...using(4, "{}"), ...stop("tool_use")],
    ];
    const answers = [first, ...Array(2).fill([start(), ...saying(0, "ok"), ...stop("end_turn")])];
    const bodies = [];
    const server = await loopbackServer(async (request, response) => {
      bodies.push(await new Response(request).json());
      response.end(events(...answers.shift()));
    });
    const home = tempFolder();
    const config = `
models: { roles: { chat: anthropic/claude-sonnet-5-5 } }`;
    fs.writeFileSync(path.join(home, "config.yaml"), config);
    const env = { ANTHROPIC_API_KEY: "made-up", ANTHROPIC_BASE_URL: server.url };
    await runKernel(["run", "hi", "--session", "s"], { home, env });
    const second = await runKernel(["run", "again", "--session", "s"], { home, env });

    expect(second).toEqual({ stdout: "ok\n", stderr: "", code: 0 });
    expect(bodies[2].messages[1].content).toEqual([
      { type: "thinking", thinking: "Hm. ", signature: "c2ln" },
      { type: "text", text: "One." },
      redacted,
      { type: "text", text: "Two." },
      { type: "tool_use", id: "a", name: "ls", input: {} },
    ]);
  });

  test("Gemini is not asked for more than was reserved", async () => {
    const { ask, requests } = await stubbedKernel();
    const [first] = candidate({ text: "So" }, "CONTINUATION").candidates;
    const reply = await ask(MODELS.gemini, [{ candidates: [{ ...first, continuationToken: "t" }] }]);
    expect([reply.text, reply.reason, requests.length]).toEqual(["So", "length", 1]);
  });
});

describe("failures", () => {
  const error = (type: string, message: string) => ({ type: "error", error: { type, message } });
  const busy = "The fault is the server's";

  test.for([
    ["anthropic", [error("overloaded_error", "Overloaded")], "Overloaded [overloaded_error]", busy],
    ["anthropic", [start(), error("api_error", "Oops")], "Oops [api_error]", busy],
    ["anthropic", [error("invalid_request_error", "No")], "No [invalid_request_error]", "Check the settings"],
    [
      "gemini",
      [{ error: { code: 503, message: "busy", status: "UNAVAILABLE" } }],
      "busy [UNAVAILABLE]",
      busy,
    ],
    ["gemini", [candidate({ text: "" }, "MALFORMED_FUNCTION_CALL")], "MALFORMED_FUNCTION_CALL", busy],
    [
      "bedrock",
      [{ throttlingException: { message: "Too many tokens" } }],
      "Too many tokens [thr",
      "rate limit",
    ],
    [
      "bedrock",
      [{ validationException: { message: "Input is too long" } }],
      "Input is too long",
      "too large",
    ],
    [
      "openai-responses",
      [
        ...CALLS["openai-responses"]("{}"),
        { type: "error", sequence_number: 3, code: "server_error", message: "Oops" },
      ],
      "Oops [server_error]",
      busy,
    ],
    ["anthropic", "data: <html>\n\n", "not a reply: <html>", busy],
    ["bedrock", "<html>Sign in</html>", "Incomplete Amazon Bedrock event-stream frame", busy],
    ...APIS.map((api) => [api, "", "it sent no reply", busy]),
  ])(
    "P10, P14: an error in a stream is told in the server's words: %s, %j",
    async ([api, answer, words, hint]) => {
      await expect((await stubbedKernel()).ask(MODELS[api], answer)).rejects.toMatchObject({
        message: expect.stringContaining(words),
        hint: expect.stringContaining(hint),
      });
    },
  );

  test.for(APIS)("B5: the library does not try again by itself: %s", async (api) => {
    const { ask, requests } = await stubbedKernel();
    const refusal = Response.json({ error: { message: "Busy" } }, { status: 503 });
    await expect(ask(MODELS[api], refusal)).rejects.toThrow("answered 503: Busy");
    expect(requests).toHaveLength(1);
  });

  /** A server that begins a reply and then says no more. */
  async function silent(api: string, settings = {}) {
    const text = {
      anthropic: [start(), ...saying(0, "So")],
      "openai-responses": [
        { type: "response.output_text.delta", item_id: "m", output_index: 0, delta: "So" },
      ],
      gemini: [candidate({ text: "So" })],
      bedrock: [{ contentBlockDelta: { contentBlockIndex: 0, delta: { text: "So" } } }],
    }[api];
    const hangUps = [];
    const { url } = await loopbackServer((_, response) => {
      hangUps.push(once(response, "close"));
      response.write(streamOf(api, text));
    });
    const providers = { local: { api, baseUrl: url, ...settings } };
    const kernel = await testKernel({ config: { models: { providers, retry: { attempts: 1 } } } });
    const stream = await (await kernel.service("models")).stream({
      model: "local/m",
      messages: [user("hi")],
    });
    return { stream, hangUps };
  }

  test.for(APIS)("text comes as it is written, and a reader that leaves hangs up: %s", async (api) => {
    const { stream, hangUps } = await silent(api);
    for await (const event of stream) {
      expect(event).toEqual({ type: "text", text: "So" });
      break;
    }
    expect(await Promise.all(hangUps)).toHaveLength(1);
  });

  test.for(APIS)("P20: a stream that goes silent ends at the idle timeout: %s", async (api) => {
    const { stream } = await silent(api, { idleTimeoutSeconds: 0.05 });
    const read = async () => {
      for await (const _ of stream);
    };
    await expect(read()).rejects.toMatchObject({ hint: expect.stringContaining("idleTimeoutSeconds") });
  });
});

test("a reply may have 256 tool calls", async () => {
  const { ask } = await stubbedKernel();
  const calling = (length) => {
    const calls = Array.from({ length }, (_, i) => using(i, "{}"));
    return ask(MODELS.anthropic, [start(), ...calls.flat(), ...stop("tool_use")], { tools: TOOLS });
  };
  expect((await calling(256)).calls).toHaveLength(256);
  await expect(calling(257)).rejects.toThrow("over 256 tool calls");
});
