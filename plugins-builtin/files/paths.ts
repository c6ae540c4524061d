import type { ResourceRef } from "agent-kernel/sdk";

/** A mount's name has two characters or more here, so that `C:` stays a drive. */
export function refOf(path: string): ResourceRef {
  const [, mountId, rest = ""] = /^([\p{L}\p{N}_-]{2,}):(?!\s)(.*)$/su.exec(path) ?? [];
  return mountId ? { kind: "mount", mountId, path: rest } : path;
}

/** A path in `folder`, written so that the tools take it back. */
export function within(folder: string, inner: string): string {
  if (/^\.?\/?$/.test(folder) && folder !== "/")
    return typeof refOf(inner) === "string" ? inner : `./${inner}`;
  return /[:/\\]$/.test(folder) ? folder + inner : `${folder}/${inner}`;
}

/** A file's name must not pass for further lines of a result. */
export function shownName(name: string): string {
  return /\p{Cc}/u.test(name) ? JSON.stringify(name) : name;
}
