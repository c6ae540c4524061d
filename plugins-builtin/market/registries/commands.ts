import { type Context, defineCommand, formatTable, KernelError } from "agent-kernel/sdk";
import { pathFrom } from "../sources/paths.ts";
import type { Saved } from "./editing.ts";
import { MAX_DESCRIPTION_LENGTH } from "./schema.ts";
import { report, visibleLine } from "./text.ts";

const NAME = { type: "string", description: "Your name for the registry" } as const;
const FOLDER = { type: "string", minLength: 1, description: "The registry's folder" } as const;
const KEY_NAME = { type: "string", pattern: "^\\w[\\w.-]{0,59}$" } as const;

const search = defineCommand({
  path: ["plugin", "search"],
  description: "Find plugins in the registries",
  example: "kernel plugin search journal",
  faces: ["cli", "http"],
  readOnly: true,
  input: {
    type: "object",
    properties: {
      query: { type: "array", items: { type: "string" }, description: "Words that must all match" },
    },
  },
  positionals: ["query"],
  run: async ({ query = [] }, ctx) => (await import("./service.ts")).search(ctx, query.join(" ")),
  render({ releases, warnings }) {
    const rows = releases.map(({ id, version, registry, description }) => [
      id,
      version,
      registry,
      visibleLine(description, 80),
    ]);
    const table = rows.length > 0 && formatTable([["ID", "VERSION", "REGISTRY", "DESCRIPTION"], ...rows]);
    const { out, err } = report([table], warnings);
    return {
      out,
      err: table ? err : `${err}No plugin matches. To see where it looked: kernel registry list\n`,
    };
  },
});

const add = defineCommand({
  path: ["registry", "add"],
  description: "Add a registry or a Claude Code marketplace, and pin its key",
  example: "kernel registry add team https://plugins.example.org",
  input: {
    type: "object",
    required: ["name"],
    properties: {
      name: NAME,
      location: {
        type: "string",
        minLength: 1,
        maxLength: 2000,
        description: "A URL, a git URL or a folder",
      },
      key: { type: "string", description: "The public key that must have signed its index" },
    },
  },
  positionals: ["name", "location"],
  run: async ({ name, ...setting }, ctx) => (await import("./subscribing.ts")).subscribe(ctx, name, setting),
  render: ({ name, key, plugins, warnings }) =>
    report(
      [
        `✓ Added ${name}, with ${counted(plugins, "plugin")}`,
        key && `  Its index must be signed by ${key} from now on.`,
      ],
      warnings,
    ),
});

const list = defineCommand({
  path: ["registry", "list"],
  description: "List the registries, and check each",
  example: "kernel registry list",
  run: async (_, ctx) => (await import("./subscribing.ts")).subscriptions(ctx),
  render(all) {
    const rows = all.map(({ name, state, plugins, trust = "", location = "" }) =>
      [name, state, String(plugins), trust, location].map((cell) => visibleLine(cell)),
    );
    return report(
      [formatTable([["NAME", "STATE", "PLUGINS", "TRUST", "LOCATION"], ...rows])],
      all.flatMap(({ warnings }) => warnings),
    );
  },
});

const remove = defineCommand({
  path: ["registry", "remove"],
  description: "Forget a registry and its key, keeping what was installed from it",
  example: "kernel registry remove team",
  input: { type: "object", required: ["name"], properties: { name: NAME } },
  positionals: ["name"],
  async run({ name }, ctx) {
    await (await import("./subscribing.ts")).unsubscribe(ctx, name);
    return { name };
  },
  render: ({ name }) =>
    report([`✓ Removed ${name}`, name === "default" && "  To undo: kernel registry add default"]),
});

const keygen = defineCommand({
  path: ["registry", "keygen"],
  description: "Make a signing key among the secrets, or show the public half of one",
  example: "kernel registry keygen team",
  input: {
    type: "object",
    required: ["name"],
    properties: { name: { ...KEY_NAME, description: "Your name for the key" } },
  },
  positionals: ["name"],
  run: async ({ name }, ctx) => ({ name, ...(await (await import("./keys.ts")).ensureKey(ctx, name)) }),
  render: ({ name, publicKey, isNew }) => ({
    out: `${publicKey}\n`,
    err: isNew
      ? `✓ Made the key ${name}, whose public half that is. To sign with it: --key ${name}\n  To keep it safe, back up secrets.json and secrets.key in the kernel's home.\n`
      : `The key ${name} was already there, and stays as it is.\n`,
  }),
});

