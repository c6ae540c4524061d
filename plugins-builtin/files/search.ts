import { spawn } from "node:child_process";
import { once } from "node:events";
import { stat } from "node:fs/promises";
import path from "node:path";
import type { Readable } from "node:stream";
import { rgPath } from "@vscode/ripgrep";
import { type Context, KernelError, type SearchJob, type SearchMatch } from "agent-kernel/sdk";
import { LINE_CHARACTERS } from "./anchors.ts";
import { textOfLine } from "./lines.ts";

const MAX_CONTEXT = 50;
/** A character takes at most this many bytes for each that a string counts. */
const LINE_BYTES = 3 * LINE_CHARACTERS;
const MAX_KEPT_CHARACTERS = 16 * 1024 * 1024;
const ALWAYS = ["--no-config", "--no-messages", "--no-ignore-messages", "--hidden", "--sort=path", "--null"];
/** Each line is the path, a NUL, the line's number and offset, and its start. A colon marks a match. */
const AS_LINES = [
  "--with-filename",
  "--no-heading",
  "--line-number",
  "--byte-offset",
  "--no-context-separator",
  "--crlf",
  `--max-columns=${LINE_CHARACTERS}`,
  "--max-columns-preview",
  // Only here: with --files it would hide their names too.
  "--max-filesize=100M",
];
const PLACE = /^(\d+)([:-])(\d+)[:-]/;
const BYTE_ORDER_MARK_BYTES = 3;

/** Runs ripgrep, which knows nothing of the policy and can be led astray by a link that appears as it walks. */
export async function search(job: SearchJob, ctx: Context): Promise<SearchMatch[]> {
  const root = await stat(job.root);
  if (!root.isDirectory() && !root.isFile())
    throw new KernelError("INVALID_INPUT", "That is not a file or folder");
  const [cwd, target] = root.isFile() ? [path.dirname(job.root), path.basename(job.root)] : [job.root, "."];
  const child = spawn(rgPath, [...argumentsOf(job), "--", `./${target}`], {
    cwd,
    env: {},
    stdio: ["ignore", "pipe", "pipe"],
  });
  ctx.onClose(() => void child.kill("SIGKILL"));
  let complaint = "";
  child.stderr.on("data", (data) => (complaint = (complaint + data).slice(0, 2000)));
  const [matches] = await Promise.all([
    (job.namesOnly ? names : lines)(job, cwd, child.stdout).finally(() => child.kill("SIGKILL")),
    once(child, "close"),
  ]);
  if (!/regex|glob|literal/.test(complaint) || matches.length > 0) return matches;
  throw new KernelError("INVALID_INPUT", complaint.replace(/^rg: /, "").split("\n\n")[0]?.trim() ?? "", {
    hint: "A pattern matches within one line, and has no look-around. Escape ( [ { or search for it literally.",
  });
}

function argumentsOf(job: SearchJob): string[] {
  const words = `${job.query}${job.glob ?? ""}`;
  if (words.includes("\0") || words.length > 20_000)
    throw new KernelError("INVALID_INPUT", "A search may have 20,000 characters, and no NUL");
  return [...ALWAYS, ...whichFiles(job), ...(job.namesOnly ? ["--files"] : whichLines(job))];
}

