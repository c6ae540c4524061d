import { describe, expect, test } from "vitest";
import { answering, delta, events, parts, piece, refusing, sse, user } from "../../tests/model-server.ts";
import { testKernel } from "../../tests/support.ts";
import { lookUp } from "./catalogue.ts";

const KEYS = ["first-key-1", "second-key-2", "third-key-3"];
const always = (answer) => Array(20).fill(answer);
const saying = (content) => sse(delta({ content }, "stop"));

/** The providers `a` and `b`, each with a server that gives these answers. */
async function setUp(forA = [], forB = [], { a: more = {}, options = {}, ...config } = {}) {
  const [a, b] = await Promise.all([answering(forA), answering(forB)]);
  const providers = { a: { baseUrl: a.baseUrl, ...more }, b: { baseUrl: b.baseUrl } };
  const models = { providers, retry: { firstWaitSeconds: 0 }, roles: { chat: "a/m" }, ...config };
  const kernel = await testKernel({ config: { models }, ...options });
  const ask = async (request = {}, call?) =>
    (await kernel.service("models", call)).complete({ model: "chat", messages: [user("hi")], ...request });
  const keysUsed = () => a.requests.map(({ headers }) => KEYS.indexOf(headers.authorization.slice(7)));
  return { a, b, kernel, ask, keysUsed };
}

describe("recovering", () => {
  test("P10: what breaks off is asked for again, and its start is not a part of the reply", async () => {
    const half = events(delta({ content: "Hal" }));
    const { ask } = await setUp([sse({ error: { code: 503, message: "busy" } }), half]);
    expect(await ask()).toMatchObject({
      text: "ok",
      notices: [expect.stringContaining("busy"), expect.stringContaining("broke off")],
    });
  });

  test("a model or a key that has answered again comes first again", async () => {
    const [refused, busy] = [refusing(401, "No"), refusing(429, "Slow down")];
    const retry = { attempts: 1 };
    const models = await setUp([refused], [busy, busy], { fallbacks: ["b/n"], retry });
    const keys = await setUp([refused, busy, busy], [], { a: { apiKey: KEYS.slice(0, 2) }, retry });
    for (const { ask } of [models, keys]) {
      await expect(ask()).rejects.toMatchObject({ code: "MODEL_FAILED" });
      await ask();
    }
    await keys.ask();
    expect([(await models.ask()).model, keys.keysUsed()]).toEqual(["a/m", [0, 1, 1, 0, 0]]);
  });

  test("B5: three attempts and one fallback make six requests, and both failures are shown", async () => {
    const { a, b, ask } = await setUp(always(refusing(500, "a is down")), always(refusing(500, "b too")), {
      fallbacks: ["b/n"],
    });
    await expect(ask()).rejects.toMatchObject({
      message: expect.stringContaining("a is down"),
      hint: expect.stringContaining("b too"),
    });
    expect([a.bodies.length, b.bodies.length]).toEqual([3, 3]);
  });

  test("B5: cancelling ends the wait", async () => {
    const { kernel, a } = await setUp([refusing(429, "slow", { "retry-after": "59" })]);
    const cancel = new AbortController();
    const models = await kernel.service("models", { signal: cancel.signal });
    const reading = async () => {
      for await (const _ of await models.stream({ model: "a/m", messages: [user("hi")] }))
        setImmediate(() => cancel.abort());
    };
    await expect(reading()).rejects.toMatchObject({ code: "CANCELLED" });
    expect(a.bodies).toHaveLength(1);
  });

  test("P12: a wait of hours fails at once, and names the time", async () => {
    const { ask, a } = await setUp([refusing(429, "slow", { "retry-after": "10800" })]);
    await expect(ask()).rejects.toMatchObject({ hint: expect.stringMatching(/again at \d{4}-\d\d-\d\dT/) });
    expect(a.bodies).toHaveLength(1);
  });

  test("B4: no credit takes one request; the user is told who answered, and the next call goes straight there", async () => {
    const { a, ask } = await setUp([refusing(402, "more credits")], [], { fallbacks: ["b/n"] });
    expect(await ask()).toMatchObject({
      model: "b/n",
      notices: [expect.stringMatching(/^b\/n answered in place of a\/m.*more credits/)],
    });
    expect(await ask()).toMatchObject({ model: "b/n", notices: [expect.stringContaining("in place of")] });
    expect(a.bodies).toHaveLength(1);
  });

  test("a key that is refused or throttled is rested, and appears in no message", async () => {
    const answers = [refusing(401, `bad ${KEYS[0]}`), refusing(429, "slow", { "retry-after": "9000" })];
    const { ask, keysUsed, kernel } = await setUp(answers, [], { a: { apiKey: KEYS } });
    for (let i = 0; i < 2; i++) await ask();
    expect(keysUsed()).toEqual([0, 1, 2, 2]);
    answers.push(...always(refusing(401, `bad ${KEYS}`)));
    await expect(ask()).rejects.toThrow("bad [redacted],[redacted],[redacted]");
    expect(JSON.stringify(await (await kernel.service("config")).get([]))).not.toContain(KEYS[1]);
  });

  test("B6: a bad request changes no key, and holds up no other", async () => {
    const { ask, keysUsed } = await setUp([refusing(400, "malformed history")], [], { a: { apiKey: KEYS } });
    await expect(ask()).rejects.toThrow("malformed");
    await ask();
    expect(keysUsed()).toEqual([0, 0]);
  });

  test("an overflow goes to the caller, not to a fallback", async () => {
    const { ask, b } = await setUp([refusing(400, "prompt is too long")], [], { fallbacks: ["b/n"] });
    await expect(ask()).rejects.toMatchObject({ code: "CONTEXT_OVERFLOW" });
    expect(b.bodies).toEqual([]);
  });

  test.each([saying(""), refusing(503, "busy")])(
    "B7: a retry after a tool has run does not run it again: %#",
    async (hiccup) => {
      let sent = 0;
      const objects = [
        { id: "chat", contributes: { tools: [{ name: "send", execute: () => `sent ${++sent}` }] } },
      ];
      const { kernel, a } = await setUp([sse(piece("chat_send", "{}")), hiccup], [], {
        options: { objects },
      });
      expect((await (await kernel.service("agent")).run({ prompt: "go" })).text).toBe("ok");
      expect([sent, a.bodies[2]]).toEqual([1, a.bodies[1]]);
    },
  );

  test("P17: a prompt that the server has cut is warned of, once", async () => {
    const cut = sse(delta({ content: "ok" }, "stop"), {
      usage: { prompt_tokens: 2051, completion_tokens: 1 },
    });
    const { ask } = await setUp([cut, cut]);
    const messages = [user("word ".repeat(16_000))];
    expect((await ask({ messages })).notices).toEqual([
      expect.stringMatching(/2051.*num_ctx.*contextWindow/),
    ]);
    expect((await ask({ messages })).notices).toEqual([]);
  });
});

