import { setTimeout as sleep } from "node:timers/promises";
import { KernelError, type ModelEvent, type ModelRequest } from "agent-kernel/sdk";
import { attempt } from "./attempt.ts";
import { ModelError } from "./failure.ts";
import { repairHistory } from "./history.ts";
import { hasImages, withImagesFor } from "./images.ts";
import { isAboutKey, recover, restAfter } from "./recovery.ts";
import { type Route, routeTo } from "./route.ts";
import type { Settings } from "./settings.ts";
import type { Call } from "./state.ts";

const NO_VISION = /not support|unsupported|only supported|text.only|not a multimodal|unknown variant/i;

/** Asks the model, and then its fallbacks, until one answers. This is the only place where a reply is retried. */
export async function* withFailover(
  ctx: Call,
  first: Route,
  request: ModelRequest,
): AsyncGenerator<ModelEvent, void> {
  const { breakers } = ctx.state;
  const fallbacks = first.fallbacks ?? ctx.config.getAll<Settings>().fallbacks;
  const errors: KernelError[] = [];
  for (const name of breakers.inOrder([...new Set([first.name, ...fallbacks])])) {
    try {
      const route = name === first.name ? first : await routeTo(ctx, name);
      for await (const event of withRetries(ctx, route, request)) {
        // Before the last event, after which a caller need not read on.
        if (event.type === "finish") breakers.close(name);
        if (event.type === "finish" && route !== first) {
          const why = errors[0]?.message ?? `${first.name} failed a moment ago`;
          yield { type: "notice", text: `${route.name} answered in place of ${first.name}. ${why}` };
        }
        yield event;
      }
      return;
    } catch (thrown) {
      ctx.signal.throwIfAborted();
      const kind = thrown instanceof ModelError ? thrown.failure.kind : undefined;
      if (kind === "overflow" || kind === "refusal" || (!kind && name === first.name)) throw thrown;
      if (thrown instanceof ModelError) breakers.open(name, restAfter(thrown.failure));
      errors.push(KernelError.from(thrown));
    }
  }
  const [error, ...others] = errors as [KernelError, ...KernelError[]];
  error.hint = [error.hint, ...others.map(({ message }) => `A fallback failed too: ${message}`)].join("\n");
  throw error;
}

async function* withRetries(ctx: Call, route: Route, asked: ModelRequest): AsyncGenerator<ModelEvent, void> {
  const { breakers, blind } = ctx.state;
  const { retry } = ctx.config.getAll<Settings>();
  const history = repairHistory(asked.messages, route.name);
  const { maxOutputTokens = Infinity } = route;
  const tuned: ModelRequest = {
    ...asked,
    model: route.name,
    reasoningEffort: asked.reasoningEffort ?? route.reasoningEffort,
    temperature: asked.temperature ?? route.temperature,
    maxOutputTokens: asked.maxOutputTokens
      ? Math.min(asked.maxOutputTokens, maxOutputTokens)
      : route.maxOutputTokens,
  };
  let sees = route.vision !== false && !blind.has(route.name);
  let keys = breakers.inOrder(route.server.keys);
  let mayBeEmpty = retry.attempts === 1;

  for (let count = 1; ; ) {
    const messages = await withImagesFor(ctx, history, sees);
    const [key, ...otherKeys] = keys;
    let [hasBegun, hasSaid] = [false, false];
    try {
      for await (const event of attempt(ctx, route, { ...tuned, messages }, key)) {
        hasBegun ||= event.type !== "finish";
        hasSaid ||= event.type === "tool-call" || (event.type === "text" && /\S/.test(event.text));
        // Models do stop with nothing to say, but more often it is a hiccup, so it takes two to be believed.
        if (event.type === "finish" && event.reason === "stop" && !hasSaid && !mayBeEmpty) break;
        if (event.type === "finish") {
          if (key) breakers.close(key);
          return yield event;
        }
        yield event;
      }
      mayBeEmpty = true;
      if (hasBegun) yield { type: "restart" };
    } catch (thrown) {
      if (!(thrown instanceof ModelError)) throw thrown;
      if (hasBegun) yield { type: "restart" };
      const { failure, message } = thrown;
      // An image that a server cannot take stays in the history, and must not end the session for good.
      if (
        sees &&
        /image|vision|multimodal/i.test(message) &&
        hasImages(messages) &&
        !isAboutKey(failure.kind)
      ) {
        if (NO_VISION.test(message)) blind.add(route.name);
        sees = false;
        yield { type: "notice", text: `The images are left out or described. ${message}` };
        continue;
      }
      if (key && isAboutKey(failure.kind)) breakers.open(key, restAfter(failure));
      const next = recover(failure, { count, hasOtherKey: otherKeys.length > 0 }, retry, Math.random());
      if (next.to === "change-key") keys = otherKeys;
      else if (next.to !== "retry") throw thrown;
      else {
        yield { type: "notice", text: `Trying again in ${Math.ceil(next.waitMs / 1000)} s. ${message}` };
        await sleep(next.waitMs, undefined, { signal: ctx.signal });
        count++;
      }
    }
  }
}
