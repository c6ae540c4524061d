import type { JsonObject, ProviderSettings, Tuning } from "agent-kernel/sdk";

export type Effort = NonNullable<Tuning["reasoningEffort"]>;

/** How one model on one server wants Chat Completions spoken. */
export interface Dialect {
  /** What is added to an address that has no path. */
  basePath?: string;
  /** Where the host has a list that says more than `/models`. */
  modelsPath?: string;
  /** Takes the key in place of `Authorization`. */
  keyHeader?: string;
  limitName: "max_tokens" | "max_completion_tokens";
  /** The fields that ask for this effort, or for the nearest that the model has. */
  effort(effort: Effort): JsonObject;
  /** The only effort that it takes in a request with tools. */
  effortWithTools?: Effort;
  takesTemperature: boolean;
  takesStreamOptions: boolean;
  /** Which earlier replies bring their reasoning back, and how. */
  replay: "calls-that-had-it" | "every-reply" | "think-tags";
  /** Sent with a call that another model made, and that therefore has no signature. */
  unsignedCall?: JsonObject;
  /** Ids are nine letters or digits, and no user's message follows a result. */
  hasMistralRules?: boolean;
  hasGeminiSchemas?: boolean;
  /** With the last two, the schema goes into the prompt. */
  structuredOutput: "json_schema" | "json_object" | "none";
  /** What it needs before it reuses the start of a prompt. */
  caching?: "prompt_cache_key" | "cache_control";
}

interface Row extends Partial<Dialect> {
  /** Presets' names, and domains. */
  servers?: string[];
  models?: RegExp;
}

/** Asks by `reasoning_effort`, with stand-ins for the levels that a model lacks. */
const levels =
  (nearest: Partial<Record<Effort, string>> = {}) =>
  (effort: Effort): JsonObject => ({ reasoning_effort: nearest[effort] ?? effort });
/** Has a switch of its own for turning reasoning off. */
const thinking =
  (on: Dialect["effort"]) =>
  (effort: Effort): JsonObject =>
    effort === "none" ? { thinking: { type: "disabled" } } : on(effort);
/** Has no setting, and may refuse to be given one. */
const fixed = (): JsonObject => ({});

const USUAL: Dialect = {
  limitName: "max_tokens",
  effort: levels(),
  takesTemperature: true,
  takesStreamOptions: true,
  replay: "calls-that-had-it",
  structuredOutput: "json_schema",
};

const GOOGLE = ["generativelanguage.googleapis.com"];
const GROQ = ["groq", "groq.com"];
const MISTRAL = ["mistral", "mistral.ai"];
const MOONSHOT = ["moonshot", "moonshot.ai", "moonshot.cn"];
const OPENROUTER = ["openrouter", "openrouter.ai"];
const XAI = ["xai", "x.ai"];
const ZHIPU = ["zhipu", "zai", "bigmodel.cn", "z.ai"];

/** Each quirk comes from the first row that fits and names it. */
const ROWS: Row[] = [
  // By host alone: OPENAI_BASE_URL may send the preset to any server.
  { servers: ["api.openai.com"], limitName: "max_completion_tokens", caching: "prompt_cache_key" },
  {
    servers: ["azure", "openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com"],
    basePath: "/openai/v1",
    keyHeader: "api-key",
    limitName: "max_completion_tokens",
  },
  { servers: OPENROUTER, models: /^~?anthropic\//, caching: "cache_control" },
  { servers: OPENROUTER, effort: (effort) => ({ reasoning: { effort } }) },
  {
    servers: ["deepseek", "deepseek.com"],
    effort: thinking(levels()),
    replay: "every-reply",
    structuredOutput: "json_object",
  },
  {
    servers: ["qwen", "aliyuncs.com"],
    effort: (effort) => ({ enable_thinking: effort !== "none" }),
    structuredOutput: "json_object",
  },
  {
    servers: ["minimax", "minimax.io", "minimaxi.com"],
    limitName: "max_completion_tokens",
    effort: thinking(fixed),
    replay: "think-tags",
    structuredOutput: "none",
  },
  { servers: MOONSHOT, models: /^kimi-k2\.[56]/, effort: thinking(fixed) },
  {
    servers: MOONSHOT,
    effort: fixed,
    takesTemperature: false,
    replay: "every-reply",
    structuredOutput: "json_object",
  },
  { servers: ZHIPU, models: /^glm-5\.3/, effort: levels({ none: "low", medium: "high" }) },
  { servers: ZHIPU, effort: thinking(fixed), takesStreamOptions: false, structuredOutput: "json_object" },
  { models: /gpt-oss/, effort: levels({ none: "low" }) },
  {
    servers: GROQ,
    models: /qwen3-/,
    effort: levels({ low: "default", medium: "default", high: "default" }),
  },
  // It has no structured output in a stream, and refuses reasoning_content whatever the model.
  { servers: GROQ, effort: fixed, replay: "calls-that-had-it", structuredOutput: "none" },
  {
    servers: MISTRAL,
    models: /^mistral-(small-(latest|26)|medium-(3|26))/,
    effort: levels({ low: "none", medium: "high" }),
  },
  { servers: MISTRAL, effort: fixed, takesStreamOptions: false, hasMistralRules: true },
  { servers: XAI, models: /^grok-4\.3/, effort: levels() },
  { servers: XAI, models: /^grok-(4\.[5-9]|[5-9])/, effort: levels({ none: "low" }) },
  { servers: XAI, effort: fixed },
  { servers: GOOGLE, models: /gemini-2\.5-flash/, effort: levels() },
  {
    servers: GOOGLE,
    effort: levels({ none: "low" }),
    unsignedCall: { google: { thought_signature: "skip_thought_signature_validator" } },
  },
  {
    servers: ["vllm", "llamacpp"],
    effort: (effort) => ({ chat_template_kwargs: { enable_thinking: effort !== "none" } }),
  },
  { servers: ["lmstudio"], modelsPath: "/api/v0/models" },

  // What a model asks for wherever it is served.
  { models: /^(gpt-[34]|chatgpt|gpt-[\d.]+-chat)/, effort: fixed },
  { models: /^o\d/, effort: levels({ none: "low" }) },
  { models: /^gpt-5(-|$)/, effort: levels({ none: "minimal" }) },
  { models: /^gpt-(5\.[4-9]|[6-9])/, effortWithTools: "none" },
  { models: /^(o\d|gpt-[5-9])/, limitName: "max_completion_tokens", takesTemperature: false },
  { models: /^(deepseek|kimi)-/, replay: "every-reply" },
  { models: /gemini/, hasGeminiSchemas: true },
  // Mistral, Mixtral, Codestral, Devstral and the rest.
  { models: /[sx]tral\b/, hasMistralRules: true },
];

export function dialectOf({ preset, baseUrl = "" }: ProviderSettings, model = ""): Dialect {
  const parts = URL.parse(baseUrl)?.hostname.split(".") ?? [];
  const domains = parts.slice(0, -1).map((_, i) => parts.slice(i).join("."));
  const isServer = (server: string): boolean => server === preset || domains.includes(server);
  const name = model.toLowerCase();
  const fitting = ROWS.filter(
    ({ servers, models }) => (servers?.some(isServer) ?? true) && (models?.test(name) ?? true),
  );
  return Object.assign({}, USUAL, ...fitting.reverse());
}
