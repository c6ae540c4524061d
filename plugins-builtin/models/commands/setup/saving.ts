import { savedEntryOf } from "../../servers.ts";
import type { Call } from "../../state.ts";
import { saveChoice, write } from "../choices.ts";
import type { Saved } from "../events.ts";
import { type Draft, routeOf } from "./draft.ts";

/** What setup may change of a provider's entry. */
const FIELDS = ["apiKey", "headers", "preset", "api", "baseUrl"] as const;

/**
 * Writes key by key, which keeps the rest of the config and its comments. The first change starts a new copy of
 * this plugin and leaves this one only a short while, so nothing is asked from here on.
 */
export async function save(ctx: Call, draft: Draft, dailyUsd?: number): Promise<Saved> {
  const { name, entry, key } = draft;
  const route = await routeOf(ctx, draft);
  const config = ctx.service("config");
  const place = ["models", "providers", name];
  const before = savedEntryOf(ctx, name) ?? {};
  const changed = FIELDS.filter((field) => JSON.stringify(entry[field]) !== JSON.stringify(before[field]));
  const notes: string[] = [];

  // A running server takes up each change. In this order, it never has one host's key with another's address.
  for (const field of changed) {
    const value = entry[field];
    await (value === undefined ? config.unset([...place, field]) : write(ctx, [...place, field], value));
  }
  if (key) {
    const secret = `models/key-${encodeURIComponent(name).replace(/[^\w.-]/g, "_")}`;
    await ctx.service("secrets").set(secret, key);
    await config.set([...place, "apiKey"], `\${secret:${secret}}`);
    notes.push(`Its key is stored as the secret ${secret}.`);
  } else if (!entry.apiKey && route.server.keys.length > 0) {
    notes.push(`Its key is read from ${draft.preset?.keyVariables?.join(" or ")} on each run.`);
  }

  const saved = await saveChoice(ctx, route, "chat", draft.learnt);
  if (dailyUsd !== undefined) {
    await config.set(["budget", "dailyUsd"], dailyUsd);
    notes.push(`Models may cost $${dailyUsd} a day.`);
  }
  return { ...saved, notes: [...saved.notes, ...notes], next: 'kernel run "What is in this folder?"' };
}
