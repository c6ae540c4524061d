import { hash } from "node:crypto";
import { type Context, formatError, KernelError } from "agent-kernel/sdk";
import { type Document, documentsOf, isUnder, isUrl, rootOf, rootsOver } from "./documents.ts";
import { piecesOf } from "./passages.ts";
import { connect, holderOf } from "./tables.ts";

type Outcome = "added" | "updated" | "unchanged" | "removed" | "failed";

export type Progress =
  | { type: "document"; source: string; outcome: Outcome; done: number; total: number; error?: string }
  | { type: "embedding"; done: number; total: number }
  | ({ type: "done"; notice?: string } & Record<Outcome, number>);

/** Indexes what has changed of some files, folders and URLs, or with none of all that were added before. */
export async function* add(ctx: Context, given?: string[]): AsyncIterable<Progress> {
  const tally = { added: 0, updated: 0, unchanged: 0, removed: 0, failed: 0 };
  for (const wanted of given ?? (await roots(ctx))) {
    for await (const event of indexRoot(ctx, wanted)) {
      tally[event.outcome]++;
      yield event;
    }
  }
  let notice: string | undefined;
  try {
    for await (const progress of await ctx.service("search").embed(holderOf(ctx)))
      yield { type: "embedding", ...progress };
  } catch (thrown) {
    ctx.signal.throwIfAborted();
    notice = `Some of it can be found by keywords only, until: kernel knowledge refresh\n${formatError(KernelError.from(thrown))}`;
  }
  yield { type: "done", ...tally, notice };
}

export async function list(ctx: Context): Promise<{ source: string; documents: number }[]> {
  const sources = Object.keys(await ctx.service("search").versions(holderOf(ctx)));
  const counts = new Map<string, number>();
  for (const root of sources.flatMap(rootsOver)) counts.set(root, (counts.get(root) ?? 0) + 1);
  return (await roots(ctx)).map((root) => ({ source: root, documents: counts.get(root) ?? 0 }));
}

/** Gives how many documents have gone. */
export async function remove(ctx: Context, given: string): Promise<number> {
  const [root, space, search] = [await rootOf(ctx, given), holderOf(ctx), ctx.service("search")];
  const sources = Object.keys(await search.versions(space)).filter((source) => isUnder(root, source));
  const covered = (await roots(ctx)).filter((each) => isUnder(root, each));
  if (sources.length + covered.length === 0)
    throw new KernelError("NOT_FOUND", `${root} has not been added`, {
      hint: "To see what has: kernel knowledge list",
    });
  for (const source of sources) await search.remove({ space, source });
  for (const each of covered)
    await (await connect(ctx))
      .deleteFrom("knowledge_roots")
      .where("user_id", "=", space)
      .where("root", "=", JSON.stringify(each))
      .execute();
  return sources.length;
}

async function roots(ctx: Context): Promise<string[]> {
  const rows = await (await connect(ctx))
    .selectFrom("knowledge_roots")
    .select("root")
    .where("user_id", "=", holderOf(ctx))
    .orderBy("root")
    .execute();
  return rows.map(({ root }) => JSON.parse(root));
}

/** One document that cannot be read stops no other, and keeps what was indexed of it before. */
async function* indexRoot(
  ctx: Context,
  wanted: string,
): AsyncIterable<Extract<Progress, { type: "document" }>> {
  const [space, search] = [holderOf(ctx), ctx.service("search")];
  const failure = (thrown: unknown): { outcome: "failed"; error: string } => {
    ctx.signal.throwIfAborted();
    return { outcome: "failed", error: formatError(KernelError.from(thrown)) };
  };
  let root = wanted;
  let documents: Document[];
  try {
    root = await rootOf(ctx, wanted);
    documents = await documentsOf(ctx, root);
  } catch (thrown) {
    return yield { type: "document", source: root, done: 0, total: 0, ...failure(thrown) };
  }
  // Thousands of files may be named one by one, and each must not read the versions of all the others.
  const isSingle = documents[0]?.source === root;
  const versions = await search.versions(space, isSingle ? root : undefined);
  const known = new Map(Object.entries(versions).filter(([source]) => isUnder(root, source)));
  const total = documents.length;
  let isRecorded = false;
  for (const [i, document] of documents.entries()) {
    const result = await indexDocument(ctx, document, known.get(document.source)).then(
      (outcome) => ({ outcome }),
      failure,
    );
    known.delete(document.source);
    if (!isRecorded && result.outcome !== "failed") {
      await record(ctx, root);
      isRecorded = true;
    }
    yield { type: "document", source: document.source, done: i + 1, total, ...result };
  }
  if (total === 0) await record(ctx, root);
  if (known.size === 0) return;
  const byItself = new Set(await roots(ctx));
  for (const source of [...known.keys()].filter((each) => !byItself.has(each))) {
    await search.remove({ space, source });
    yield { type: "document", source, outcome: "removed", done: total, total };
  }
}

async function record(ctx: Context, root: string): Promise<void> {
  const row = { user_id: holderOf(ctx), root: JSON.stringify(root) };
  await (await connect(ctx))
    .insertInto("knowledge_roots")
    .values(row)
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** A version is the file's stamp and the digest of its text, so that a file that was only touched is not indexed again. */
async function indexDocument(
  ctx: Context,
  { source, stamp, read }: Document,
  known?: string,
): Promise<Outcome> {
  const [knownStamp, knownDigest] = known?.split(" ") ?? [];
  if (stamp !== undefined && stamp === knownStamp) return "unchanged";
  const { bytes, contentType } = await read();
  const extracted = await ctx
    .service("extract")
    .text({ bytes, contentType, url: isUrl(source) ? source : undefined });
  const text = await ctx.service("secrets").redact(extracted);
  const digest = hash("sha256", text).slice(0, 32);
  // Only of a plain file are the lines of its text the file's own.
  const isPdfOrZip = ["%PDF", "PK\x03\x04"].includes(String.fromCharCode(...bytes.subarray(0, 4)));
  const hasLines = !isUrl(source) && !contentType && !isPdfOrZip;
  const passages = piecesOf(text).map(({ text, lines, ...place }) => ({
    text,
    data: { ...place, ...(hasLines && { lines }) },
  }));
  const version = `${stamp ?? ""} ${digest}`;
  const isSame = digest === knownDigest;
  await ctx
    .service("search")
    .put({ space: holderOf(ctx), source, version, passages: isSame ? [] : passages, isAppended: isSame });
  return isSame ? "unchanged" : known ? "updated" : "added";
}
