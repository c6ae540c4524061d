import { type Context, KernelError, type SearchMatch } from "agent-kernel/sdk";
import { anchored } from "./anchors.ts";
import { refOf, shownName, within } from "./paths.ts";

const MAX_CHARACTERS = 60_000;
const LISTED = 1000;
const WIDTH = 500;
const UNLISTED = "What git ignores, node_modules and credential files";

interface Grep {
  pattern: string;
  path?: string;
  glob?: string;
  context?: number;
  literal?: boolean;
  ignoreCase?: boolean;
  ignored?: boolean;
  limit?: number;
}

export async function grep(input: Grep, ctx: Context): Promise<string> {
  const { pattern, path = ".", context = 0, limit = 100 } = input;
  const { isDirectory } = await ctx.resources.stat(refOf(path));
  const { matches } = await ctx.resources.search(refOf(path), {
    query: pattern,
    isRegex: !input.literal,
    ignoresCase: input.ignoreCase,
    glob: input.glob,
    skipsIgnored: !input.ignored,
    // An anchor may need the line above, and one match more tells whether there are others.
    context: context + 1,
    limit: limit + 1,
  });
  const kept = new Set(matches.filter(({ isContext }) => !isContext).slice(0, limit));
  const files = new Map<string, SearchMatch[]>();
  for (const match of matches) {
    const lines = files.get(match.filePath) ?? [];
    lines.push(match);
    files.set(match.filePath, lines);
  }

  const shown: string[] = [];
  for (const [filePath, lines] of files) {
    const name = isDirectory ? within(path, filePath) : path;
    const excerpt = excerptOf(lines, kept, context);
    // A rule can allow searching where it does not allow reading.
    if (excerpt.length > 0 && (await mayRead(ctx, name))) shown.push(shownName(name), ...excerpt);
  }
  if (shown.length === 0)
    return input.ignored
      ? "[No matches]"
      : `[No matches. ${UNLISTED} were passed over, and any file over 100 MB]`;
  const hasMore = matches.some((match) => !match.isContext && !kept.has(match));
  return fitted(shown, hasMore, "Narrow the pattern, path or glob, or raise limit");
}

/** With context, a match is marked, and so is a gap. */
function excerptOf(lines: SearchMatch[], kept: Set<SearchMatch>, context: number): string[] {
  let last: number | undefined;
  return lines.flatMap((match, i) => {
    const { line, text } = match;
    const near = lines.slice(Math.max(0, i - context), i + context + 1);
    if (!near.some((each) => kept.has(each) && Math.abs(each.line - line) <= context)) return [];
    const gap = context > 0 && last !== undefined && last < line - 1 ? ["--"] : [];
    const sign = context === 0 ? "" : match.isContext ? " " : ">";
    last = line;
    return [...gap, sign + anchored(line, text, lines[i - 1]?.text, WIDTH)];
  });
}

function mayRead(ctx: Context, path: string): Promise<boolean> {
  const ref = refOf(path);
  const isMount = typeof ref !== "string" && ref.kind === "mount";
  // A capability's resource starts with its mount, so a plain path must not look as if it did.
  return ctx.can(
    "resource.read",
    isMount ? `${ref.mountId}/${ref.path}` : path.replace(/^(?!\/|[a-z]:)/i, "./"),
  );
}

export async function glob(
  { pattern: given, path: folder = ".", limit = 500 }: { pattern: string; path?: string; limit?: number },
  { resources }: Context,
): Promise<string> {
  // An absolute pattern names its folder itself.
  const [start = ""] = /^\/[^*?[{]*\//.exec(given) ?? [];
  const [path, pattern] = start ? [start, given.slice(start.length - 1)] : [folder, given];
  const { exists, isDirectory } = await resources.stat(refOf(path));
  if (exists && !isDirectory)
    throw new KernelError("INVALID_INPUT", `${path} is a file, and path must be a folder`);
  const options = { query: "", namesOnly: true, glob: pattern, skipsIgnored: true, limit: limit + 1 };
  const { matches } = await resources.search(refOf(path), options);
  if (matches.length === 0) return `[No files match. ${UNLISTED} were passed over]`;
  const names = matches.slice(0, limit).map(({ filePath }) => shownName(within(path, filePath)));
  return fitted(names, matches.length > limit, "Narrow the pattern or path, or raise limit");
}

export async function list(
  { path = ".", offset = 1 }: { path?: string; offset?: number },
  { resources }: Context,
): Promise<string> {
  const { items } = await resources.list(refOf(path), { offset: offset - 1, limit: LISTED + 1 });
  if (items.length === 0) return offset === 1 ? "[The folder is empty]" : "[There are no more]";
  const lines = items
    .slice(0, LISTED)
    .map(({ name, isDirectory, size }) =>
      isDirectory ? `${shownName(name)}/` : `${shownName(name)}  ${size} B`,
    );
  return [
    ...lines,
    ...(items.length > LISTED ? [`[There are more: go on with offset ${offset + LISTED}]`] : []),
  ].join("\n");
}

function fitted(lines: string[], hasMore: boolean, advice: string): string {
  const whole = lines.join("\n");
  const text =
    whole.length > MAX_CHARACTERS ? whole.slice(0, whole.lastIndexOf("\n", MAX_CHARACTERS)) : whole;
  return hasMore || text !== whole ? `${text}\n[There are more. ${advice}]` : text;
}
