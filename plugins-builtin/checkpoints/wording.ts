import type { Restored } from "./workspace.ts";

const SHOWN = 20;
const VERBS = { added: "removed ", changed: "restored", deleted: "restored" };

export function describeRestored({ changes, saved }: Restored): string {
  if (!saved) return "No file needed to change.";
  const name = (path: string): string => (/\p{Cc}/u.test(path) ? JSON.stringify(path) : path);
  return [
    ...changes.slice(0, SHOWN).map(({ status, path }) => `  ${VERBS[status]} ${name(path)}`),
    ...(changes.length > SHOWN ? [`  and ${changes.length - SHOWN} more`] : []),
    `Any commit stays. To reverse this: kernel checkpoint restore ${saved.slice(0, 8)}`,
  ].join("\n");
}
