import { isDeepStrictEqual } from "node:util";
import { isRecord, KernelError } from "agent-kernel/sdk";
import { parseDocument } from "yaml";

/** Takes what has changed from `base` to `theirs` into a config, key by key. The user's own values and comments stay. */
export function mergeConfig(text: string, base: unknown, theirs: unknown): { text: string; kept: string[] } {
  const document = parseDocument(text);
  if (document.errors[0])
    throw new KernelError(
      "CONFIG_INVALID",
      `The profile's config.yaml does not parse: ${document.errors[0].message}`,
      { hint: "Correct it first." },
    );
  const kept: string[] = [];

  function merge(keys: string[], old: unknown, ours: unknown, next: unknown): void {
    if (isDeepStrictEqual(old, next) || isDeepStrictEqual(ours, next)) return;
    if (isRecord(ours) && [old, next].every((each) => each === undefined || isRecord(each))) {
      const [from, to] = [Object(old), Object(next)];
      const own = (owner: Record<string, unknown>, key: string): unknown =>
        Object.hasOwn(owner, key) ? owner[key] : undefined;
      for (const key of Object.keys({ ...from, ...to }))
        merge([...keys, key], own(from, key), own(ours, key), own(to, key));
    } else if (!isDeepStrictEqual(ours, old)) kept.push(keys.join("."));
    else if (next === undefined) document.deleteIn(keys);
    else document.setIn(keys, document.createNode(next));
  }

  merge([], base, document.toJS() ?? {}, theirs);
  return { text: String(document), kept };
}
