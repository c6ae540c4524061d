import type { EmbeddingCall } from "agent-kernel/sdk";
import { bedrockTarget } from "./ai-sdk/bedrock-target.ts";
import { geminiTarget, openaiTarget, type Target } from "./ai-sdk/targets.ts";
import { dialectOf } from "./dialects.ts";
import { asCount, asRecord, asRecords, readRecord } from "./json.ts";
import { callApi } from "./ollama/api.ts";
import { chatUrl, keyHeaders } from "./openai-chat/api.ts";

/** The `models` service checks that these are vectors. */
type Embedded = Promise<{ vectors: number[][]; tokens?: number }>;

export function overChatCompletions(call: EmbeddingCall): Embedded {
  const dialect = dialectOf(call.settings);
  const url = chatUrl(call.settings, dialect);
  url.pathname = url.pathname.replace(/chat\/completions$/, "embeddings");
  return overOpenAi(call, { url, headers: () => keyHeaders(call.settings, dialect) });
}

export async function overOpenAi(
  call: EmbeddingCall,
  target = openaiTarget(call.settings, "/embeddings"),
): Embedded {
  const { data, usage } = await post(call, target, { model: call.model, input: call.texts });
  const ordered = asRecords(data).toSorted((a, b) => Number(a.index ?? 0) - Number(b.index ?? 0));
  return {
    vectors: ordered.map(({ embedding }) => embedding as number[]),
    tokens: asCount(asRecord(usage).prompt_tokens),
  };
}

export async function overOllama(call: EmbeddingCall): Embedded {
  const answer = await readRecord(
    await callApi(call, "embed", JSON.stringify({ model: call.model, input: call.texts })),
  );
  return { vectors: answer.embeddings as number[][], tokens: asCount(answer.prompt_eval_count) };
}

export async function overGemini(call: EmbeddingCall): Embedded {
  const name = call.model.replace(/^models\//, "");
  const target = geminiTarget(call.settings, `/models/${encodeURIComponent(name)}:batchEmbedContents`);
  const requests = call.texts.map((text) => ({ model: `models/${name}`, content: { parts: [{ text }] } }));
  const { embeddings } = await post(call, target, { requests });
  return { vectors: asRecords(embeddings).map(({ values }) => values as number[]) };
}

/** Each family on Bedrock has a body of its own. This is Amazon Titan's, which takes one text at a time. */
export async function overBedrock(call: EmbeddingCall): Embedded {
  const all = { vectors: [] as number[][], tokens: 0 };
  for (const inputText of call.texts) {
    const { embedding, inputTextTokenCount } = await post(call, bedrockTarget(call, "invoke"), { inputText });
    all.vectors.push(embedding as number[]);
    all.tokens += asCount(inputTextTokenCount) ?? 0;
  }
  return all;
}

async function post({ send }: EmbeddingCall, target: Target, data: object): Promise<Record<string, unknown>> {
  const body = JSON.stringify(data);
  const headers = { "content-type": "application/json", ...(await target.headers(body)) };
  return readRecord(await send({ url: target.url.href, method: "POST", headers, body }));
}
