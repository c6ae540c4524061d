import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { KernelError, type ModelsService, type Usage, withoutSecrets } from "agent-kernel/sdk";
import { connect } from "./connection.ts";
import { tokensIn } from "./estimate.ts";
import { ModelError, thrownBy } from "./failure.ts";
import { recover } from "./recovery.ts";
import { type Route, routeTo } from "./route.ts";
import type { Settings } from "./settings.ts";
import type { Call } from "./state.ts";

const MAX_TEXTS = 64;
/** Within what the smallest hosted models take. A longer text is known by its start. */
const MAX_CHARACTERS = 2000;
const MAX_DIMENSIONS = 8192;

/** There is no fallback: another model's vectors could not be compared with those that are stored. */
export async function embed(ctx: Call, given: string[]): ReturnType<ModelsService["embed"]> {
  if (!Array.isArray(given) || given.length > MAX_TEXTS || !given.every((text) => typeof text === "string"))
    throw new KernelError("INVALID_INPUT", `Give a list of up to ${MAX_TEXTS} texts to embed`);
  const { roles, retry } = ctx.config.getAll<Settings>();
  if (!roles.embedding)
    throw new KernelError("UNAVAILABLE", "No embedding model is set", {
      hint: "Set models.roles.embedding.",
    });
  const route = await routeTo(ctx, roles.embedding);
  if (!(await ctx.contributions.find("providers", route.server.api))?.methods.includes("embed")) {
    throw new KernelError("CONFIG_INVALID", `${route.server.name} has no embedding models`, {
      hint: "Set models.roles.embedding to another provider's, or: kernel plugin install minilm",
    });
  }
  const texts: string[] = [];
  for (const text of given)
    texts.push((await withoutSecrets(ctx, text)).slice(0, MAX_CHARACTERS).toWellFormed() || " ");

  let { keys } = route.server;
  for (let count = 1; ; ) {
    try {
      return {
        model: route.name,
        vectors: texts.length > 0 ? await attempt(ctx, route, texts, keys[0]) : [],
      };
    } catch (thrown) {
      if (!(thrown instanceof ModelError)) throw thrown;
      const next = recover(thrown.failure, { count, hasOtherKey: keys.length > 1 }, retry, Math.random());
      if (next.to === "change-key") keys = keys.slice(1);
      else if (next.to !== "retry") throw thrown;
      else {
        await sleep(next.waitMs, undefined, { signal: ctx.signal });
        count++;
      }
    }
  }
}

async function attempt(ctx: Call, route: Route, texts: string[], key?: string): Promise<number[][]> {
  const { name: model, server, price } = route;
  const call = { id: randomUUID(), model, price, plugin: ctx.caller?.id ?? "kernel" };
  const estimatedInput = Math.ceil(tokensIn(texts.join()));
  const mostInput = Buffer.byteLength(texts.join()) + 8 * texts.length;
  const line = connect(ctx, server, model, key);
  const startedAt = Date.now();
  let usage: Usage | undefined;
  try {
    await ctx.hooks.fire("model.sending", { ...call, estimatedInput, mostInput, maxOutputTokens: 1 });
    const input = {
      model: route.model,
      texts,
      settings: { ...line.settings, options: route.options },
      send: line.send,
    };
    const { vectors, tokens } = await ctx.contributions.invoke<{ vectors: unknown; tokens?: number }>(
      "providers",
      server.api,
      "embed",
      input,
    );
    const isCounted = Number.isSafeInteger(tokens) && Number(tokens) > 0;
    usage = {
      input: isCounted ? Number(tokens) : estimatedInput,
      output: 0,
      estimated: !isCounted || undefined,
    };
    if (areVectors(vectors, texts.length)) return vectors;
    throw new KernelError("MODEL_FAILED", "it did not give one vector for each text", {
      hint: "Check that it is an embedding model.",
    });
  } catch (thrown) {
    if (ctx.signal.aborted) usage ??= { input: estimatedInput, output: 0, estimated: true };
    ctx.signal.throwIfAborted();
    // With no server, the plugin has run the model itself, and its own words say best what went wrong.
    throw line.refusal ?? (server.baseUrl ? thrownBy(model, server, thrown) : thrown);
  } finally {
    await ctx.state.own.issue(ctx.origin).hooks.fire("model.finished", { ...call, usage, startedAt });
  }
}

function areVectors(value: unknown, count: number): value is number[][] {
  if (!Array.isArray(value) || value.length !== count) return false;
  const size = value[0]?.length;
  const isVector = (each: unknown): boolean =>
    Array.isArray(each) && each.length === size && each.every(Number.isFinite);
  return size > 0 && size <= MAX_DIMENSIONS && value.every(isVector);
}
