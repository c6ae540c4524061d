import type { ModelTraits } from "agent-kernel/sdk";
import { type Route, routeTo } from "../../route.ts";
import { type KnownPreset, presetNamed, type Server, savedEntryOf, serverNamed } from "../../servers.ts";
import type { ProviderEntry } from "../../settings.ts";
import type { Call } from "../../state.ts";
import type { Offer } from "../offers.ts";

/** A provider and a model that are being tried. None of it is saved yet. */
export interface Draft {
  name: string;
  /** As the config has it, with what has been changed since. */
  entry: ProviderEntry;
  preset?: KnownPreset;
  /** A key that was given in this run. It is empty if the server was said to need none. */
  key?: string;
  /** What the server listed, until its address or key changes. */
  offers?: Offer[];
  model?: string;
  /** What the server or the owner has told of that model. */
  learnt: ModelTraits;
}

export async function draftOf(ctx: Call, name: string, api?: string): Promise<Draft> {
  const entry = { ...savedEntryOf(ctx, name), ...(api && { api }) };
  const server = await serverNamed(ctx, name, entry);
  const preset = await presetNamed(ctx, server.preset);
  // An address from the environment is saved, since the kernel reaches a private one only if the config has it.
  if (preset && !entry.baseUrl && server.baseUrl && server.baseUrl !== preset.baseUrl)
    Object.assign(entry, { preset: preset.name, baseUrl: server.baseUrl });
  return { name, entry, preset, learnt: {} };
}

/** The key and headers that were meant for one host, saved or in the environment, do not follow to another. */
export async function moveTo(ctx: Call, draft: Draft, baseUrl: string): Promise<void> {
  const before = await serverOf(ctx, draft);
  draft.entry = { ...draft.entry, baseUrl };
  draft.offers = undefined;
  if (!before.baseUrl || URL.parse(before.baseUrl)?.origin === new URL(baseUrl).origin) return;
  const { apiKey: _key, headers: _headers, ...rest } = draft.entry;
  draft.entry = rest;
  if (!draft.preset?.keyVariables) return;
  // A preset with no address of its own would lend its key to any, unless the entry has one.
  draft.entry = draft.preset.baseUrl
    ? { ...rest, preset: undefined, api: before.api }
    : { ...rest, apiKey: "" };
  const { preset } = await serverOf(ctx, draft);
  if (!preset) draft.preset = undefined;
}

export function serverOf(ctx: Call, draft: Draft): Promise<Server> {
  return serverNamed(ctx, draft.name, entryOf(draft));
}

export async function routeOf(ctx: Call, draft: Draft): Promise<Route> {
  return { ...(await routeTo(ctx, `${draft.name}/${draft.model}`, entryOf(draft))), ...draft.learnt };
}

function entryOf({ entry, key }: Draft): ProviderEntry {
  return key ? { ...entry, apiKey: key } : entry;
}
