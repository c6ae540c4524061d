import type { Hook } from "tapable";
import { formatError, type HookSpec, isRecord, KernelError } from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import type { Plugin } from "../plugins/plugin.ts";
import type { Frame } from "./frame.ts";
import { invoke } from "./invoke.ts";

const TAP_SECONDS = 5;

type Dispatcher = Hook<[payload: unknown, frame: Frame], unknown>;

/** A hook as it is wired now. Tapable cannot untap, so each wiring makes its own dispatcher, when first fired. */
export interface WiredHook {
  spec: HookSpec;
  owner: Plugin;
  taps: Plugin[];
  dispatcher?: Promise<Dispatcher>;
}

export async function fire(host: Host, frame: Frame, name: string, payload: unknown): Promise<unknown> {
  const hook = host.registry.wiring.hooks.get(name);
  if (hook?.owner.id !== frame.actor.id) {
    throw new KernelError("NOT_FOUND", `${frame.actor.id} defines no hook named ${name}`, {
      hint: "A plugin fires only the hooks listed under hooks in its own manifest.",
    });
  }
  if (hook.taps.length === 0) return hook.spec.kind === "waterfall" ? payload : undefined;
  hook.dispatcher ??= createDispatcher(host, name, hook);
  return (await hook.dispatcher).promise(payload, frame);
}

async function createDispatcher(host: Host, name: string, { spec, taps }: WiredHook): Promise<Dispatcher> {
  const { AsyncParallelHook, AsyncSeriesBailHook, AsyncSeriesWaterfallHook } = (await import("tapable"))
    .default;
  const Kind = { notify: AsyncParallelHook, bail: AsyncSeriesBailHook, waterfall: AsyncSeriesWaterfallHook }[
    spec.kind
  ];
  const dispatcher = new (Kind as typeof AsyncSeriesBailHook)<[unknown, Frame], unknown>([
    "payload",
    "frame",
  ]);

  for (const plugin of taps) {
    dispatcher.tapPromise(plugin.id, async (payload, frame) => {
      if (spec.kind === "notify" && host.registry.wiring.obstacleOf(plugin)) return undefined;
      try {
        const result = await invoke(host, frame, plugin, { kind: "hook", name }, [payload], TAP_SECONDS);
        return spec.kind === "notify" ? undefined : checked(spec, plugin, result);
      } catch (thrown) {
        const error = KernelError.from(thrown);
        host.journal.log("warn", plugin.id, `Its tap on ${name} failed: ${formatError(error)}`);
        if (spec.kind === "notify") return undefined;
        frame.scope.assertOpen();
        throw new KernelError(
          "HOOK_REFUSED",
          `${plugin.id}, which guards ${name}, refused: ${error.message}`,
          {
            plugin: plugin.id,
            at: error.at,
            hint: error.hint ?? `To go on without it: kernel plugin disable ${plugin.id}`,
          },
        );
      }
    });
  }
  return dispatcher;
}

function checked({ kind, returns = [] }: HookSpec, { id }: Plugin, result: unknown): unknown {
  if (result === undefined || result === null) return undefined;
  if (returns.some((key) => !isRecord(result) || result[key] === undefined)) {
    throw new KernelError(
      "PLUGIN_ERROR",
      `a tap must return nothing, or an object with ${returns.join(", ")}`,
    );
  }
  return kind === "bail" && isRecord(result) ? { ...result, by: id } : result;
}
