import { type Component, Editor, ProcessTerminal, TUI } from "@mariozechner/pi-tui";
import type { Figures } from "../../../faces/figures.ts";
import { words } from "../words.ts";
import type { Dialog } from "./dialogs.ts";
import { statusLine } from "./status.ts";
import { fitted, shown, shownFlat } from "./text.ts";
import { type Skin, Theme } from "./theme.ts";
import { Transcript } from "./transcript.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
const PAUSE_MS = 600;
/** The editor cannot wrap a wide character in less. */
const MIN_WIDTH = 8;

type Shown = Component & { onDone(): void };

/** The terminal: the transcript, and under it the editor or a dialog, and the status line. */
export class Screen {
  readonly #tui = new TUI(new ProcessTerminal());
  readonly theme: Theme = new Theme();
  readonly transcript: Transcript = new Transcript(
    this.theme,
    () => this.#isOpen && this.#tui.requestRender(),
  );
  readonly editor: Editor = new Editor(
    this.#tui,
    { borderColor: this.theme.paint("muted"), selectList: this.theme.list },
    { autocompleteMaxVisible: 8 },
  );
  onLeave: () => void = () => {};
  /** The first is shown, and the rest wait for it. */
  #dialogs: Shown[] = [];
  #waiting: string[] = [];
  #typedAt = 0;
  #figures: Figures = { model: "" };
  #hint?: string;
  #busy?: { since: number; timer: NodeJS.Timeout };
  #isOpen = false;
  #hasFoot = true;

  constructor() {
    this.#tui.addChild(this.transcript);
    this.#tui.addChild({
      render: (width) => (this.#hasFoot ? this.#foot(width) : []),
      invalidate: () => this.#dialogs[0]?.invalidate(),
    });
    this.#tui.setFocus(this.editor);
    this.theme.onCode = () => {
      this.theme.onCode = undefined;
      void import("./highlighting.ts").then(({ highlighter }) => {
        this.theme.highlight = highlighter(this.theme);
        this.transcript.invalidate();
      });
    };
  }

  get hasDialog(): boolean {
    return this.#dialogs.length > 0;
  }

  open(): void {
    this.#isOpen = true;
    this.#tui.start();
  }

  /** Takes away all but the transcript, and waits for that frame. */
  async clearFoot(): Promise<void> {
    this.#hasFoot = false;
    this.#tui.requestRender();
    await new Promise((drawn) => setTimeout(drawn, FRAME_MS / 2));
  }

  /** Gives the terminal back as it was, with the transcript left in it. */
  close(): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.setBusy(false);
    this.#tui.stop();
  }

  /** In raw mode, Ctrl+Z sends no signal by itself. */
  suspend(): void {
    if (process.platform === "win32") return;
    this.#tui.stop();
    // It returns when the shell has brought the job back.
    process.kill(0, "SIGTSTP");
    this.#tui.start();
    this.#tui.requestRender(true);
  }

  /** `listener` gives whether it has used the key up. */
  onKey(listener: (key: string) => boolean): void {
    this.#tui.addInputListener((key) => {
      this.#hint = undefined;
      if (!this.hasDialog) this.#typedAt = Date.now();
      const consume = listener(key);
      this.#tui.requestRender();
      return { consume };
    });
  }

  wear(skin: Skin): void {
    this.theme.wear(skin);
    this.transcript.invalidate();
  }

  /** Until the next key. */
  hint(text: string): void {
    this.#hint = text;
  }

  setFigures(figures: Figures): void {
    this.#figures = figures;
    this.#tui.requestRender();
  }

  setBusy(isBusy: boolean): void {
    clearInterval(this.#busy?.timer);
    const spin = (): void => void (this.hasDialog || this.#tui.requestRender());
    this.#busy = isBusy ? { since: Date.now(), timer: setInterval(spin, FRAME_MS) } : undefined;
    this.#tui.requestRender();
  }

  remember(text: string): void {
    this.editor.addToHistory(shown(text));
  }

  /** Returns to the editor what was sent and not taken. */
  giveBack(texts: string[]): void {
    if (texts.length === 0) return;
    this.editor.setText([...texts, this.editor.getExpandedText()].filter(Boolean).join("\n"));
    this.#tui.requestRender();
  }

  setWaiting(texts: string[]): void {
    this.#waiting = texts;
    this.#tui.requestRender();
  }

  /** Resolves when the user has left the editor alone for a moment. */
  async pauseInTyping(): Promise<void> {
    while (Date.now() - this.#typedAt < PAUSE_MS) await new Promise((later) => setTimeout(later, FRAME_MS));
  }

  /** Gives nothing if the dialog is dismissed, or `signal` withdraws it. */
  ask<T>(dialog: Dialog<T>, signal?: AbortSignal): Promise<T | undefined> {
    return new Promise((resolve) => {
      const withdraw = (): void => dialog.onDone();
      dialog.onDone = (answer) => {
        signal?.removeEventListener("abort", withdraw);
        this.#showDialogs(this.#dialogs.filter((each) => each !== dialog));
        resolve(answer);
      };
      if (signal?.aborted) return withdraw();
      signal?.addEventListener("abort", withdraw);
      this.#showDialogs([...this.#dialogs, dialog]);
    });
  }

  dismissDialog(): void {
    this.#dialogs[0]?.onDone();
  }

  #showDialogs(dialogs: Shown[]): void {
    this.#dialogs = dialogs;
    this.#tui.setFocus(dialogs[0] ?? this.editor);
    this.#tui.requestRender();
  }

  #foot(width: number): string[] {
    const muted = this.theme.paint("muted");
    const [dialog] = this.#dialogs;
    const lines = [
      "",
      ...this.#waiting.map((text) => muted(`↳ ${shownFlat(text)}`)),
      ...(this.#busy && !dialog ? [this.#progress(Date.now() - this.#busy.since)] : []),
      ...(dialog ?? this.editor).render(Math.max(width, MIN_WIDTH)),
      statusLine(this.theme, this.#figures, this.#hint ?? words.forHelp, width),
    ];
    return lines.map((line) => fitted(line, width));
  }

  #progress(ms: number): string {
    const frame = SPINNER[Math.floor(ms / FRAME_MS) % SPINNER.length] ?? "";
    return `${this.theme.paint("accent")(frame)} ${this.theme.paint("muted")(words.working(Math.floor(ms / 1000)))}`;
  }
}
