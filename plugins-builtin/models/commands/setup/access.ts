import { isRecord, KernelError } from "agent-kernel/sdk";
import { connect } from "../../connection.ts";
import { thrownBy } from "../../failure.ts";
import { savedEntryOf } from "../../servers.ts";
import type { Call } from "../../state.ts";
import type { Event } from "../events.ts";
import { adapterCan, isLocal, withDeadline } from "../offers.ts";
import { readAddress, readKey } from "./answers.ts";
import { type Draft, moveTo, serverOf } from "./draft.ts";
import { choose, enter, missing } from "./questions.ts";

const SIGN_IN_SECONDS = 900;
const MAX_TEXTS = 100;
const MAX_TEXT_LENGTH = 4000;
const WAYS_IN: [string, boolean][] = [
  ["Sign in", true],
  ["Enter an API key", false],
];

/** Asks for the address and the key, where they are not known. Gives whether the owner wants to sign in. */
export async function completeAccess(ctx: Call, draft: Draft): Promise<boolean> {
  if (await isLocal(ctx, await serverOf(ctx, draft))) return false;
  const isNew = !savedEntryOf(ctx, draft.name);
  if (!(await serverOf(ctx, draft)).baseUrl) await askAddress(ctx, draft);
  const server = await serverOf(ctx, draft);
  const mayNeedKey = draft.preset ? draft.preset.keyVariables : isNew;
  if (draft.key !== undefined || server.keys.length > 0 || server.headers || !mayNeedKey) return false;
  const signsIn = await adapterCan(ctx, server, "signIn");
  if (signsIn && (await choose(ctx, `How do you reach ${draft.name}?`, WAYS_IN))) return true;
  await askKey(ctx, draft);
  return false;
}

export async function askAddress(ctx: Call, draft: Draft): Promise<void> {
  const { api, baseUrl } = await serverOf(ctx, draft);
  // A stranger's adapter may know its server by itself.
  const isNeeded = !baseUrl && (await ctx.contributions.find("providers", api))?.builtin;
  const example = draft.preset ? draft.preset.baseUrl?.replace("{}", "…") : "http://127.0.0.1:8080/v1";
  let title = "The server's address";
  if (baseUrl) title += ` (Enter keeps ${baseUrl.slice(0, 300)})`;
  else if (!isNeeded) title += " (Enter if the plugin knows it)";
  else if (example) title += `, such as ${example}`;
  const address = await enter(ctx, { title }, (text) => (text === "" && !isNeeded ? "" : readAddress(text)));
  if (address) await moveTo(ctx, draft, address);
  else if (isNeeded) missing(`${draft.name} has no address`, "Give it with --base-url URL");
}

export async function askKey(ctx: Call, draft: Draft): Promise<void> {
  const { baseUrl = "", api, keys } = await serverOf(ctx, draft);
  const [variable] = draft.preset?.keyVariables ?? [];
  const isNeeded = variable !== undefined && keys.length === 0;
  const skip = keys.length > 0 ? " (Enter keeps the present one)" : " (Enter if it needs none)";
  const question = {
    kind: "secret" as const,
    title: `The API key for ${draft.preset?.title ?? draft.name}${isNeeded ? "" : skip}`,
    detail: `The key will be stored encrypted, and used only for ${URL.parse(baseUrl)?.host ?? `the plugin ${api}`}.`,
  };
  const key = await enter(ctx, question, (text) => {
    if (text === "" && isNeeded)
      throw new KernelError("INVALID_INPUT", "This provider needs a key", { hint: "Ctrl-C quits." });
    return readKey(text);
  });
  if (!key && isNeeded)
    missing(
      `${draft.name} has no key`,
      `Set ${variable}, or pipe it in: kernel setup ${draft.name} < key.txt`,
    );
  draft.key = key || (draft.key ?? "");
  draft.offers = undefined;
}

/** Shows what the adapter has to say, under its name, until it gives a key. */
export async function* signIn(ctx: Call, draft: Draft): AsyncGenerator<Event, void> {
  const server = await serverOf(ctx, draft);
  const limited = withDeadline(ctx, SIGN_IN_SECONDS);
  const { settings, send } = connect(limited, server, server.name);
  let shown = 0;
  try {
    const input = { settings, send };
    const steps = await limited.contributions.invoke<AsyncIterable<unknown>>(
      "providers",
      server.api,
      "signIn",
      input,
    );
    for await (const step of steps) {
      const { key, show } = isRecord(step) ? step : ({} as never);
      if (typeof key === "string" && key.trim() !== "") {
        Object.assign(draft, { key: readKey(key), offers: undefined });
        return;
      }
      if (++shown > MAX_TEXTS) break;
      if (typeof show === "string")
        yield { type: "progress", text: `${server.api} says: ${show.slice(0, MAX_TEXT_LENGTH)}` };
    }
  } catch (thrown) {
    ctx.signal.throwIfAborted();
    if (!limited.signal.aborted) throw thrownBy(server.name, server, thrown);
    throw new KernelError("DEADLINE_EXCEEDED", `The sign-in took over ${SIGN_IN_SECONDS / 60} minutes`);
  }
  throw new KernelError("PLUGIN_ERROR", `The sign-in of ${server.api} ended without a key`);
}
