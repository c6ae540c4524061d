import {
  type ContributionDescription,
  isRecord,
  type JsonSchema,
  KernelError,
  type Listed,
  nameOf,
} from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { attempt } from "../state/disk.ts";
import { grantOf } from "./grants.ts";
import type { Plugin, Version } from "./plugin.ts";
import type { Wiring } from "./wiring.ts";

const MAX_CHECKING_MS = 500;

/** Gives what is wrong with a contribution. */
type Misfit = (data: unknown) => string | undefined;

export interface Entry {
  plugin: Plugin;
  /** What its own plugin calls it. */
  name: string;
  listed: Listed<string>;
}

/** All that is contributed to one point, by full name. The first to claim a name keeps it, even while disabled. */
export class ContributionTable {
  readonly #entries = new Map<string, Entry>();
  /** The plugins whose folders do not load, by the prefix that their names would have. */
  readonly #broken = new Map<string, Plugin>();
  readonly #wiring: Wiring;
  #names?: Map<Plugin, string[]>;

  private constructor(wiring: Wiring) {
    this.#wiring = wiring;
  }

  static async of(host: Host, wiring: Wiring, point: string, plugins: Plugin[]): Promise<ContributionTable> {
    const table = new ContributionTable(wiring);
    const { spec, owner } = host.registry.points.get(point) ?? {};
    if (!spec || !owner) return table;
    // A stranger's schema may be slow on purpose, so all the checks against it share one allowance.
    const checksEnd = owner.kind === "folder" ? Date.now() + MAX_CHECKING_MS : Infinity;
    let misfit: Misfit | undefined;
    const { separator = "/" } = spec;
    for (const plugin of plugins) {
      if (plugin.loadError || !plugin.version) table.#broken.set(plugin.id + separator, plugin);
      const items = contributionsOf(host, plugin, point);
      if (items.length === 0) continue;
      const mayAdd = spec.open || plugin === owner || wiring.holds(plugin, "contribute", point);
      if (!mayAdd && !wiring.obstacleOf(plugin)) continue;
      const builtin = plugin.kind === "builtin";
      const grant = grantOf(host, plugin);
      for (const { name, methods, data } of items) {
        if (data.enabledBy !== undefined && !(await isSet(host, plugin, String(data.enabledBy)))) continue;
        const fullName = builtin ? name : plugin.id + (name && separator + name);
        const holder = table.#entries.get(fullName)?.plugin;
        let problem = holder && (holder === plugin ? "it is declared twice" : `${holder.id} has that name`);
        if (Date.now() > checksEnd) problem ??= `the schema of ${point} is too slow`;
        if (spec.schema && !builtin && !problem) {
          misfit ??= await misfitBy(host, spec.schema);
          problem = misfit({ ...data, fullName });
        }
        if (problem) wiring.warn(plugin, `${fullName} was left out of the ${point}: ${problem}`);
        else
          table.#entries.set(fullName, {
            plugin,
            name,
            listed: { fullName, plugin: plugin.id, builtin, grant, methods, data },
          });
      }
    }
    return table;
  }

  namesOf(plugin: Plugin): string[] {
    if (!this.#names) {
      this.#names = new Map();
      for (const [fullName, { plugin: owner }] of this.#entries)
        this.#names.get(owner)?.push(fullName) ?? this.#names.set(owner, [fullName]);
    }
    return [...(this.#names.get(plugin) ?? [])];
  }

  usable(): Listed<string>[] {
    return [...this.#entries.values()]
      .filter(({ plugin }) => !this.#wiring.obstacleOf(plugin))
      .map(({ listed }) => listed);
  }

  find(fullName: string): Entry | undefined {
    const entry = this.#entries.get(fullName);
    const broken = entry ? undefined : [...this.#broken].find(([prefix]) => fullName.startsWith(prefix))?.[1];
    const plugin = entry?.plugin ?? broken;
    const error = plugin && (this.#wiring.obstacleOf(plugin)?.error ?? broken?.loadError);
    if (error) throw KernelError.from(error);
    return entry;
  }
}

/** One named `*` stands for the list that the plugin last gave to `ctx.contributions.replace`. */
function contributionsOf(host: Host, { version, slot }: Plugin, point: string): ContributionDescription[] {
  const declared = version?.description.contributes[point] ?? [];
  const open = declared.find(isOpenList);
  if (!open) return declared;
  const given = attempt(() => host.belongings.settings(slot).contributions?.[point]) ?? [];
  const listed = given
    .filter((data) => isRecord(data))
    .map((data) => ({ name: nameOf(data), methods: open.methods, data }));
  return declared.flatMap((item) => (isOpenList(item) ? listed : [item]));
}

function isOpenList({ name }: ContributionDescription): boolean {
  return name === "*";
}

async function isSet({ registry }: Host, plugin: Plugin, key: string): Promise<boolean> {
  const config = await registry.configOf(plugin, plugin.version as Version).catch(() => undefined);
  return config?.value[key] === true;
}

/** A schema that cannot be used is wrong with each of them. */
async function misfitBy(host: Host, schema: JsonSchema): Promise<Misfit> {
  const check = await host.validator.checkerOf(schema).catch(KernelError.from);
  return (data) => {
    try {
      return check instanceof KernelError ? check.message : check(data).problems[0]?.message;
    } catch (thrown) {
      return KernelError.from(thrown).message;
    }
  };
}
