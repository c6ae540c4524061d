// What is asked of a package's files, whether they come from an archive, a repository or a folder.
import path from "node:path";
import { KernelError, type PackageFile } from "agent-kernel/sdk";

export const MAX_BYTES = 512 * 1024 * 1024;
export const MAX_FILES = 100_000;
const MAX_NAME_LENGTH = 1024;
const MAX_LINK_DEPTH = 32;
const CLUTTER = /(^|\/)(__MACOSX|\.DS_Store|\._[^/]*|\.git)(\/|$)/i;

/** Counts files and bytes against the limits of a plugin. Charge it before the bytes are made. */
export class Allowance {
  readonly #label: string;
  #files = 0;
  #bytes = 0;

  constructor(label: string) {
    this.#label = label;
  }

  charge(bytes: number, files = 1): void {
    this.#files += files;
    this.#bytes += bytes;
    if (this.#files <= MAX_FILES && this.#bytes <= MAX_BYTES) return;
    const excess = this.#files > MAX_FILES ? "100,000 files" : "512 MB";
    throw new KernelError("LIMIT_EXCEEDED", `${this.#label} holds over ${excess}`, {
      hint: "A plugin may have 100,000 files and 512 MB once unpacked.",
    });
  }
}

/** A stranger's text, fit for one line of a message. */
export function quoted(text: string): string {
  const short = text.length > 200 ? `${text.slice(0, 200)}…` : text;
  return `"${short.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, "\uFFFD")}"`;
}

export function refusal(label: string, problem: string): KernelError {
  return new KernelError("INVALID_INPUT", `${label} is refused: ${problem}`, {
    hint: "Its author can make a package that installs everywhere with: kernel plugin pack",
  });
}

/** Gives each file a relative name with `/`, and leaves out what an operating system or git has added. */
export function withCleanNames(label: string, files: PackageFile[]): PackageFile[] {
  return files
    .map(({ path: name, content, isExecutable, link }) => ({
      content,
      isExecutable,
      link,
      path: cleanName(label, name),
    }))
    .filter((file) => !CLUTTER.test(file.path));
}

export function cleanName(label: string, given: string): string {
  const parts = given.normalize().split(/[\\/]/);
  const refuse = (problem: string): KernelError => refusal(label, `the name ${quoted(given)} ${problem}`);
  if (given.length > MAX_NAME_LENGTH) throw refuse("has over 1,024 characters");
  if (parts.includes("..")) throw refuse("leads outside its folder");
  if (/\p{Cc}/u.test(given)) throw refuse("has a control character");
  const name = parts.filter((part) => part !== "" && part !== ".").join("/");
  if (name === "") throw refuse("is empty");
  if (parts[0] === "" || /(^|\/)[a-z]:/i.test(name)) throw refuse("is an absolute path");
  return name;
}

/** Files that every system can write: no links, and no two names that one of them would take for the same. */
export function portable(label: string, files: PackageFile[]): PackageFile[] {
  const root = treeOf(label, files);
  const allowance = new Allowance(label);
  const plain: PackageFile[] = [];

  function follow(node: Node, depth: number): Node {
    const { file } = node;
    if (file?.link === undefined) return node;
    const { link } = file;
    const refuse = (problem: string): KernelError =>
      refusal(label, `the link ${quoted(file.path)} ${problem}`);
    if (depth > MAX_LINK_DEPTH) throw refuse("leads in a circle");
    const target = path.posix.join(path.posix.dirname(file.path), link.replaceAll("\\", "/"));
    if (/^([\\/]|[a-z]:)/i.test(link) || target.split("/")[0] === "..")
      throw refuse(`leads outside, to ${quoted(link)}`);
    let found = root;
    for (const part of target.split("/").filter((each) => each !== "" && each !== ".")) {
      const child = found.children?.get(keyOf(part));
      if (!child) throw refuse(`leads to ${quoted(link)}, which is not there`);
      found = follow(child, depth + 1);
    }
    // So that no chain of links is walked twice.
    return Object.assign(node, { file: found.file, children: found.children });
  }

  function collect(folder: Node, prefix: string): void {
    for (const child of folder.children?.values() ?? []) {
      const { file } = follow(child, 0);
      const name = prefix + child.name;
      if (name.length > MAX_NAME_LENGTH)
        throw refusal(label, `a link in ${quoted(name)} leads in a circle, or to over 1,024 characters`);
      if (!file) collect(child, `${name}/`);
      else {
        allowance.charge(file.content.length);
        plain.push({ path: name, content: file.content, isExecutable: file.isExecutable });
      }
    }
  }

  collect(root, "");
  return plain;
}

interface Node {
  name: string;
  file?: PackageFile;
  children?: Map<string, Node>;
}

function keyOf(name: string): string {
  return name.normalize().toLowerCase();
}

function treeOf(label: string, files: PackageFile[]): Node {
  const root: Node = { name: "" };
  let folders = 0;
  for (const file of files) {
    const clash = (problem: string): KernelError => refusal(label, `${quoted(file.path)} ${problem}`);
    let node = root;
    for (const name of file.path.split("/")) {
      if (node.file) throw clash(`lies under ${quoted(node.file.path)}, which is not a folder`);
      if (!node.children && ++folders > MAX_FILES)
        throw new KernelError("LIMIT_EXCEEDED", `${label} holds over 100,000 folders`);
      node.children ??= new Map();
      const child = node.children.get(keyOf(name)) ?? { name };
      if (child.name !== name) throw clash(`differs from ${quoted(child.name)} only by letter case`);
      node.children.set(keyOf(name), child);
      node = child;
    }
    // Many a package on npm has the same file twice.
    const isRepeat = node.file?.link === file.link && sameBytes(node.file?.content, file.content);
    if (node.children || (node.file && !isRepeat)) throw clash("is in it twice");
    node.file = file;
  }
  return root;
}

function sameBytes(a: Uint8Array | undefined, b: Uint8Array): boolean {
  return a !== undefined && Buffer.compare(a, b) === 0;
}
