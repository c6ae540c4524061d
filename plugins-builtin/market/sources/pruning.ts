// An author's own folder holds their compilers and test runners too, which are often most of it.
import path from "node:path";
import { isRecord, type PackageFile } from "agent-kernel/sdk";
import { jsonOf, needsOf } from "./lockfile.ts";
import { importedBy } from "./scripts.ts";

/** The folder or link at the top of node_modules. Those with a dot, such as pnpm's store, are no package. */
const PACKAGE = /^node_modules\/(@[^/]+\/[^/]+|[^.@/][^/]*)/;
/** What only an author's tools load: tests, type declarations, and the tools' settings. */
const FOR_TOOLS =
  /\.(test|spec|d)\.[cm]?[jt]s$|^(babel|eslint|jest|playwright|prettier|rollup|tsup|vite|vitest|webpack)\.config\./i;
/** A server's command may name any package's program. */
const STARTS_SERVERS = /^(\.mcp\.json|\.claude-plugin\/plugin\.json)$/;

/**
 * Leaves out the packages that are there only for development. One that the plugin's own scripts name stays with
 * all that it needs, wherever package.json lists it, as many authors list what is bundled under devDependencies.
 */
export function withoutDevelopmentPackages(files: PackageFile[]): PackageFile[] {
  if (!hasDevelopmentPackages(files) || files.some(({ path }) => STARTS_SERVERS.test(path))) return files;
  const imported = [...importedBy(files.filter(({ path }) => !FOR_TOOLS.test(path)))];
  const needed = new Set([
    ...imported.map((name) => `node_modules/${name}`),
    ...needsOf(files, () => true, imported).dependencies.map(({ place }) => place),
  ]);
  const isNeeded = (file: string): boolean => {
    const place = PACKAGE.exec(file)?.[0];
    return place === undefined || needed.has(place);
  };
  // A link in .bin goes with the package that it leads to.
  return files.filter(
    ({ path: file, link = "" }) =>
      isNeeded(file) &&
      (!file.startsWith("node_modules/.bin/") || isNeeded(path.posix.join("node_modules/.bin", link))),
  );
}

/** The kernel counts as one under any key: it is provided, but npm puts all that it needs beside it. */
function hasDevelopmentPackages(files: PackageFile[]): boolean {
  const root = files.find(({ path, link }) => path === "package.json" && link === undefined);
  if (!root || !files.some(({ path }) => PACKAGE.test(path))) return false;
  const { devDependencies, dependencies, peerDependencies } = jsonOf(root);
  const namesIn = (list: unknown): string[] => (isRecord(list) ? Object.keys(list) : []);
  return (
    namesIn(devDependencies).length > 0 ||
    [dependencies, peerDependencies].flatMap(namesIn).includes("agent-kernel")
  );
}
