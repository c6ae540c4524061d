import os from "node:os";
import path from "node:path";
import {
  type Agent,
  type Context,
  didYouMean,
  KernelError,
  type PackageFile,
  type ResourceRef,
} from "agent-kernel/sdk";
import { personaFileFor, personaOf } from "./persona.ts";

const MAX_FILE_BYTES = 64 * 1024;
const ID = /^[\p{Ll}\p{Lo}\p{N}][\p{Ll}\p{Lo}\p{N}_-]{0,39}$/u;

export const TEXT = { type: "string", maxLength: 1000 } as const;
const texts = { type: "array", maxItems: 500, items: { type: "string" } } as const;
const SETTINGS = {
  type: "object",
  // A misspelt `tools` must not leave the agent with all of them.
  additionalProperties: false,
  properties: {
    name: TEXT,
    description: TEXT,
    model: TEXT,
    workspace: TEXT,
    tools: texts,
    skills: texts,
  },
} as const;

export interface State {
  /** An agent's folder is the same whoever asks. */
  own: Context;
}

type Call = Context<State>;

export function inFolder(...parts: string[]): ResourceRef {
  return { kind: "mount", mountId: "agents", path: parts.join("/") };
}

export function pathOf({ dataDir }: Context, ...parts: string[]): string {
  return path.resolve(dataDir, "../../agents", ...parts);
}

function folded(name: string): string {
  return name.normalize().toLowerCase().replace(/\s+/g, "-");
}

/** A folder's name as an id: `Sales Team` is `sales-team`. */
export function idFrom(name: string): string {
  const id = folded(String(name).trim());
  if (ID.test(id)) return id;
  throw new KernelError("INVALID_INPUT", `${JSON.stringify(id.slice(0, 60))} cannot name an agent`, {
    hint: "Use up to 40 letters, digits, - and _.",
  });
}

/** The names in a folder, by what they are in lower case. */
export async function namesIn(
  { state }: Call,
  folder: string,
  kind: "folders" | "all" = "all",
): Promise<Map<string, string>> {
  const { items } = await state.own.resources.list(inFolder(folder)).catch(() => ({ items: [] }));
  const shown = items.filter(
    ({ name, isDirectory }) => !name.startsWith(".") && (isDirectory || kind === "all"),
  );
  return new Map(shown.map(({ name }) => [folded(name), name]));
}

/** The agents' folders, by id. */
export function foldersOf(ctx: Call): Promise<Map<string, string>> {
  return namesIn(ctx, "", "folders");
}

export function idsOf(folders: Map<string, string>): string[] {
  return [...new Set(["main", ...folders.keys()])];
}

export async function agentFor(ctx: Call, given: string): Promise<Agent> {
  return agentAmong(ctx, await foldersOf(ctx), given);
}

export async function agentAmong(ctx: Call, folders: Map<string, string>, given: string): Promise<Agent> {
  const id = idFrom(given);
  const folder = folders.get(id);
  if (!folder && id === "main") return { id, name: id };
  if (!folder) {
    const hint = didYouMean(id, idsOf(folders)) ?? `To make it: kernel agent new ${id}`;
    throw new KernelError("NOT_FOUND", `There is no agent ${id}`, { hint });
  }
  const files = await namesIn(ctx, folder);
  const written = await readFrom(ctx, folder, files.get("agent.yaml") ?? files.get("agent.yml"));
  const settings = written
    ? (await ctx.service("schemas").read<Partial<Agent>>(written, SETTINGS)).value
    : {};
  const name = settings.name ?? folder;
  const template = await readFrom(ctx, folder, files.get(personaFileFor(ctx.origin)));
  const workspace = (settings.workspace ?? files.get("workspace"))?.replace(/^~(?=$|[\\/])/, os.homedir);
  return {
    ...settings,
    id,
    name,
    folder,
    persona: await personaOf(ctx, name, template?.content),
    workspace: workspace && pathOf(ctx, folder, workspace),
  };
}

async function readFrom({ state }: Call, folder: string, file?: string): Promise<PackageFile | undefined> {
  if (file === undefined) return undefined;
  const name = `agents/${folder}/${file}`;
  const { content } = await state.own.resources.read(inFolder(folder, file), { length: MAX_FILE_BYTES + 1 });
  if (content.length > MAX_FILE_BYTES) throw new KernelError("LIMIT_EXCEEDED", `${name} is over 64 KB`);
  return { path: name, content };
}
