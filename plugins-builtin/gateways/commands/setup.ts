import {
  assertOwner,
  formatError,
  type GatewaySetting,
  KernelError,
  type Rendering,
  shellWord,
  unlessAbsent,
} from "agent-kernel/sdk";
import { type Adapter, adapterNamed, sectionOf } from "../adapters.ts";
import { chatsOf } from "../people.ts";
import type { Ctx } from "../state.ts";
import { connect } from "../tables.ts";
import { type Code, instructionsFor, pair } from "./pairing.ts";

interface Added {
  name: string;
  warnings: string[];
  /** Those that its plugin's manifest needs, and that are not stored. */
  missingSecrets: { name: string; hosts: string[] }[];
  /** Unless the owner is paired there already. */
  pairing?: Code;
}

/** Asks for all that is missing, and checks it, before it writes anything. */
export async function add(
  ctx: Ctx,
  given: { name: string; set?: string[]; secrets?: string },
): Promise<Added> {
  assertOwner(ctx.origin, "work on gateways");
  const name = given.name.toLowerCase();
  const adapter = await adapterNamed(ctx, name);
  const { settings = [] } = adapter.data;
  const section = await sectionOf(ctx, adapter);
  const values = new Map(
    (given.set ?? []).map((pair) => [pair.split("=", 1)[0] ?? "", pair.replace(/^[^=]*=?/, "")]),
  );
  const exposed = settings.find(({ key, isSecret }) => isSecret && values.has(key));
  if (exposed)
    throw new KernelError("INVALID_INPUT", `${exposed.key} is a secret, which a command line would show`, {
      hint: "Leave it out, and type it or pipe it in.",
    });
  await askForRest(ctx, adapter, values, given.secrets);
  await assertFitting(ctx, section, values);
  let warnings: string[] = [];
  for (const [key, value] of values) {
    const secret = settings.find((each) => each.key === key)?.isSecret && `${section}/${key}`;
    if (secret) await ctx.service("secrets").set(secret, value);
    warnings = await ctx.service("config").set([section, key], secret ? `\${secret:${secret}}` : value);
  }
  const isPaired = (await chatsOf(ctx, await connect(ctx), "owner")).some((address) =>
    address.startsWith(`${name}:`),
  );
  const missingSecrets = await missingSecretsOf(ctx, adapter);
  return { name, warnings, missingSecrets, pairing: isPaired ? undefined : await pair(ctx, { hours: 1 }) };
}

async function askForRest(
  ctx: Ctx,
  { fullName: name, data: { settings = [], help } }: Adapter,
  values: Map<string, string>,
  secrets?: string,
): Promise<void> {
  const piped = secrets?.trim().split(/\r?\n/);
  const lacking: GatewaySetting[] = [];
  let detail = help;
  for (const setting of settings.filter(({ key }) => !values.has(key))) {
    const { key, title, isSecret, isOptional } = setting;
    let value = isSecret ? piped?.shift() : undefined;
    // Once one is lacking nothing can be written, so the others are only named.
    if (value === undefined && lacking.length === 0) {
      const question = {
        kind: isSecret ? "secret" : "text",
        title: isOptional ? `${title} (may be left empty)` : title,
        detail,
        timeoutMs: 1_800_000,
      } as const;
      const outcome = await ctx.service("asks").ask(question).catch(unlessAbsent());
      if (outcome?.answered) value = String(outcome.answer);
      else if (outcome?.reason === "dismissed" && !isOptional)
        throw new KernelError("CANCELLED", "Nothing was set up");
    }
    detail = undefined;
    if (value?.trim()) values.set(key, value.trim());
    else if (!isOptional) lacking.push(setting);
  }
  if (lacking.length === 0) return;
  const flags = lacking.flatMap(({ key, isSecret }) => (isSecret ? [] : `--set ${key}=VALUE`));
  const lines = settings.flatMap(({ key, isSecret }) => (isSecret ? key : []));
  const ways = [
    flags.length > 0 && `add ${flags.join(" ")}`,
    lacking.some(({ isSecret }) => isSecret) && `pipe in, a line each: ${lines.join(", ")}`,
  ].filter(Boolean);
  throw new KernelError("INVALID_INPUT", `${name} needs its ${lacking.map(({ key }) => key).join(", ")}`, {
    hint: [
      ...lacking.map(({ key, title }) => `${key}: ${title}`),
      ...(help ? [help] : []),
      `Run this in a terminal, which asks. Or ${ways.join(", and ")}`,
    ].join("\n"),
  });
}

/** The config would refuse a secret only once it had taken the place of the one that works. */
async function assertFitting(ctx: Ctx, section: string, values: Map<string, string>): Promise<void> {
  const schema = (await ctx.service("config").schema(section)) ?? {};
  // What a variable stands for is the config's to judge.
  const plain = [...values].filter(([, value]) => !value.includes("${"));
  const { problems } = await ctx
    .service("schemas")
    .check({ ...schema, additionalProperties: true }, Object.fromEntries(plain));
  const own = problems.filter((problem) => plain.some(([key]) => problem.startsWith(`${key} `)));
  if (own.length > 0)
    throw new KernelError("CONFIG_INVALID", own.map((problem) => `${section}.${problem}`).join("; "), {
      hint: "Nothing was changed.",
    });
}

async function missingSecretsOf(ctx: Ctx, { plugin }: Adapter): Promise<Added["missingSecrets"]> {
  const { slot, needs } = await ctx.service("plugins").info(plugin);
  const stored = (await ctx.service("secrets").list()).map(({ name }) => name);
  return Object.entries(needs.secrets ?? {})
    .filter(([name]) => !stored.includes(`${slot}/${name}`) && !stored.includes(name))
    .map(([name, { hosts = [] }]) => ({ name: `${slot}/${name}`, hosts }));
}

export function renderAdded({ name, warnings, missingSecrets, pairing }: Added): Rendering {
  const next = pairing ? `\n\n  ${pairing.code}\n\n${instructionsFor(pairing)}` : "";
  const notes = [
    ...warnings.map((message) => formatError({ code: "CONFIG_INVALID", message })),
    ...missingSecrets.map(({ name, hosts }) => {
      const args = [name, ...hosts.flatMap((host) => ["--host", host])].map(shellWord);
      return `It needs a secret that is not stored\n  Run: kernel secret set ${args.join(" ")}`;
    }),
  ];
  return {
    out: `✓ Added ${name}${next}\nTo see whether it has connected: kernel gateway status\n`,
    err: notes.map((note) => `! ${note}\n`).join(""),
  };
}

export async function remove(ctx: Ctx, name: string): Promise<{ name: string }> {
  const adapter = await adapterNamed(ctx, name);
  if (!adapter.data.settings?.length)
    throw new KernelError("INVALID_INPUT", `${name} has no settings`, {
      hint: `Run: kernel plugin disable ${adapter.plugin}`,
    });
  const section = await sectionOf(ctx, adapter);
  const stored = (await ctx.service("secrets").list()).map((secret) => secret.name);
  for (const { key } of adapter.data.settings) {
    await ctx.service("config").unset([section, key]);
    if (stored.includes(`${section}/${key}`)) await ctx.service("secrets").delete(`${section}/${key}`);
  }
  return { name };
}
