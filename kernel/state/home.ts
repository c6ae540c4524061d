import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { didYouMean, KernelError } from "../../sdk/core/index.ts";
import { namesIn, realPath } from "./disk.ts";

const LAYOUT = {
  config: "config.yaml",
  records: "plugins.yaml",
  secrets: "secrets.json",
  secretKey: "secrets.key",
  plugins: "plugins",
  devPlugins: "plugins-dev",
  previous: "previous",
  data: "data",
  settings: "settings",
  files: "files",
  workspace: "workspace",
  trash: "trash",
  cache: "cache",
  logs: "logs",
  profiles: "profiles",
} as const;

/**
 * Where one kernel keeps things. Every path is absolute, under a root with no links in it. `first` is the home that
 * holds it, if it is a profile, and otherwise the root.
 */
export type Home = Record<keyof typeof LAYOUT | "root" | "first", string>;

/** The package's own folder. The bundle is flat, so every module of it is one level down. */
export const INSTALLATION = realPath(path.resolve(fileURLToPath(new URL("..", import.meta.url))));

/** The default export of a module that the build has put beside this one. */
export async function bundled<T>(name: string): Promise<T> {
  // Written into the import itself, the bundler would take it for a pattern of source files.
  const file = `./${name}.js`;
  return (await import(file)).default;
}

/** Names in the home that no mount opens up. */
export const RESERVED_IN_HOME: string[] = Object.values(LAYOUT).filter(
  (name) => name !== LAYOUT.workspace && name !== LAYOUT.devPlugins,
);

/** The home of a profile. That of `default` holds the others. */
export function profileHome(first: string, name = "default"): string {
  if (name === "default") return first;
  const folder = path.join(first, LAYOUT.profiles, name.toLowerCase());
  if (/^\w[\w-]*$/.test(name) && fs.existsSync(folder)) return folder;
  const hint = didYouMean(name, namesIn(path.dirname(folder))) ?? "To make it: kernel profile create NAME";
  throw new KernelError("NOT_FOUND", name ? `There is no profile ${name}` : "--profile needs a name", {
    hint,
  });
}

export function openHome(folder: string): Home {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const root = realPath(path.resolve(folder));
  const paths = Object.entries(LAYOUT).map(([key, name]) => [key, path.join(root, name)]);
  const above = path.resolve(root, "../..");
  const isProfile =
    path.dirname(root) === path.join(above, LAYOUT.profiles) &&
    fs.existsSync(path.join(above, LAYOUT.plugins));
  const home: Home = { root, first: isProfile ? above : root, ...Object.fromEntries(paths) };
  for (const needed of [home.plugins, home.workspace]) fs.mkdirSync(needed, { recursive: true });
  return home;
}
