import { defineCommand, formatError, formatTable, oneLine, type PluginInfo } from "agent-kernel/sdk";
import { available, describeRelease, newestOf, type Offer, renderAvailable } from "./available.ts";
import { termsOf } from "./install/consent.ts";
import { unmetNeeds } from "./install/needs.ts";
import { passedOver, reasonOf, stopsAny } from "./troubles.ts";
import { type Fact, factSheet, indented, lines, PLUGIN_ID, warnings } from "./wording.ts";

const list = defineCommand({
  path: ["plugin", "list"],
  description: "List the plugins and their states",
  example: "kernel plugin list --json",
  faces: ["cli", "http"],
  readOnly: true,
  input: {
    type: "object",
    properties: { available: { type: "boolean", description: "List what the registries have instead" } },
  },
  async run(input, ctx): Promise<PluginInfo[] | Offer[]> {
    if (input.available) return available(ctx);
    const all = await ctx.service("plugins").list();
    return [...all.filter((each) => !isBuiltin(each)), ...all.filter(isBuiltin)];
  },
  async render(listed, ctx) {
    // There are always built-ins, so an empty list is the registries'.
    if (!listed[0] || "registry" in listed[0]) return renderAvailable(listed as Offer[]);
    const plugins = listed as PluginInfo[];
    const own = plugins.filter((each) => !isBuiltin(each));
    const rows = formatTable(plugins.map(rowOf)).split("\n").map(indented);
    const none = `  None yet. Drop a folder into ${(await ctx.service("plugins").about()).plugins}`;
    const theirs = plugins.flatMap(({ id, warnings }) => warnings.map((warning) => ({ id, warning })));
    const problems = await ctx.service("config").problems();
    return {
      out: lines(
        "Your plugins:",
        own.length === 0 && none,
        ...rows.slice(0, own.length),
        "\nBuilt in:",
        ...rows.slice(own.length),
      ),
      err: warnings([
        ...plugins.flatMap(troubleOf),
        ...(await passedOver(ctx)).map(({ message, fix }) => `${message}. ${fix}`),
        ...theirs.map(({ id, warning }) => `${id}: ${warning}`),
        ...problems.filter(
          (problem) => !theirs.some(({ warning }) => warning === problem) && !stopsAny(problem, plugins),
        ),
      ]),
    };
  },
});

const info = defineCommand({
  path: ["plugin", "info"],
  description:
    "Show what a plugin offers, what it may do, and why it does not run, or what a registry says of it",
  example: "kernel plugin info weather",
  faces: ["cli", "http"],
  readOnly: true,
  input: { type: "object", required: ["id"], properties: { id: PLUGIN_ID } },
  positionals: ["id"],
  run: ({ id }, ctx) =>
    ctx
      .service("plugins")
      .info(id)
      .catch((thrown) => newestOf(ctx, id, thrown)),
  async render(plugin, ctx) {
    if ("registry" in plugin) return describeRelease(plugin);
    const { id, version, description, state, runtime, trusted, source, folder, error } = plugin;
    const needs = await unmetNeeds(ctx, plugin);
    const facts: Fact[] = [
      ["state", [state]],
      [
        "runtime",
        [
          runtime === "none"
            ? "none: it has no code that runs"
            : `${runtime}, ${trusted ? "not confined" : "sandboxed"}`,
        ],
      ],
      ["source", [source]],
      ["publisher", [plugin.publisher]],
      ["folder", [folder]],
      ["depends on", Object.entries(plugin.dependencies).map((each) => each.join(" "))],
      ...Object.entries(plugin.contributes),
      ["provides", plugin.provides],
      ["taps", plugin.hooks],
      ["holds", plugin.grant.length > 0 ? plugin.grant : ["no capabilities"]],
      ["needs", needs.map(({ what, command }) => `${what}: ${command}`)],
      ["not run", plugin.notRun],
    ];
    return {
      out: lines(
        `${id} ${version}`,
        oneLine(description),
        `\n${factSheet(facts)}`,
        plugin.pending.length + plugin.cautions.length > 0 && `\n${termsOf({ next: plugin })}`,
        error && `\n! ${formatError(error)}`,
      ),
      err: warnings(plugin.warnings),
    };
  },
});

export const listingCommands = [list, info];

function isBuiltin({ source }: PluginInfo): boolean {
  return source === "builtin";
}

function rowOf(plugin: PluginInfo): string[] {
  const { id, version, state, trusted, description } = plugin;
  const mark = (trusted && !isBuiltin(plugin) ? ", trusted" : "") + (plugin.isDev ? ", in development" : "");
  return [id, oneLine(version), state + mark, oneLine(description, 80)];
}

/** Being disabled is the owner's choice, and no trouble. */
function troubleOf(plugin: PluginInfo): string[] {
  const reason = reasonOf(plugin);
  if (!reason || plugin.state === "disabled") return [];
  return [plugin.error?.hint ? `${reason}. ${plugin.error.hint}` : reason];
}