const build = defineCommand({
  path: ["registry", "build"],
  description: "Make a folder's index agree with the archives in it, and sign it",
  example: "kernel registry build ./shelf --key team",
  input: {
    type: "object",
    required: ["folder"],
    properties: {
      folder: FOLDER,
      key: { ...KEY_NAME, description: "The key to sign with; by default the one that last did" },
    },
  },
  positionals: ["folder"],
  run: async ({ folder, key }, ctx) => (await import("./building.ts")).build(ctx, folderOf(ctx, folder), key),
  render: ({ releases, added, dropped, skipped, formerKey, wasEdited, ...saved }) => ({
    ...report(
      [
        `✓ Indexed ${counted(releases, "release")}`,
        ...added.map((each) => `  Added ${each}`),
        ...dropped.map((each) => `  Dropped ${each}, whose archive is gone`),
        wasEdited && "  It had changed since it was last signed, and those changes are signed too",
        sealOf(saved),
      ],
      [
        ...skipped.map((each) => `Left out ${each}`),
        ...(formerKey
          ? [`Users have pinned ${formerKey}. Each must run: kernel registry add NAME --key ${saved.key}`]
          : []),
      ],
    ),
    exitCode: skipped.length > 0 ? 1 : undefined,
  }),
});

const publish = defineCommand({
  path: ["plugin", "publish"],
  description: "Pack a plugin into a registry's folder, and list it in the index",
  example: "kernel plugin publish ./weather --registry ./shelf --key team",
  input: {
    type: "object",
    required: ["path", "registry"],
    properties: {
      path: { type: "string", minLength: 1, description: "The plugin's folder" },
      registry: FOLDER,
      key: {
        ...KEY_NAME,
        description: "Your key as its publisher; by default the one that signed the last version",
      },
      unsigned: { type: "boolean", description: "Leave the index for the registry's keeper to sign" },
    },
  },
  positionals: ["path"],
  run: async ({ path, registry, ...options }, ctx) =>
    (await import("./publishing.ts")).publish(ctx, pathFrom(ctx, path), folderOf(ctx, registry), options),
  render: ({ release: { id, version, file, publisher }, isNew, ...saved }) =>
    report([
      isNew
        ? `✓ Published ${id} ${version} as ${file}`
        : `✓ ${id} ${version} is already published, just as it is`,
      saved.isFirst && `  That starts a new registry: ${saved.index}`,
      publisher ? `  Its publisher is ${publisher}` : "  No publisher has signed it",
      sealOf(saved),
    ]),
});

const withdraw = defineCommand({
  path: ["registry", "withdraw"],
  description: "Mark versions in a registry's folder as not to be installed",
  example: 'kernel registry withdraw weather@1.2.0 --registry ./shelf --reason "It loses data"',
  input: {
    type: "object",
    required: ["versions", "registry", "reason"],
    properties: {
      versions: { type: "string", description: "ID@VERSION or ID@RANGE" },
      registry: FOLDER,
      reason: {
        type: "string",
        minLength: 1,
        maxLength: MAX_DESCRIPTION_LENGTH,
        description: "What users are told",
      },
    },
  },
  positionals: ["versions"],
  run: async ({ versions, registry, reason }, ctx) =>
    (await import("./publishing.ts")).withdraw(ctx, folderOf(ctx, registry), versions, reason),
  render: ({ withdrawn, ...saved }) => report([`✓ Withdrew ${withdrawn.join(", ")}`, sealOf(saved)]),
});

export const registryCommands = [search, publish, add, list, remove, keygen, build, withdraw];

function sealOf({ key, isSigned }: Saved): string {
  if (isSigned) return `  The index is signed by ${key}`;
  return key
    ? "  Users refuse the index until its keeper runs: kernel registry build FOLDER"
    : "  The index is not signed. To sign it: kernel registry build FOLDER --key NAME";
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** A registry's name is a natural thing to type, and would start a second one in a folder of that name. */
function folderOf(ctx: Context, typed: string): string {
  const registries = ctx.config.get<Record<string, { location?: string }>>("registries") ?? {};
  const location = Object.hasOwn(registries, typed) ? registries[typed]?.location : undefined;
  if (location === undefined || pathFrom(ctx, location) === pathFrom(ctx, typed)) return pathFrom(ctx, typed);
  throw new KernelError("INVALID_INPUT", `${typed} is the name of a registry, and this takes a folder`, {
    hint: `Give the folder that holds it, as kernel registry list shows. For a folder of that name, write ./${typed}`,
  });
}
