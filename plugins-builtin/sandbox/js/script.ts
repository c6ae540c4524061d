import { type Context, KernelError, type Script } from "agent-kernel/sdk";
import type { Pool } from "../threads/pool.ts";
import { writeBundle } from "./bundle.ts";

const LIMITS = { memoryMb: 128, cpuSeconds: 10, callSeconds: 0, dataMb: 0 };
const NO_MAP = JSON.stringify({ version: 3, sources: [], names: [], mappings: "" });

/** A plugin whose one function compiles and runs what it is given. */
const RUNNER = `
const AsyncFunction = (async () => {}).constructor;
const run = async (code, globals, call) => {
  const given = new Function("return " + globals)()(call);
  return new AsyncFunction(...Object.keys(given), "{" + code + "\\n}")(...Object.values(given));
};
__evaluated({ main: { file: "script", exports: { default: { provides: { script: () => ({ run }) } } } }, files: [] });`;

/** The plugin is never activated, and until then the bridge refuses whatever a guest asks of the kernel. */
export async function runScript({ code, globals, call }: Script, ctx: Context<Pool>): Promise<unknown> {
  const bundle = writeBundle({ code: RUNNER, map: NO_MAP });
  const terms = { id: "the script", limits: LIMITS, folder: "", home: "", granted: [], trusted: false };
  const sandbox = await ctx.state.start({ ...terms, code: bundle, onExit() {} }, ctx.signal);
  ctx.onClose(() => sandbox.dispose());
  const target = { kind: "service", name: "script", method: "run" } as const;
  return sandbox.invoke(target, [String(code), String(globals), call], ctx).catch((thrown) => {
    const error = KernelError.from(thrown);
    // Its hint is about a manifest, which a script does not have.
    throw /manifest/.test(error.hint ?? "") ? new KernelError(error.code, error.message) : error;
  });
}
