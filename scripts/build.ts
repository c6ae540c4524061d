// Makes dist/. With --fast it leaves out the type declarations, the licences and compiling plugins.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { type BuildOptions, type BuildResult, build } from "esbuild";
import { indexBuiltins, schemasOf } from "./builtin-index.ts";
import { REQUIRE, writeCommandScripts } from "./command-scripts.ts";
import { buildConsole } from "./console-site.ts";
import { buildDefaultRegistry } from "./default-registry.ts";
import { leanAiSdk } from "./lean-ai-sdk.ts";
import { requireNodeModules, withoutUnused } from "./lean-start.ts";
import { licencesOf } from "./licences.ts";
import { validatorLines } from "./validators.ts";

const shared = {
  bundle: true,
  metafile: true,
  target: "es2023",
  logLevel: "warning",
  legalComments: "none",
} as const;

const site = buildConsole();

const forNode = {
  ...shared,
  outdir: "dist",
  platform: "node",
  format: "esm",
  minifyWhitespace: true,
  minifySyntax: true,
  // Its build for Node is CommonJS, whose names a split bundle cannot import lazily, and reads the environment.
  alias: {
    yaml: "./node_modules/yaml/browser/index.js",
    // Its build for Node brings a second undici, and it is given the kernel's fetch.
    "@discordjs/rest": "./node_modules/@discordjs/rest/dist/web.mjs",
  },
  // These have binaries of their own.
  external: [
    "better-sqlite3",
    "esbuild",
    "@vscode/ripgrep",
    "sqlite-vec",
    "zlib-sync",
    "pg-native",
    "@jitl/quickjs-wasmfile-release-sync",
  ],
  plugins: [requireNodeModules, withoutUnused, leanAiSdk, site.plugin],
  banner: { js: REQUIRE },
} satisfies BuildOptions;

const ids = fs.readdirSync("plugins-builtin").filter((id) => fs.existsSync(`plugins-builtin/${id}/index.ts`));
const sources = fs.readdirSync("plugins-builtin", { recursive: true, encoding: "utf8" }).sort();

/** The built-ins' files whose names end so, by their names without `cut`. */
function entriesEnding(suffix: string, cut: string): Record<string, string> {
  const files = sources.filter((file) => file.endsWith(suffix));
  return Object.fromEntries(
    files.map((file) => [path.basename(file, cut), path.join("plugins-builtin", file)]),
  );
}

fs.rmSync("dist", { recursive: true, force: true });
const modules = await build({
  ...forNode,
  splitting: true,
  entryPoints: {
    index: "index.ts",
    main: "kernel/command/main.ts",
    testing: "tests/kit/index.ts",
    sdk: "sdk/index.ts",
    ...Object.fromEntries(ids.map((id) => [`builtin-${id}`, `plugins-builtin/${id}/index.ts`])),
  },
});
await writeCommandScripts(Object.keys(modules.metafile.outputs));

const others = await Promise.all([
  build({ ...forNode, entryPoints: ["kernel/command/bin.ts"], banner: {} }),
  build({
    ...forNode,
    splitting: true,
    entryPoints: entriesEnding(".worker.ts", ".ts"),
    chunkNames: "worker-[hash]",
  }),
  // One file each, since a jailed process sees no other of the installation's, not even package.json.
  build({ ...forNode, entryPoints: entriesEnding(".child.ts", ".ts"), outExtension: { ".js": ".mjs" } }),
  build({
    ...shared,
    entryPoints: entriesEnding(".guest.ts", ".guest.ts"),
    outdir: "dist/guest",
    platform: "neutral",
    mainFields: ["module", "main"],
    format: "cjs",
    minifyWhitespace: true,
    minifySyntax: true,
    external: ["node:*", "guest:*"],
  }),
]);
const results: BuildResult<{ metafile: true }>[] = [modules, ...others];
fs.chmodSync("dist/bin.js", 0o755);

const plugins = await indexBuiltins(ids);
fs.writeFileSync("dist/validators.txt", await validatorLines(schemasOf(plugins)));

const hash = createHash("sha256");
for (const file of results.flatMap(({ metafile }) => Object.keys(metafile.outputs)))
  hash.update(fs.readFileSync(file));
fs.writeFileSync("dist/builtins.json", JSON.stringify({ build: hash.digest("hex"), plugins }));

const isHurried = process.argv.includes("--fast");
await buildDefaultRegistry({ isHurried });

if (!isHurried) {
  fs.writeFileSync(
    "dist/LICENSES.txt",
    licencesOf([...results, await site.result].flatMap(({ metafile }) => Object.keys(metafile.inputs))),
  );
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.types.json"], {
    stdio: "inherit",
  });
}
