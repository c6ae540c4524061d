import path from "node:path";
import satisfies from "semver/functions/satisfies.js";
import valid from "semver/functions/valid.js";
import validRange from "semver/ranges/valid.js";
import packageJson from "../../package.json" with { type: "json" };
import { manifestSchema } from "../../schemas/manifest.ts";
import { isRecord, KernelError, type Manifest } from "../../sdk/core/index.ts";
import { digest } from "../state/disk.ts";
import { type Parsed, readDocument } from "../state/documents.ts";
import type { Validator } from "../state/validation.ts";
import type { FolderReader } from "./folder-reader.ts";

const FILE_NAME = /^manifest\.(json|ya?ml)$/i;

export const KERNEL_VERSION: string = packageJson.version;

export interface CheckedManifest {
  manifest: Manifest;
  warnings: string[];
}

/** The id that a folder's name stands for: `Météo 2` is `meteo-2`. */
export function idFromName(name: string): string {
  const words =
    name
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const id = words.join("-") || digest(name.normalize()).slice(0, 8);
  return (/^[a-z]/.test(id) && words.length > 0 ? id : `plugin-${id}`).slice(0, 40);
}

/** Gives nothing if the folder has no manifest. */
export async function readManifest(reader: FolderReader, name: string): Promise<Parsed | undefined> {
  const [file, another] = reader.list("").filter((each) => FILE_NAME.test(each));
  if (!file) return undefined;
  if (another) {
    throw new KernelError("MANIFEST_INVALID", `${name} has both ${file} and ${another}`, {
      hint: "Keep one.",
    });
  }
  const inside = reader.stat(file)?.path;
  if (inside === undefined)
    throw new KernelError("MANIFEST_INVALID", `${name}/${file} links to outside the folder`);
  return readDocument(path.join(reader.root, inside), `${name}/${file}`, "MANIFEST_INVALID");
}

export async function checkManifest(
  validator: Validator,
  { value, at }: Parsed,
  defaultId: string,
): Promise<CheckedManifest> {
  const refuse = (keys: string[], problem: string, hint = "Correct the manifest and save it."): never => {
    throw new KernelError("MANIFEST_INVALID", `In the manifest, ${problem}`, { at: at(keys), hint });
  };
  const present = Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null));
  const { value: manifest, problems, unknown } = await validator.check<Manifest>(manifestSchema, present);
  if (problems[0]?.keys[0] === "id") {
    refuse(
      ["id"],
      "id must be up to 40 lower-case letters, digits and hyphens",
      `Try ${idFromName(String(manifest.id))}.`,
    );
  }
  if (problems[0]?.keys[0] === "capabilities" && [present.capabilities].flat().some(isRecord))
    refuse(problems[0].keys, "a capability must be one word", "Remove the space after its colon.");
  if (problems[0]) refuse(problems[0].keys, problems.map(({ message }) => message).join("; "));

  if (manifest.version !== undefined && !valid(manifest.version)) {
    refuse(["version"], `version ${manifest.version} is not of the form 1.2.0`);
  }
  for (const [id, range] of Object.entries(manifest.dependencies ?? {})) {
    if (!validRange(range)) refuse(["dependencies", id], `dependencies.${id} is not a range such as ^1.2.0`);
  }
  const range = manifest.engines?.kernel ?? "*";
  if (!satisfies(KERNEL_VERSION, range)) {
    const hint = "Update agent-kernel, or use another version of the plugin.";
    refuse(["engines", "kernel"], `engines.kernel asks for ${range}, and this is ${KERNEL_VERSION}`, hint);
  }
  const prefix = `${manifest.id ?? defaultId}.`;
  for (const key of ["hooks", "points", "permissions"] as const) {
    const stray = Object.keys(manifest[key] ?? {}).find((name) => !name.startsWith(prefix));
    if (stray) refuse([key, stray], `${stray} under ${key} must start with ${prefix}`);
  }
  return { manifest, warnings: unknown.map(({ keys, message }) => `${at(keys)}: ${message}`) };
}
