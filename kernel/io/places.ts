import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import {
  didYouMean,
  isRecord,
  KernelError,
  type Origin,
  type ResourceRef,
  userOf,
} from "../../sdk/core/index.ts";
import type { Frame } from "../calls/frame.ts";
import type { Host } from "../host.ts";
import { absoluteName, type Resource } from "../policy/capabilities.ts";
import { attempt, below, digest, realPath } from "../state/disk.ts";
import { INSTALLATION, RESERVED_IN_HOME } from "../state/home.ts";
import type { Records } from "../state/records.ts";

const SESSION_FILES = "session-files";
const SYSTEM = /^\/(proc|sys|dev(?!\/shm\/))(\/|$)/;
/** Names that Windows reads as another file's, or as a device or a stream. */
const WINDOWS_ALIAS = /[. ](\\|$)|(?<!^[a-z]):|~\d/i;
const RUNS_LATER =
  /\/(\.git(\/(.*\/)?(hooks(\/.*)?|config(\.worktree)?|commondir))?|\.(husky|githooks)(\/.*)?|\.gitconfig|\.envrc|\.(bash|zsh|ksh|csh|tcsh)rc|\.(bash_|z)?(profile|login|logout)|\.zshenv|\.config\/(fish|git)\/.*)$/i;

/** Turns refs into real paths, and real paths into what the policy judges. One serves one operation. */
export class Places {
  readonly #host: Host;
  readonly #frame: Frame;
  readonly #mounts: Map<string, string>;
  /** Those that the home links to. The others are protected by being in it. */
  readonly #settingsFiles: string[];
  readonly #codeFolders: string[];
  readonly #homeFolders: string[] = [];

