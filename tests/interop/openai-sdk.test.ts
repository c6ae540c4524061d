import OpenAI from "openai";
import { expect, test } from "vitest";
import { servingKernel, TOKEN } from "../serving.ts";
import { calling } from "../working.ts";

const model = "main";
const weather = { name: "weather", parameters: { type: "object", properties: { city: { type: "string" } } } };
const user = (content) => ({ role: "user", content });
const transcript = ({ messages }) =>
  messages.map(({ role, content }) => `${role} ${content[0]?.text ?? ""}`.trim());

async function start(replies) {
  const serving = await servingKernel({ model: replies, files: { "a.txt": "kiwi" } });
  const clientWith = (apiKey) => new OpenAI({ baseURL: `${serving.url}/v1`, apiKey });
  return { ...serving, clientWith, client: clientWith(TOKEN), requests: serving.kernel.modelRequests };
}

test("chat, plain and streamed: the session goes on, with what the agent's own tools found", async () => {
  const { client, requests } = await start([
    calling("read", { path: "a.txt", plain: true }),
    ...["One", "Two", "Three"].map((text) => ({ text })),
  ]);
  const image = { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } };
  const messages = [{ role: "system", content: "Be brief" }, user([{ type: "text", text: "Look" }, image])];
  const { choices, usage } = await client.chat.completions.create({ model, messages });
  expect([choices[0].message.content, choices[0].finish_reason, usage.total_tokens > 0]).toEqual([
    "One",
    "stop",
    true,
  ]);
  expect([requests[0].system, requests[0].messages[0].content[1].data]).toEqual([
    expect.stringContaining("Be brief"),
    "AAAA",
  ]);

  const next = {
    model,
    messages: [...messages, choices[0].message, user("More")],
    stream_options: { include_usage: true },
  };
  for (const content of ["Two", "Three"]) {
    const streamed = await client.chat.completions.stream(next).finalChatCompletion();
    expect([streamed.choices[0].message.content, streamed.usage.total_tokens > 0]).toEqual([content, true]);
    expect(transcript(requests.at(-1))).toEqual([
      "user Look",
      "assistant",
      "tool kiwi",
      "assistant One",
      "user More",
    ]);
  }
  expect((await client.models.list()).data.map(({ id }) => id)).toEqual(["main"]);
});

test.each([false, true])("the client's own tools, streamed: %s", async (stream) => {
  const { client, requests } = await start([calling("weather", { city: "Oslo" }), { text: "Cold" }]);
  const tools = [
    { type: "function", function: { ...weather, parse: JSON.parse, function: ({ city }) => `${city}: 2` } },
  ];
  const runner = client.chat.completions.runTools({ model, stream, tools, messages: [user("Weather?")] });
  expect(await runner.finalContent()).toBe("Cold");
  expect(transcript(requests[1])).toEqual(["user Weather?", "assistant", "tool Oslo: 2"]);
  expect(requests[0].tools.map(({ name }) => name)).toEqual(expect.arrayContaining(["read", "weather"]));
});

test("responses: tools, streaming, and branches from previous_response_id, which is its user's alone", async () => {
  const { client, clientWith, tokenFor, requests } = await start([
    calling("weather", { city: "Oslo" }),
    { text: "Cold" },
    { text: "Warm" },
  ]);
  const tools = [{ type: "function", ...weather }];
  const first = await client.responses.stream({ model, input: "Weather?", tools }).finalResponse();
  const [{ call_id, arguments: input }] = first.output;
  const after = (output) => ({
    model,
    tools,
    previous_response_id: first.id,
    input: [{ type: "function_call_output", call_id, output }],
  });
  const deltas = [];
  await client.responses
    .stream(after("2"))
    .on("response.output_text.delta", ({ delta }) => deltas.push(delta))
    .done();
  expect([input, deltas.join(""), (await client.responses.create(after("20"))).output_text]).toEqual([
    '{"city":"Oslo"}',
    "Cold",
    "Warm",
  ]);
  expect(transcript(requests[2])).toEqual(["user Weather?", "assistant", "tool 20"]);
  await expect(
    clientWith(await tokenFor("ada", "member")).responses.create(after("2")),
  ).rejects.toBeInstanceOf(OpenAI.NotFoundError);
});

test("errors have OpenAI's shape, and a failed turn is not run again", async () => {
  const { client, clientWith, requests } = await start([]);
  await expect(clientWith("wrong").models.list()).rejects.toMatchObject({
    status: 401,
    type: "authentication_error",
  });
  const bad = [
    [],
    [{ role: "robot" }],
    [user([{ type: "input_audio" }])],
    [{ role: "tool", tool_call_id: "x", content: "y" }],
  ];
  for (const messages of bad)
    await expect(client.chat.completions.create({ model, messages })).rejects.toMatchObject({
      status: 400,
      type: "invalid_request_error",
    });
  await expect(
    client.chat.completions.create({ model, messages: [user("Hi")], stream: true }),
  ).rejects.toMatchObject({ status: 502 });
  expect(requests.length).toBe(1);
});
