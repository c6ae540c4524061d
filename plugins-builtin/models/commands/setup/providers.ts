import { didYouMean, KernelError } from "agent-kernel/sdk";
import { modelInUse, providerOf } from "../../route.ts";
import { presetsOf, presetsWithKeys, providerNames, savedEntryOf } from "../../servers.ts";
import type { Settings } from "../../settings.ts";
import type { Call } from "../../state.ts";
import type { Event } from "../events.ts";
import { offersOf } from "../offers.ts";
import { type Draft, draftOf, serverOf } from "./draft.ts";
import { installLocalPlugin, LOCAL_PLUGIN } from "./installing.ts";
import { choose, missing } from "./questions.ts";

const PROBE_SECONDS = 2;
/** A question has room for 100 choices. */
const MAX_OF_A_KIND = 30;

interface Option {
  name: string;
  label: string;
  api?: string;
}

const ON_THIS_MACHINE: Option = {
  name: LOCAL_PLUGIN,
  label: "On this machine, with no key (downloads 2.5 GB, or takes a file of yours)",
};

/** Offers first what is at hand. With nobody to ask, the first of that is taken. */
export async function* chooseProvider(ctx: Call, yes?: boolean): AsyncGenerator<Event, Draft> {
  const atHand = await providersAtHand(ctx);
  const presets = (await presetsOf(ctx)).filter(({ name }) => !atHand.some((each) => each.name === name));
  const options: Option[] = [
    ...atHand,
    ...(await providersOfPlugins(ctx)),
    ...(atHand.some(({ name }) => name === LOCAL_PLUGIN) ? [] : [ON_THIS_MACHINE]),
    { name: await freeName(ctx, "local"), label: "A server of my own, by its address" },
    ...presets
      .map(({ name, title }) => ({ name, label: title }))
      .sort((a, b) => a.label.localeCompare(b.label)),
  ];
  const labelled = options.map((option): [string, Option] => [option.label, option]);
  const { name, api } =
    (await choose(ctx, "Where is your model?", labelled)) ??
    atHand[0] ??
    missing(
      "No key and no Ollama were found",
      "Name a provider and pipe its key in: kernel setup openai < key.txt\nOr give an address: kernel setup --base-url http://127.0.0.1:8080/v1\nOr download one to run here: kernel setup local-model",
    );
  if (await needsLocalPlugin(ctx, name)) yield* installLocalPlugin(ctx, yes);
  return draftOf(ctx, name, api);
}

/** The owner may have given that name to a server. */
export async function needsLocalPlugin(ctx: Call, name: string): Promise<boolean> {
  const { baseUrl, preset, api } = savedEntryOf(ctx, name) ?? {};
  return name === LOCAL_PLUGIN && !(baseUrl ?? preset ?? api);
}

/** A provider that the command line names. `isOwn` says that it comes with an address or an adapter. */
export async function providerNamed(ctx: Call, typed: string, isOwn: boolean, api?: string): Promise<Draft> {
  const local = (await ctx.contributions.list("providers")).filter(({ data }) => data.isLocal);
  const known = [
    ...new Set([...(await providerNames(ctx)), ...local.map(({ plugin }) => plugin), LOCAL_PLUGIN]),
  ];
  const name = known.includes(typed) ? typed : typed.toLowerCase();
  if (known.includes(name) || (isOwn && /^[a-z0-9][\w-]{0,49}$/.test(name))) return draftOf(ctx, name, api);
  if (isOwn) {
    throw new KernelError("INVALID_INPUT", "That cannot name a provider", {
      hint: "Use up to 50 letters, digits, _ and -, as in: kernel setup local/MODEL --base-url URL",
    });
  }
  const advice = `There are: ${known.join(", ")}\nFor a server of your own, add --base-url URL`;
  throw new KernelError("NOT_FOUND", `There is no model provider ${typed}`, {
    hint: [didYouMean(typed, known), advice].filter(Boolean).join("\n"),
  });
}

/** Those in the config, the one in use first; those with a key in the environment; a running Ollama. */
async function providersAtHand(ctx: Call): Promise<Option[]> {
  const current = providerOf(await modelInUse(ctx));
  const configured = Object.keys(ctx.config.getAll<Settings>().providers).slice(0, MAX_OF_A_KIND);
  const options = [
    ...configured.map((name) => ({ name, label: `${name} (in your config)` })),
    ...(await presetsWithKeys(ctx)).map(({ name, title }) => ({
      name,
      label: `${title} (its key is in the environment)`,
    })),
    ...(configured.includes("ollama") ? [] : await runningOllama(ctx)),
  ];
  return options
    .filter((option) => options.find(({ name }) => name === option.name) === option)
    .sort((a, b) => Number(b.name === current) - Number(a.name === current));
}

async function runningOllama(ctx: Call): Promise<Option[]> {
  try {
    const { length } = await offersOf(ctx, await serverOf(ctx, await draftOf(ctx, "ollama")), PROBE_SECONDS);
    return [
      { name: "ollama", label: `Ollama (running, with ${length} ${length === 1 ? "model" : "models"})` },
    ];
  } catch {
    ctx.signal.throwIfAborted();
    return [];
  }
}

async function providersOfPlugins(ctx: Call): Promise<Option[]> {
  const { providers } = ctx.config.getAll<Settings>();
  const inUse = Object.values(providers).map(({ api }) => api);
  const unused = (await ctx.contributions.list("providers")).filter(
    ({ builtin, fullName, plugin, data }) =>
      !builtin &&
      !inUse.includes(fullName) &&
      !(data.isLocal && (plugin === LOCAL_PLUGIN || Object.hasOwn(providers, plugin))),
  );
  return Promise.all(
    unused.slice(0, MAX_OF_A_KIND).map(async ({ plugin, fullName: api }) => ({
      name: await freeName(ctx, plugin),
      label: `The plugin ${api.slice(0, 200)}`,
      api,
    })),
  );
}

/** Under a preset's name, a plugin would be handed that preset's key. */
async function freeName(ctx: Call, wanted: string): Promise<string> {
  const taken = await providerNames(ctx);
  let name = wanted;
  for (let n = 2; taken.includes(name); n++) name = `${wanted}-${n}`;
  return name;
}
