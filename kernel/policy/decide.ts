import {
  type Decision,
  type Origin,
  type Principal,
  principalName,
  type Rule,
  shellWord,
} from "../../sdk/core/index.ts";
import {
  applies,
  type Catalogue,
  CONFIGURED_HOST,
  concerns,
  covers,
  parseCapability,
  type Resource,
} from "./capabilities.ts";
import { matchesName } from "./glob.ts";

const MAX_INDEXED = 1000;

/** All that a decision depends on, besides the action. */
export interface Facts {
  catalogue: Catalogue;
  rules: readonly Rule[];
  grantOf(plugin: string): readonly string[];
  isBuiltin(plugin: string): boolean;
}

type Person = Exclude<Principal, { kind: "plugin" }>;

/** An action, and all who take part in it. */
interface Case {
  facts: Facts;
  plugin: string;
  capability: string;
  resource: Resource;
  /** The action as a capability with its scope. */
  wanted: string;
  labels: readonly string[];
  /** The acting one first, and then those that it acts for. */
  plugins: string[];
  people: Person[];
}

/**
 * The one function that decides. An action passes only if the acting plugin and every principal may take it,
 * and no rule denies it. The order of the rules and of the principals makes no difference to the effect.
 */
export function decide(
  facts: Facts,
  plugin: string,
  { principals, labels }: Origin,
  capability: string,
  resource: Resource,
): Decision {
  if (resource.isOwn) return { effect: "allow", rule: "A plugin may use its own files" };
  if (resource.protection) return { effect: "deny", rule: resource.protection };
  const wanted = resource.name ? `${capability}:${resource.name}` : capability;
  const it: Case = { facts, plugin, capability, resource, wanted, labels, plugins: [plugin], people: [] };
  // Built-ins are the plumbing: whoever asks, they must reach each other to judge and do what was asked.
  if (facts.catalogue.get(capability)?.wiring && facts.isBuiltin(plugin)) return byGrants(it);

  for (const principal of principals) {
    if (principal.kind === "plugin") it.plugins.push(principal.id);
    else it.people.push(principal);
  }
  const rules = rulesAbout(facts.rules, capability).filter((rule) => isRelevant(rule, it));
  const denial = rules.find((rule) => rule.effect === "deny" && binds(rule, it.people));
  if (denial)
    return { effect: "deny", rule: quote(denial), remedy: "That is set under policy in config.yaml." };
  const granted = byGrants(it);
  if (granted.effect === "deny") return granted;
  return refusalByRole(it, rules) ?? question(it, rules) ?? granted;
}

function isRelevant(rule: Rule, it: Case): boolean {
  return (
    (rule.plugin === undefined || it.plugins.includes(rule.plugin)) &&
    (rule.job === undefined || hasJob(it.people, rule.job)) &&
    (rule.label === undefined || hasAll(it.labels, labelsOf(rule))) &&
    speaksOf(rule, it) &&
    !(rule.unlessNamed && isNamedInGrant(it))
  );
}

function speaksOf(
  { capability: pattern, effect, except }: Rule,
  { facts, capability, resource }: Case,
): boolean {
  const reading = effect === "allow" ? "permits" : "restricts";
  const fits = (each: string): boolean => applies(facts.catalogue, each, capability, resource, reading);
  return fits(pattern) && !except?.some((scope) => fits(`${parseCapability(pattern).name}:${scope}`));
}

function isNamedInGrant({ facts, plugin, capability, resource }: Case): boolean {
  return facts
    .grantOf(plugin)
    .some((each) => /^[^*]+:[^*]+$/.test(each) && applies(facts.catalogue, each, capability, resource));
}

function byGrants({ facts, plugin, plugins, capability, resource, wanted }: Case): Decision {
  let rule = "";
  for (const id of plugins) {
    const grant = facts.grantOf(id);
    const held = grant.find((each) => applies(facts.catalogue, each, capability, resource));
    if (!held) return lacking(id, id === plugin, grant, capability, wanted);
    rule ||= `${id} holds ${held}`;
  }
  return { effect: "allow", rule };
}

function refusalByRole(
  { facts, people, capability, resource, wanted }: Case,
  rules: Rule[],
): Decision | undefined {
  const { catalogue } = facts;
  for (const person of people) {
    const role = roleOf(person);
    if (role === "owner" || resource.isPersonal || allowancesOf(person, rules).length > 0) continue;
    if (
      catalogue.get(capability)?.roles?.includes(role) &&
      applies(catalogue, capability, capability, resource)
    )
      continue;
    const rule = `${principalName(person)} is a ${role}, and no rule allows a ${role} this`;
    return { effect: "deny", rule, remedy: addRule({ effect: "allow", capability: wanted, role }) };
  }
  return undefined;
}

