import type { Json, JsonObject, JsonSchema } from "../core/index.ts";
import type { ContentPart } from "./tools.ts";

declare module "../core/wiring.ts" {
  interface Services {
    models: ModelsService;
  }
  interface Hooks {
    "model.request": { payload: { request: ModelRequest }; result: { request: ModelRequest } };
    "model.sending": { payload: ModelCallStart; result: ModelCallStart };
    "model.finished": { payload: ModelCallEnd; result: undefined };
  }
}

/** A call that a model asked for. */
export interface ToolCall {
  id: string;
  name: string;
  /** The arguments as the model wrote them, which is not always valid JSON. */
  arguments: string;
  /** What the provider wants back with this call, such as a signature. */
  providerData?: JsonObject;
}

/** Tokens used. `input` includes `cachedInput` and `cacheWrite`, and `output` includes `reasoning`. */
export interface Usage {
  input: number;
  output: number;
  cachedInput?: number;
  cacheWrite?: number;
  reasoning?: number;
  /** Set when the provider reported nothing and the figures come from the text's length. */
  estimated?: boolean;
}

/** What a person said. */
export interface UserMessage {
  role: "user";
  content: ContentPart[];
  /** The plugin that said it, if no person did. */
  from?: string;
  /** The id of the turn that it started. */
  turn?: string;
  /** Where its text came from, such as `untrusted`. */
  labels?: string[];
}

/** What a model answered. */
export interface AssistantMessage {
  role: "assistant";
  content: ContentPart[];
  reasoning?: string;
  toolCalls?: ToolCall[];
  /** What the provider wants back with this reply, such as signed reasoning. No other model gets it. */
  providerData?: JsonObject;
  /** As `provider/model`. */
  model?: string;
  usage?: Usage;
}

/** The result of one {@link ToolCall}. */
export interface ToolMessage {
  role: "tool";
  callId: string;
  name: string;
  content: ContentPart[];
  isError?: boolean;
  labels?: string[];
}

/** One step of a conversation, in no provider's dialect. The agent's are frozen: to change one, copy it. */
export type Message = UserMessage | AssistantMessage | ToolMessage;

/** A kind of work that the owner can give a model of its own. */
export type ModelRole = "chat" | "light" | "heavy" | "vision";

/** How a model is to answer. What a request leaves out comes from the model's settings. */
export interface Tuning {
  reasoningEffort?: "none" | "low" | "medium" | "high";
  temperature?: number;
  /** Reasoning included. */
  maxOutputTokens?: number;
}

/** What to ask a model. */
export interface ModelRequest extends Tuning {
  /** As `provider/model`, or a {@link ModelRole}. */
  model: string;
  system?: string;
  messages: Message[];
  tools?: { name: string; description: string; parameters: JsonSchema }[];
  /** Asks for a reply that is JSON of this shape. */
  schema?: JsonSchema;
}

/** Why a reply ended. */
export type FinishReason = "stop" | "tool-calls" | "length" | "refusal";

/** A piece of a reply, as a provider gives it. A tool call comes whole, and `finish` comes last. */
export type ReplyEvent =
  | { type: "text"; text: string }
  | { type: "reasoning"; text: string }
  | { type: "tool-call"; call: ToolCall }
  | { type: "finish"; reason: FinishReason; usage?: Usage; providerData?: JsonObject };

/** A piece of a reply, or news of the way to it. */
export type ModelEvent =
  | Exclude<ReplyEvent, { type: "finish" }>
  /** For the user, such as that a fallback has answered. */
  | { type: "notice"; text: string }
  /** The reply has broken off. Forget its pieces: another may follow. */
  | { type: "restart" }
  /** `model` is the one that answered. */
  | { type: "finish"; reason: FinishReason; usage: Usage; model: string; providerData?: JsonObject };

/** A whole reply. */
export interface Completion {
  text: string;
  /** If the request had a `schema`: the reply as data that fits it. */
  value?: Json;
  reason: FinishReason;
  model: string;
  usage: Usage;
  notices: string[];
}

/** Dollars per million tokens. */
export interface Rates {
  input: number;
  output: number;
  cachedInput?: number;
  cacheWrite?: number;
}

/** What a model costs. */
export interface Price extends Rates {
  /** What all of a call costs whose input has more tokens than that. */
  long?: Rates & { overTokens: number };
}

/** What the config, the catalogue or its server says of a model. */
export interface ModelTraits {
  contextWindow?: number;
  maxOutputTokens?: number;
  price?: Price;
  /** Whether it takes images. */
  vision?: boolean;
}

/** A model, by its full name. */
export interface ModelInfo extends ModelTraits {
  name: string;
}

/** One request to one model. A retry or a fallback is another. */
export interface ModelCall {
  id: string;
  model: string;
  price?: Price;
  /** The plugin that called the `models` service. */
  plugin: string;
}

/** A request that is about to be sent. Of what a tap changes, only a lower `maxOutputTokens` counts. */
export interface ModelCallStart extends ModelCall {
  /** A guess at its tokens from the text's length, on the high side. */
  estimatedInput: number;
  /** More tokens than it can have. */
  mostInput: number;
  contextWindow?: number;
  maxOutputTokens?: number;
}

/** How a request ended. It has no `usage` if it was refused, here or by the provider. */
export interface ModelCallEnd extends ModelCall {
  usage?: Usage;
  /** The reply was cancelled or lost on the way, so the server may have produced more than `usage` says. */
  brokeOff?: boolean;
  /** When it began, in milliseconds since 1970. */
  startedAt?: number;
}

/** The one path to every model. It retries, changes keys and falls back, so its callers do none of that. */
export interface ModelsService {
  /** Throws `CONTEXT_OVERFLOW` if the request is too large, and `MODEL_FAILED` if no model gives a whole reply. */
  stream(request: ModelRequest): Promise<AsyncIterable<ModelEvent>>;
  /** The same for a request without tools, as a whole. */
  complete(request: ModelRequest): Promise<Completion>;
  /** A vector for each of up to 64 texts, from the role `embedding`. Throws `UNAVAILABLE` if no model has that. */
  embed(texts: string[]): Promise<{ model: string; vectors: number[][] }>;
  /** What is known of a model, or of the one that has a role. It sends no request. */
  info(model: string): Promise<ModelInfo>;
  /** The roles that have a model of their own. */
  roles(): Promise<Partial<Record<ModelRole | "embedding", string>>>;
  /** A guess at the tokens of a request or of a part of one, on the high side. */
  estimate(request: Partial<Pick<ModelRequest, "system" | "tools" | "messages">>): Promise<number>;
}
