import { type Context, definePlugin, type Launch, type PluginSource } from "agent-kernel/sdk";
import { loneYamlIn, mayBeClaudes, mayBeHanas } from "./signs.ts";

export default definePlugin({
  contributes: {
    // A format that gives a manifest hides the folder from those after it.
    formats: [
      {
        name: "http-tools",
        sign: "HTTP tools in YAML",
        extensions: [".yaml", ".yml"],
        async read(folder, ctx) {
          const file = await loneYamlIn(folder);
          if (file) return (await import("./http-tools/reading.ts")).readHttpTools(folder, file, ctx);
        },
      },
      {
        name: "claude-code",
        async read(folder, ctx) {
          if (await mayBeClaudes(folder)) return (await import("./claude.ts")).readClaudePlugin(folder, ctx);
        },
      },
      {
        name: "hana",
        async read(folder) {
          if (await mayBeHanas(folder)) return (await import("./hana.ts")).readHanaPlugin(folder);
        },
      },
    ],
    runtimes: [
      {
        name: "http",
        build: async (source: PluginSource, ctx: Context) =>
          (await import("./http-tools/reading.ts")).build(source, ctx),
        start: async (launch: Launch) => (await import("./http-tools/runtime.ts")).start(launch),
      },
    ],
  },
});
