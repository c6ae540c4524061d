/**
 * Names a file or folder. A plain string is a path in the mount `workspace`, or an absolute path.
 * Whatever the form, the policy judges the real path, after links are resolved.
 */
export type ResourceRef =
  | string
  | { readonly kind: "mount"; readonly mountId: string; readonly path: string }
  | { readonly kind: "local-file"; readonly path: string }
  | { readonly kind: "session-file"; readonly fileId: string }
  | { readonly kind: "url"; readonly url: string };

/** What is at a path. Only `exists` and `isDirectory` are set when nothing is. */
export interface ResourceStat {
  exists: boolean;
  isDirectory: boolean;
  size?: number;
  mtimeMs?: number;
  /** Changes whenever the content does. */
  version?: string;
}

/** One entry of a folder. */
export interface ResourceItem {
  name: string;
  isDirectory: boolean;
  size: number;
  mtimeMs: number;
}

/** What to look for. Links are not followed, and `.git`, `node_modules` and files over 100 MB are passed over. */
export interface SearchOptions {
  /** Plain text, unless `isRegex` is set. With `namesOnly`, it is not used. */
  query: string;
  /** How many matches to give: 100 by default, and at most 10,000 lines or 100,000 names. */
  limit?: number;
  /** In the syntax of Rust's regex crate, which takes linear time. */
  isRegex?: boolean;
  ignoresCase?: boolean;
  /** Only the files that match it, as a line of `.gitignore` would. */
  glob?: string;
  /** How many lines before and after each match to give as well, up to 50. */
  context?: number;
  /** Leaves out what `.gitignore` and `.ignore` files name. */
  skipsIgnored?: boolean;
  /** Gives each file once, with the line 0 and no text. */
  namesOnly?: boolean;
}

/** One line of a file, cut at 2,000 characters. `filePath` is relative to the folder searched. */
export interface SearchMatch {
  filePath: string;
  line: number;
  text: string;
  /** Set on a line that is only near a match. */
  isContext?: boolean;
}

/** Replaces `oldText`, which must occur exactly once, with `newText`. */
export interface TextEdit {
  oldText: string;
  newText: string;
}

/** Replaces the bytes from `start` up to `end`. Give `expectedVersion` with it. */
export interface RangeEdit {
  start: number;
  end: number;
  newText: string;
}

/** How a file is written. */
export interface WriteOptions {
  /** Fail with `CONFLICT` unless the file is still at this version, or with `absent`, is not there. */
  expectedVersion?: string;
  /** Whether whoever may read it may run it. By default that stays as it is. */
  isExecutable?: boolean;
}

/** Something changed under a watched path. `path` is relative to it. */
export interface ResourceChange {
  type: "added" | "changed" | "removed";
  path: string;
}

/** Files, under the plugin's grant and the call's origin. A plugin's `dataDir` needs no capability. */
export interface Resources {
  /** Needs `resource.read`. A missing file is not an error. */
  stat(ref: ResourceRef): Promise<ResourceStat>;
  /** Needs `resource.read`, or `network.fetch` for a `url` ref. A range reads part of a file of any size. */
  read(
    ref: ResourceRef,
    range?: { offset?: number; length?: number },
  ): Promise<{ content: Buffer; version: string }>;
  /** Needs `resource.read`. Sorted by name; leaves out what could not be read. A range gives a part of a large folder. */
  list(ref: ResourceRef, range?: { offset?: number; limit?: number }): Promise<{ items: ResourceItem[] }>;
  /** Needs `resource.search`. Finds lines in a file or folder, in the order of their paths. */
  search(ref: ResourceRef, options: SearchOptions): Promise<{ matches: SearchMatch[] }>;
  /** Needs `resource.write`. Atomic; makes parent folders and keeps the file's mode. */
  write(ref: ResourceRef, content: string | Uint8Array, options?: WriteOptions): Promise<{ version: string }>;
  /** Needs `resource.write`. Makes the file if it is missing. */
  append(ref: ResourceRef, content: string | Uint8Array): Promise<{ version: string }>;
  /** Needs `resource.read` and `.write`. All edits apply or none does; other bytes stay as they are. */
  edit(
    ref: ResourceRef,
    edits: readonly (TextEdit | RangeEdit)[],
    options?: WriteOptions,
  ): Promise<{ version: string }>;
  /** Needs `resource.write`. Makes parent folders too. */
  mkdir(ref: ResourceRef): Promise<void>;
  /** Needs `resource.write`. Removes a link, not its target; a folder with content needs `recursive`. */
  delete(ref: ResourceRef, options?: { recursive?: boolean }): Promise<void>;
  /** Needs `resource.read` on `from` and `resource.write` on `to`. Links inside a folder are left out. */
  copy(from: ResourceRef, to: ResourceRef): Promise<void>;
  /** Needs `resource.read` and `.write` on `from`, and `resource.write` on `to`. */
  move(from: ResourceRef, to: ResourceRef): Promise<void>;
  /** The same as `move`. */
  rename(from: ResourceRef, to: ResourceRef): Promise<void>;
  /** Needs `resource.write`. Moves it into the kernel's `trash` for 30 days. What is in `dataDir` is deleted at once. */
  trash(ref: ResourceRef): Promise<void>;
  /** Needs `resource.materialize`. The real path, for a program that must open the file itself. */
  materialize(ref: ResourceRef): Promise<{ filePath: string }>;
  /** Needs `resource.watch`. Reports changes for as long as this `ctx` lives. `isShallow` leaves out subfolders' contents. */
  watch(
    ref: ResourceRef,
    listener: (change: ResourceChange) => unknown,
    options?: { isShallow?: boolean },
  ): Promise<void>;
}

/** A file handed to the user. It is also a {@link ResourceRef}. */
export interface SessionFile {
  kind: "session-file";
  fileId: string;
  label: string;
  filePath: string;
}
