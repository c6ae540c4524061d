import path from "node:path";

/** In one plugin, one package, or the home. */
export const MAX_SKILLS = 1000;
export const MAX_NAMED_FILES = 100;
/** Only in the search for skills, where a link may lead anywhere. A skill's own files are all copied and scanned. */
const MAX_FOLDERS = 5000;
const CLUTTER = /^(\.git|\.DS_Store|__MACOSX|node_modules)$/;

/** Files among which there may be skills: a plugin's, a package's, or those in the home. */
export interface Tree {
  /** Sorted. What cannot be reached, such as a link that leads nowhere, is left out. */
  list(folder: string): Promise<{ name: string; isDirectory: boolean }[]>;
  /** The same for every path that leads to one place. */
  realPath(path: string): Promise<string>;
  read(file: string): Promise<Uint8Array>;
}

export function isSkillFile(name: string): boolean {
  return name.toLowerCase() === "skill.md";
}

export function isClutter(name: string): boolean {
  return CLUTTER.test(name);
}

/** The folder that a file is in, which is empty for the top of the tree. */
export function folderOf(file: string): string {
  return path.posix.dirname(file).replace(/^\.$/, "");
}

/** The `SKILL.md` of each folder at most `depth` below `top`. What is inside a skill is only its files. */
export async function skillFilesUnder(tree: Tree, top: string, depth: number): Promise<string[]> {
  const found: string[] = [];
  await walk(tree, top, { depth, folders: MAX_FOLDERS }, (folder, names) => {
    const name = names.find(isSkillFile);
    if (name) found.push(path.posix.join(folder, name));
    return name === undefined || folder === top;
  });
  return found;
}

/** Up to `limit` files under a folder, the shallowest first. */
export async function filesUnder(tree: Tree, top: string, limit: number): Promise<string[]> {
  const found: string[] = [];
  await walk(tree, top, { depth: Infinity, folders: Infinity }, (folder, names) => {
    for (const name of names.slice(0, limit - found.length)) found.push(path.posix.join(folder, name));
    return found.length < limit;
  });
  return found;
}

/** Those of the files beside a skill's own that the model is told of, from its folder. */
export function filesToName(skillFile: string, files: readonly string[]): string[] {
  const start = skillFile.lastIndexOf("/") + 1;
  const names = files.filter((file) => file !== skillFile).map((file) => file.slice(start));
  return names.filter((name) => name.length <= 200 && !/(^|\/)\./.test(name)).slice(0, MAX_NAMED_FILES);
}

/** Shows `visit` the files of each folder, once however many links lead to it. It says whether to go deeper. */
async function walk(
  tree: Tree,
  top: string,
  most: { depth: number; folders: number },
  visit: (folder: string, files: string[]) => boolean,
): Promise<void> {
  const seen = new Set<string>();
  const queue = [{ folder: top, level: 0 }];
  for (const { folder, level } of queue) {
    const real = await tree.realPath(folder);
    if (seen.has(real)) continue;
    seen.add(real);
    const entries = (await tree.list(folder)).filter(({ name }) => !isClutter(name));
    const files = entries.flatMap(({ name, isDirectory }) => (isDirectory ? [] : [name]));
    if (!visit(folder, files) || level >= most.depth) continue;
    for (const { name, isDirectory } of entries) {
      if (isDirectory && queue.length < most.folders)
        queue.push({ folder: path.posix.join(folder, name), level: level + 1 });
    }
  }
}
