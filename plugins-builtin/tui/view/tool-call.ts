import { type ToolCall, type ToolResult, textOf } from "agent-kernel/sdk";
import { changeIn, inputOf, MAX_CHARACTERS, subjectOf } from "../../../faces/tool-calls.ts";
import { words } from "../words.ts";
import { Block, shown, shownFlat, wrapped } from "./text.ts";
import type { Theme } from "./theme.ts";

const FOLDED_LINES = { output: 3, change: 12 };

/** A call, with what it changes or gives. Folded, that is a few lines. */
export class ToolCallBlock extends Block {
  readonly #theme: Theme;
  readonly #call: ToolCall;
  readonly #isFolded: () => boolean;
  #output = "";
  #state: "running" | "done" | "failed" | "unfinished" = "running";

  constructor(theme: Theme, call: ToolCall, isFolded: () => boolean) {
    super();
    this.#theme = theme;
    this.#call = call;
    this.#isFolded = isFolded;
  }

  addOutput(text: string): void {
    this.#output = (this.#output + text).slice(-MAX_CHARACTERS);
    this.invalidate();
  }

  /** With no result, the turn has ended before the call did. */
  finish(result?: ToolResult): void {
    if (result) this.#output = textOf(result).slice(0, MAX_CHARACTERS);
    this.#state = !result ? "unfinished" : result.isError ? "failed" : "done";
    this.invalidate();
  }

  protected draw(width: number): string[] {
    const theme = this.#theme;
    const muted = theme.paint("muted");
    const input = inputOf(this.#call);
    const mark = {
      running: theme.paint("warning")("○"),
      unfinished: muted("○"),
      done: theme.paint("success")("●"),
      failed: theme.paint("error")("✗"),
    }[this.#state];
    const title = `${theme.chalk.bold(shownFlat(this.#call.name))} ${shownFlat(subjectOf(input) ?? this.#call.arguments.slice(0, 2000))}`;
    const change = this.#state === "failed" ? undefined : changeIn(this.#call.name, input);
    const text = shown((change ?? this.#output).toWellFormed()).trimEnd();
    const lines = text ? text.split("\n") : [];
    const paint = change
      ? (line: string) => theme.diffLine(line)
      : this.#state === "failed"
        ? theme.paint("error")
        : muted;
    if (!this.#isFolded())
      return [
        "",
        ...wrapped([title], width, `${mark} `),
        ...wrapped(
          lines.map((line) => paint(line)),
          width,
          "  ",
        ),
      ];

    const room = FOLDED_LINES[change ? "change" : "output"];
    const kept = this.#state === "running" && !change ? lines.slice(-room) : lines.slice(0, room);
    const more = lines.length > room ? [muted(words.moreLines(lines.length - room))] : [];
    return [
      "",
      `${mark} ${title}`,
      ...[...kept.map((line) => paint(line.slice(0, 4 * width))), ...more].map((line) => `  ${line}`),
    ];
  }
}
