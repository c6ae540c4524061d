import { structuredPatch } from "diff";
import { anchored } from "./anchors.ts";

const DIFF_MS = 500;
const MAX_BYTES = 8 * 1024 * 1024;
const MAX_LINES = 200;
const WIDTH = 300;

/** What an edit changed. The lines that are there now have their anchors, so that the next edit needs no read. */
export function diffOf(before: Buffer, after: Buffer): string {
  if (before.equals(after)) return "[That changed nothing]";
  const decoded = (bytes: Buffer): string => new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");
  const now = after.length + before.length <= MAX_BYTES ? decoded(after) : undefined;
  const patch =
    now !== undefined &&
    structuredPatch("", "", decoded(before), now, "", "", { context: 2, timeout: DIFF_MS });
  if (!patch) return "[Too large to show as a diff]";

  const lines = now.split("\n");
  const shown = patch.hunks.flatMap((hunk) => {
    let number = hunk.newStart;
    const show = (line: string): string[] => {
      if (line.startsWith("\\")) return [];
      if (line.startsWith("-")) return [line.slice(0, WIDTH).toWellFormed()];
      return [line[0] + anchored(number, line.slice(1), lines[number++ - 2], WIDTH)];
    };
    return [
      `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
      ...hunk.lines.flatMap(show),
    ];
  });
  const rest = shown.length > MAX_LINES ? [`[And ${shown.length - MAX_LINES} more lines]`] : [];
  return [...shown.slice(0, MAX_LINES), ...rest].join("\n");
}
