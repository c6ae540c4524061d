import type {
  LanguageModelV3FinishReason,
  LanguageModelV3StreamPart,
  LanguageModelV3Usage,
} from "@ai-sdk/provider";
import type { FinishReason, ProviderFailure, ReplyEvent, ToolCall, Usage } from "agent-kernel/sdk";
import { MAX_CALLS, TOO_MANY_CALLS } from "../tool-calls.ts";
import { failureOf } from "./failure.ts";
import { Layout, sealsIn } from "./layout.ts";

type Finish = Extract<LanguageModelV3StreamPart, { type: "finish" }>;

/** Turns the parts of a library's stream into events. */
export class Reply {
  readonly #namespace: string;
  readonly #layout: Layout;
  /** Held back until the end is known: the libraries give a call that the output limit has cut off as a whole one. */
  readonly #calls: ToolCall[] = [];
  #chunk: unknown;
  #finish?: Finish;

  constructor(namespace: string) {
    this.#namespace = namespace;
    this.#layout = new Layout(namespace);
  }

  *add(part: LanguageModelV3StreamPart): Iterable<ReplyEvent | ProviderFailure> {
    this.#layout.add(part);
    if (part.type === "text-delta" && part.delta) yield { type: "text", text: part.delta };
    else if (part.type === "reasoning-delta" && part.delta) yield { type: "reasoning", text: part.delta };
    else if (part.type === "error") yield failureOf(part.error, this.#chunk);
    else if (part.type === "raw") this.#chunk = part.rawValue;
    else if (part.type === "finish") this.#finish = part;
    else if (part.type === "tool-call" && !part.providerExecuted) {
      const providerData = sealsIn(part.providerMetadata, this.#namespace);
      this.#calls.push({ id: part.toolCallId, name: part.toolName, arguments: part.input, providerData });
      if (this.#calls.length > MAX_CALLS) yield { type: "failure", message: TOO_MANY_CALLS };
    }
  }

  *end(): Iterable<ReplyEvent | ProviderFailure> {
    const reason = this.#finish && this.#reasonFor(this.#finish.finishReason);
    if (!this.#finish || !reason) return yield { type: "failure", message: this.#whyUnfinished() };
    if (reason === "tool-calls") for (const call of this.#calls) yield { type: "tool-call", call };
    yield { type: "finish", reason, usage: usageOf(this.#finish.usage), providerData: this.#layout.data() };
  }

  #reasonFor({ unified, raw }: LanguageModelV3FinishReason): FinishReason | undefined {
    if (unified === "length" || raw === "model_context_window_exceeded") return "length";
    if (unified === "content-filter" || raw === "refusal") return "refusal";
    // Google ends a call with STOP, and servers that imitate it do not all know that.
    if (raw === "FUNCTION_CALL" && this.#calls.length > 0) return "tool-calls";
    if (unified === "other" || unified === "error") return undefined;
    return this.#calls.length > 0 ? "tool-calls" : "stop";
  }

  #whyUnfinished(): string {
    const said = this.#finish?.finishReason.raw;
    if (said) return `its reply ended with ${said}`;
    return this.#chunk === undefined ? "it sent no reply" : "it broke off in mid-reply";
  }
}

function usageOf({ inputTokens, outputTokens }: LanguageModelV3Usage): Usage | undefined {
  if (inputTokens.total === undefined) return undefined;
  return {
    input: inputTokens.total,
    output: outputTokens.total ?? 0,
    cachedInput: inputTokens.cacheRead || undefined,
    cacheWrite: inputTokens.cacheWrite || undefined,
    reasoning: outputTokens.reasoning || undefined,
  };
}
