// What keeps a bundle from loading, at every start, parts of Node and of libraries that it never uses.
import { hash } from "node:crypto";
import { createRequire } from "node:module";
import { relative } from "node:path";
import type { Plugin } from "esbuild";

const require = createRequire(import.meta.url);

/**
 * Importing a Node module runs all its getters, which load web crypto, fetch and more. This takes just the names that
 * are used. Each importer gets a copy, since one that was shared would become a chunk of its own.
 */
export const requireNodeModules: Plugin = {
  name: "require-node-modules",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ path, kind, importer }) =>
      kind === "import-statement"
        ? { path, namespace: "required", suffix: `?${hash("sha1", relative(".", importer))}` }
        : undefined,
    );
    onLoad({ filter: /^/, namespace: "required" }, ({ path }) => {
      const whole = `/* @__PURE__ */ process.getBuiltinModule("${path}")`;
      const named = Object.keys(require(path)).map(
        (name) => `export const ${name} = /* @__PURE__ */ Reflect.get(${whole}, "${name}");`,
      );
      return { contents: [`export default ${whole};`, ...named].join("\n") };
    });
  },
};

/** Files of libraries, and what stands in their place. */
const UNUSED: [file: RegExp, contents: string][] = [
  // The kernel never turns on undici's HTTP/2, whose client would load a tenth of Node.
  [/undici.lib.dispatcher.client-h2\.js$/, ""],
  // The kernel writes pino's lines itself.
  [/node_modules.pino.lib.transport\.js$/, ""],
  [/node_modules.sonic-boom.index\.js$/, "module.exports = class {}"],
  // As it loads, graphile-worker would look for a config file in the current folder, and run it.
  [/node_modules.cosmiconfig.dist.index\.js$/, "exports.cosmiconfigSync = () => ({ search() {} })"],
];

export const withoutUnused: Plugin = {
  name: "without-unused",
  setup({ onLoad }) {
    for (const [filter, contents] of UNUSED) onLoad({ filter }, () => ({ contents }));
  },
};

/** For a bundle that holds better-sqlite3's JavaScript, which is why package.json names its exact version. */
export const sqliteAddon: Plugin = {
  name: "sqlite-addon",
  setup({ onLoad, onResolve }) {
    onResolve({ filter: /^better-sqlite3\/build\// }, () => ({ external: true }));
    onLoad({ filter: /node_modules.bindings.bindings\.js$/ }, () => ({
      contents: 'module.exports = () => require("better-sqlite3/build/Release/better_sqlite3.node")',
    }));
  },
};