describe("images", () => {
  const showing = (data = "aGk=") => ({
    messages: [{ role: "user", content: [...parts("see"), { type: "image", mimeType: "image/png", data }] }],
  });

  test("a model that cannot see gets the vision model's words, which are asked for once", async () => {
    const { ask, a, b } = await setUp([], [saying("a red door")], {
      a: { vision: false },
      roles: { chat: "a/m", vision: "b/eye" },
    });
    for (let i = 0; i < 2; i++) await ask(showing());
    expect(a.bodies.map(({ messages }) => messages[0].content)).toEqual(
      Array(2).fill(expect.stringContaining("a red door")),
    );
    expect(b.bodies).toMatchObject([{ model: "eye", messages: [{ content: [{ type: "image_url" }, {}] }] }]);
  });

  test("S5: one that is too large, or that the server refuses, becomes a note", async () => {
    const { ask, a } = await setUp([saying("ok"), refusing(400, "this model does not support image input")]);
    await ask(showing("A".repeat(5_333_336)));
    expect((await ask(showing())).notices).toEqual([expect.stringContaining("does not support image")]);
    await ask(showing());
    expect(a.bodies.map(({ messages }) => typeof messages[0].content)).toEqual([
      "string",
      "object",
      "string",
      "string",
    ]);
  });
});

test("the request comes before the model's settings, and those before the provider's", async () => {
  const a = { temperature: 1, maxOutputTokens: 100, contextWindow: 9, models: { m: { temperature: 0.5 } } };
  const { ask, a: server, kernel } = await setUp([], [], { a });
  await ask();
  await ask({ temperature: 0, maxOutputTokens: 5000 });
  await ask({ model: "a/other", maxOutputTokens: 7 });
  expect(server.bodies.map((body) => [body.temperature, body.max_tokens])).toEqual([
    [0.5, 100],
    [0, 100],
    [1, 7],
  ]);
  expect(await (await kernel.service("models")).info("heavy")).toMatchObject({
    name: "a/m",
    contextWindow: 9,
  });
});

test("structured output is parsed and checked", async () => {
  const { ask } = await setUp([saying('```json\n{"n": 3}\n```'), saying('{"n": []}')]);
  const schema = { type: "object", properties: { n: { type: "integer" } } };
  expect((await ask({ schema })).value).toEqual({ n: 3 });
  await expect(ask({ schema })).rejects.toThrow("The reply of a/m does not fit the schema: n must be");
});

test("the cache is off by default, and never serves another user or a request with tools", async () => {
  const plain = await setUp();
  for (let i = 0; i < 2; i++) await plain.ask();
  expect(plain.a.bodies).toHaveLength(2);

  const { ask, a } = await setUp([saying("first")], [], { cacheMinutes: 5 });
  await ask();
  expect(await ask()).toMatchObject({ text: "first", usage: { input: 0, output: 0 } });
  expect(
    (await ask({}, { origin: { principals: [{ kind: "user", id: "ada", role: "member" }] } })).text,
  ).toBe("ok");
  for (let i = 0; i < 2; i++) await ask({ tools: [{ name: "ls", description: "", parameters: {} }] });
  expect(a.bodies).toHaveLength(4);
});

test("a stranger's provider reaches its configured server with no capability, and no other", async () => {
  const other = await answering([]);
  const index = `export default { contributes: { providers: [{ name: "p", async *stream({ send, settings, model }) {
    const { status } = await send({ url: model === "near" ? settings.baseUrl : "${other.url}", method: "POST", body: "{}" });
    yield { type: "text", text: String(status) };
    yield { type: "finish", reason: "stop" };
  } }] } }`;
  const { ask } = await setUp([refusing(503, "busy")], [], {
    a: { api: "acme/p" },
    options: { plugins: { acme: { "index.js": index } } },
  });
  expect(await ask({ model: "a/near" })).toMatchObject({
    text: "200",
    notices: [expect.stringContaining("503: busy")],
  });
  await expect(ask({ model: "a/far" })).rejects.toMatchObject({ code: "CAPABILITY_DENIED" });
  expect(other.requests).toEqual([]);
});

test("the catalogue goes by the server's address, and knows that long prompts cost more", () => {
  const { price, contextWindow } = lookUp("https://api.anthropic.com/v1", "claude-sonnet-4-5");
  expect([price, contextWindow]).toMatchObject([
    { input: 3, output: 15, cachedInput: 0.3, long: { input: 6, overTokens: 200_000 } },
    200_000,
  ]);
  expect(lookUp("https://proxy.example.org/v1", "claude-sonnet-4-5")).toEqual({});
});
