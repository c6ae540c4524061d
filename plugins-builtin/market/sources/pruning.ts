// An author's own folder holds their compilers and test runners too, which are often most of it.
import path from "node:path";
import { type Context, isRecord, type PackageFile, parseJson } from "agent-kernel/sdk";
import { isManifest } from "./names.ts";
import { runsScripts, SCRIPT } from "./scripts.ts";

/** The folder or link at the top of node_modules. Those with a dot, such as pnpm's store, are no package. */
const PACKAGE = /^node_modules\/(@[^/]+\/[^/]+|[^.@/][^/]*)/;
/** What only an author's tools load: tests, type declarations, and the tools' settings. */
const FOR_TOOLS =
  /\.(test|d)\.[cm]?[jt]s$|^(babel|eslint|jest|playwright|prettier|rollup|tsup|vite|vitest|webpack)\.config\./i;
/** A server's command may name any package's program. */
const STARTS_SERVERS = /^(\.mcp\.json|\.claude-plugin\/plugin\.json)$/;
/** What may be a package's name, at the start of a string or in a path. The SDK is provided. */
const MENTION =
  /(?:["'`]|node_modules\/)(?!agent-kernel\/sdk|node_modules\/)((?:@[\w.~-]{1,214}\/)?[\w~-][\w.~-]{0,213})(?=["'`/])/g;

/**
 * Leaves out the packages that are there only for development. What is declared says too little, since code loads
 * packages that it does not list, so any whose name is in code that stays, stays too.
 */
export async function withoutDevelopmentPackages(ctx: Context, files: PackageFile[]): Promise<PackageFile[]> {
  const root = files.find(({ path }) => path === "package.json");
  const packages = new Map<string, PackageFile[]>();
  for (const file of files) {
    const name = PACKAGE.exec(file.path)?.[1];
    if (name) packages.get(name)?.push(file) ?? packages.set(name, [file]);
  }
  if (!root || packages.size === 0 || !hasDevelopmentPackages(root)) return files;
  if (files.some(({ path }) => STARTS_SERVERS.test(path))) return files;

  const own = files.filter(({ path }) => !path.startsWith("node_modules/"));
  const needed = new Set([
    ...namesIn(root).filter((name) => name !== "agent-kernel"),
    ...((await runsScripts(ctx, files)) ? own : own.filter(isManifest))
      .filter((file) => file !== root)
      .flatMap(namesIn),
  ]);
  for (const name of needed) for (const more of packages.get(name)?.flatMap(namesIn) ?? []) needed.add(more);
  const isNeeded = (file: string): boolean => {
    const name = PACKAGE.exec(file)?.[1];
    return name === undefined || needed.has(name);
  };
  // A link in .bin goes with the package that it leads to.
  return files.filter(
    ({ path: file, link = "" }) =>
      isNeeded(file) &&
      (!file.startsWith("node_modules/.bin/") || isNeeded(path.posix.join("node_modules/.bin", link))),
  );
}

/** The kernel counts as one under any key: it is provided, but npm puts all that it needs beside it. */
function hasDevelopmentPackages(root: PackageFile): boolean {
  return keysOf(descriptionIn(root).devDependencies).length > 0 || namesIn(root).includes("agent-kernel");
}

/** The packages that a file may have use for. */
function namesIn(file: PackageFile): string[] {
  if (path.posix.basename(file.path) === "package.json") {
    const { dependencies, optionalDependencies, peerDependencies, imports, browser } = descriptionIn(file);
    const listed = [dependencies, optionalDependencies, peerDependencies].flatMap(keysOf);
    return [...listed, ...mentionsIn(JSON.stringify([imports, browser]))];
  }
  const isCode = isManifest(file) || (SCRIPT.test(file.path) && !FOR_TOOLS.test(file.path));
  return isCode ? mentionsIn(new TextDecoder().decode(file.content)) : [];
}

function mentionsIn(text: string): string[] {
  return [...new Set(Array.from(text.matchAll(MENTION), ([, name]) => name as string))];
}

function descriptionIn({ content }: PackageFile): Record<string, unknown> {
  const description = parseJson(new TextDecoder().decode(content));
  return isRecord(description) ? description : {};
}

function keysOf(list: unknown): string[] {
  return isRecord(list) ? Object.keys(list) : [];
}
