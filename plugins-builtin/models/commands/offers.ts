import { isRecord, KernelError, type ModelTraits, type Price } from "agent-kernel/sdk";
import { connect } from "../connection.ts";
import { ModelError, thrownBy } from "../failure.ts";
import type { Route } from "../route.ts";
import { type Server, savedEntryOf } from "../servers.ts";
import type { Call } from "../state.ts";

const MAX_OFFERS = 5000;
const REQUEST_SECONDS = 10;
const LISTING_SECONDS = 30;
/** It goes into lines on the screen and into the config. */
const MODEL_ID = /^[^\p{C}\p{Zl}\p{Zp}]{1,200}$/u;

/** A model that a server says it has. */
export interface Offer extends Pick<ModelTraits, "contextWindow" | "price"> {
  id: string;
}

export async function adapterCan(
  ctx: Call,
  { api }: Server,
  method: "models" | "signIn" | "prepare",
): Promise<boolean> {
  return (await ctx.contributions.find("providers", api))?.methods.includes(method) ?? false;
}

/** Whether its adapter runs the models itself, so that there is no address or key to ask for. */
export async function isLocal(ctx: Call, { api }: Server): Promise<boolean> {
  return (await ctx.contributions.find("providers", api))?.data.isLocal === true;
}

/** Asks the server, waiting `seconds` for each answer. Gives none if its adapter has no way to ask. */
export async function offersOf(ctx: Call, server: Server, seconds = REQUEST_SECONDS): Promise<Offer[]> {
  if (!(await adapterCan(ctx, server, "models"))) return [];
  const limited = withDeadline(ctx, LISTING_SECONDS);
  const line = connect(limited, { ...server, timeoutSeconds: seconds }, server.name);
  try {
    const settings = { ...line.settings, contextWindow: server.contextWindow };
    const input = { settings, send: line.send };
    return offersIn(await limited.contributions.invoke("providers", server.api, "models", input));
  } catch (thrown) {
    ctx.signal.throwIfAborted();
    if (line.refusal) throw line.refusal;
    const { message, hint } = thrownBy(server.name, server, thrown);
    const { code } = KernelError.from(thrown);
    if (limited.signal.aborted || code === "DEADLINE_EXCEEDED")
      throw new KernelError("DEADLINE_EXCEEDED", `${server.name} did not list its models in time`);
    throw new KernelError(code, message.replace("gave no whole reply", "did not list its models"), { hint });
  }
}

/** What an offer adds to what is known. A window that the owner has set is only ever made smaller. */
export function newsIn(ctx: Call, route: Route, offer?: Offer): ModelTraits {
  const entry = savedEntryOf(ctx, route.server.name);
  const isWindowSet = Boolean(entry?.contextWindow ?? entry?.models?.[route.model]?.contextWindow);
  const [told, known = Infinity] = [offer?.contextWindow, route.contextWindow];
  const isNews = told !== undefined && (isWindowSet ? told < known : told !== known);
  return {
    ...(isNews && { contextWindow: told }),
    ...(!route.price && offer?.price && { price: offer.price }),
  };
}

/** Ollama lists `llama3` as `llama3:latest`, and takes either. */
export function offerFor(offers: Offer[], model: string): Offer | undefined {
  return offers.find(({ id }) => id === model) ?? offers.find(({ id }) => id === `${model}:latest`);
}

export function isKeyRefused(thrown: unknown): boolean {
  return thrown instanceof ModelError && thrown.failure.kind === "auth";
}

export function withDeadline(ctx: Call, seconds: number): Call {
  const late = new AbortController();
  ctx.setTimeout(() => late.abort(), seconds * 1000);
  return ctx.narrow({ signal: late.signal });
}

/** A stranger's adapter, or its server, may give anything. */
function offersIn(given: unknown): Offer[] {
  const offers = new Map<string, Offer>();
  for (const each of Array.isArray(given) ? given.slice(0, MAX_OFFERS) : []) {
    const { id, contextWindow: size, price } = isRecord(each) ? each : ({} as never);
    if (typeof id !== "string" || !MODEL_ID.test(id)) continue;
    const contextWindow = Number.isSafeInteger(size) && Number(size) > 0 ? Number(size) : undefined;
    offers.set(id, { id, contextWindow, price: isPrice(price) ? price : undefined });
  }
  return [...offers.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
}

function isPrice(price: unknown): price is Price {
  return (
    isRecord(price) && [price.input, price.output].every((each) => Number.isFinite(each) && Number(each) >= 0)
  );
}
