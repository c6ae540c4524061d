import { visibleWidth } from "@mariozechner/pi-tui";
import { dollars, type Figures } from "../../../faces/figures.ts";
import { words } from "../words.ts";
import { shownFlat } from "./text.ts";
import type { Theme } from "./theme.ts";

const NEARLY_FULL = 0.8;

export function count(tokens: number): string {
  return new Intl.NumberFormat("en", { notation: "compact" }).format(tokens);
}

/** The last line of the screen. The hint gives way first when it is narrow. */
export function statusLine(
  theme: Theme,
  { model, tokens, window, usd }: Figures,
  hint: string,
  width: number,
): string {
  const muted = theme.paint("muted");
  const parts = [muted(shownFlat(model ?? words.noModel))];
  if (tokens && window) {
    const paint = tokens / window > NEARLY_FULL ? theme.paint("warning") : muted;
    parts.push(paint(`${count(tokens)}/${count(window)} (${Math.round((100 * tokens) / window)}%)`));
  } else if (tokens) parts.push(muted(words.tokens(count(tokens))));
  if (usd !== undefined) parts.push(muted(dollars(usd)));
  const left = parts.join(muted(" · "));
  const gap = width - visibleWidth(left) - visibleWidth(hint);
  return gap < 2 ? left : left + " ".repeat(gap) + muted(hint);
}
