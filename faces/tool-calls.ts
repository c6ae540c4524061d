// How a tool call is put to a person.
import { isRecord, parseJson, type ToolCall } from "agent-kernel/sdk";
import { diffLines } from "diff";

export const MAX_CHARACTERS = 60_000;
const DIFF_MS = 200;

export function inputOf({ arguments: written }: ToolCall): Record<string, unknown> {
  const input = parseJson(written);
  return isRecord(input) ? input : {};
}

/** The one value that says what a call is about, if it has one. */
export function subjectOf(input: Record<string, unknown>): string | undefined {
  const { path, edits, content } = input;
  if (typeof path === "string" && (edits ?? content) !== undefined) return path;
  const [only, ...others] = Object.values(input);
  if (only === undefined) return undefined;
  return others.length === 0 && !isRecord(only)
    ? [only]
        .flat()
        .map((each) => (typeof each === "string" ? each : JSON.stringify(each)))
        .join(" ")
        .slice(0, 2000)
    : undefined;
}

/** What a call of the built-in `write` or `edit` asks for, as a diff. */
export function changeIn(tool: string, { content, edits }: Record<string, unknown>): string | undefined {
  const asked =
    tool === "write" ? [{ newText: content }] : tool === "edit" && Array.isArray(edits) ? edits : undefined;
  return asked
    ?.filter(isRecord)
    .flatMap(({ oldText, newText, replace, through, before, after }, index) => {
      const place = [replace, through, before, after].filter(Boolean).join(" … ");
      const [old, fresh] = [oldText, newText].map((text) =>
        typeof text === "string" && text ? text.replace(/\n?$/, "\n") : "",
      ) as [string, string];
      const parts = diffLines(old, fresh, { timeout: DIFF_MS }) ?? [
        { value: old, removed: true, added: false },
        { value: fresh, added: true, removed: false },
      ];
      const lines = parts.flatMap(({ value, added, removed }) =>
        value
          .split("\n")
          .slice(0, -1)
          .map((line) => `${added ? "+" : removed ? "-" : " "} ${line}`),
      );
      return place || index > 0 ? [`@@ ${place}`, ...lines] : lines;
    })
    .join("\n")
    .slice(0, MAX_CHARACTERS);
}
