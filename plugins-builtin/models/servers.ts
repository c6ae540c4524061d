import { didYouMean, type JsonObject, KernelError, type Preset } from "agent-kernel/sdk";
import { addressIn } from "./address.ts";
import type { ProviderEntry, Settings } from "./settings.ts";
import type { Call } from "./state.ts";

const USUAL_API = "openai-chat";

/** A provider's entry in the config, filled in from its preset and the environment. */
export interface Server extends Omit<ProviderEntry, "apiKey"> {
  name: string;
  api: string;
  keys: string[];
  /** Whether the owner has just typed it, so that the kernel does not know its address from the config. */
  isUnsaved?: boolean;
}

export interface KnownPreset extends Preset {
  name: string;
  api: string;
}

export async function presetsOf(ctx: Call): Promise<KnownPreset[]> {
  return (await ctx.contributions.list("providers")).flatMap(({ builtin, fullName: api, data }) =>
    Object.entries((builtin && data.presets) || {}).map(([name, preset]) => ({ ...preset, name, api })),
  );
}

export async function presetNamed(ctx: Call, name = ""): Promise<KnownPreset | undefined> {
  const { fullName: api = "", data } =
    (await ctx.contributions.list("providers")).find(
      ({ builtin, data }) => builtin && Object.hasOwn(data.presets ?? {}, name),
    ) ?? {};
  const preset = data?.presets?.[name];
  return preset && { ...preset, name, api };
}

/** Those of the config, and then the presets. */
export async function providerNames(ctx: Call): Promise<string[]> {
  const presets = (await presetsOf(ctx)).map(({ name }) => name);
  return [...new Set([...Object.keys(ctx.config.getAll<Settings>().providers), ...presets])];
}

export function savedEntryOf(ctx: Call, name: string): ProviderEntry | undefined {
  const { providers } = ctx.config.getAll<Settings>();
  return Object.hasOwn(providers, name) ? providers[name] : undefined;
}

/** `entry` stands in for the config's, so that settings can be tried before they are saved. */
export async function serverNamed(ctx: Call, name: string, entry?: ProviderEntry): Promise<Server> {
  const written = entry ?? savedEntryOf(ctx, name);
  // Under a preset's name, a plugin would be handed that preset's key.
  const namesake = await presetNamed(ctx, name);
  const given = (namesake ? undefined : await servedByPlugin(ctx, name, written)) ?? written;
  // Someone who names their own server after a well-known one must not send it that one's key by accident.
  const presetName = given?.preset ?? name;
  const named = presetName === name ? namesake : await presetNamed(ctx, presetName);
  if (!named && (!given || given.preset)) throw unknown(presetName, given, await providerNames(ctx));
  const isElsewhere =
    !given?.preset &&
    named?.baseUrl &&
    given?.baseUrl &&
    !named.isFree &&
    !isSameHost(given.baseUrl, named.baseUrl);
  const preset = isElsewhere ? undefined : named;

  const { apiKey, ...rest } = given ?? {};
  const keys = [apiKey ?? (await firstSet(ctx, preset?.keyVariables)) ?? []].flat().map((key) => key.trim());
  const credentials = await credentialsOf(ctx, preset, rest.options);
  const server: Server = {
    ...rest,
    options: credentials ? { ...rest.options, ...credentials } : rest.options,
    name,
    api: rest.api ?? preset?.api ?? USUAL_API,
    preset: preset?.name,
    baseUrl: rest.baseUrl ?? (preset && (await addressOf(ctx, preset))),
    contextWindow: rest.contextWindow ?? preset?.contextWindow,
    price: rest.price ?? (preset?.isFree ? { input: 0, output: 0 } : undefined),
    keys: keys.filter(Boolean),
    isUnsaved: entry !== undefined,
  };
  if (!given && preset?.keyVariables && server.keys.length === 0 && !credentials) {
    throw new KernelError("CONFIG_INVALID", `There is no key for ${preset.title}`, {
      hint: `Set ${preset.keyVariables[0]}, or run: kernel setup`,
    });
  }
  await assertSpoken(ctx, server);
  return server;
}

/** A plugin that runs its models itself, as one that only embeds does, needs no entry, and has no key to spend. */
async function servedByPlugin(
  ctx: Call,
  id: string,
  written: ProviderEntry = {},
): Promise<ProviderEntry | undefined> {
  if (written.baseUrl ?? written.preset ?? written.apiKey) return undefined;
  const own = (await ctx.contributions.list("providers")).find(
    ({ plugin, builtin, methods, data }) =>
      plugin === id && !builtin && (data.isLocal || !methods.includes("stream")),
  );
  if (!own || (written.api ?? own.fullName) !== own.fullName) return undefined;
  return { api: own.fullName, price: { input: 0, output: 0 }, ...written };
}

/** The presets whose key is in the environment. */
export async function presetsWithKeys(ctx: Call): Promise<KnownPreset[]> {
  const presets = await presetsOf(ctx);
  const names = presets.flatMap(({ keyVariables = [] }) => keyVariables);
  const { variables: missing } = await ctx.state.own
    .service("config")
    .missing({ variables: names, programs: [] });
  return presets.filter(({ keyVariables = [] }) => keyVariables.some((name) => !missing.includes(name)));
}

async function addressOf(ctx: Call, { baseUrl, urlVariables }: Preset): Promise<string | undefined> {
  const value = await firstSet(ctx, urlVariables);
  if (baseUrl?.includes("{}")) return value && baseUrl.replace("{}", () => value);
  return value ? addressIn(value, baseUrl) : baseUrl;
}

/** Those of the environment, unless the config has any: half of each would be of no use. */
async function credentialsOf(
  ctx: Call,
  { credentialVariables = {} }: Partial<Preset> = {},
  options: JsonObject = {},
): Promise<JsonObject | undefined> {
  const found: Record<string, string> = {};
  for (const [option, variable] of Object.entries(credentialVariables)) {
    if (options[option] !== undefined) return undefined;
    const value = await firstSet(ctx, [variable]);
    if (value) found[option] = value;
  }
  return Object.keys(found).length > 0 ? found : undefined;
}

async function firstSet({ state }: Call, names: string[] = []): Promise<string | undefined> {
  for (const name of names) {
    if (!state.variables.has(name)) state.variables.set(name, state.own.service("config").variable(name));
    const value = await state.variables.get(name);
    if (value) return value;
  }
  return undefined;
}

function isSameHost(url: string, pattern: string): boolean {
  const [start = "", end = ""] = (pattern.split("/")[2] ?? "").split("{}");
  const host = URL.parse(url)?.host ?? "";
  return pattern.includes("{}") ? host.startsWith(start) && host.endsWith(end) : host === start;
}

async function assertSpoken(ctx: Call, { name, api }: Server): Promise<void> {
  if (await ctx.contributions.find("providers", api)) return;
  const apis = (await ctx.contributions.list("providers")).map(({ fullName }) => fullName);
  throw new KernelError("NOT_FOUND", `No plugin speaks ${api}, the api of the provider ${name}`, {
    hint: `Set models.providers.${name}.api to one of: ${apis.join(", ")}`,
  });
}

function unknown(name: string, entry: ProviderEntry | undefined, known: string[]): KernelError {
  const add = entry ? undefined : `To add it: kernel config set models.providers.${name}.baseUrl URL`;
  return new KernelError("NOT_FOUND", `There is no ${entry ? "preset" : "model provider"} ${name}`, {
    hint: [didYouMean(name, known), add ?? `There are: ${known.join(", ")}`].filter(Boolean).join("\n"),
  });
}
