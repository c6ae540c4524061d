import { KernelError } from "agent-kernel/sdk";
import { modelInUse, providerOf } from "../../route.ts";
import type { Call } from "../../state.ts";
import { isKeyRefused, type Offer, offerFor, offersOf } from "../offers.ts";
import { type Draft, serverOf } from "./draft.ts";
import { choose, enter, missing } from "./questions.ts";

/** More than this are searched, not scrolled through. */
const MAX_UNSEARCHED = 25;
const MAX_MATCHES = 90;
const MAX_NAME_LENGTH = 200;

/** Asks the server what it has. An address of one's own is often given without the `/v1` that it needs. */
export async function lookAround(ctx: Call, draft: Draft): Promise<Offer[]> {
  const server = await serverOf(ctx, draft);
  const asGiven = offersOf(ctx, server);
  const isAstray = await asGiven.then(
    (offers) => offers.length === 0,
    (thrown) => !/NETWORK_FAILED|DEADLINE_EXCEEDED|CANCELLED/.test(thrown.code) && !isKeyRefused(thrown),
  );
  const url = URL.parse(draft.entry.baseUrl ?? "");
  if (!isAstray || server.api !== "openai-chat" || url?.pathname !== "/") return asGiven;
  const baseUrl = new URL("v1", url).href;
  const deeper = offersOf(ctx, { ...server, baseUrl });
  if (!(await deeper.then((offers) => offers.length > 0, isKeyRefused))) return asGiven;
  draft.entry = { ...draft.entry, baseUrl };
  return deeper;
}

/** With nobody to ask, it takes the model in use, the provider's usual one, or the only one. */
export async function pickModel(ctx: Call, draft: Draft): Promise<string> {
  const { name, offers = [] } = draft;
  const current = await modelInUse(ctx);
  const usual = [
    providerOf(current) === name ? current.slice(name.length + 1) : "",
    draft.preset?.model,
  ].find((id) => id && (offers.length === 0 || offerFor(offers, id)));
  const picked = await (offers.length === 0 ? typeName(ctx, usual) : pickOffer(ctx, name, offers, usual));
  const some = offers.slice(0, 10).map(({ id }) => id);
  const listed = some.length > 0 ? `\nIt has: ${some.join(", ")}${offers.length > 10 ? ", …" : ""}` : "";
  return (
    picked ??
    usual ??
    (offers.length === 1 ? some[0] : undefined) ??
    missing("No model was named", `Name it, as in: kernel setup ${name}/MODEL${listed}`)
  );
}

async function pickOffer(
  ctx: Call,
  name: string,
  offers: Offer[],
  usual?: string,
): Promise<string | undefined> {
  if (offers.length <= MAX_UNSEARCHED) {
    const usualFirst = offers.toSorted((a, b) => Number(b.id === usual) - Number(a.id === usual));
    const picked = await choose(ctx, "Which model?", [...usualFirst.map(optionOf), ["Another, by name", ""]]);
    return picked === "" ? typeName(ctx) : picked;
  }
  for (;;) {
    const title = `${name} has ${offers.length} models. Type a part of a name${usual ? ` (Enter takes ${usual})` : ""}`;
    const typed = await enter(ctx, { title }, checkedName);
    if (typed === undefined || (typed === "" && usual)) return usual;
    const words = typed.toLowerCase().split(/\s+/);
    const matches = offers.filter(({ id }) => words.every((word) => id.toLowerCase().includes(word)));
    // The very name that was typed may be past the last that fits.
    const exactFirst = matches.toSorted((a, b) => Number(b.id === typed) - Number(a.id === typed));
    const options: [string, string][] = [
      ...exactFirst.slice(0, MAX_MATCHES).map(optionOf),
      ["Search again", ""],
    ];
    if (matches.length === 0) options.push([`Take ${typed} all the same`, typed]);
    const cut = matches.length > MAX_MATCHES ? ` (${MAX_MATCHES} of ${matches.length} matches)` : "";
    const picked = await choose(ctx, matches.length > 0 ? `Which model?${cut}` : "No model matches", options);
    if (picked !== "") return picked;
  }
}

function typeName(ctx: Call, usual?: string): Promise<string | undefined> {
  return enter(ctx, { title: `The model's name${usual ? ` (Enter takes ${usual})` : ""}` }, (text) => {
    const name = checkedName(text) || usual;
    if (!name) throw new KernelError("INVALID_INPUT", "The server needs the name of a model");
    return name;
  });
}

function checkedName(text: string): string {
  if (text.length <= MAX_NAME_LENGTH) return text;
  throw new KernelError("INVALID_INPUT", `A model's name has up to ${MAX_NAME_LENGTH} characters`);
}

function optionOf({ id, contextWindow }: Offer): [string, string] {
  return [contextWindow ? `${id}  (${contextWindow.toLocaleString("en")} tokens)` : id, id];
}
