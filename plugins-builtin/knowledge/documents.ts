import path from "node:path";
import { buffer } from "node:stream/consumers";
import { type Context, isOwnerInPerson, KernelError, type ResourceRef } from "agent-kernel/sdk";

const MAX_DOCUMENTS = 20_000;
const MAX_FILES = 100_000;
/** One more than `extract` takes, so that a larger one is refused and not cut. */
const READ_BYTES = 32 * 1024 * 1024 + 1;
const KINDS = /\.(md|mdx|markdown|txt|text|rst|org|adoc|x?html?|pdf|docx)$/i;

/** Something to index, which need not be read if its stamp is as it was. */
export interface Document {
  source: string;
  stamp?: string;
  read(): Promise<{ bytes: Uint8Array; contentType?: string }>;
}

export function isUrl(source: string): boolean {
  return /^https?:\/\//i.test(source);
}

/** The name by which a file, folder or URL is known from any folder. */
export async function rootOf(ctx: Context, given: string): Promise<string> {
  const wanted = given.trim();
  if (isUrl(wanted))
    return Object.assign(URL.parse(wanted) ?? invalid(wanted), { hash: "", username: "", password: "" }).href;
  const [, mountId, inner = ""] = /^([\p{L}\p{N}_-]{2,}):(?!\s)(.*)$/su.exec(wanted) ?? [];
  const ref: ResourceRef = mountId ? { kind: "mount", mountId, path: inner } : wanted || invalid(wanted);
  return (await ctx.resources.materialize(ref)).filePath;
}

/** Whether a source is a root, or lies in it. */
export function isUnder(root: string, source: string): boolean {
  return (
    source === root || (!isUrl(root) && source.startsWith(root.endsWith(path.sep) ? root : root + path.sep))
  );
}

/** Every root that a source is under: itself, and each folder above it. */
export function rootsOver(source: string): string[] {
  const folder = path.dirname(source);
  return isUrl(source) || folder === source ? [source] : [source, ...rootsOver(folder)];
}

/** Of a folder, the kinds of document that it knows, less what git ignores and the policy keeps back. */
export async function documentsOf(call: Context, root: string): Promise<Document[]> {
  if (isUrl(root)) return [{ source: root, read: () => download(call, root) }];
  // Unless the owner has named it, a file is added only if the tool read could open it.
  const { resources } = isOwnerInPerson(call.origin)
    ? call
    : call.narrow({ principals: [{ kind: "plugin", id: "files" }] });
  const { exists, isDirectory } = await resources.stat(root);
  if (!exists)
    throw new KernelError("NOT_FOUND", `${root} does not exist`, {
      hint: "Check the path. If it was added before, and is gone for good: kernel knowledge remove PATH",
    });
  const files = isDirectory ? await documentsIn(resources, root) : [root];

  const documents: Document[] = [];
  for (const source of files) {
    const { version: stamp } = await resources.stat(source).catch(() => ({ version: undefined }));
    const contentType = /\.x?html?$/i.test(source) ? "text/html" : undefined;
    documents.push({
      source,
      stamp,
      read: async () => ({
        bytes: (await resources.read(source, { length: READ_BYTES })).content,
        contentType,
      }),
    });
  }
  return documents;
}

async function documentsIn(resources: Context["resources"], folder: string): Promise<string[]> {
  const options = { query: "", namesOnly: true, skipsIgnored: true, limit: MAX_FILES };
  const names = (await resources.search(folder, options)).matches.map(({ filePath }) => filePath);
  const documents = names.filter((name) => KINDS.test(name) && !/(^|\/)\./.test(name));
  if (documents.length > MAX_DOCUMENTS || names.length === MAX_FILES)
    throw new KernelError("LIMIT_EXCEEDED", `${folder} has over 20,000 documents, or 100,000 files or more`, {
      hint: "Add folders in it, one by one.",
    });
  return documents.map((name) => path.join(folder, name));
}

async function download(ctx: Context, url: string): ReturnType<Document["read"]> {
  const { status, headers, body } = await ctx.network.request({
    url,
    isOwnersAddress: isOwnerInPerson(ctx.origin),
  });
  const bytes = await buffer(body);
  if (status >= 400)
    throw new KernelError(status === 404 ? "NOT_FOUND" : "NETWORK_FAILED", `It answered ${status}`);
  return { bytes, contentType: headers["content-type"] };
}

function invalid(given: string): never {
  throw new KernelError("INVALID_INPUT", `${JSON.stringify(given.slice(0, 200))} is not a path or a URL`);
}
