import { type Context, isRecord, type JsonObject, KernelError } from "agent-kernel/sdk";
import valid from "semver/functions/valid.js";
import { type Envelope, envelopeSchema, type IndexedRelease, releaseSchema } from "./schema.ts";
import { indexStatement, isSigned } from "./signatures.ts";
import { visibleLine } from "./text.ts";

export const INDEX_NAMES = ["index.yaml", "index.json"] as const;

/** An index whose signature, if it has one, has been looked at. */
export interface ReadIndex extends Pick<Envelope, "key" | "signature"> {
  serial: number;
  /** Whether `signature` is that of `key`, on the index as it now is. */
  isIntact: boolean;
  releases: IndexedRelease[];
  /** What is wrong with each release that is not among those. */
  problems: string[];
}

/** Makes sense of a parsed index. `name` is how errors refer to it. */
export async function readIndex(ctx: Context, document: JsonObject, name: string): Promise<ReadIndex> {
  const schemas = ctx.service("schemas");
  const { value, problems: faults } = await schemas.check<Envelope>(envelopeSchema, withoutBlanks(document));
  const { format = 1, serial = 0, key, signature } = value;
  if (typeof format === "number" && format !== 1) {
    throw new KernelError("UNAVAILABLE", `${name} is in format ${format}, and this kernel reads format 1`, {
      hint: "Update agent-kernel.",
    });
  }
  if (faults.length > 0)
    throw new KernelError("INVALID_INPUT", `${name} is not a registry's index: ${faults.join("; ")}`);

  const releases = new Map<string, IndexedRelease>();
  const problems: string[] = [];
  for (const [i, given] of value.releases.entries()) {
    const checked = await schemas
      .check<IndexedRelease>(releaseSchema, withoutBlanks(given))
      .catch((thrown) => {
        ctx.signal.throwIfAborted();
        return { value: undefined, problems: [KernelError.from(thrown).message] };
      });
    const release = checked.problems.length === 0 ? checked.value : undefined;
    const identity = `${release?.id}@${valid(release?.version)}`;
    const problem = release ? faultOf(release, releases.has(identity)) : checked.problems[0];
    if (problem) problems.push(visibleLine(`${labelOf(given, i)}: ${problem}`, 300));
    else if (release) releases.set(identity, release);
  }
  // The signature is on what was parsed, before the schema read any text as a number.
  const isIntact = key !== undefined && isSigned(indexStatement(document), key, signature);
  return { serial, key, signature, isIntact, releases: [...releases.values()], problems };
}

/** Whether a path stays below its folder, on any system and in a URL. */
export function isPathBelow(file: string): boolean {
  return file.split("/").every((part) => !/^[. ]*$|[\\:\p{Cc}\p{Cs}]/u.test(part));
}

function faultOf({ version, file }: IndexedRelease, isRepeat: boolean): string | undefined {
  if (!valid(version) || /\s/.test(version)) return "version is not of the form 1.2.0";
  if (!isPathBelow(file.replace(/^\.\//, ""))) return "file must be a path below the index's folder";
  return isRepeat ? "it is listed twice" : undefined;
}

/** A key with nothing after its colon says nothing. */
function withoutBlanks(value: unknown): unknown {
  return isRecord(value)
    ? Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null))
    : value;
}

function labelOf(release: unknown, position: number): string {
  const { id, version } = isRecord(release) ? release : ({} as JsonObject);
  const words = [id, version].filter((word) => typeof word === "string");
  return words.join(" ").slice(0, 80) || `release ${position + 1}`;
}
