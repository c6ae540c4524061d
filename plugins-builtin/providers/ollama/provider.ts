import type { Provider } from "agent-kernel/sdk";

/** Room for tools and some history, in an amount of memory that a laptop has. */
const CONTEXT_WINDOW = 16_384;

/** Ollama's own API, which unlike its Chat Completions lets a request set the context size. */
export const ollama: Provider = {
  name: "ollama",
  description: "Ollama's own API",
  presets: {
    ollama: {
      title: "Ollama",
      baseUrl: "http://127.0.0.1:11434",
      urlVariables: ["OLLAMA_HOST"],
      contextWindow: CONTEXT_WINDOW,
      isFree: true,
    },
  },
  stream: async (call) =>
    (await import("./chat.ts")).chat(call, call.settings.contextWindow ?? CONTEXT_WINDOW),
  embed: async (call) => (await import("../embeddings.ts")).overOllama(call),
  models: async (connection) =>
    (await import("./models.ts")).listModels(connection, connection.settings.contextWindow ?? CONTEXT_WINDOW),
};
