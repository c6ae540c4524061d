import path from "node:path";
import { defineCommand } from "agent-kernel/sdk";
import { agreeTo, CONSENT_FLAGS } from "./install/consent.ts";
import { conclude, report } from "./install/outcome.ts";
import { lines, PLUGIN_ID, warnings } from "./wording.ts";

const enable = defineCommand({
  path: ["plugin", "enable"],
  description: "Switch a plugin on, and consent to what it wants",
  example: "kernel plugin enable weather",
  faces: ["cli", "http"],
  input: { type: "object", required: ["id"], properties: { id: PLUGIN_ID, ...CONSENT_FLAGS } },
  positionals: ["id"],
  async run({ id, ...flags }, ctx) {
    const plugins = ctx.service("plugins");
    // Whatever looks suspicious in it is shown with what it wants, and is no question by itself here.
    const plugin = await plugins.info(id);
    const change = { next: plugin.pending.length > 0 ? plugin : { ...plugin, cautions: [] } };
    const agreement = await agreeTo(ctx, [change], flags);
    return conclude(ctx, await plugins.enable(id, agreement.consentTo(change)), agreement, flags);
  },
  render: (outcome, ctx) => report(ctx, outcome, !outcome.unagreed && `Enabled ${outcome.id}`),
});

const disable = defineCommand({
  path: ["plugin", "disable"],
  description: "Switch a plugin off, keeping its grants and data",
  example: "kernel plugin disable weather",
  faces: ["cli", "http"],
  input: { type: "object", required: ["id"], properties: { id: PLUGIN_ID } },
  positionals: ["id"],
  async run({ id }, ctx) {
    const plugins = ctx.service("plugins");
    const plugin = await plugins.disable(id);
    if (id !== ctx.pluginId && !plugin.provides.includes("cli")) return plugin;
    // That was the last `kernel plugin` command, and not even its `render` can be counted on.
    const file = path.join((await plugins.about()).home, "plugins.yaml");
    return `✓ Disabled ${id}\n  To undo, remove "enabled: false" under ${id} in ${file}`;
  },
  async render(plugin, ctx) {
    if (typeof plugin === "string") return plugin;
    const waiting = (await ctx.service("plugins").list()).filter(({ state }) => state === "waiting");
    return {
      out: lines(`✓ Disabled ${plugin.id}`, `  To undo: kernel plugin enable ${plugin.id}`),
      err: warnings(waiting.map(({ reason }) => reason ?? "")),
    };
  },
});

export const switchCommands = [enable, disable];
