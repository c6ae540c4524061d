import {
  type Check,
  type Context,
  defineCommand,
  type Fault,
  KernelError,
  oneLine,
  type PluginInfo,
  type Rendering,
} from "agent-kernel/sdk";
import { unmetNeeds } from "./install/needs.ts";
import { passedOver, reasonOf, stopsAny } from "./troubles.ts";
import { lines } from "./wording.ts";

interface Verdict {
  check: string;
  summary?: string;
  faults: Fault[];
}

export const doctorCommand = defineCommand({
  path: ["doctor"],
  description: "Check the config, the plugins, the database and the jail, and say how to fix each fault",
  example: "kernel doctor",
  faces: ["cli", "http"],
  readOnly: true,
  run: (_, ctx) => verdicts(ctx, false),
  render,
});

export const securityAuditCommand = defineCommand({
  path: ["security", "audit"],
  description: "Look for exposed ports, loose file modes, broad grants, trusted plugins and open gateways",
  example: "kernel security audit",
  faces: ["cli", "http"],
  readOnly: true,
  run: (_, ctx) => verdicts(ctx, true),
  render,
});

export const checks: Check[] = [
  { name: "config", run: (_, ctx) => checkConfig(ctx) },
  { name: "plugins", run: (_, ctx) => checkPlugins(ctx) },
];

async function verdicts(ctx: Context, isSecurity: boolean): Promise<Verdict[]> {
  const all = (await ctx.contributions.list("checks")).filter(({ data }) => !!data.isSecurity === isSecurity);
  const ownFirst = all.toSorted(
    (a, b) => Number(b.plugin === ctx.pluginId) - Number(a.plugin === ctx.pluginId),
  );
  return Promise.all(ownFirst.map(({ fullName }) => verdictOf(ctx, fullName)));
}

function render(all: Verdict[]): Rendering {
  const shown = all.flatMap(({ check, summary, faults }) =>
    faults.length === 0
      ? [`✓ ${check}: ${oneLine(summary ?? "in order")}`]
      : faults.flatMap(({ message, fix, isWarning }) => [
          `${isWarning ? "!" : "✗"} ${check}: ${oneLine(message)}`,
          ...fix.split("\n").map((line) => `  ${oneLine(line)}`),
        ]),
  );
  const isSound = all.every(({ faults }) => faults.every(({ isWarning }) => isWarning));
  return { out: lines(...shown), exitCode: isSound ? 0 : 1 };
}

async function verdictOf(ctx: Context, check: string): Promise<Verdict> {
  try {
    const found = await ctx.contributions.invoke<Fault[] | string>("checks", check, "run", undefined);
    if (typeof found === "string") return { check, summary: found, faults: [] };
    const faults = found.map(({ message, fix, isWarning }) => ({
      message: String(message),
      fix: String(fix),
      isWarning,
    }));
    return { check, faults };
  } catch (thrown) {
    const { message, hint = "For more: kernel logs" } = KernelError.from(thrown);
    return { check, faults: [{ message, fix: hint }] };
  }
}

/** What stops a plugin is said under that plugin, so here there are only warnings. */
async function checkConfig(ctx: Context): Promise<Fault[] | string> {
  const plugins = await ctx.service("plugins").list();
  const problems = (await ctx.service("config").problems()).filter((problem) => !stopsAny(problem, plugins));
  const fix = "Correct it in config.yaml, or remove it: kernel config unset KEY";
  return problems.length > 0
    ? problems.map((message) => ({ message, fix, isWarning: true }))
    : "no unknown keys";
}

async function checkPlugins(ctx: Context): Promise<Fault[] | string> {
  const all = await ctx.service("plugins").list();
  const plugins = all.filter(({ state }) => state !== "disabled");
  const ofConfig = await ctx.service("config").problems();
  // One that fails holds up many built-ins, whose lines would bury its own.
  const hasFailure = plugins.some(({ state }) => state === "failed");
  const heldUp = plugins.filter(({ state, folder }) => hasFailure && state === "waiting" && !folder);
  const faults = await passedOver(ctx);
  for (const plugin of plugins.filter((each) => !heldUp.includes(each))) {
    const { id, folder } = plugin;
    const warning = (message: string, fix: string): Fault => ({
      message: `${id}: ${message}`,
      fix,
      isWarning: true,
    });
    const notes = [...plugin.warnings.filter((each) => !ofConfig.includes(each)), ...plugin.cautions];
    faults.push(
      ...faultOf(plugin),
      ...(await unmetNeeds(ctx, plugin)).map(({ what, command }) =>
        warning(`It needs ${what}`, `Run: ${command}`),
      ),
      ...notes.map((note) =>
        warning(note, folder ? `Its files are in ${folder}` : `For more: kernel plugin info ${id}`),
      ),
    );
  }
  if (heldUp.length > 0) {
    const message = `Waiting for another plugin: ${heldUp.map(({ id }) => id).join(", ")}`;
    faults.push({ message, fix: "Mend what is above, and run this again." });
  }
  for (const { id, isIntact } of await ctx.service("plugins").recorded()) {
    if (isIntact) continue;
    const isMissing = !all.some((each) => each.id === id);
    const message = `${id} ${isMissing ? "is in plugins.yaml, but not here" : "has been edited since it was installed"}`;
    const orForget = isMissing ? "\nTo do without it, delete its entry there." : "";
    const fix = `To get what was recorded: kernel plugin sync${orForget}`;
    faults.push({ message, fix, isWarning: !isMissing });
  }
  return faults.length > 0 ? faults : `${plugins.length} can run`;
}

function faultOf(plugin: PluginInfo): Fault[] {
  const message = reasonOf(plugin);
  const fix = plugin.error?.hint ?? `Correct that, or: kernel plugin disable ${plugin.id}`;
  return message ? [{ message, fix }] : [];
}
