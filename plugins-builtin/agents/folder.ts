import os from "node:os";
import path from "node:path";
import {
  type Agent,
  type Context,
  didYouMean,
  KernelError,
  type Origin,
  type ResourceRef,
  speakerOf,
} from "agent-kernel/sdk";

const MAX_PERSONA_BYTES = 64 * 1024;
const ID = /^[\p{Ll}\p{Lo}\p{N}][\p{Ll}\p{Lo}\p{N}_-]{0,39}$/u;

const texts = { type: "array", maxItems: 500, items: { type: "string" } } as const;
const SETTINGS = {
  type: "object",
  // A misspelt `tools` must not leave the agent with all of them.
  additionalProperties: false,
  properties: {
    ...Object.fromEntries(
      ["name", "description", "model", "workspace"].map((key) => [key, { type: "string", maxLength: 1000 }]),
    ),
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

/** A folder's name as an id: `Sales Team` is `sales-team`. */
export function idFrom(name: string): string {
  const id = String(name).trim().normalize().toLowerCase().replace(/\s+/g, "-");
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
  return new Map(shown.map(({ name }) => [name.normalize().toLowerCase().replace(/\s+/g, "-"), name]));
}

export async function idsOf(ctx: Call): Promise<string[]> {
  return [...new Set(["main", ...(await namesIn(ctx, "", "folders")).keys()])];
}

export async function agentFor(ctx: Call, given: string): Promise<Agent> {
  const id = idFrom(given);
  const folders = await namesIn(ctx, "", "folders");
  const folder = folders.get(id);
  if (!folder && id === "main") return { id, name: id };
  if (!folder) {
    const hint = didYouMean(id, ["main", ...folders.keys()]) ?? `To make it: kernel agent new ${id}`;
    throw new KernelError("NOT_FOUND", `There is no agent ${id}`, { hint });
  }
  const files = await namesIn(ctx, folder);
  const read = async (name: string): Promise<{ path: string; content: Buffer } | undefined> => {
    const file = files.get(name);
    const found =
      file && (await ctx.state.own.resources.read(inFolder(folder, file), { length: MAX_PERSONA_BYTES + 1 }));
    if (found && found.content.length > MAX_PERSONA_BYTES)
      throw new KernelError("LIMIT_EXCEEDED", `agents/${folder}/${file} is over 64 KB`);
    return found ? { path: `agents/${folder}/${file}`, content: found.content } : undefined;
  };

  const written = (await read("agent.yaml")) ?? (await read("agent.yml"));
  const settings = written
    ? (await ctx.service("schemas").read<Partial<Agent>>(written, SETTINGS)).value
    : {};
  const name = settings.name ?? folder;
  const isOutward = isOutsider(ctx.origin);
  const template = await read(isOutward ? "visitors.md" : "persona.md");
  const { legacyHookDecode } = await import("@exodus/bytes/encoding-lite.js");
  const persona = template
    ? legacyHookDecode(template.content).replace(/\r\n?/g, "\n").trim()
    : "Your name is {{agent}}.";
  const names: Record<string, string> = {
    agent: name,
    user: nameOf(ctx, speakerOf(ctx.origin)),
    owner: nameOf(ctx, "owner"),
  };
  const workspace = settings.workspace ?? files.get("workspace");
  return {
    ...{ ...settings, id, name, folder },
    persona: persona.replace(
      /\{\{\s*(agent|user|owner)\s*\}\}/gi,
      (_, key: string) => names[key.toLowerCase()] as string,
    ),
    workspace:
      workspace &&
      path.resolve(ctx.dataDir, "../../agents", folder, workspace.replace(/^~(?=$|[\\/])/, os.homedir)),
  };
}

/** A visitor, or a group that is not the owner's own, whose other people read along. */
function isOutsider({ principals }: Origin): boolean {
  return principals.some(
    (each) => "role" in each && (each.role === "visitor" || (each.kind === "group" && each.role !== "owner")),
  );
}

/** A stranger may have chosen their own id, so of that only plain characters reach the system prompt. */
function nameOf({ config }: Context, user: string): string {
  const given = new Map(Object.entries(config.get<Record<string, string>>("names"))).get(user);
  return (
    given ??
    (user === "owner"
      ? "the owner"
      : user
          .replace(/^\w+:/, "")
          .replace(/[^\p{L}\p{N}_.@-]/gu, "")
          .slice(0, 32))
  );
}