function whichFiles({ glob, skipsIgnored }: SearchJob): string[] {
  const wanted = String(glob ?? "").replace(/^\.\//, "");
  // A glob brings back even what is ignored, so one that matches all is left out.
  const globs = /^(\*?|\/?\*\*(\/\*+)?)$/.test(wanted) ? [] : spellingsOf(wanted, true);
  return [
    skipsIgnored ? "--no-ignore-global" : "--no-ignore",
    ...[...globs, "!.git", "!node_modules"].map((each) => `--glob=${each}`),
  ];
}

function whichLines({ query, isRegex, ignoresCase, context }: SearchJob): string[] {
  const around = Math.min(Math.max(Math.trunc(Number(context)) || 0, 0), MAX_CONTEXT);
  return [
    ...AS_LINES,
    `--context=${around}`,
    ...spellingsOf(query, !!isRegex).map((each) => `--regexp=${each}`),
    ...(isRegex ? [] : ["--fixed-strings"]),
    ...(ignoresCase ? ["--ignore-case"] : []),
  ];
}

/** An accented letter is one character or two, by the system that wrote it. In a class or before a count it stays. */
function spellingsOf(text: string, isPattern: boolean): string[] {
  const isFragile = isPattern && /^!|\[|\P{ASCII}[?*+{]/u.test(text);
  return isFragile ? [text] : [...new Set([text, text.normalize("NFC"), text.normalize("NFD")])];
}

async function names(job: SearchJob, folder: string, output: Readable): Promise<SearchMatch[]> {
  const matches: SearchMatch[] = [];
  for await (const [name = ""] of recordsOf(output, ["\0"])) {
    if (matches.length >= job.limit) break;
    if (job.has(path.join(folder, String(name)))) matches.push({ filePath: tidy(name), line: 0, text: "" });
  }
  return matches;
}

async function lines(job: SearchJob, folder: string, output: Readable): Promise<SearchMatch[]> {
  const matches: SearchMatch[] = [];
  let [found, characters] = [0, 0];
  for await (const [name = "", rest = Buffer.alloc(0)] of recordsOf(output, ["\0", "\n"])) {
    const [place = "", line, sign, offset] = PLACE.exec(rest.toString("latin1", 0, 50)) ?? [];
    const filePath = tidy(name);
    const isContext = sign !== ":";
    const last = matches.at(-1);
    const followsLast = isContext && last?.filePath === filePath && last.line === Number(line) - 1;
    if ((found >= job.limit && !followsLast) || characters > MAX_KEPT_CHARACTERS) break;

    const said = rest.subarray(place.length, place.length + LINE_CHARACTERS);
    // Its offsets do not count a byte order mark.
    const range = { offset: Number(offset), length: LINE_BYTES + 2 * BYTE_ORDER_MARK_BYTES };
    const bytes = place ? await job.read(path.join(folder, filePath), range) : undefined;
    const text = bytes && confirmed(Buffer.from(bytes), said);
    if (text === undefined) continue;
    matches.push({ filePath, line: Number(line), text, ...(isContext && { isContext }) });
    found += Number(!isContext);
    characters += text.length + filePath.length;
  }
  return matches;
}

/** The line at the start of `bytes`, if that begins as ripgrep said. */
function confirmed(bytes: Buffer, said: Buffer): string | undefined {
  const start = said.at(-1) === 0x0d ? said.subarray(0, -1) : said;
  for (const skipped of [0, BYTE_ORDER_MARK_BYTES]) {
    const end = bytes.indexOf("\n", skipped);
    const line = bytes.subarray(skipped, end < 0 ? undefined : end);
    const text = textOfLine(line);
    const isWhole = said.length < LINE_CHARACTERS;
    if (isWhole ? text === textOfLine(said) : line.subarray(0, start.length).equals(start))
      return text.slice(0, LINE_CHARACTERS);
  }
  return undefined;
}

/** Records of fields, each with its own terminator. */
async function* recordsOf(output: Readable, ends: string[]): AsyncIterable<Buffer[]> {
  let rest: Buffer = Buffer.alloc(0);
  let fields: Buffer[] = [];
  for await (const chunk of output) {
    rest = Buffer.concat([rest, chunk]);
    while (rest.includes(ends[fields.length] as string)) {
      const field = rest.subarray(0, rest.indexOf(ends[fields.length] as string));
      rest = rest.subarray(field.length + 1);
      if (fields.push(field) < ends.length) continue;
      yield fields;
      fields = [];
    }
  }
}

/** A note on a binary file is a line with no NUL, and so comes before the next path. */
function tidy(name: Buffer | string): string {
  const text = String(name).replaceAll(path.sep, "/");
  return path.posix.normalize(text.slice(text.lastIndexOf("\n./") + 1));
}
