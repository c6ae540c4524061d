import path from "node:path";
import { isRecord, KernelError, type Skill, type SkillRequirements } from "agent-kernel/sdk";
import { splitTools, toolsAllowedBy } from "./allowed-tools.ts";
import { fault, readPage, textOfField, yamlOf } from "./front-matter.ts";
import { MAX_DESCRIPTION, oneLine } from "./text.ts";
import { folderOf, type Tree } from "./tree.ts";

const MAX_NAME = 64;

const MAX_WORDS = 200;
const MAX_WORD = 500;
/** OpenClaw's key under `metadata`, and those of its earlier names. */
const GATE_KEYS = ["openclaw", "clawdbot", "clawdis", "moltbot"];
const KEYS_NOT_RUN = ["hooks", "model", "context", "agent", "disallowed-tools"];

/** A skill as its file describes it. */
export interface SkillFile {
  skill: Skill & { file: string };
  /** What it asks for that nothing here does. */
  notRun: string[];
  usesPluginRoot: boolean;
}

/** A `command` needs no front matter, has the name given, and is for people only. A fault gives a broken skill. */
export async function readSkill(
  tree: Pick<Tree, "read">,
  file: string,
  defaultName: string,
  kind: "skill" | "command" = "skill",
): Promise<SkillFile> {
  const place = { folder: folderOf(file), file };
  try {
    const { fields, body } = readPage(await tree.read(file));
    if (!fields && !body) throw fault("it is empty");
    if (!fields && kind === "skill")
      throw fault("it must start with a line of ---, then name: and description:, then --- again");
    const skill = { ...describe(fields ?? new Map(), body, defaultName, kind), ...place };
    const notRun = notRunIn(skill, fields, body).map((what) => `${what} in ${oneLine(file)}`);
    return { skill, notRun, usesPluginRoot: body.includes("CLAUDE_PLUGIN_ROOT") };
  } catch (thrown) {
    const broken = oneLine(KernelError.from(thrown).message, 500);
    const name = nameFrom(defaultName).slice(0, MAX_NAME).toWellFormed() || "skill";
    return { skill: { name, description: "", ...place, broken }, notRun: [], usesPluginRoot: false };
  }
}

/** The name of a skill that gives none: its folder's, or `topName` if that is the top of the tree. */
export function defaultNameOf(file: string, topName: string): string {
  return path.posix.basename(folderOf(file)) || topName;
}

/** Fit for a prompt, a command line and a folder on any system: `My Trips` is `my-trips`. */
export function nameFrom(text: string): string {
  const words = oneLine(text, 1000)
    .normalize()
    .toLowerCase()
    .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:[_.][\p{L}\p{N}][\p{L}\p{M}\p{N}]*)*/gu);
  return words?.join("-") ?? "";
}

function describe(
  fields: Map<string, string>,
  body: string,
  defaultName: string,
  kind: "skill" | "command",
): Omit<Skill, "folder"> {
  const name = nameFrom((kind === "skill" && textOfField(fields.get("name"))) || defaultName);
  if (name === "" || name.length > MAX_NAME)
    throw fault(`its name must have 1 to ${MAX_NAME} letters or digits`);
  const firstLine = body.split("\n", 1)[0]?.replace(/^#+/, "") ?? "";
  const description = oneLine(textOfField(fields.get("description")) || firstLine, MAX_DESCRIPTION);
  if (description === "") throw fault("it has no description");
  const isForPerson = flagOf(fields, "user-invocable") ?? true;
  const isForModel = kind === "skill" && !flagOf(fields, "disable-model-invocation");
  return {
    name,
    description,
    argumentHint: oneLine(textOfField(fields.get("argumenthint")), 200) || undefined,
    invokedBy: [...(isForPerson ? (["person"] as const) : []), ...(isForModel ? (["model"] as const) : [])],
    allowedTools: allowedToolsOf(fields.get("allowedtools")),
    requires: requirementsOf(fields),
  };
}

function flagOf(fields: Map<string, string>, key: string): boolean | undefined {
  const text = textOfField(fields.get(key.replaceAll("-", "")));
  if (text === "") return undefined;
  if (/^(true|yes|on|1)$/i.test(text)) return true;
  if (/^(false|no|off|0)$/i.test(text)) return false;
  throw fault(`its ${key} must be true or false`);
}

function allowedToolsOf(field = ""): string[] | undefined {
  const value = yamlOf(field);
  if (value === "") return undefined;
  const isList = Array.isArray(value) && value.every((item) => typeof item === "string");
  const text = isList ? value.join(",") : textOfField(field).replace(/^\[|\]$/g, "");
  return bounded(splitTools(text), "allowed-tools");
}

function requirementsOf(fields: Map<string, string>): SkillRequirements | undefined {
  const written = fields.get("metadata") ?? "";
  const metadata = mapOf(yamlOf(written));
  if (!metadata && /\b(requires|os)["']?:/.test(written))
    throw fault("its metadata, which has requirements, is neither YAML nor JSON");
  const gate = GATE_KEYS.map((key) => mapOf(metadata?.[key])).find(Boolean) ?? {};
  const given = gate.always === "true" ? {} : mapOf(gate.requires);
  const { bins, anyBins, env, config } = given ?? {};
  const os = gate.os ?? yamlOf(fields.get("os") ?? "");
  const lists = Object.entries({ bins, anyBins, env, config, os }).flatMap(([key, value]) => {
    const names = [value].flat().flatMap((item) => (typeof item === "string" ? item.split(",") : []));
    const words = bounded(names.map((name) => oneLine(name)).filter(Boolean), key);
    return words.length > 0 ? [[key, words] as const] : [];
  });
  return lists.length > 0 ? Object.fromEntries(lists) : undefined;
}

/** The standard allows only text under `metadata`, so some put their JSON in quotes. */
function mapOf(value: unknown): Record<string, unknown> | undefined {
  const map = typeof value === "string" ? yamlOf(value) : value;
  return isRecord(map) ? map : undefined;
}

function bounded(words: string[], key: string): string[] {
  if (words.length <= MAX_WORDS && words.every(({ length }) => length <= MAX_WORD)) return words;
  throw fault(`its ${key} may have ${MAX_WORDS} entries of ${MAX_WORD} characters`);
}

function notRunIn(
  { allowedTools = [] }: Skill,
  fields: Map<string, string> | undefined,
  body: string,
): string[] {
  const unmapped = allowedTools.filter((entry) => toolsAllowedBy([entry]).length === 0);
  return [
    ...KEYS_NOT_RUN.filter((key) => fields?.has(key.replace("-", ""))).map((key) => `the key ${key}`),
    ...(/(^|\s)!`[^`\s]/.test(body) ? ["the inline !`commands`"] : []),
    ...unmapped.map((entry) => `the allowed tool ${oneLine(entry, 80)}`),
  ];
}