  constructor(host: Host, frame: Frame) {
    const { home, config, registry } = host;
    const real = (file: string): string => attempt(() => realPath(file)) ?? file;
    const isLink = (file: string): unknown => fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink();
    const mounts = Object.entries({ ...config.own.mounts, ...frame.origin.mounts });
    this.#host = host;
    this.#frame = frame;
    this.#mounts = new Map(mounts.map(([name, folder]) => [name, real(folder)]));
    this.#mounts.set(SESSION_FILES, sessionFolder(host, frame.origin));
    for (const name of (frame.actor.kind === "builtin" && frame.version.manifest.homeFolders) || []) {
      this.#homeFolders.push(real(path.join(home.root, name)));
      this.#mounts.set(name, this.#homeFolders.at(-1) as string);
    }
    this.#settingsFiles = [home.config, home.records, home.secrets, home.secretKey].filter(isLink).map(real);
    this.#codeFolders = [
      INSTALLATION.replace(/([\\/]node_modules)[\\/].*/, "$1"),
      ...registry.outsideFolders,
    ];
  }

  /** Every path that `describe` compares a file with. */
  get landmarks(): string[] {
    const { home, belongings } = this.#host;
    const { slot, folder } = this.#frame.actor;
    const own = [belongings.dataDir(slot), ...(folder ? [realPath(folder)] : [])];
    return [
      ...Object.values(home),
      ...own,
      ...this.#mounts.values(),
      ...this.#settingsFiles,
      ...this.#codeFolders,
    ];
  }

  /** `link` leaves a link at the end of the path as it is, for operations on the link itself. */
  resolve(ref: ResourceRef, last: "target" | "link" = "target"): string {
    const given = this.#join(ref);
    if (given.length > 4096 || given.includes("\0"))
      throw new KernelError("INVALID_INPUT", "That is not a possible path");
    return last === "link" ? path.join(realPath(path.dirname(given)), path.basename(given)) : realPath(given);
  }

  describe(file: string, capability: string): Resource {
    const { actor } = this.#frame;
    const isWrite = capability === "resource.write";
    const inMounts = [...this.#mounts]
      .sort(([, a], [, b]) => b.length - a.length)
      .flatMap(([name, folder]) =>
        below(folder, file) === undefined ? [] : [path.posix.join(name, below(folder, file) as string)],
      );
    const aliases = [...inMounts, absoluteName(file)];
    const resource = { name: aliases[0] as string, aliases };
    const isIn = (folder?: string): boolean => folder !== undefined && below(folder, file) !== undefined;

    const dataDir = this.#host.belongings.dataDir(actor.slot);
    const own = !isWrite && actor.folder ? realPath(actor.folder) : undefined;
    // A home that was put inside a plugin's folder is not a part of the plugin.
    const isInHomeWithin =
      own && isIn(this.#host.home.root) && below(own, this.#host.home.root) !== undefined;
    // Trust goes with the place, so it would go to whatever were written there, even after the folder has gone.
    const isTrustedPlace = ([, { trusted, folder }]: Records["all"][number]): boolean =>
      !!trusted && !!folder && isIn(path.join(this.#host.home.root, folder));
    const isInHomeFolder = this.#homeFolders.some(isIn);
    if (isInHomeFolder && isWrite && this.#host.records.all.some(isTrustedPlace))
      return { ...resource, protection: "No plugin may change the code of one that the owner trusts" };
    if (isIn(dataDir) || isInHomeFolder || (isIn(own) && !isInHomeWithin))
      return { ...resource, isOwn: true };
    if (!isWrite && isIn(this.#mounts.get(SESSION_FILES))) return { ...resource, isPersonal: true };
    const caution = isWrite && runsLater(file) ? "That file is run later, outside any sandbox" : undefined;
    return { ...resource, caution, protection: this.#protection(file, isWrite) };
  }

  /** Letter case is ignored here, as some file systems do. */
  #protection(file: string, isWrite: boolean): string | undefined {
    const under = (folder: string, inner = file): string | undefined =>
      below(folder.toLowerCase(), inner.toLowerCase());
    const { home } = this.#host;
    if (SYSTEM.test(file) || (os.platform() === "win32" && WINDOWS_ALIAS.test(file)))
      return "No plugin may open system files";
    if (this.#host.isScratch && below(home.root, file) === undefined)
      return "A plugin under test reaches only the test's own files";
    if (this.#settingsFiles.some((each) => under(each) === ""))
      return "No plugin may open the kernel's settings";
    // The home may itself lie in such a folder, and then its own rules say what may be written in it.
    const holds = (folder: string): boolean =>
      under(folder) !== undefined &&
      (under(home.root) === undefined || under(folder, home.root) === undefined);
    if (isWrite && this.#codeFolders.some(holds))
      return "No plugin may change the kernel's installation or a plugin's code";
    if (under(home.root) !== undefined) {
      const isOpened = (folder: string): boolean => {
        const [top] = under(home.root, folder)?.split("/") ?? [];
        return !!top && !RESERVED_IN_HOME.includes(top) && under(folder) !== undefined;
      };
      const ofCall = [this.#mount("workspace")].filter((folder) => path.basename(folder) === "workspace");
      const opened = [home.workspace, ...ofCall, ...Object.values(this.#host.config.own.mounts)];
      return opened.some(isOpened)
        ? undefined
        : "No plugin may open the kernel's home, or another plugin's files";
    }
    return under(home.first) === undefined ? undefined : "No plugin may open the home of another profile";
  }

  #join(ref: ResourceRef): string {
    const fields: Record<string, unknown> = isRecord(ref) ? ref : { kind: "local-file", path: ref };
    const { kind, mountId, fileId, path: inner = kind === "mount" ? "" : undefined } = fields;
    if (kind === "session-file" && typeof fileId === "string")
      return path.join(this.#mount(SESSION_FILES), fileId);
    if (kind === "mount" && typeof inner === "string") return path.join(this.#mount(String(mountId)), inner);
    if (kind === "local-file" && typeof inner === "string")
      return path.resolve(this.#mount("workspace"), inner);
    throw new KernelError("INVALID_INPUT", "That does not name a file", {
      hint: 'Give a path, or { kind: "mount", mountId, path }.',
    });
  }

  #mount(name: string): string {
    const folder = this.#mounts.get(name);
    if (folder) return folder;
    const hint = didYouMean(name, [...this.#mounts.keys()]) ?? "To make it: kernel mount add NAME FOLDER";
    throw new KernelError("NOT_FOUND", `There is no mount ${name}`, { hint });
  }

  /** Reads `mount/path` the way that grants write it. Anything else is a path. */
  resolveName(name: string): string {
    const [mountId = "", ...rest] = name.split("/");
    return this.resolve(this.#mounts.has(mountId) ? { kind: "mount", mountId, path: rest.join("/") } : name);
  }
}

export function runsLater(file: string): boolean {
  return RUNS_LATER.test(absoluteName(file));
}

export function sessionFolder(host: Host, origin: Origin): string {
  const user = userOf(origin);
  return path.join(host.home.files, user === "owner" ? user : digest(user));
}

/** For `ctx.authorize` and `kernel why`, where the resource comes as text. */
export async function resourceNamed(
  host: Host,
  frame: Frame,
  capability: string,
  name: string,
): Promise<Resource> {
  if ([capability, name].some((text) => typeof text !== "string" || text.length > 4096)) {
    throw new KernelError(
      "INVALID_INPUT",
      "A capability and its resource must be text of up to 4,096 characters",
    );
  }
  const scope = host.registry.catalogue.get(capability)?.scope;
  if (scope === "host") return (await import("./addresses.ts")).endpointNamed(name);
  if (scope !== "path") return { name };
  const places = new Places(host, frame);
  return places.describe(places.resolveName(name), capability);
}
