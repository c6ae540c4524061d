import { type KernelError, oneLine, type Rendering } from "agent-kernel/sdk";

/** As `oneLine`, but also without invisible characters, in which a stranger could hide words from the owner. */
export function visibleLine(text: string, maxLength = 500): string {
  // Emoji and Persian need the two joiners.
  return oneLine(text.replace(/(?!\p{Join_Control})\p{Cf}/gu, "").replace(/\p{Cc}/gu, " "), maxLength);
}

/** An error as a warning. */
export function summaryOf({ message, hint }: KernelError): string {
  return visibleLine(hint ? `${message}. ${hint}` : message, 1000);
}

/** What a command did, and on standard error what the owner should know besides. */
export function report(lines: (string | false | undefined)[], warnings: string[] = []): Rendering {
  return {
    out: lines.map((line) => (line ? `${line}\n` : "")).join(""),
    err: warnings.map((warning) => `! ${visibleLine(warning, 1200)}\n`).join(""),
  };
}

/** Without letter case or accents. */
export function folded(text: string): string {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}
