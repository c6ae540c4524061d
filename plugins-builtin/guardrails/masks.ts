// Every repeat is bounded or follows a fixed start, which keeps the time linear.

interface Mask {
  kind: string;
  pattern: RegExp;
  /** A further test, for what a pattern cannot say. */
  holds?(found: string): boolean;
}

const KEY_STARTS = [
  "sk-(?:ant-|proj-|or-)?",
  "[sr]k_live_",
  "gh[pousr]_",
  "github_pat_",
  "glpat-",
  "xox[abeprs]-",
  "xapp-",
  "AIza",
  "hf_",
  "npm_",
  "pypi-",
  "gsk_",
  "xai-",
  "tvly-",
];
/** Names in code start the same way, but a key has digits or both cases. */
const looksRandom = (found: string): boolean => /\d/.test(found) && /[A-Z]|[a-z\d]{24}/.test(found);

export const SECRETS: Mask[] = [
  {
    kind: "key",
    // Line by line, since `read` puts an anchor before each.
    pattern: /(?<=-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)(?:(?!-----)[\s\S]){64,16000}/g,
    holds: (found) => /[A-Za-z\d+/]{60}/.test(found),
  },
  {
    kind: "key",
    pattern: new RegExp(`(?<![\\w-])(?:${KEY_STARTS.join("|")})[\\w-]{20,400}`, "g"),
    holds: looksRandom,
  },
  { kind: "key", pattern: /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/g },
  { kind: "token", pattern: /(?<![\w-])eyJ[\w-]{10,2000}\.eyJ[\w-]{10,8000}\.[\w-]{20,2000}/g },
  { kind: "password", pattern: /(?<=:\/\/[^\s:/@]{1,100}:)[^\s/@$<{]{8,200}(?=@[\w[])/g },
];

/** A function, because making the first pattern takes milliseconds, and most owners leave these off. */
export const personalData = (): Mask[] => [
  {
    kind: "email",
    pattern:
      /(?<![\p{L}\p{N}._%+-])(?!git@)[\p{L}\p{N}._%+-]{1,64}@(?:[\p{L}\p{N}-]{1,63}\.){1,8}\p{L}{2,24}/gu,
  },
  { kind: "account", pattern: /\b[A-Z]{2}\d{2}(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b/g, holds: isIban },
  { kind: "card", pattern: /(?<![\w.-])[2-6]\d{3}(?:[ -]?\d){10,15}(?![\w-])/g, holds: passesLuhn },
  {
    kind: "phone",
    pattern:
      /(?<![\w+])\+[1-9](?:[ .()-]{0,2}\d){8,14}(?!\w)|(?<![\w-])(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}(?![\w-])/g,
  },
  { kind: "id", pattern: /(?<![\w-])\d{3}-\d{2}-\d{4}(?![\w-])/g },
];

export function masked(text: string, masks: readonly Mask[]): string {
  return masks.reduce(
    (rest, { kind, pattern, holds }) =>
      rest.replace(pattern, (found) => (holds?.(found) === false ? found : `[redacted ${kind}]`)),
    text,
  );
}

function passesLuhn(number: string): boolean {
  const digits = [...number.replace(/\D/g, "")].reverse().map(Number);
  const weighted = digits.map((digit, i) => (i % 2 === 0 ? digit : 2 * digit - (digit > 4 ? 9 : 0)));
  return weighted.reduce((sum, each) => sum + each, 0) % 10 === 0;
}

function isIban(spaced: string): boolean {
  const text = spaced.replaceAll(" ", "");
  const digits = (text.slice(4) + text.slice(0, 4)).replace(/[A-Z]/g, (letter) =>
    String(Number.parseInt(letter, 36)),
  );
  return BigInt(digits) % 97n === 1n;
}
