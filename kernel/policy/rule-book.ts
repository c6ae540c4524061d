import type { Origin, Rule } from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import type { Plugin } from "../plugins/plugin.ts";

const PROFILE = "unattended/";

/** The rules in force: the owner's, the preset's, and those of the profiles that jobs run under. */
export class RuleBook {
  readonly #standing: readonly Rule[];
  readonly #profiles: Map<string, Rule[]>;
  readonly #usualProfile: string;
  /** The same list each time, since the policy keeps an index of each. */
  readonly #byProfiles = new Map<string, readonly Rule[]>();

  constructor(host: Host, enabled: Plugin[]) {
    const { rules, preset, unattended } = host.config.own.policy;
    // In a scratch kernel every file is a test's own, and nobody is there to ask.
    const sets = (host.isScratch ? [] : enabled)
      .flatMap(({ kind, version }) => (kind !== "folder" && version?.description.contributes.ruleSets) || [])
      .map(({ name, data }) => ({ name, rules: data.rules as unknown as Rule[] }));
    const rulesOf = (wanted: string): Rule[] => sets.flatMap((set) => (set.name === wanted ? set.rules : []));
    this.#standing = [...(rules as Rule[]), ...rulesOf(preset)];
    this.#profiles = new Map(
      sets.filter(({ name }) => name.startsWith(PROFILE)).map(({ name }) => [name, rulesOf(name)]),
    );
    this.#usualProfile = PROFILE + unattended;
  }

  /** Those that could hold for some origin. */
  get all(): Rule[] {
    return [...this.#standing, ...[...this.#profiles.values()].flat()];
  }

  /** Each job's profile adds its rules, so one more job never lifts another's. One that is unknown is the usual. */
  for({ principals }: Origin): readonly Rule[] {
    if (!principals.some(({ kind }) => kind === "job")) return this.#standing;
    const names = principals
      .flatMap((each) => (each.kind === "job" ? [PROFILE + each.profile] : []))
      .map((name) => (this.#profiles.has(name) ? name : this.#usualProfile));
    const profiles = [...new Set(names)].sort();
    const rules = this.#byProfiles.get(profiles.join()) ?? [
      ...this.#standing,
      ...profiles.flatMap((name) => this.#profiles.get(name) ?? []),
    ];
    this.#byProfiles.set(profiles.join(), rules);
    return rules;
  }
}
