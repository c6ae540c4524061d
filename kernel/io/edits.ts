import { KernelError, type RangeEdit, type TextEdit } from "../../sdk/core/index.ts";

const MAX_EDITS = 1000;

type Edit = TextEdit | RangeEdit;

/**
 * Applies edits to a file's bytes, all against the original. Bytes outside the matches stay as they are, whatever
 * their encoding. Where the file's lines end in CRLF, the edits may be written with either line end.
 */
export function applyEdits(content: Buffer, edits: readonly Edit[], name: string): Buffer {
  const isRange = ({ start, end }: RangeEdit): boolean =>
    [start, end].every(Number.isInteger) && start >= 0 && start <= end && end <= content.length;
  const isEdit = (edit: Edit): boolean =>
    typeof edit?.newText === "string" &&
    ("oldText" in edit ? typeof edit.oldText === "string" : isRange(edit));
  if (!Array.isArray(edits) || edits.length === 0 || edits.length > MAX_EDITS || !edits.every(isEdit)) {
    throw new KernelError("INVALID_INPUT", `Give 1 to ${MAX_EDITS} edits, each with oldText and newText`);
  }
  const usesCrlf = content[content.indexOf("\n") - 1] === 0x0d;
  const withLineEnds = (text: string): string => text.replace(/\r?\n/g, usesCrlf ? "\r\n" : "\n");

  const spans = edits.map((edit, index) => {
    const bytes = Buffer.from(usesCrlf ? withLineEnds(edit.newText) : edit.newText);
    if (!("oldText" in edit)) return { start: edit.start, end: edit.end, bytes };
    const { oldText } = edit;
    const refuse = (problem: string, hint: string): never => {
      throw new KernelError(
        "INVALID_INPUT",
        `The oldText of edit ${index + 1} ${problem}; ${name} is unchanged`,
        { hint },
      );
    };
    if (oldText === "") refuse("is empty", "Give the text to replace.");
    const old = Buffer.from(content.includes(withLineEnds(oldText)) ? withLineEnds(oldText) : oldText);
    const start = content.indexOf(old);
    if (start < 0)
      refuse("is not in the file", "Read the file again, and copy the text exactly, spaces included.");
    let count = 1;
    for (let at = content.indexOf(old, start + 1); at >= 0 && count < 100; at = content.indexOf(old, at + 1))
      count++;
    if (count > 1) refuse(`has ${count} matches`, "Add the lines around it, so that it matches once.");
    return { start, end: start + old.length, bytes };
  });

  const parts: Buffer[] = [];
  let done = 0;
  for (const { start, end, bytes } of spans.sort((a, b) => a.start - b.start || a.end - b.end)) {
    if (start < done)
      throw new KernelError("INVALID_INPUT", `Two edits overlap; ${name} is unchanged`, {
        hint: "Make them one.",
      });
    parts.push(content.subarray(done, start), bytes);
    done = end;
  }
  return Buffer.concat([...parts, content.subarray(done)]);
}
