import { type Component, truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@mariozechner/pi-tui";
import { harmless, oneLine } from "agent-kernel/sdk";

/** All text that is not our own goes through here, or through `shownFlat`, before it is painted. */
export function shown(text: string): string {
  return harmless(text).replaceAll("\t", "   ");
}

/** With no line break. It is not cut, as a question must be read whole. */
export function shownFlat(text: string): string {
  return harmless(oneLine(text, Infinity));
}

/** A line that is too wide makes pi-tui throw. */
export function fitted(line: string, width: number): string {
  return visibleWidth(line) > width ? truncateToWidth(line, width, "…") : line;
}

/** Wraps painted lines, with `first` before the first and as many spaces before the rest. */
export function wrapped(lines: string[], width: number, first = ""): string[] {
  const margin = visibleWidth(first);
  return lines
    .flatMap((line) => wrapTextWithAnsi(line, Math.max(width - margin, 2)))
    .map((line, row) => (row === 0 ? first : " ".repeat(margin)) + line);
}

/** A part of the screen that is drawn again only when it has changed, or the width has. */
export abstract class Block implements Component {
  #drawn?: { width: number; lines: string[] };

  protected abstract draw(width: number): string[];

  render(width: number): string[] {
    if (this.#drawn?.width !== width)
      this.#drawn = { width, lines: this.draw(width).map((line) => fitted(line, width)) };
    return this.#drawn.lines;
  }

  invalidate(): void {
    this.#drawn = undefined;
  }
}

/** A block that a function draws. */
export class Drawing extends Block {
  protected readonly draw: (width: number) => string[];

  constructor(draw: (width: number) => string[]) {
    super();
    this.draw = draw;
  }
}
