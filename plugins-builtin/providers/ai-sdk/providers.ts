import type { Provider } from "agent-kernel/sdk";
import type { Wire } from "./wire.ts";

// This file is loaded on every run, so it holds only data. Each library is loaded by its first request.

export const anthropic: Provider = {
  name: "anthropic",
  description: "Anthropic's Messages API",
  presets: {
    anthropic: {
      title: "Anthropic",
      baseUrl: "https://api.anthropic.com/v1",
      urlVariables: ["ANTHROPIC_BASE_URL"],
      keyVariables: ["ANTHROPIC_API_KEY"],
      model: "claude-sonnet-5-5",
    },
  },
  stream: streamOver(() => import("./anthropic.ts")),
  models: async (connection) => (await import("./listing.ts")).anthropicModels(connection),
};

export const openaiResponses: Provider = {
  name: "openai-responses",
  description: "OpenAI's Responses API",
  presets: {
    // With no default model, because the same key chooses the preset openai.
    "openai-responses": {
      title: "OpenAI (Responses API)",
      baseUrl: "https://api.openai.com/v1",
      urlVariables: ["OPENAI_BASE_URL"],
      keyVariables: ["OPENAI_API_KEY"],
    },
  },
  stream: streamOver(() => import("./responses.ts")),
  embed: async (call) => (await import("../embeddings.ts")).overOpenAi(call),
  models: async (connection) => (await import("./listing.ts")).openaiModels(connection),
};

export const gemini: Provider = {
  name: "gemini",
  description: "Google's Gemini API",
  presets: {
    google: {
      title: "Google Gemini",
      baseUrl: "https://generativelanguage.googleapis.com/v1beta",
      urlVariables: ["GOOGLE_GEMINI_BASE_URL"],
      keyVariables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
      model: "gemini-3.8-flash",
    },
  },
  stream: streamOver(() => import("./gemini.ts")),
  embed: async (call) => (await import("../embeddings.ts")).overGemini(call),
  models: async (connection) => (await import("./listing.ts")).geminiModels(connection),
};

/** It lists no models, because AWS keeps that list on another host. */
export const bedrock: Provider = {
  name: "bedrock",
  description: "Amazon Bedrock's Converse API",
  presets: {
    bedrock: {
      title: "Amazon Bedrock",
      baseUrl: "https://bedrock-runtime.{}.amazonaws.com",
      urlVariables: ["AWS_REGION", "AWS_DEFAULT_REGION"],
      keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
      credentialVariables: {
        accessKeyId: "AWS_ACCESS_KEY_ID",
        secretAccessKey: "AWS_SECRET_ACCESS_KEY",
        sessionToken: "AWS_SESSION_TOKEN",
      },
      model: "global.anthropic.claude-sonnet-5-5",
    },
  },
  stream: streamOver(() => import("./bedrock.ts")),
  embed: async (call) => (await import("../embeddings.ts")).overBedrock(call),
};

function streamOver(load: () => Promise<{ wire: Wire }>): Provider["stream"] {
  return async (call, ctx) => {
    const [{ wire }, { streamReply }] = await Promise.all([load(), import("./stream.ts")]);
    return streamReply(wire(call, ctx.origin), call);
  };
}
