// A manifest cannot ask for less than a second of CPU, and while it loads a plugin has the default of five.
import { definePlugin } from "agent-kernel/sdk";

/** Adds the runtimes `short-js`, `short-wasm` and `short-node`: the real ones, with 0.5 s of CPU at all times. */
export const shortCpu = definePlugin({
  id: "short-cpu",
  manifest: { capabilities: ["contribution.use:runtimes"] },
  contributes: {
    runtimes: ["js", "wasm", "node"].map((runtime) => ({
      name: `short-${runtime}`,
      build: (source, ctx) => ctx.contributions.invoke("runtimes", runtime, "build", source),
      start: (launch, ctx) =>
        ctx.contributions.invoke("runtimes", runtime, "start", {
          ...launch,
          limits: { ...launch.limits, cpuSeconds: 0.5 },
        }),
    })),
  },
});
