import { expect, test } from "vitest";
import { testKernel } from "../../tests/support.ts";
import { KEYS } from "../../tests/wires.ts";

const OPENAI = { data: [{ index: 0, embedding: [1, 2] }] };

async function embedding(model, answer, more = {}) {
  const sent = [];
  const network = async (request) => {
    sent.push([request.url, await request.json()]);
    return Response.json(answer);
  };
  const kernel = await testKernel({
    env: KEYS,
    network,
    config: { models: { roles: { embedding: model } }, ...more },
  });
  return { sent, embed: async (text = "hi") => (await kernel.service("models")).embed([text]) };
}

test.each([
  ["openai/m", OPENAI, "https://api.openai.com/v1/embeddings", { model: "m", input: ["hi"] }],
  ["openai-responses/m", OPENAI, "https://api.openai.com/v1/embeddings", { model: "m", input: ["hi"] }],
  ["ollama/m", { embeddings: [[1, 2]] }, "http://127.0.0.1:11434/api/embed", { model: "m", input: ["hi"] }],
  [
    "google/m",
    { embeddings: [{ values: [1, 2] }] },
    "https://generativelanguage.googleapis.com/v1beta/models/m:batchEmbedContents",
    { requests: [{ model: "models/m", content: { parts: [{ text: "hi" }] } }] },
  ],
  [
    "bedrock/m",
    { embedding: [1, 2] },
    "https://bedrock-runtime.eu-west-1.amazonaws.com/model/m/invoke",
    { inputText: "hi" },
  ],
])("%s embeds", async (model, answer, url, body) => {
  const { sent, embed } = await embedding(model, answer);
  expect([await embed(), sent]).toEqual([{ model, vectors: [[1, 2]] }, [[url, body]]]);
});

test("an answer with no vectors, a provider with no such models and a spent cap are each explained", async () => {
  await expect((await embedding("openai/m", { data: [] })).embed()).rejects.toThrow(
    "one vector for each text",
  );
  await expect((await embedding("anthropic/m", {})).embed()).rejects.toThrow("has no embedding models");
  const capped = await embedding("openai/m", OPENAI, { budget: { dailyTokens: 0 } });
  await expect(capped.embed()).rejects.toMatchObject({ code: "HOOK_REFUSED" });
  expect(capped.sent).toEqual([]);
});

test("a text is known by its first 2,000 characters, and a vector may have 8,192 numbers", async () => {
  const ofSize = (size) => embedding("openai/m", { data: [{ index: 0, embedding: Array(size).fill(1) }] });
  const { embed, sent } = await ofSize(8192);
  expect((await embed(`${"a".repeat(2000)}b`)).vectors[0]).toHaveLength(8192);
  expect(sent[0][1].input).toEqual(["a".repeat(2000)]);
  await expect((await ofSize(8193)).embed()).rejects.toThrow("one vector for each text");
});
