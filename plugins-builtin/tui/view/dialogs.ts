import {
  type Component,
  CURSOR_MARKER,
  fuzzyFilter,
  Input,
  matchesKey,
  SelectList,
} from "@mariozechner/pi-tui";
import { words } from "../words.ts";
import { Drawing, fitted, shown, shownFlat, wrapped } from "./text.ts";
import type { Theme } from "./theme.ts";

const VISIBLE_CHOICES = 8;
const ROWS_BELOW_DETAIL = 10;

export interface Heading {
  title: string;
  detail?: string;
  /** The plugin whose words those are. */
  from?: string;
}

export interface Choice<T> {
  value: T;
  label: string;
  description?: string;
  isCurrent?: boolean;
}

/** A question in the editor's place. */
export abstract class Dialog<T> implements Component {
  /** With nothing, it was dismissed. */
  onDone(_answer?: T): void {}
  protected readonly theme: Theme;
  protected readonly input: Input = new Input();
  readonly #heading: Drawing;

  constructor(theme: Theme, { title, detail, from }: Heading) {
    this.theme = theme;
    this.input.focused = true;
    const asker = from ? theme.paint("muted")(`${shownFlat(from)}: `) : "";
    const lines = detail ? shown(detail).split("\n") : [];
    const isDiff = lines.some((line) => line.startsWith("│ @@"));
    const painted = lines.map((line) => (isDiff ? theme.diffLine(line) : line));
    // The title comes last, so that it is in view however long the detail is.
    this.#heading = new Drawing((width) => {
      const all = wrapped(painted, width);
      const isTall = all.length > (process.stdout.rows ?? Infinity) - ROWS_BELOW_DETAIL;
      const reminder = isTall ? [lines[0] ?? "", words.above(all.length)].map(theme.paint("warning")) : [];
      const below = [...(detail ? [""] : []), ...reminder, asker + theme.chalk.bold(shownFlat(title))];
      return [...all, ...wrapped(below, width)];
    });
  }

  protected abstract body(width: number): string[];
  protected abstract take(key: string): void;

  render(width: number): string[] {
    const rule = this.theme.paint("accent")("─".repeat(width));
    return [
      rule,
      ...this.#heading.render(width),
      ...this.body(width).map((line) => fitted(line, width)),
      rule,
    ];
  }

  handleInput(key: string): void {
    if (matchesKey(key, "escape")) this.onDone();
    else this.take(key);
  }

  invalidate(): void {
    this.#heading.invalidate();
  }
}

/** One of several. A long list is narrowed by typing. */
export class Picker<T> extends Dialog<T> {
  readonly #choices: Choice<T>[];
  readonly #isSearched: boolean;
  #list: SelectList;

  constructor(theme: Theme, heading: Heading, choices: Choice<T>[]) {
    super(theme, heading);
    this.#choices = choices;
    this.#isSearched = choices.length > VISIBLE_CHOICES;
    this.#list = this.#listOf(choices);
  }

  protected body(width: number): string[] {
    const hint = this.theme.paint("muted")(this.#isSearched ? words.searchKeys : words.pickKeys);
    const list = this.#list.getSelectedItem() ? this.#list.render(width) : [`  ${words.noMatch}`];
    return [...(this.#isSearched ? this.input.render(width) : []), ...list, hint];
  }

  protected take(key: string): void {
    const isForList = (["up", "down", "enter"] as const).some((each) => matchesKey(key, each));
    // The list would wrap, and an approval's last choice is "always".
    if (matchesKey(key, "up") && this.#list.getSelectedItem()?.value === "0") return;
    if (isForList) this.#list.handleInput(key);
    else if (this.#isSearched) {
      this.input.handleInput(key);
      this.#list = this.#listOf(fuzzyFilter(this.#choices, this.input.getValue(), ({ label }) => label));
    }
  }

  #listOf(choices: Choice<T>[]): SelectList {
    const items = choices.map(({ label, description, isCurrent }, index) => ({
      value: String(index),
      label: shownFlat(isCurrent ? `${label} ✓` : label),
      description: description && shownFlat(description),
    }));
    const layout = { minPrimaryColumnWidth: 14, maxPrimaryColumnWidth: 48 };
    const list = new SelectList(items, VISIBLE_CHOICES, this.theme.list, layout);
    list.setSelectedIndex(choices.findIndex(({ isCurrent }) => isCurrent));
    list.onSelect = ({ value }) => this.onDone(choices[Number(value)]?.value);
    return list;
  }
}

/** A line of text. */
export class Field extends Dialog<string> {
  readonly #isSecret: boolean;

  constructor(theme: Theme, heading: Heading, { isSecret }: { isSecret: boolean }) {
    super(theme, heading);
    this.#isSecret = isSecret;
    this.input.onSubmit = (text) => this.onDone(text);
  }

  protected body(width: number): string[] {
    if (!this.#isSecret) return this.input.render(width);
    const dots = "•".repeat(Math.min(this.input.getValue().length, Math.max(width - 3, 0)));
    return [`> ${dots}${CURSOR_MARKER}\x1b[7m \x1b[27m`];
  }

  protected take(key: string): void {
    this.input.handleInput(key);
  }
}
