import { type Context, defineCommand, defineRoute, KernelError, type Package } from "agent-kernel/sdk";
import { commandLine, PLUGIN_ID, versionsOf } from "../wording.ts";
import { agreeTo, CONSENT_FLAGS, type ConsentFlags, YES } from "./consent.ts";
import { conclude, type Outcome, report } from "./outcome.ts";
import { carryOut, fetchPackage, planFor, type Step } from "./plan.ts";

const install = defineCommand({
  path: ["plugin", "install"],
  description: "Install a plugin from a registry, a folder, a file, a URL, git or npm",
  example: "kernel plugin install ./weather",
  faces: ["cli", "http"],
  input: {
    type: "object",
    required: ["source"],
    properties: {
      source: {
        type: "string",
        minLength: 1,
        description:
          "NAME[@RANGE], a folder, a .zip, .tgz, .wasm or .yaml, a URL, GIT-URL#REF:FOLDER or npm:NAME",
      },
      ...CONSENT_FLAGS,
    },
  },
  positionals: ["source"],
  async run({ source, ...flags }, ctx) {
    const fetched = await fetchPackage(ctx, source);
    // What was typed may have a password in it.
    const again = ["install", /^[\w+]+:\/\//.test(source) ? (fetched.wanted ?? "SOURCE") : source];
    return follow(ctx, await planFor(ctx, fetched), flags, again);
  },
  render: (outcome, ctx) => report(ctx, outcome, headlineOf(outcome, "Installed")),
});

const rollback = defineCommand({
  path: ["plugin", "rollback"],
  description: "Go back to the version that the installed one replaced",
  example: "kernel plugin rollback weather",
  faces: ["cli", "http"],
  input: { type: "object", required: ["id"], properties: { id: PLUGIN_ID, yes: YES } },
  positionals: ["id"],
  async run({ id, yes }, ctx) {
    const previous: Package = await ctx.service("plugins").previous(id);
    return follow(ctx, await planFor(ctx, previous), { yes }, ["rollback", id]);
  },
  render: (outcome, ctx) => report(ctx, outcome, headlineOf(outcome, "Rolled back")),
});

const uninstall = defineCommand({
  path: ["plugin", "uninstall"],
  description: "Remove a plugin and its grants",
  example: "kernel plugin uninstall weather --purge",
  faces: ["cli", "http"],
  input: {
    type: "object",
    required: ["id"],
    properties: { id: PLUGIN_ID, purge: { type: "boolean", description: "Delete its data and secrets too" } },
  },
  positionals: ["id"],
  async run({ id, purge = false }, ctx) {
    const plugins = ctx.service("plugins");
    await plugins.uninstall(id, { purge });
    const waiting = (await plugins.list()).filter(({ dependencies }) => Object.hasOwn(dependencies, id));
    return { id, purged: purge, waiting: waiting.map((each) => each.id) };
  },
  render: ({ id, purged, waiting }) => ({
    out: `✓ Uninstalled ${id}${purged ? ", with its data and secrets" : ". Any data and secrets of its own are kept."}\n`,
    err: waiting.map((other) => `! ${other} needs it, and waits until it is back\n`).join(""),
  }),
});

/** An upload waits for `plugin enable`, whose reply shows what it wants, unless the query has `yes=true`. */
export const uploadRoute = defineRoute({
  path: "/api/v1/plugin/upload",
  methods: ["POST"],
  description:
    "Install the plugin whose zip or tarball is the body. The query has its file's name, and may have yes=true",
  maxMegabytes: 64,
  async handle({ query: { name = "", yes }, body }, ctx) {
    if (!/^[^/\\]{1,200}\.\w+$/.test(name))
      throw new KernelError("INVALID_INPUT", "Give the file's name, as in ?name=weather.zip");
    const contents = await ctx.service("plugins").unpack({ path: name, content: body });
    const uploaded = { ...contents, source: `upload:${contents.name}` };
    const outcome = await follow(ctx, await planFor(ctx, uploaded), { yes: yes === "true" }, [
      "install",
      name,
    ]);
    return { json: outcome as never };
  },
});

export const installCommands = [install, rollback, uninstall];

/** Gets consent to a plan, and carries it out. `again` is the words after `kernel plugin` that led here. */
export async function follow(
  ctx: Context,
  steps: Step[],
  flags: ConsentFlags,
  again: string[],
): Promise<Outcome> {
  const { next, current } = steps.at(-1) as Step;
  const agreement = await agreeTo(ctx, steps, flags);
  // A new plugin can wait for `kernel plugin enable`, as a dropped one does. Nothing else can be left half done.
  const canWait = steps.length === 1 && !current && !next.error && next.cautions.length === 0;
  if (agreement.by === "nobody" && !canWait) {
    const given = Object.entries({ ...flags, yes: true }).flatMap(([flag, isSet]) =>
      isSet ? [`--${flag}`] : [],
    );
    const kept = current ? `${next.id} stays at ${current.version}` : "nothing was installed";
    throw new KernelError("UNAVAILABLE", `There is no terminal to ask for your consent in, so ${kept}`, {
      hint: `${agreement.terms}\nTo consent: ${commandLine("plugin", ...again, ...given)}`,
    });
  }
  const outcomes: Outcome[] = [];
  for (const plugin of await carryOut(ctx, steps, agreement.consentTo))
    outcomes.push(await conclude(ctx, plugin, agreement, flags));
  const alongWith = outcomes.slice(0, -1).map(({ id, version }) => ({ id, version }));
  const outcome = outcomes.at(-1) as Outcome;
  const warnings = new Set([...steps.flatMap((step) => step.package.warnings ?? []), ...outcome.warnings]);
  return { ...outcome, replaced: current?.version, alongWith, warnings: [...warnings] };
}

export function headlineOf({ id, version, replaced, source }: Outcome, verb: string): string {
  return `${verb} ${id} ${versionsOf(replaced, version)} from ${source}`;
}
