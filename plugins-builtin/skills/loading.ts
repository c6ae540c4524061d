import path from "node:path";
import { type Context, KernelError, type ToolLimit } from "agent-kernel/sdk";
import { toolsAllowedBy } from "./allowed-tools.ts";
import { type Entry, placeOf } from "./catalogue.ts";
import { readPage } from "./front-matter.ts";
import { readWithin, realPathOf, skillTree } from "./home.ts";
import { filledIn } from "./placeholders.ts";
import { inHome, type State, TOOL } from "./shelf.ts";
import { isText, oneLine, withoutHidden } from "./text.ts";
import { filesToName, filesUnder, folderOf, MAX_NAMED_FILES } from "./tree.ts";

const MAX_FILE_MEGABYTES = 8;
/** What lies in an author's folder without being a part of the skill. */
const PRIVATE = /(^|\/)\.(git|env(?!\.(example|sample|template)$)|npmrc|netrc)([./]|$)/i;

export function assertReady(skill: Entry): void {
  if (skill.state === "ready") return;
  throw new KernelError("UNAVAILABLE", `The skill ${skill.name} cannot be used: ${skill.reason}`, {
    at: oneLine(placeOf(skill)),
    hint:
      skill.state === "broken"
        ? "Correct that file and save it again."
        : "It works as soon as that is there.",
  });
}

/** A skill's text as the model gets it, and how to get at its files. */
export async function instructionsOf(ctx: Context<State>, skill: Entry, given = ""): Promise<string> {
  const { body, files } = await bodyOf(ctx, skill);
  const folders = await foldersOf(ctx, skill);
  const text = filledIn(withoutHidden(body), { ...folders, arguments: given.trim() });
  const notes = [
    files.length > 0 || skill.folder !== folderOf(skill.file)
      ? `Its folder is ${folders.skillFolder}. Read its files with the ${TOOL} tool, giving name and file; other tools cannot open them. To run a script of it, first copy that into the workspace: the tool code does so in one step.`
      : "",
    files.length > 0 ? `Its files: ${files.map((file) => JSON.stringify(oneLine(file))).join(", ")}` : "",
    skill.allowedTools ? `Until this turn ends, only these tools run: ${allowedNames(skill)}` : "",
  ];
  // Our words come first, so that nothing in the skill's own can pass for them.
  return [`The skill ${skill.name}.`, ...notes.filter(Boolean), "Its instructions:", "", text].join("\n");
}

export async function bodyOf(ctx: Context<State>, skill: Entry): Promise<{ body: string; files: string[] }> {
  return { body: readPage(await bytesOf(ctx, skill, skill.file)).body, files: await filesOf(ctx, skill) };
}

/** One of a skill's files, by a path from its folder or by the absolute one that its text gave. */
export async function fileOf(
  ctx: Context<State>,
  skill: Entry,
  given: string,
  all: Entry[],
): Promise<string> {
  const { skillFolder } = await foldersOf(ctx, skill);
  const written = given.replaceAll("\\", "/").replace(/^\{baseDir\}\//, "");
  const inner = path.relative(skillFolder, path.resolve(skillFolder, written)).replaceAll(path.sep, "/");
  const file = path.posix.join(folderOf(skill.file), inner);
  const refusal = (why: string): KernelError =>
    new KernelError("NOT_FOUND", `The skill ${skill.name} has no file ${oneLine(given, 200)}`, { hint: why });

  if (path.isAbsolute(inner) || (skill.plugin && leadsOut(file)) || leadsOut(withinFolder(skill, file)))
    throw refusal("Only what is in its folder can be read.");
  if (PRIVATE.test(`/${inner}`)) throw refusal("Such files are private.");
  // Or a skill that is for people only, or that limits the tools, could be read around that.
  const holder = all.find(
    (each) => each.plugin === skill.plugin && each.file.toLowerCase() === file.toLowerCase(),
  );
  if (holder) throw refusal(`That is the skill ${holder.name} itself. Give its name and no file.`);

  const bytes = await bytesOf(ctx, skill, file).catch(async (thrown) => {
    if (!["NOT_FOUND", "INVALID_INPUT"].includes(KernelError.from(thrown).code)) throw thrown;
    throw refusal(`It has: ${oneLine((await filesOf(ctx, skill)).join(", ")) || "no other files"}`);
  });
  if (bytes.length > MAX_FILE_MEGABYTES * 1024 * 1024)
    throw new KernelError("LIMIT_EXCEEDED", `${oneLine(inner)} is over ${MAX_FILE_MEGABYTES} MB`);
  if (!isText(file, bytes)) throw new KernelError("INVALID_INPUT", `${oneLine(inner)} is not a text file`);
  return new TextDecoder().decode(bytes);
}

/** The tool that loads skills always stays, or the skill's own files could not be read. */
export function limitOf({ name, allowedTools }: Entry): ToolLimit | undefined {
  return (
    allowedTools && { by: `the skill ${name}`, tools: [...toolsAllowedBy(allowedTools), { name: TOOL }] }
  );
}

function allowedNames(skill: Entry): string {
  const names = limitOf(skill)?.tools.map(({ name, input }) => (input ? `${name} (for some input)` : name));
  return [...new Set(names)].join(", ");
}

async function bytesOf(ctx: Context<State>, skill: Entry, file: string): Promise<Uint8Array> {
  const inner = withinFolder(skill, file);
  return skill.plugin
    ? ctx.contributions.read("skills", skill.name, inner)
    : (await readWithin(ctx.state.own, skill.folder, inner)).content;
}

function withinFolder({ folder }: Entry, file: string): string {
  return path.posix.relative(`/${folder}`, `/${file}`);
}

function leadsOut(relative: string): boolean {
  return relative.split("/")[0] === "..";
}

async function filesOf(ctx: Context<State>, { plugin, folder, file, files = [] }: Entry): Promise<string[]> {
  if (plugin) return files;
  return filesToName(
    file,
    await filesUnder(await skillTree(ctx.state.own, folder), folder, 2 * MAX_NAMED_FILES),
  );
}

async function foldersOf(
  { state: { own } }: Context<State>,
  { plugin, folder, file }: Entry,
): Promise<{ skillFolder: string; pluginFolder: string }> {
  const pluginFolder = plugin
    ? ((await own.service("plugins").info(plugin)).folder ?? "")
    : await realPathOf(own, inHome(folder));
  return { pluginFolder, skillFolder: plugin ? path.join(pluginFolder, folderOf(file)) : pluginFolder };
}
