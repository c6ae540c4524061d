import type { Context } from "./context.ts";
import type { Manifest } from "./manifest.ts";
import type { Awaitable, Hooks, Points, Services, Tap } from "./wiring.ts";

/**
 * Any contribution: data that describes it, and functions of `(input, ctx)`. It has a `name` or a `path`.
 * With `enabledBy`, it is there only while that key of its plugin's config is true.
 */
export type Contribution = object;

/** For each known name its own type, and `Other` for the rest. */
type ByName<Known, Other> = Partial<Known> & Record<string, Other>;

/**
 * What a plugin's `index` file exports. `provides`, `hooks` and `contributes` only declare, so the kernel can
 * index them without running the plugin.
 */
export interface PluginDefinition<State = unknown> {
  /** Opens resources before the plugin's first call. What it returns is `ctx.state` in every call. */
  activate?(ctx: Context<undefined>): Awaitable<State>;
  /**
   * Saves what is only in memory, before the plugin is stopped or put to sleep. A crash skips it, and in a reload
   * the new version has started by then.
   */
  deactivate?(ctx: Context<State>): Awaitable<unknown>;
  /** Starts listening, in `kernel serve` only. It may return lines to show the owner, such as an address. */
  // biome-ignore lint/suspicious/noConfusingVoidType: a function with no return statement must fit
  serve?(ctx: Context<State>): Awaitable<string[] | void>;
  /** Services by name. For each call, the function gets that call's `ctx` and returns the methods. */
  provides?: ByName<
    { [Name in keyof Services]: (ctx: Context<State>) => Services[Name] },
    (ctx: Context<State>) => object
  >;
  /** Taps by hook name. */
  hooks?: ByName<{ [Name in keyof Hooks]: Tap<Name, State> }, unknown>;
  /** Contributions by point, such as `tools` and `commands`. */
  contributes?: ByName<{ [Name in keyof Points]: readonly Points[Name][] }, readonly Contribution[]>;
}

/** A plugin that an embedder passes to `createKernel`. It runs in process and holds what it declares. */
export interface PluginObject<State = unknown> extends PluginDefinition<State> {
  id: string;
  manifest?: Omit<Manifest, "id">;
}

/** Gives an embedder's plugin its types. Put `activate` first, and `ctx.state` is inferred from what it returns. */
export function definePlugin<State = undefined>(plugin: PluginObject<State>): PluginObject<State>;
/** Gives a plugin its types. Put `activate` first, and `ctx.state` is inferred from what it returns. */
export function definePlugin<State = undefined>(plugin: PluginDefinition<State>): PluginDefinition<State>;
export function definePlugin<State>(plugin: PluginDefinition<State>): PluginDefinition<State> {
  return plugin;
}
