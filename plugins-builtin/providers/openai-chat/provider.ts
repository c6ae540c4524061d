import type { Provider } from "agent-kernel/sdk";
import { chat } from "./chat.ts";
import { presets } from "./presets.ts";

/** OpenAI's Chat Completions, as the many compatible servers speak it. */
export const openaiChat: Provider = {
  name: "openai-chat",
  description: "Chat Completions",
  presets,
  stream: chat,
  embed: async (call) => (await import("../embeddings.ts")).overChatCompletions(call),
  models: async (connection) => (await import("./models.ts")).listModels(connection),
};
