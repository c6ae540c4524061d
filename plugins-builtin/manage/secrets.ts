import { askOwner, type Context, defineCommand, didYouMean, KernelError, oneLine } from "agent-kernel/sdk";
import { commandLine, lines, table, warnings } from "./wording.ts";

const NAME = {
  type: "string",
  description: "Such as api-key, or weather/api-key for one plugin alone",
} as const;

const list = defineCommand({
  path: ["secret", "list"],
  description: "List the stored secrets, without their values",
  example: "kernel secret list",
  faces: ["cli", "http"],
  readOnly: true,
  run: (_, ctx) => ctx.service("secrets").list(),
  render: (secrets) =>
    table(
      ["NAME", "HOSTS"],
      secrets.map(({ name, hosts }) => [name, hosts.join(", ") || "none"]),
      "No secrets are stored. To add one: kernel secret set NAME",
    ),
});

const set = defineCommand({
  path: ["secret", "set"],
  description: "Store a secret, read from standard input or a hidden prompt",
  example: "kernel secret set weather/api-key --host api.example.org",
  faces: ["cli", "http"],
  input: {
    type: "object",
    required: ["name"],
    properties: {
      name: NAME,
      value: { type: "string", writeOnly: true },
      host: {
        type: "array",
        items: { type: "string", pattern: "^[^\\s/]+$" },
        description: "A host that it may be sent to; by default its present ones, or the plugin's",
      },
    },
  },
  positionals: ["name"],
  stdin: "value",
  async run({ name, value: piped, host }, ctx) {
    const hosts = host ?? (await usualHosts(ctx, name));
    const value = piped?.replace(/\r?\n$/, "") ?? (await askForSecret(ctx, name, hosts));
    if (!value) {
      throw new KernelError("INVALID_INPUT", `No value was given for ${name}`, {
        hint: `Type it in a terminal, or pipe it in: ${commandLine("secret", "set", name)} < FILE`,
      });
    }
    await ctx.service("secrets").set(name, value, hosts);
    return { name, hosts, warnings: await whyUnread(ctx, name) };
  },
  render: (stored) => ({
    out: lines(`✓ Stored ${stored.name}`, `  ${reachOf(stored.hosts)}`),
    err: warnings(stored.warnings),
  }),
});

const remove = defineCommand({
  path: ["secret", "delete"],
  description: "Delete a stored secret",
  example: "kernel secret delete weather/api-key",
  faces: ["cli", "http"],
  input: { type: "object", required: ["name"], properties: { name: NAME } },
  positionals: ["name"],
  async run({ name }, ctx) {
    await ctx.service("secrets").delete(name);
    return { name };
  },
  render: ({ name }) => `✓ Deleted ${name}`,
});

export const secretCommands = [list, set, remove];

/** Shows where the secret may go before it is typed. */
export async function askForSecret(
  ctx: Context,
  name: string,
  hosts: string[],
  description = "",
): Promise<string | undefined> {
  const title = `The value of ${oneLine(name, 200)} (Enter skips)`;
  const detail = lines(oneLine(description), reachOf(hosts)).trimEnd();
  return (await askOwner(ctx, { kind: "secret", title, detail }))?.toString();
}

/** Replacing a value keeps its hosts, so that a plugin's update cannot add one unnoticed. */
async function usualHosts(ctx: Context, name: string): Promise<string[]> {
  const stored = (await ctx.service("secrets").list()).find((each) => each.name === name);
  if (stored?.hosts.length) return stored.hosts;
  const [slot, own = ""] = name.split("/");
  const plugin = (await ctx.service("plugins").list()).find((each) => each.slot === slot);
  return plugin?.needs.secrets?.[own]?.hosts ?? [];
}

/** A plugin reads the secrets under its slot, which for one in development or from a second source is not its id. */
async function whyUnread(ctx: Context, name: string): Promise<string[]> {
  const [prefix = "", own] = name.split("/");
  if (own === undefined) return [];
  const plugins = await ctx.service("plugins").list();
  const slots = plugins.map(({ slot }) => slot);
  if (slots.includes(prefix)) return [];
  const meant = plugins.find(({ id }) => id === prefix);
  const advice = meant
    ? `The plugin ${meant.id} has its own under ${meant.slot}: ${commandLine("secret", "set", `${meant.slot}/${own}`)}`
    : (didYouMean(prefix, slots) ?? `There is no plugin ${prefix} yet.`);
  return [`No plugin reads ${name}. ${advice}`];
}

function reachOf(hosts: string[]): string {
  return hosts.length > 0
    ? `Plugins can have it sent to ${oneLine(hosts.join(", "), 30_000)} only.`
    : "config.yaml can name it. For a plugin to have it put into a request, give its host with --host.";
}
