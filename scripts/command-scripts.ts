import fs from "node:fs";
import path from "node:path";
import { type BuildOptions, type BuildResult, build, transform } from "esbuild";

/** Bundles as `options` say, and writes each module as a script for kernel/command/scripts.ts to load. */
export async function buildCommandScripts(options: BuildOptions): Promise<BuildResult<{ metafile: true }>> {
  const result = await build({
    ...options,
    outdir: "dist/command",
    banner: {},
    metafile: true,
    write: false,
  });
  fs.mkdirSync("dist/command", { recursive: true });
  await Promise.all(
    result.outputFiles.map(async ({ path: file, text }) => {
      const { code } = await transform(text, {
        sourcefile: path.basename(file),
        format: "cjs",
        minifyWhitespace: true,
        supported: { "dynamic-import": false },
        define: { "import.meta.url": "importMetaUrl" },
        logOverride: { "empty-import-meta": "error" },
      });
      fs.writeFileSync(file, `(function(module,require,importMetaUrl){"use strict";${code}})`);
    }),
  );
  return result;
}
