// Makes dist/. With --fast it leaves out the type declarations, the licences and compiling plugins.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { type BuildOptions, type BuildResult, build } from "esbuild";
import type { BuiltinIndex } from "../kernel/plugins/in-process.ts";
import { indexBuiltins, schemasOf } from "./builtin-index.ts";
import { buildCommandScripts } from "./command-scripts.ts";
import { buildConsole } from "./console-site.ts";
import { buildDefaultRegistry } from "./default-registry.ts";
import { leanAiSdk } from "./lean-ai-sdk.ts";
import { requireNodeModules, sqliteAddon, withoutUnused } from "./lean-start.ts";
import { licencesOf } from "./licences.ts";
import { validatorModules } from "./validators.ts";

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
  banner: {
    js: 'const require=globalThis.process.getBuiltinModule("module").createRequire(import.meta.url);',
  },
} satisfies BuildOptions;

const ids = fs.readdirSync("plugins-builtin").filter((id) => fs.existsSync(`plugins-builtin/${id}/index.ts`));
const builtins = Object.fromEntries(ids.map((id) => [`builtin-${id}`, `plugins-builtin/${id}/index.ts`]));
const sources = fs.readdirSync("plugins-builtin", { recursive: true, encoding: "utf8" }).sort();

/** The built-ins' files whose names end so, by their names without `cut`. */
function entriesEnding(suffix: string, cut: string): Record<string, string> {
  const files = sources.filter((file) => file.endsWith(suffix));
  return Object.fromEntries(
    files.map((file) => [path.basename(file, cut), path.join("plugins-builtin", file)]),
  );
}

fs.rmSync("dist", { recursive: true, force: true });
const results: BuildResult<{ metafile: true }>[] = await Promise.all([
  build({
    ...forNode,
    splitting: true,
    entryPoints: { index: "index.ts", testing: "tests/kit/index.ts", sdk: "sdk/index.ts", ...builtins },
  }),
  buildCommandScripts({
    ...forNode,
    splitting: true,
    entryPoints: { main: "kernel/command/main.ts", ...builtins },
    // An embedder may share the addon, which serves the first copy of the library only. The command has no other.
    external: forNode.external.filter((name) => name !== "better-sqlite3"),
    plugins: [...forNode.plugins, sqliteAddon],
  }),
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
fs.chmodSync("dist/bin.js", 0o755);

const plugins = await indexBuiltins(ids);
const validators = validatorModules(schemasOf(plugins));
await Promise.all([build({ ...forNode, ...validators }), buildCommandScripts({ ...forNode, ...validators })]);

const hash = createHash("sha256");
for (const file of results.flatMap(({ metafile }) => Object.keys(metafile.outputs)))
  hash.update(fs.readFileSync(file));
const index: BuiltinIndex = {
  build: hash.digest("hex"),
  plugins,
  validators: Object.keys(validators.entryPoints),
};
fs.writeFileSync("dist/builtins.json", JSON.stringify(index));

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
