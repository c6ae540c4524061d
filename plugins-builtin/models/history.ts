import {
  type AssistantMessage,
  type ContentPart,
  Incremental,
  isRecord,
  type Message,
  parseJson,
  type ToolCall,
  type ToolMessage,
} from "agent-kernel/sdk";
import { providerOf } from "./route.ts";

const PORTABLE_ID = /^[\w-]{1,40}$/;
const OUTCOME_UNKNOWN = "Outcome unknown: the turn was interrupted. Check what happened before trying again.";
const NO_OUTPUT = "(no output)";
const NO_REPLY = "(Noted.)";
/** Stands where the model has spoken, or is to speak, with nothing to answer. Most providers refuse that. */
const GO_ON: Message = Object.freeze({ role: "user", content: text("(Go on.)") });

/** A call as it is sent, and the id under which its result was stored. */
interface Unanswered {
  call: ToolCall;
  storedId: string;
}

/**
 * The history as any provider accepts it, so that no stored entry can kill a session: nothing is empty, ids are
 * unique, each call is followed by one result, and each reply answers something. What a message becomes depends
 * only on those before it, so the start of a request stays the same from step to step.
 */
export function repairHistory(messages: readonly Message[], model: string): Message[] {
  const extend = (repair = new Repair(model), added: Message[]): Repair => repair.add(added);
  return repairs.over(messages, extend, model).history;
}

const repairs = new Incremental<Repair>();

class Repair {
  readonly #model: string;
  readonly #repaired: Message[] = [];
  readonly #ids = new Set<string>();
  #unanswered: Unanswered[] = [];

  constructor(model: string) {
    this.#model = model;
  }

  add(messages: readonly Message[]): this {
    for (const message of messages) {
      const content = message.content.filter((part) =>
        /\S/.test(part.type === "text" ? part.text : part.data),
      );
      if (message.role === "tool") this.#addResult(message, content);
      else if (message.role === "assistant") this.#addReply(message, content);
      else if (content.length > 0) this.#addPrompt(content);
    }
    return this;
  }

  get history(): Message[] {
    const outcomes = this.#unanswered.map(unknownOutcome);
    return [...this.#repaired, ...(outcomes.length === 0 && this.#lacksPrompt() ? [GO_ON] : outcomes)];
  }

  #lacksPrompt(): boolean {
    return (this.#repaired.at(-1)?.role ?? "assistant") === "assistant";
  }

  #addPrompt(content: ContentPart[]): void {
    this.#giveUpWaiting();
    // Mistral refuses a user's message straight after a result.
    if (this.#repaired.at(-1)?.role === "tool") this.#push({ role: "assistant", content: text(NO_REPLY) });
    this.#push({ role: "user", content });
  }

  #addResult(result: ToolMessage, content: ContentPart[]): void {
    const index = this.#unanswered.findIndex(({ storedId }) => storedId === result.callId);
    const [answered] = index < 0 ? [] : this.#unanswered.splice(index, 1);
    if (!answered) return;
    const { id: callId, name } = answered.call;
    const output = content.length > 0 ? content : text(NO_OUTPUT);
    this.#push({ role: "tool", callId, name, content: output, isError: result.isError });
  }

  #addReply(reply: AssistantMessage, content: ContentPart[]): void {
    if (content.length === 0 && !reply.toolCalls?.length) return;
    this.#giveUpWaiting();
    if (this.#lacksPrompt()) this.#push(GO_ON);
    // Reasoning and signatures mean something only to the provider that made them.
    const isOwn = providerOf(reply.model ?? this.#model) === providerOf(this.#model);
    this.#unanswered = (reply.toolCalls ?? []).map((call) => ({
      storedId: call.id,
      call: {
        id: claimId(call.id, this.#ids),
        // A model can make up any name, and providers refuse to be shown most.
        name: (call.name || "unnamed").replace(/[^\w-]/g, "_").slice(0, 64),
        arguments: isRecord(parseJson(call.arguments)) ? call.arguments : "{}",
        providerData: isOwn ? call.providerData : undefined,
      },
    }));
    const toolCalls = this.#unanswered.length > 0 ? this.#unanswered.map(({ call }) => call) : undefined;
    this.#push({
      role: "assistant",
      content,
      toolCalls,
      reasoning: isOwn ? reply.reasoning : undefined,
      providerData: (reply.model ?? this.#model) === this.#model ? reply.providerData : undefined,
    });
  }

  #giveUpWaiting(): void {
    for (const waiting of this.#unanswered.splice(0)) this.#push(unknownOutcome(waiting));
  }

  #push(message: Message): void {
    this.#repaired.push(Object.freeze(message));
  }
}

function unknownOutcome({ call }: Unanswered): ToolMessage {
  return { role: "tool", callId: call.id, name: call.name, content: text(OUTCOME_UNKNOWN), isError: true };
}

function claimId(wanted: string, taken: Set<string>): string {
  let id = wanted;
  // Nine letters and digits, which is all that Mistral takes.
  for (let n = taken.size; taken.has(id) || !PORTABLE_ID.test(id); n++)
    id = `call${String(n).padStart(5, "0")}`;
  taken.add(id);
  return id;
}

function text(words: string): ContentPart[] {
  return [{ type: "text", text: words }];
}
