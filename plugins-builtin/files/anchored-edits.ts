import { KernelError, type RangeEdit, type TextEdit } from "agent-kernel/sdk";
import { anchored, anchorOf, parseAnchor } from "./anchors.ts";
import { lineStarts, textOfLine } from "./lines.ts";

const PLACES = ["oldText", "replace", "before", "after"] as const;
const SHOWN_AROUND = 3;
const SOUGHT_AROUND = 200;

/** An edit as the model writes it. */
export type GivenEdit = Partial<Record<(typeof PLACES)[number] | "through", string>> & { newText: string };

/** The edits as ResourceIO takes them. Throws if an anchor does not fit `content`. */
export function resolveEdits(
  content: Buffer,
  edits: readonly GivenEdit[],
  name: string,
): (TextEdit | RangeEdit)[] {
  let file: AnchoredFile | undefined;
  return edits.map((edit, index) => {
    const refuse: Refuse = (problem, hint, code = "INVALID_INPUT") => {
      throw new KernelError(code, `Edit ${index + 1} ${problem}; ${name} is unchanged`, { hint });
    };
    // Some models fill in every property, with empty text for those that they do not mean.
    const [place = "oldText", ...others] = PLACES.filter((key) => edit[key]);
    if (others.length > 0 || edit[place] === undefined || (edit.through && place !== "replace"))
      refuse(
        "does not say where, or says it twice",
        "Give one of oldText, replace (with through), before and after.",
      );
    if (place === "oldText") return { oldText: edit.oldText ?? "", newText: edit.newText };
    if (
      edit.newText.split("\n").every((line) => line === "" || /^\d+#[a-z\d]{3}\|/.test(line)) &&
      edit.newText.trim()
    )
      refuse("has anchors in its newText", "Give the lines as they are to be in the file, without ANCHOR|.");

    file ??= new AnchoredFile(content);
    const first = file.find(edit[place] ?? "", refuse);
    const last = edit.through ? file.find(edit.through, refuse) : first;
    if (last < first) refuse("ends before it starts", "replace is the first line, and through the last.");
    if (place === "replace") return file.replacing(first, last, edit.newText);
    return file.inserting(place === "before" ? first : first + 1, edit.newText);
  });
}

type Refuse = (problem: string, hint: string, code?: string) => never;

class AnchoredFile {
  readonly #content: Buffer;
  readonly #starts: number[];
  readonly #count: number;
  /** Whether the last line has no line end. It is kept so. */
  readonly #isOpen: boolean;

  constructor(content: Buffer) {
    this.#content = content;
    this.#starts = lineStarts(content);
    this.#count = this.#starts.length - 1;
    this.#isOpen = content.at(-1) !== 0x0a;
  }

  find(given: string, refuse: Refuse): number {
    const { number, anchor } =
      parseAnchor(given) ??
      refuse(
        `has ${JSON.stringify(given.slice(0, 40))} for an anchor`,
        "Copy one from read or grep, as in 12#k3f.",
      );
    const fits = (line: number): boolean =>
      anchorOf(number, this.#text(line), this.#text(line - 1)) === anchor;
    if (number <= this.#count && fits(number)) return number;

    if (this.#count === 0) refuse("has an anchor, and the file has no lines", "Use write.");
    const moved = this.#around(number, SOUGHT_AROUND).filter(fits);
    const centre = moved.length === 1 ? (moved[0] as number) : Math.min(number, this.#count);
    const lines = this.#around(centre, SHOWN_AROUND).map((line) =>
      anchored(line, this.#text(line), this.#text(line - 1)),
    );
    const where = moved.length === 1 ? `That line seems to be at ${centre} now` : "There the file now has";
    return refuse(`has the stale anchor ${anchor}`, [`${where}:`, ...lines].join("\n"), "CONFLICT");
  }

  /** No text deletes the lines. */
  replacing(first: number, last: number, text: string): RangeEdit {
    const newText =
      text && (last === this.#count && this.#isOpen ? withoutEnd(text) : `${withoutEnd(text)}\n`);
    return { start: this.#start(first), end: this.#start(last + 1), newText };
  }

  inserting(before: number, text: string): RangeEdit {
    const newText = before > this.#count && this.#isOpen ? `\n${withoutEnd(text)}` : `${withoutEnd(text)}\n`;
    return { start: this.#start(before), end: this.#start(before), newText };
  }

  #start(line: number): number {
    return this.#starts[line - 1] as number;
  }

  #text(line: number): string {
    return line < 1 ? "" : textOfLine(this.#content.subarray(this.#start(line), this.#start(line + 1)));
  }

  #around(line: number, reach: number): number[] {
    const [from, to] = [Math.max(1, line - reach), Math.min(this.#count, line + reach)];
    return Array.from({ length: Math.max(0, to - from + 1) }, (_, i) => from + i);
  }
}

function withoutEnd(text: string): string {
  return text.replace(/\r?\n$/, "");
}
