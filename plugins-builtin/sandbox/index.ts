import { type Context, definePlugin, type Launch, type PluginSource } from "agent-kernel/sdk";
import { Pool } from "./threads/pool.ts";
import { readModuleFolder } from "./wasm/format.ts";

export default definePlugin({
  activate(ctx) {
    const pool = new Pool(ctx.config.getAll());
    ctx.onClose(() => pool.close());
    return pool;
  },
  provides: {
    scripts: (ctx) => ({ run: async (script) => (await import("./js/script.ts")).runScript(script, ctx) }),
  },
  contributes: {
    formats: [{ name: "wasm", sign: "a .wasm file", extensions: [".wasm"], read: readModuleFolder }],
    runtimes: [
      {
        name: "js",
        sign: "an index.js, files under tools/",
        build: async (source: PluginSource) => (await import("./js/build.ts")).build(source),
        start: async (launch: Launch, ctx: Context<Pool>) =>
          launch.trusted
            ? (await import("./js/trusted.ts")).startTrusted(launch)
            : ctx.state.start(launch, ctx.signal),
      },
      {
        name: "wasm",
        build: async (source: PluginSource) => (await import("./wasm/build.ts")).build(source),
        start: async (launch: Launch, ctx: Context<Pool>) =>
          (await import("./wasm/runtime.ts")).WasmRuntime.on(ctx.state).start(launch),
      },
      {
        name: "node",
        build: async (source: PluginSource) => (await import("./node/build.ts")).build(source),
        async start(launch: Launch, ctx: Context<Pool>) {
          const { processFor } = await import("./node/process.ts");
          return ctx.state.start(launch, ctx.signal, await processFor(launch, ctx));
        },
      },
    ],
  },
});
