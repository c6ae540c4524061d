// Which npm packages a plugin needs to run, by what it has in node_modules and what its lockfile lists.
import { isRecord, KernelError, type PackageFile, parseJson } from "agent-kernel/sdk";
import { quoted } from "./files.ts";

const MAX_PACKAGES = 2000;
const LOCKFILES = ["npm-shrinkwrap.json", "package-lock.json"];
const PACKAGE_NAME = /^(?=.{1,214}$)(@[\w~-][\w.~-]*\/)?\w[\w.~-]*$/;
/** The kernel provides these. */
const PROVIDED = ["agent-kernel", "@hana/plugin-runtime"];

/** A package.json, or what a lockfile has copied from one. */
export type Description = Record<string, unknown>;

export interface Dependency {
  /** Its folder, such as `node_modules/a/node_modules/b`. */
  place: string;
  /** What the lockfile says of it, if it is not among the files. */
  locked?: Description;
}

export interface Needs {
  /** Each after the one that it lies in. */
  dependencies: Dependency[];
  /** Those of package.json that are neither there nor in a lockfile. */
  unknown: string[];
  hasLockfile: boolean;
}

/**
 * Follows the dependencies from package.json as Node would find them. A lockfile's `dev` marks would not do: they
 * count all that `agent-kernel` needs. `isWanted` decides on the optional ones.
 */
export function needsOf(files: PackageFile[], isWanted: (optional: Description) => boolean): Needs {
  const byPath = new Map(files.map((file) => [file.path, file]));
  const root = byPath.get("package.json");
  const lockfile = LOCKFILES.map((name) => byPath.get(name)).find(Boolean);
  const listed = lockfile && jsonOf(lockfile).packages;
  const lockedAt = (place: string): Description | undefined =>
    isRecord(listed) && isRecord(listed[place]) ? listed[place] : undefined;
  const presentAt = (place: string): PackageFile | undefined =>
    byPath.get(`${place}/package.json`) ?? byPath.get(place);

  const found = new Map<string, Dependency>();
  const unknown: string[] = [];
  const queue: [string, Description][] = root && !root.link ? [["", jsonOf(root)]] : [];
  for (const [from, description] of queue) {
    for (const [name, need] of namesNeededBy(description)) {
      const place = placesFor(name, from).find((each) => presentAt(each) ?? lockedAt(each));
      if (!place && !from && need === "required") unknown.push(name);
      if (!place || found.has(place)) continue;
      const [present, locked] = [presentAt(place), lockedAt(place)];
      if (need === "optional" && locked && !isWanted(locked)) continue;
      found.set(place, { place, locked: present ? undefined : locked });
      if (found.size > MAX_PACKAGES)
        throw new KernelError("LIMIT_EXCEEDED", "A plugin may depend on 2,000 npm packages");
      // What a link leads to brings its own.
      if (present?.path !== place) queue.push([place, present ? jsonOf(present) : (locked as Description)]);
    }
  }
  const dependencies = [...found.values()].sort((a, b) => (a.place < b.place ? -1 : 1));
  return { dependencies, unknown, hasLockfile: isRecord(listed) };
}

/** The folder of the innermost package that a file belongs to. */
export function placeOf(file: string): string | undefined {
  const parts = file.split("/");
  const at = parts.lastIndexOf("node_modules");
  return at < 0 ? undefined : parts.slice(0, at + (parts[at + 1]?.startsWith("@") ? 3 : 2)).join("/");
}

export function isPackageName(name: string): boolean {
  return PACKAGE_NAME.test(name);
}

/** Reads one of npm's files, as npm does. */
export function jsonOf({ path, content }: PackageFile): Description {
  // The parser's own message would quote the file.
  const value: unknown = parseJson(new TextDecoder().decode(content));
  if (isRecord(value)) return value;
  throw new KernelError("INVALID_INPUT", `The plugin's ${quoted(path)} is not a JSON object in UTF-8`, {
    hint: "Its author can see what is wrong with: npm install",
  });
}

function namesNeededBy(description: Description): [string, "required" | "optional" | "peer"][] {
  const under = (key: string): Description => (isRecord(description[key]) ? description[key] : {});
  const isOptionalPeer = (name: string): unknown =>
    (under("peerDependenciesMeta")[name] as Description | undefined)?.optional;
  const needs = new Map<string, "required" | "optional" | "peer">();
  for (const name of Object.keys(under("peerDependencies")))
    if (!isOptionalPeer(name)) needs.set(name, "peer");
  for (const name of Object.keys(under("dependencies"))) needs.set(name, "required");
  for (const name of Object.keys(under("optionalDependencies"))) needs.set(name, "optional");
  return [...needs].filter(([name]) => isPackageName(name) && !PROVIDED.includes(name));
}

/** Nearest first. */
function placesFor(name: string, from: string): string[] {
  const above = from.slice(0, Math.max(0, from.lastIndexOf("/node_modules/")));
  return from ? [`${from}/node_modules/${name}`, ...placesFor(name, above)] : [`node_modules/${name}`];
}
