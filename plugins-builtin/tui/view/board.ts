import { truncateToWidth } from "@mariozechner/pi-tui";
import type { Task } from "../data.ts";
import { words } from "../words.ts";
import { Block, shownFlat } from "./text.ts";
import type { Theme } from "./theme.ts";

const MAX_CARDS = 12;
const MIN_COLUMN_WIDTH = 18;

/** The tasks by state: side by side, or below each other where the terminal is narrow. */
export class Board extends Block {
  readonly #theme: Theme;
  readonly #tasks: Task[];

  constructor(theme: Theme, tasks: Task[]) {
    super();
    this.#theme = theme;
    this.#tasks = tasks;
  }

  protected draw(width: number): string[] {
    const accent = this.#theme.paint("accent");
    const muted = this.#theme.paint("muted");
    const columns = Object.entries(words.taskStates).map(([state, name]) => {
      const tasks = this.#tasks.filter((task) => task.state === state);
      const cards = tasks
        .slice(0, MAX_CARDS)
        .map(({ id, title }) => `${muted(String(id))} ${shownFlat(title)}`);
      return [
        accent(`${name} (${tasks.length})`),
        ...cards,
        ...(tasks.length > MAX_CARDS ? [muted("…")] : []),
      ];
    });
    const room = Math.floor(width / columns.length);
    if (room < MIN_COLUMN_WIDTH) return columns.flatMap((column) => ["", ...column]);
    const height = Math.max(...columns.map(({ length }) => length));
    const rowAt = (row: number): string =>
      columns.map((column) => `${truncateToWidth(column[row] ?? "", room - 2, "…", true)}  `).join("");
    return ["", ...Array.from({ length: height }, (_, row) => rowAt(row))];
  }
}
