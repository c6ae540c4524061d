import {
  type ContentPart,
  type Context,
  KernelError,
  type Message,
  type ModelRequest,
} from "agent-kernel/sdk";
import { masked, personalData, SECRETS } from "./masks.ts";

/** What was made of the agent's messages, which are frozen and come again at each step of a turn. */
export interface Masked {
  messages: WeakMap<Message, Message>;
  /** By the request's first message, and not by their text, so that the next turn knows a secret stored since. */
  systems: WeakMap<Message, { given: string; safe: string }>;
}

type Call = Context<Masked>;

/** The model's own replies are left alone: it knows them, and some providers have signed them. */
export async function maskRequest(
  request: ModelRequest,
  ctx: Call,
): Promise<{ request: ModelRequest } | undefined> {
  const known = ctx.state.messages;
  const messages: Message[] = [];
  for (const message of request.messages)
    messages.push(
      message.role === "assistant" ? message : (known.get(message) ?? (await maskMessage(message, ctx))),
    );
  const system = await maskSystem(request, ctx);
  const isSame = system === request.system && messages.every((message, i) => message === request.messages[i]);
  return isSame ? undefined : { request: { ...request, system, messages } };
}

export async function maskText(text: string, ctx: Context): Promise<string> {
  if (!ctx.caller?.trusted) throw new KernelError("CAPABILITY_DENIED", "Only a trusted plugin may mask");
  return safeText(text, ctx);
}

/** Results too: a caller's own tools give some, and a secret may have been stored since one was. */
async function maskMessage(message: Message, ctx: Call): Promise<Message> {
  const content: ContentPart[] = [];
  for (const part of message.content) {
    if (part.type !== "text") content.push(part);
    else {
      const text = await safeText(part.text, ctx);
      content.push(text === part.text ? part : { ...part, text });
    }
  }
  const isSame = content.every((part, i) => part === message.content[i]);
  const safe = isSame ? message : Object.freeze({ ...message, content });
  if (Object.isFrozen(message)) ctx.state.messages.set(message, safe);
  return safe;
}

async function maskSystem(
  { system: given, messages: [first] }: ModelRequest,
  ctx: Call,
): Promise<string | undefined> {
  if (!given) return given;
  const known = first && ctx.state.systems.get(first);
  if (known?.given === given) return known.safe;
  const safe = await safeText(given, ctx);
  if (first && Object.isFrozen(first)) ctx.state.systems.set(first, { given, safe });
  return safe;
}

async function safeText(text: string, ctx: Context): Promise<string> {
  return masked(await ctx.service("secrets").redact(text), masksOf(ctx));
}

function masksOf({ config }: Context): typeof SECRETS {
  return [
    ...(config.get("maskSecrets") ? SECRETS : []),
    ...(config.get("maskPersonalData") ? personalData() : []),
  ];
}
