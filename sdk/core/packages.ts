import type { Context } from "./context.ts";
import type { JsonObject } from "./json.ts";
import type { PluginSource } from "./runtime.ts";

declare module "./wiring.ts" {
  interface Points {
    formats: Format;
  }
}

/** One file of a package. */
export interface PackageFile {
  /** Relative, with `/`. */
  path: string;
  readonly content: Uint8Array;
  isExecutable?: boolean;
  /** Makes it a link to this path. What a link leads to outside the plugin, the plugin cannot read. */
  link?: string;
}

/** A plugin's files. */
export interface Contents {
  /** What its folder would be called. The id follows from this, unless the manifest gives one. */
  name: string;
  files: PackageFile[];
}

/** Where a package came from. `plugins.yaml` keeps it. */
export interface Provenance {
  /** The same for every version. Grants and data belong to an id and this. */
  source: string;
  /** What the owner asked for, such as `weather@^1`. An update fetches this again. */
  wanted?: string;
  /** What gives this very version again. */
  resolved?: string;
  /** The key whose signature on it was verified. */
  publisher?: string;
  /** The SHA-256 of its files' names and contents. A package that has one is refused unless it is right. */
  hash?: string;
}

/** A plugin that is ready to be installed. */
export interface Package extends Contents, Provenance {
  /** The id that its source promised. A package with another is refused. */
  id?: string;
}

/** A way to package or describe a plugin. Only built-ins and an embedder's plugins can add one. */
export interface Format {
  name: string;
  /** What a plugin of this kind has, such as "a .wasm file", for the hint about a folder that has nothing. */
  sign?: string;
  /** A file whose name has one of these endings, such as `.zip`, is a plugin by itself. */
  extensions?: readonly string[];
  /** Opens such a file. Without this, it reads as a folder with only that file in it. */
  unpack?(file: PackageFile, ctx: Context): Promise<Contents>;
  /** Sees each folder before it is built. Gives nothing if there is nothing of this format in it. */
  read?(folder: FolderView, ctx: Context): Promise<Reading | undefined>;
}

/** A plugin's folder, before its manifest is checked. Whatever is looked at is watched for changes. */
export interface FolderView extends Pick<PluginSource, "stat" | "list" | "read"> {
  /** The folder's name, for messages. */
  name: string;
  /** As its file has it, or as an earlier format gave it. */
  manifest?: JsonObject;
}

/** What the owner should know of a package before agreeing to it. */
export interface PackageNotes {
  /** What it holds that nothing here runs, each by name. */
  notRun: string[];
  /** What looks dangerous in it, in plain words. */
  cautions: string[];
}

/** What a format makes of a folder. */
export interface Reading extends Partial<PackageNotes> {
  /** Takes the place of the manifest. With `runtime: "none"`, no code in the folder is loaded. */
  manifest?: JsonObject;
  /** Takes the place of the folder's name, from which the id follows unless the manifest gives one. */
  name?: string;
  /** Contributions that are data alone, by point. */
  contributes?: Record<string, JsonObject[]>;
  /** What its author has probably got wrong. */
  warnings?: string[];
}
