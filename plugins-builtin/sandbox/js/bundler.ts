import path from "node:path";
import { KernelError, type PluginSource } from "agent-kernel/sdk";
import type {
  BuildFailure,
  BuildOptions,
  ImportKind,
  Loader,
  OnLoadResult,
  OnResolveArgs,
  OnResolveResult,
  Plugin,
} from "esbuild";
import type { Bundle } from "./bundle.ts";
import { deadEndFor } from "./dead-end.ts";
import { entryOf } from "./entry.ts";
import { SDK } from "./provided.ts";
import { type Platform, Resolver } from "./resolver.ts";

const ENTRY = "<entry>";
/** Editors offer it for `defineTool`. It cannot run in QuickJS, and an install leaves it out of the folder. */
const WHOLE_KERNEL = "agent-kernel";

const LOADERS: Record<string, Loader> = { ".ts": "ts", ".mts": "ts", ".cts": "ts", ".json": "json" };

/** What the runtimes for JavaScript want differently of a bundle. */
export interface BundleTarget {
  platform: Platform;
  options: Pick<BuildOptions, "target" | "banner" | "footer" | "define">;
  /** For a file that stays out of the bundle: the name to import it by, or with `isRequired` to require it by. */
  leave(file: string, kind: ImportKind): { name: string; isRequired: boolean } | undefined;
  /** Changes a source file's text, but not its lines. */
  prepare?(file: string, text: string): string;
}

/** Gives nothing if the folder has no code. esbuild is handed text, and no path that it could read. */
export async function bundle(source: PluginSource, target: BundleTarget): Promise<Bundle | undefined> {
  const entry = await entryOf(source);
  if (entry === undefined) return undefined;
  const esbuild = await import("esbuild");
  const { outputFiles } = await esbuild
    .build({
      ...target.options,
      entryPoints: [ENTRY],
      plugins: [folderOnly(source, entry, target)],
      absWorkingDir: path.parse(process.execPath).root,
      tsconfigRaw: {},
      bundle: true,
      write: false,
      outfile: "bundle.js",
      platform: "neutral",
      // The only format with top-level await.
      format: "esm",
      supported: { hashbang: false },
      sourcemap: "external",
      sourcesContent: false,
      legalComments: "none",
      logLevel: "silent",
    })
    .catch((failure) => Promise.reject(explain(source.id, failure)));
  const textOf = (ending: string): string =>
    outputFiles.find((file) => file.path.endsWith(ending))?.text ?? "";
  return { code: textOf(".js"), map: textOf(".map") };
}

/** Answers every question of esbuild's. One left open would go to its own resolver, which reads the disk. */
function folderOnly(source: PluginSource, entry: string, target: BundleTarget): Plugin {
  const resolver = new Resolver(source, target.platform);

  async function resolve({
    path: specifier,
    importer,
    namespace,
    kind,
  }: OnResolveArgs): Promise<OnResolveResult> {
    if (kind === "entry-point") return { path: ENTRY, namespace: "entry" };
    if (namespace === "provided") return { path: specifier, external: true };
    const isOwn = !importer.includes("node_modules/");
    if (specifier === WHOLE_KERNEL && isOwn && target.platform === "browser") throw notTheSdk();
    const isRequire = kind === "require-call";
    const found = await resolver.resolve(specifier, importer, isRequire);
    const left = found?.kind === "file" && target.leave(found.path, kind);
    if (left)
      return { path: left.name, ...(left.isRequired ? { namespace: "provided" } : { external: true }) };
    if (found) return { path: found.path, namespace: found.kind === "file" ? "plugin" : found.kind };
    // Packages try for optional dependencies, and expect the failure when they run.
    const isOptional = kind !== "import-statement" && !isOwn;
    if (isOptional) return { path: specifier, namespace: "provided" };
    if (specifier === WHOLE_KERNEL) throw notTheSdk();
    throw new KernelError(
      "PLUGIN_LOAD_FAILED",
      `${namespace === "entry" ? "It has" : "It imports"} ${specifier}, which is not in its folder`,
      {
        hint: specifier.startsWith(".")
          ? "Check the name. A link that leads out of the folder is not followed."
          : "Run npm install in the plugin's folder: no other node_modules is used.",
      },
    );
  }

  async function load(file: string): Promise<OnLoadResult> {
    const loader = LOADERS[path.posix.extname(file).toLowerCase()] ?? "js";
    const text = new TextDecoder().decode(await source.read(file));
    const prepared = loader === "json" ? text : (target.prepare?.(file, text) ?? text);
    // esbuild would read the map that such a comment names. In a string or pattern, the escape changes nothing.
    const contents = prepared.replaceAll("sourceMappingURL=", "sourceMappingUR\\u004c=");
    return { contents, loader, resolveDir: await deadEndFor(file, contents, loader) };
  }

  return {
    name: "plugin-folder",
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^/ }, (args) => resolve(args).catch(failed));
      onLoad({ filter: /^/ }, ({ path: file, namespace }) => {
        if (namespace === "plugin") return load(file).catch(failed);
        if (namespace === "file") return failed(new Error("It imports a file by a computed path"));
        if (namespace === "provided")
          return { contents: `module.exports = require(${JSON.stringify(file)});` };
        return { contents: namespace === "entry" ? entry : "module.exports = {};" };
      });
    },
  };
}

function notTheSdk(): KernelError {
  return new KernelError("PLUGIN_LOAD_FAILED", `It imports ${WHOLE_KERNEL}, which is for embedding`, {
    hint: `A plugin imports from "${SDK}".`,
  });
}

/** Were it thrown, esbuild would place it in this file, and not at the plugin's import. */
function failed(thrown: unknown): Pick<OnLoadResult, "errors"> {
  const detail = KernelError.from(thrown, { code: "PLUGIN_LOAD_FAILED" });
  return { errors: [{ text: detail.message, detail }] };
}

function explain(id: string, failure: BuildFailure): KernelError {
  const [first, ...others] = failure.errors ?? [];
  if (!first) return KernelError.from(failure, { code: "PLUGIN_LOAD_FAILED" });
  const { text, location, detail } = first;
  const file = location?.file.startsWith("plugin:") ? location.file.slice("plugin:".length) : undefined;
  const isGlob = /^Could not resolve (require|import)\(/.test(text);
  const error = KernelError.from(
    detail instanceof KernelError ? detail : { message: text.replaceAll('"plugin:', '"') },
    {
      code: "PLUGIN_LOAD_FAILED",
      plugin: id,
      at: file && `${id}/${file}:${location?.line}`,
      hint: isGlob ? "Name each module in full: a computed path cannot be bundled." : undefined,
    },
  );
  if (others.length > 0) error.message += ` (and ${others.length} more)`;
  return error;
}
