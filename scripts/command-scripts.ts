import fs from "node:fs";
import path from "node:path";
import { transform } from "esbuild";

/** Opens each module of the bundle, for the libraries in it that are CommonJS. A script is given its `require`. */
export const REQUIRE =
  'const require=globalThis.process.getBuiltinModule("module").createRequire(import.meta.url);';

/** Writes the copy of these modules that kernel/command/scripts.ts loads. */
export async function writeCommandScripts(modules: string[]): Promise<void> {
  fs.mkdirSync("dist/command");
  await Promise.all(
    modules.map(async (file) => {
      const { code } = await transform(fs.readFileSync(file, "utf8").slice(REQUIRE.length), {
        sourcefile: path.basename(file),
        format: "cjs",
        minifyWhitespace: true,
        supported: { "dynamic-import": false },
        define: { "import.meta.url": "importMetaUrl" },
        logOverride: { "empty-import-meta": "error" },
      });
      const script = `(function(module,require,importMetaUrl){"use strict";${code}})`;
      fs.writeFileSync(path.join("dist/command", path.basename(file)), script);
    }),
  );
}
