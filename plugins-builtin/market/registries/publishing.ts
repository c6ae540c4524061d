import path from "node:path";
import { type Context, didYouMean, KernelError } from "agent-kernel/sdk";
import satisfies from "semver/functions/satisfies.js";
import { pack } from "../pack/pack.ts";
import {
  assertIntact,
  type Draft,
  editIndex,
  keeperOf,
  openIndex,
  type Revision,
  type Saved,
} from "./editing.ts";
import { keyFor, keyNamed, type SigningKey } from "./keys.ts";
import { isSameVersion, labelOf, releaseFor } from "./releases.ts";
import type { IndexedRelease } from "./schema.ts";
import { releaseStatement, signatureOn } from "./signatures.ts";
import { visibleLine } from "./text.ts";
import { newestFirst, parseWanted } from "./versions.ts";

export async function publish(
  ctx: Context,
  plugin: string,
  folder: string,
  { key, unsigned }: { key?: string; unsigned?: boolean },
): Promise<Saved & { release: IndexedRelease; isNew: boolean }> {
  if (`${folder}${path.sep}`.startsWith(`${plugin}${path.sep}`)) {
    throw new KernelError("INVALID_INPUT", "The registry is inside the plugin, and would be packed with it", {
      hint: "Keep it in another folder.",
    });
  }
  const named = key === undefined ? undefined : await keyNamed(ctx, key);
  const { info, fileName, archive } = await pack(ctx, plugin);
  let release = await releaseFor(ctx, info, { path: fileName, content: archive });
  let isNew = false;

  const { saved } = await editIndex(ctx, folder, async (draft) => {
    const published = draft.releases.find((each) => isSameVersion(each, release));
    if (published) {
      if (published.withdrawn || published.sha256.toLowerCase() !== release.sha256) throw taken(published);
      release = published;
      return undefined;
    }
    const signer = await signerOf(ctx, draft, named, unsigned);
    const publisher = named ?? (await lastPublisherOf(ctx, draft, release.id));
    if (publisher) {
      const signature = signatureOn(releaseStatement(release), publisher.privateKey);
      release = { ...release, publisher: publisher.publicKey, signature };
    }
    isNew = true;
    return { releases: [...draft.releases, release], signer, archive: { path: fileName, content: archive } };
  });
  return { ...saved, release, isNew };
}

export async function withdraw(
  ctx: Context,
  folder: string,
  versions: string,
  reason: string,
): Promise<Saved & { withdrawn: string[] }> {
  const { id, range } = parseWanted(versions);
  if (!range) {
    throw new KernelError("INVALID_INPUT", `Say which versions of ${id} to withdraw`, {
      hint: `Write ${id}@1.2.0, or a range such as '${id}@*'.`,
    });
  }
  if ((await openIndex(ctx, folder)).isNew) throw new KernelError("NOT_FOUND", `${folder} has no index`);
  const isMeant = (release: IndexedRelease): boolean =>
    release.id === id && satisfies(release.version, range, { includePrerelease: true });

  const { saved, releases } = await editIndex(ctx, folder, async (draft) => {
    if (!draft.releases.some(isMeant)) {
      const others = draft.releases.filter((each) => each.id === id).map(({ version }) => version);
      const ids = draft.releases.map((each) => each.id);
      const hint = others.length > 0 ? `It lists ${visibleLine(others.join(", "))}.` : didYouMean(id, ids);
      throw new KernelError("NOT_FOUND", `${draft.file} does not list ${id}@${range}`, { hint });
    }
    assertIntact(draft);
    return {
      releases: draft.releases.map((each) => (isMeant(each) ? { ...each, withdrawn: reason } : each)),
      signer: await keeperOf(ctx, draft, "Ask the registry's keeper to withdraw it."),
    };
  });
  return { ...saved, withdrawn: releases.filter(isMeant).map(labelOf) };
}

/** A publisher's key signs only an index that it starts: users would pin it for everyone's plugins. */
async function signerOf(
  ctx: Context,
  draft: Draft,
  publisher?: SigningKey,
  isLeftUnsigned?: boolean,
): Promise<Revision["signer"]> {
  if (isLeftUnsigned) return draft.key === undefined ? undefined : { publicKey: draft.key };
  if (draft.isNew) return publisher;
  assertIntact(draft);
  return keeperOf(
    ctx,
    draft,
    "To leave it for its keeper to sign, add --unsigned. Until they do, users refuse it.",
  );
}

/** Users' kernels refuse an update that the same key has not signed. */
async function lastPublisherOf(
  ctx: Context,
  { releases }: Draft,
  id: string,
): Promise<SigningKey | undefined> {
  const { publisher } = newestFirst(releases.filter((each) => each.id === id))[0] ?? {};
  const key = publisher === undefined ? undefined : await keyFor(ctx, publisher);
  if (key || publisher === undefined) return key;
  throw new KernelError(
    "NOT_FOUND",
    `${id} is signed by ${publisher}, whose private key is not stored here`,
    {
      hint: "Store that key. With another, given by --key, users must uninstall the plugin before they can update.",
    },
  );
}

function taken(release: IndexedRelease): KernelError {
  const state = release.withdrawn
    ? "was published and withdrawn"
    : "is already published, with other content";
  return new KernelError("CONFLICT", `${labelOf(release)} ${state}`, {
    hint: "A published version never changes. Raise version in the plugin's manifest.",
  });
}
