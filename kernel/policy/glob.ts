/**
 * Whether a path matches a pattern, in which `*` stands for any characters within one part and `**` for any
 * number of parts. Strangers write these patterns, so no regular expression is made from them: the time is at
 * most the product of the two lengths.
 */
export function matchesGlob(pattern: string, path: string): boolean {
  // Most rules are about a name that the path does not have, and every file is judged by every rule.
  const lastWord = pattern.slice(pattern.lastIndexOf("*") + 1).replace(/^\//, "");
  return path.endsWith(lastWord) && matchesSequence(pattern.split("/"), path.split("/"), "**", matchesName);
}

/** The same for a name, in which `/` is nothing special. */
export function matchesName(pattern: string, name: string): boolean {
  if (!pattern.includes("*")) return pattern === name;
  return pattern === "*" || matchesSequence(pattern, name, "*", Object.is);
}

/** On a mismatch only the last wildcard takes one more item: an earlier one could do nothing that it cannot. */
function matchesSequence(
  pattern: ArrayLike<string>,
  items: ArrayLike<string>,
  wildcard: string,
  matches: (part: string, item: string) => boolean,
): boolean {
  let part = 0;
  let item = 0;
  let retry: { part: number; item: number } | undefined;
  while (item < items.length) {
    const expected = pattern[part];
    if (expected === wildcard) retry = { part: ++part, item };
    else if (expected !== undefined && matches(expected, items[item] as string)) {
      part++;
      item++;
    } else if (retry) {
      part = retry.part;
      item = ++retry.item;
    } else return false;
  }
  while (pattern[part] === wildcard) part++;
  return part === pattern.length;
}
