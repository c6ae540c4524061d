import {
  type AutocompleteItem,
  type AutocompleteProvider,
  type AutocompleteSuggestions,
  fuzzyFilter,
} from "@mariozechner/pi-tui";
import { type Context, harmless } from "agent-kernel/sdk";
import { menuOf } from "./menu.ts";
import { shownFlat } from "./view/text.ts";

const MAX_FILES = 20_000;
const MAX_SUGGESTIONS = 200;
const FRESH_MS = 5000;

type Sigil = "/" | "@";

/** Suggests commands after a `/` that starts the text, and the workspace's files after an `@`. */
export class Completer implements AutocompleteProvider {
  readonly #ctx: Context;
  readonly #known = new Map<Sigil, { items: Promise<AutocompleteItem[]>; until: number }>();

  constructor(ctx: Context) {
    this.#ctx = ctx;
  }

  async getSuggestions(
    lines: string[],
    row: number,
    column: number,
  ): Promise<AutocompleteSuggestions | null> {
    const before = lines[row]?.slice(0, column) ?? "";
    const prefix = /(?<=^|\s)@\S*$/.exec(before)?.[0] ?? (row === 0 && before.startsWith("/") ? before : "");
    if (!prefix) return null;
    const typed = prefix.slice(1);
    const all = await this.#itemsAfter(prefix[0] as Sigil);
    const items = matching(all, prefix[0] as Sigil, typed);
    const isComplete = prefix[0] === "/" && all.some(({ label }) => label === typed.trim());
    return items.length > 0 && !isComplete ? { items: items.slice(0, MAX_SUGGESTIONS), prefix } : null;
  }

  applyCompletion(
    lines: string[],
    row: number,
    column: number,
    { value, label }: AutocompleteItem,
    prefix: string,
  ): ReturnType<AutocompleteProvider["applyCompletion"]> {
    const line = lines[row] ?? "";
    const sigil = prefix[0] as Sigil;
    const at = sigil === "/" ? 0 : line.lastIndexOf("@", column);
    // The suggestions may be a few keys behind.
    if (matching([{ value, label }], sigil, line.slice(at + 1, column)).length === 0)
      return { lines, cursorLine: row, cursorCol: column };
    const start = `${line.slice(0, at)}${value} `;
    return { lines: lines.with(row, start + line.slice(column)), cursorLine: row, cursorCol: start.length };
  }

  #itemsAfter(sigil: Sigil): Promise<AutocompleteItem[]> {
    const known = this.#known.get(sigil);
    if (known && known.until > Date.now()) return known.items;
    const items = (sigil === "/" ? this.#commands() : this.#files()).catch(() => []);
    this.#known.set(sigil, { items, until: Date.now() + FRESH_MS });
    return items;
  }

  async #commands(): Promise<AutocompleteItem[]> {
    return (await menuOf(this.#ctx)).map(({ name, description }) => ({
      value: `/${name}`,
      label: name,
      description: shownFlat(description),
    }));
  }

  async #files(): Promise<AutocompleteItem[]> {
    const options = { query: "", namesOnly: true, skipsIgnored: true, limit: MAX_FILES };
    const { matches } = await this.#ctx.resources.search(".", options);
    return matches
      .filter(({ filePath }) => !/[\n\t]/.test(filePath) && harmless(filePath) === filePath)
      .map(({ filePath }) => ({
        value: filePath.includes(" ") ? `@"${filePath}"` : `@${filePath}`,
        label: filePath,
      }));
  }
}

/** Enter runs the command that is suggested, so a near miss must not be one. */
function matching(items: AutocompleteItem[], sigil: Sigil, typed: string): AutocompleteItem[] {
  if (sigil === "@") return fuzzyFilter(items, typed, ({ label }) => label);
  return items.filter(({ label }) => label.toLowerCase().startsWith(typed.toLowerCase()));
}