function question(it: Case, rules: Rule[]): Decision | undefined {
  const { facts, plugin, people, capability, resource, wanted } = it;
  const { caution } = facts.catalogue.get(capability) ?? {};
  if (rules.length === 0 && !caution && !resource.caution) return undefined;

  // An allowance lifts a question only if it is at least as narrow: "allow all" does not undo "ask about this".
  const askers: Person[] = people.length > 0 ? people : [{ kind: "owner" }];
  const isLifted = (test: (allowance: Rule) => boolean): boolean =>
    askers.every((person) => allowancesOf(person, rules).some(test));
  const questions = rules.filter(
    (ask) =>
      ask.effect === "ask" &&
      binds(ask, people) &&
      !isLifted((allow) => isAsNarrow(facts.catalogue, allow, ask)),
  );
  const isNamed = (allow: Rule): boolean => /:.*[^*/]$/.test(allow.capability);
  const isItsJob = (): boolean => facts.isBuiltin(plugin) && isNamedInGrant(it);
  const isAboutIt = (allow: Rule): boolean => parseCapability(allow.capability).name === capability;
  const asked =
    (questions[0] && quote(questions[0])) ??
    ((resource.caution && !isLifted(isNamed) && !isItsJob() && resource.caution) ||
      (caution && !isLifted(isAboutIt) && caution));
  if (!asked) return undefined;

  const labels = [...new Set(questions.flatMap(labelsOf))];
  const allowance: Rule = {
    effect: "allow",
    capability: wanted,
    role: askers.map(roleOf).find((role) => role !== "owner"),
    label: labels.length > 1 ? labels : labels[0],
    plugin: questions.find((each) => each.plugin)?.plugin ?? plugin,
    job: people.findLast((each) => each.kind === "job")?.id,
  };
  // In a rule, these would stand for more than they did in the resource's name.
  const isExact = !/\*|\$\{/.test(wanted) && wanted.length <= 2000;
  return {
    effect: "ask",
    rule: asked,
    remedy: addRule(allowance),
    allowance: isExact ? allowance : undefined,
  };
}

function lacking(
  id: string,
  isActor: boolean,
  grant: readonly string[],
  capability: string,
  wanted: string,
): Decision {
  const akin = grant.filter((each) => parseCapability(each).name === capability);
  const who = isActor ? id : `It acts for ${id}, which`;
  const held = akin.map((each) => (each.endsWith(":**") ? `${each} (every mount)` : each)).join(", ");
  const rule = held ? `${who} holds ${held} only` : `${who} does not hold ${capability}`;
  const byConfig = akin.includes(`${capability}:${CONFIGURED_HOST}`)
    ? "write the address into its config, or run "
    : "";
  return {
    effect: "deny",
    rule,
    remedy: `To allow it: ${byConfig}kernel plugin grant ${id} ${shellWord(wanted)}`,
  };
}

const byCapability = new WeakMap<readonly Rule[], Map<string, readonly Rule[]>>();

/** A preset has dozens of rules, and most actions concern none of them. */
function rulesAbout(rules: readonly Rule[], capability: string): readonly Rule[] {
  const known = byCapability.get(rules) ?? new Map<string, readonly Rule[]>();
  const about = known.get(capability) ?? rules.filter((rule) => concerns(rule.capability, capability));
  // A plugin can ask about names of its own making, which must not pile up.
  if (known.size < MAX_INDEXED) byCapability.set(rules, known.set(capability, about));
  return about;
}

function isAsNarrow(catalogue: Catalogue, allow: Rule, ask: Rule): boolean {
  const keepsConditions =
    hasAll(labelsOf(allow), labelsOf(ask)) &&
    (!ask.plugin || ask.plugin === allow.plugin) &&
    (!ask.job || allow.job !== undefined);
  const { name, scope } = parseCapability(allow.capability);
  if (!keepsConditions || name.includes("*")) return false;
  if (parseCapability(ask.capability).scope === undefined) return true;
  const isPlain = scope !== undefined && !scope.includes("*");
  return isPlain
    ? applies(catalogue, ask.capability, name, { name: scope }, "restricts")
    : covers(catalogue, ask.capability, allow.capability);
}

function roleOf(person: Person): NonNullable<Rule["role"]> {
  return person.kind === "owner" ? "owner" : person.role;
}

/** A restriction that names nobody holds for all. */
function binds(restriction: Rule, people: Person[]): boolean {
  return isForAll(restriction) || people.some((person) => names(restriction, person));
}

/** An allowance that names nobody is the owner's alone. */
function allowancesOf(person: Person, rules: Rule[]): Rule[] {
  return rules.filter(
    (rule) => rule.effect === "allow" && (isForAll(rule) ? roleOf(person) === "owner" : names(rule, person)),
  );
}

function hasJob(people: Person[], pattern: string): boolean {
  return people.some((each) => each.kind === "job" && matchesName(pattern, each.id));
}

function hasAll(labels: readonly string[], wanted: readonly string[]): boolean {
  return wanted.every((label) => labels.includes(label));
}

function isForAll({ role, user }: Rule): boolean {
  return role === undefined && user === undefined;
}

function names({ role, user }: Rule, person: Person): boolean {
  const isUser = user === undefined || (person.kind === "user" && person.id === user);
  return isUser && (role === undefined || role === roleOf(person));
}

function labelsOf({ label = [] }: Rule): readonly string[] {
  return typeof label === "string" ? [label] : label;
}

function quote({ effect, capability, reason, except, unlessNamed, ...conditions }: Rule): string {
  const when = Object.entries(conditions).map(([key, value]) => ` for ${key} ${value}`);
  return reason ?? `A rule says: ${effect} ${capability}${when.join("")}`;
}

function addRule(rule: Rule): string {
  return `To allow it, add to policy.rules in config.yaml: ${JSON.stringify(rule)}`;
}
