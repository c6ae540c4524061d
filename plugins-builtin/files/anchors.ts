import { hash } from "node:crypto";

/** How much of a line is shown, and so how much an anchor vouches for. */
export const LINE_CHARACTERS = 2000;

const DIGITS = 3;

/**
 * Names a line by its number and its text, as in `12#k3f`. Blank lines and closing brackets look alike, and one could
 * slide into another's place unnoticed, so those are also named by the line above.
 */
export function anchorOf(number: number, text: string, above = ""): string {
  const seen = text.slice(0, LINE_CHARACTERS);
  const named = /[\p{L}\p{N}]/u.test(seen) ? seen : `${above.slice(0, LINE_CHARACTERS)}\n${seen}`;
  const digits = (hash("sha1", named, "buffer").readUInt32BE() % 36 ** DIGITS).toString(36);
  return `${number}#${digits.padStart(DIGITS, "0")}`;
}

/** A line as the model sees it. `text` has no line end. */
export function anchored(number: number, text: string, above?: string, width = LINE_CHARACTERS): string {
  const shown = text.length > width ? `${text.slice(0, width).toWellFormed()}… [cut]` : text;
  return `${anchorOf(number, text, above)}|${shown}`;
}

/** A model may copy the line's text with its anchor, or the sign that a diff or a match put before it. */
export function parseAnchor(given: string): { number: number; anchor: string } | undefined {
  const [, number, digits] = /^[\s+>]*([1-9]\d{0,9})#([a-z\d]{3})\s*(\||$)/i.exec(given) ?? [];
  return digits ? { number: Number(number), anchor: `${number}#${digits.toLowerCase()}` } : undefined;
}
