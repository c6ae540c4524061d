import path from "node:path";
import { type Context, KernelError, type ResourceRef, type Resources, type Skill } from "agent-kernel/sdk";
import { inHome, type Reading, type State } from "./shelf.ts";
import { defaultNameOf, readSkill } from "./skill-file.ts";
import { folderOf, MAX_SKILLS, skillFilesUnder, type Tree } from "./tree.ts";

/** Enough for a repository that was cloned here: `repo/skills/group/name`. */
const DEPTH = 4;
const MAX_READ_BYTES = 16 * 1024 * 1024;

/** Where an install is put together. */
export const INCOMING = ".incoming";
/** Where a skill waits while another takes its place. If the install is killed then, it serves from here. */
export const REPLACED = ".replaced";
/** The last version of each skill that was removed or replaced. */
export const REMOVED = ".removed";
/** Skills that the agent has written, and that are of no use to it until the owner approves them. */
export const DRAFTS = ".drafts";

/** The owner's own skills under `top`, as they are now. Of two with one name, the one found later is broken. */
export async function homeSkills({ own, readings }: State, top = ""): Promise<Skill[]> {
  const now = await readAll(own, top, await unchanged(own, readings.get(top)));
  readings.set(top, now);
  const holders = new Map<string, string>();
  const found: Skill[] = [];
  for (const reading of now) {
    const skill = { ...reading.skill };
    const holder = holders.get(skill.name);
    if (holder && isReplaced(skill.file)) continue;
    if (skill.folder === top) skill.broken = "it must be in a folder of its own";
    if (holder) skill.broken ??= `skills/${holder} has the same name`;
    if (!skill.broken) holders.set(skill.name, skill.file);
    found.push(skill);
  }
  return found;
}

/** Those whose files are as they were, by folder. */
async function unchanged(ctx: Context, readings: Reading[] = []): Promise<Map<string, Reading>> {
  const same = new Map<string, Reading>();
  for (const reading of readings) {
    const { skill, version } = reading;
    const stat = version ? await ctx.resources.stat(inHome(skill.file)).catch(() => undefined) : undefined;
    if (stat && stat.version === version) same.set(skill.folder, reading);
  }
  return same;
}

/** Every turn pays for this, so the folder of a `known` skill is not listed, nor its file read. */
async function readAll(ctx: Context, top: string, known: Map<string, Reading>): Promise<Reading[]> {
  const tree = homeTree(ctx);
  const list: Tree["list"] = async (folder) => {
    const file = folder !== top && known.get(folder)?.skill.file;
    return file ? [{ name: path.posix.basename(file), isDirectory: false }] : tree.list(folder);
  };
  const files = await skillFilesUnder({ ...tree, list }, top, DEPTH);
  const readings: Reading[] = [];
  for (const file of files.sort((a, b) => +isReplaced(a) - +isReplaced(b))) {
    const isWithinLimit = readings.length < MAX_SKILLS;
    const reading = isWithinLimit ? (known.get(folderOf(file)) ?? readOne(ctx, file)) : beyondLimit(file);
    readings.push(await reading);
  }
  return readings;
}

async function readOne(ctx: Context, file: string): Promise<Reading> {
  const opened = readWithin(ctx, folderOf(file), path.posix.basename(file));
  const { skill } = await readSkill(
    { read: async () => (await opened).content },
    file,
    defaultNameOf(file, "skill"),
  );
  return { skill, version: (await opened.catch(() => undefined))?.version };
}

function beyondLimit(file: string): Promise<Reading> {
  const error = new KernelError("LIMIT_EXCEEDED", `only the first ${MAX_SKILLS} skills in the home are read`);
  return readSkill({ read: () => Promise.reject(error) }, file, defaultNameOf(file, "skill"));
}

function isReplaced(file: string): boolean {
  return file.startsWith(`${REPLACED}/`);
}

/** The home's `skills/`. A skill may be a link to anywhere, but its `SKILL.md` must be in it. */
function homeTree(ctx: Context): Tree {
  return {
    async list(folder) {
      const { items } = await ctx.resources.list(inHome(folder)).catch(() => ({ items: [] }));
      return items.filter(({ name }) => folder !== "" || ![INCOMING, REMOVED, DRAFTS].includes(name));
    },
    realPath: (given) => realPathOf(ctx, inHome(given)).catch(() => given),
    read: async (file) => (await readWithin(ctx, folderOf(file), path.posix.basename(file))).content,
  };
}

/** A skill's own files: the folders that its links lead to outside it are not among them. */
export async function skillTree(ctx: Context, folder: string): Promise<Tree> {
  const tree = homeTree(ctx);
  const top = await tree.realPath(folder);
  return {
    ...tree,
    list: async (inner) => (isWithin(top, await tree.realPath(inner)) ? tree.list(inner) : []),
  };
}

export async function readWithin(ctx: Context, folder: string, file: string): ReturnType<Resources["read"]> {
  const top = await realPathOf(ctx, inHome(folder));
  const real = await realPathOf(ctx, inHome(path.posix.join(folder, file)));
  if (!isWithin(top, real))
    throw new KernelError("NOT_FOUND", `${file} is a link that leads out of the skill's folder`);
  return ctx.resources.read(real, { length: MAX_READ_BYTES });
}

export async function realPathOf(ctx: Context, ref: ResourceRef): Promise<string> {
  return (await ctx.resources.materialize(ref)).filePath;
}

function isWithin(folder: string, file: string): boolean {
  return file === folder || file.startsWith(folder + path.sep);
}
