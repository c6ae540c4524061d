import fs from "node:fs";
import path from "node:path";
import { kernelSections } from "../../schemas/config.ts";
import {
  type ConfigService,
  type Context,
  didYouMean,
  type Json,
  KernelError,
} from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import type { Plugin } from "../plugins/plugin.ts";
import { isSecretAt, SECRET_KEY, URL_PASSWORD } from "../state/config.ts";
import { attempt } from "../state/disk.ts";
import { mapStrings, valueAt } from "../state/values.ts";
import { REDACTED } from "../state/vault.ts";
import { asOwner } from "./authority.ts";

const MAX_NAMES = 5000;

export function configService(host: Host, ctx: Context): ConfigService {
  const { config, registry } = host;
  const ownerOf = (section: string): Plugin | undefined =>
    [...registry.plugins.values()].find(({ slot }) => slot === section);

  async function problemsOf(section: string): Promise<string[]> {
    const plugin = ownerOf(section);
    if (plugin) {
      if (!plugin.version) return [];
      const describe = ({ at, message }: KernelError): string[] => [at ? `${at}: ${message}` : message];
      return registry.configOf(plugin, plugin.version).then(({ warnings }) => warnings, describe);
    }
    if (registry.reservedIds.has(section)) return [];
    const slot = registry.plugins.get(section)?.slot;
    if (slot) return [`config.yaml has a section for ${section}, but that plugin reads the section ${slot}`];
    const guess = didYouMean(section, [...Object.keys(kernelSections), ...registry.plugins.keys()]);
    return [`config.yaml has a section for ${section}, which is not installed${guess ? `. ${guess}` : ""}`];
  }

  async function change(keys: string[], value?: Json): Promise<void> {
    asOwner(host, ctx, "config.set", keys.join("."));
    const [section] = keys;
    if (!section || keys.includes(""))
      throw new KernelError("INVALID_INPUT", "Name a key, such as log.level");
    const plugin = ownerOf(section);
    await config.edit(keys, value, async (outcome) => {
      const remembered = host.belongings.settings(section).config;
      // A section is built up a key at a time, so only a fault in this key's own value refuses the change.
      await config.section(section, plugin?.version?.manifest.config, remembered, outcome).catch((thrown) => {
        const isAboutThis = (problem: string): boolean =>
          problem.startsWith(keys.join(".")) && !/is required|which is not/.test(problem);
        const own = KernelError.from(thrown).message.split("; ").filter(isAboutThis);
        if (own.length === 0) return;
        const isNested = own.some((problem) => /must be (object|array)$/.test(problem));
        const form = isNested ? ` Write it as JSON, such as '{"key": 1}' or '["a"]'.` : "";
        throw new KernelError("CONFIG_INVALID", own.join("; "), { hint: `Nothing was changed.${form}` });
      });
    });
    await registry.refresh();
  }

  return {
    async get(keys) {
      await ctx.authorize("kernel.inspect");
      const hide = (text: string, at: string[]): string =>
        isSecretAt(at) && !/^(\w+ )?\$\{[^}]*\}$/.test(text)
          ? REDACTED
          : host.vault.redact(text).replace(URL_PASSWORD, REDACTED);
      return mapStrings(valueAt(config.raw, keys), keys, hide) as Json | undefined;
    },
    async schema(section) {
      await ctx.authorize("kernel.inspect");
      const ofKernel = Object.entries(kernelSections).find(([name]) => name === section)?.[1];
      const plugin = ownerOf(section);
      return ofKernel ?? (plugin && ((plugin.version ?? plugin).manifest.config ?? { type: "object" }));
    },
    async set(keys, value) {
      await change(keys, value);
      return [...config.warnings, ...(await problemsOf(keys[0] as string))];
    },
    unset: (keys) => change(keys),
    async missing({ variables, programs }) {
      await ctx.authorize("kernel.inspect");
      if (variables.length + programs.length > MAX_NAMES)
        throw new KernelError("LIMIT_EXCEEDED", "Ask about at most 5,000 variables and programs");
      return {
        variables: variables.filter((name) => !Object.hasOwn(host.env, name) || !host.env[name]),
        programs: programs.filter((name) => !isOnPath(host.env, name)),
      };
    },
    async variable(name) {
      await ctx.authorize("environment.read", name);
      const value = Object.hasOwn(host.env, name) ? host.env[name] : undefined;
      if (value && SECRET_KEY.test(name)) host.vault.conceal(value);
      return value;
    },
    async problems() {
      await ctx.authorize("kernel.inspect");
      const broken = [config.error, host.records.error].flatMap((error) =>
        error ? [`${error.at}: ${error.message}`] : [],
      );
      return [
        ...broken,
        ...config.warnings,
        ...(await Promise.all(Object.keys(config.raw).map(problemsOf))).flat(),
      ];
    },
  };
}

/** A name with a folder in it is no program's, or any file could be asked about. */
function isOnPath({ PATH = "", PATHEXT = ".EXE;.CMD;.BAT" }: Host["env"], name: string): boolean {
  if (name !== path.basename(name)) return false;
  const isWindows = process.platform === "win32";
  const files = PATH.split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder))
    .flatMap((folder) =>
      ["", ...(isWindows ? PATHEXT.split(";") : [])].map((end) => path.join(folder, name + end)),
    );
  return files.some((file) => {
    const stat = attempt(() => fs.statSync(file, { throwIfNoEntry: false }));
    return stat?.isFile() && (isWindows || (stat.mode & 0o111) !== 0);
  });
}
