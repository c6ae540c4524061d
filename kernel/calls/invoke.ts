import { isRecord, isStream, KernelError, type Target } from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import type { Activation } from "../plugins/activation.ts";
import { limitsOf } from "../plugins/grants.ts";
import { isTrusted, type Plugin } from "../plugins/plugin.ts";
import { authorize } from "../policy/gate.ts";
import { CallContext } from "./context.ts";
import { type Frame, narrowOrigin } from "./frame.ts";
import { type Deadline, Scope } from "./scope.ts";

const MAX_DEPTH = 64;

/**
 * Calls one function of a plugin on behalf of a frame, starting the plugin if need be. Services, hooks and
 * contributions all come through here. A call that gives a stream lasts until the stream ends.
 */
export async function invoke(
  host: Host,
  from: Frame,
  plugin: Plugin,
  target: Target,
  args: unknown[],
  seconds?: number,
): Promise<unknown> {
  from.scope.assertOpen();
  if (from.depth >= MAX_DEPTH) {
    throw new KernelError("LIMIT_EXCEEDED", `Calls between plugins nest over ${MAX_DEPTH} deep`, {
      plugin: plugin.id,
    });
  }
  const scope = new Scope(from.scope, from.signal);
  try {
    const activation = host.lifecycle.running(plugin) ?? (await scope.race(host.lifecycle.activate(plugin)));
    const { actor } = from;
    // Whoever is asked acts for the asker too, so nobody gains by going through another plugin.
    const origin =
      actor.kind === "builtin" ? from.origin : narrowOrigin(from.origin, [{ kind: "plugin", id: actor.id }]);
    const caller = { id: actor.id, slot: actor.slot, trusted: isTrusted(host, actor) };
    const frame = {
      actor: plugin,
      version: activation.version,
      origin,
      scope,
      caller,
      depth: from.depth + 1,
    };
    scope.follow(activation.scope);
    scope.assertOpen();

    const deadline = deadlineOf(host, frame, seconds);
    const work = activation.track(activation.instance.invoke(target, args, new CallContext(host, frame)));
    const result = await scope.race(work, deadline);
    if (isStream(result)) return streamWithin(host, activation, scope, result, deadline);
    if (isRecord(result) && isStream(result.body))
      return { ...result, body: streamWithin(host, activation, scope, result.body, deadline) };
    void scope.close();
    return result;
  } catch (thrown) {
    void scope.close();
    throw blame(plugin, thrown);
  }
}

export async function callService(
  host: Host,
  from: Frame,
  name: string,
  method: string,
  args: unknown[],
): Promise<unknown> {
  if (!host.registry.wiring.isOpenService(name)) await authorize(host, from, "service.use", { name });
  return invoke(host, from, host.registry.wiring.providerOf(name), { kind: "service", name, method }, args);
}

/** What a built-in refuses is its caller's doing. Only an error that it did not mean is its own. */
function blame({ id, kind }: Plugin, thrown: unknown): KernelError {
  const isMeant = kind === "builtin" && thrown instanceof KernelError;
  return KernelError.from(thrown, { plugin: isMeant ? undefined : id });
}

/** A built-in has no deadline of its own: all that it waits for has one. */
function deadlineOf(host: Host, { actor, version }: Frame, given?: number): Deadline | undefined {
  const seconds =
    given ?? (actor.kind === "builtin" ? undefined : limitsOf(host, actor, version).callSeconds);
  if (seconds === undefined) return undefined;
  const hint = given ? undefined : "If it needs longer, raise limits.callSeconds in its manifest.";
  const error = (): KernelError =>
    new KernelError("DEADLINE_EXCEEDED", `${actor.id} did not answer within ${seconds} s`, {
      plugin: actor.id,
      hint,
    });
  return { ms: seconds * 1000, error };
}

/** Not a generator: its `return` would wait behind a pending `next`, and do nothing before the first. */
function streamWithin(
  host: Host,
  activation: Activation,
  scope: Scope,
  given: AsyncIterable<unknown>,
  deadline?: Deadline,
): AsyncIterable<unknown> {
  const source = given[Symbol.asyncIterator]();
  // One that a plugin keeps open for its whole life would hold up the kernel's closing.
  if (!host.scope.isClosed) scope.follow(host.scope);
  activation.track(new Promise((resolve) => scope.onClose(() => resolve((async () => source.return?.())()))));

  let isDone = false;
  const finish = async (): Promise<IteratorResult<unknown>> => {
    isDone = true;
    void scope.close();
    return { done: true, value: undefined };
  };
  async function next(): Promise<IteratorResult<unknown>> {
    try {
      scope.assertOpen();
      const step = await scope.race(Promise.resolve(source.next()), deadline);
      return step.done ? finish() : step;
    } catch (thrown) {
      if (isDone) return finish();
      void finish();
      throw blame(activation.plugin, thrown);
    }
  }
  const stream = { next, return: finish, [Symbol.asyncIterator]: () => stream };
  return stream;
}
