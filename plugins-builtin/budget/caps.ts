import { type Origin, speakerOf, turnKeysOf, userOf } from "agent-kernel/sdk";
import type { Scope, Settings } from "./settings.ts";

const DAY_MS = 86_400_000;
const SUFFIXES = { usd: "Usd", tokens: "Tokens" } as const;

export type Unit = keyof typeof SUFFIXES;
export type Amount = Record<Unit, number>;
const UNITS: readonly Unit[] = ["usd", "tokens"];

const SCOPES: Scope[] = ["monthly", "daily", "userDaily", "jobDaily", "session", "turn"];

/** Whom a call counts against. Each list has the outermost first. */
export interface Spender {
  /** In a group, the one who speaks. */
  user: string;
  /** Whose the sessions and turns are. */
  holder?: string;
  jobs: string[];
  sessions: string[];
  turns: string[];
}

/** One running total. */
export interface Account {
  id: string;
  scope: Scope;
  /** The user, job, session or turn. */
  name?: string;
}

export interface Cap {
  account: Account;
  /** Its path in the config, below `budget`. Empty for a job's own. */
  path: string[];
  unit: Unit;
  limit: number;
}

/** Anyone can add a label or a principal, so all of them count: one more is only one more cap to pass. */
export function spenderOf(origin: Origin): Spender {
  return {
    user: speakerOf(origin),
    holder: userOf(origin),
    jobs: [...new Set(origin.principals.flatMap((each) => (each.kind === "job" ? [each.id] : [])))],
    sessions: origin.labels.flatMap((label) => /^session:(.*)/s.exec(label)?.[1] ?? []),
    turns: turnKeysOf(origin),
  };
}

/** The widest first. A session is its user's, so nobody can use up another's by naming it in a label. */
export function accountsOf({ user, holder = user, jobs, sessions, turns }: Spender, day: string): Account[] {
  const account = (scope: Scope, within: string, name?: string): Account => ({
    id: JSON.stringify([scope, within, name]),
    scope,
    name,
  });
  return [
    account("monthly", day.slice(0, 7)),
    account("daily", day),
    account("userDaily", day, user),
    ...jobs.map((job) => account("jobDaily", day, job)),
    ...sessions.map((session) => account("session", holder, session)),
    ...turns.map((turn) => account("turn", holder, turn)),
  ];
}

export function capsOn(account: Account, settings: Settings): Cap[] {
  const { scope, name = "" } = account;
  return UNITS.flatMap((unit) => {
    const [key, ownKey] = [`${scope}${SUFFIXES[unit]}`, `daily${SUFFIXES[unit]}`] as const;
    const own = scope === "userDaily" ? settings.users[name]?.[ownKey] : undefined;
    if (own !== undefined) return [{ account, path: ["users", name, ownKey], unit, limit: own }];
    const limit = settings[key];
    return limit === undefined ? [] : [{ account, path: [key], unit, limit }];
  });
}

/** What a job has been given for itself. The config's caps hold as well. */
export function ownCapsOf({ labels }: Origin, accounts: Account[]): Cap[] {
  const limits = labels
    .flatMap((label) => /^job-daily-usd:(.+)/.exec(label)?.[1] ?? [])
    .map((text) => Number(text) || 0);
  const jobs = accounts.filter(({ scope }) => scope === "jobDaily");
  return limits.flatMap((limit) => jobs.map((account): Cap => ({ account, path: [], unit: "usd", limit })));
}

/** The caps as the config has them, for no account in particular. */
export function configuredCaps(settings: Settings): Cap[] {
  return SCOPES.flatMap((scope) => capsOn({ id: "", scope }, settings));
}

export function hasCaps(settings: Settings): boolean {
  return Object.keys(settings.users).length > 0 || configuredCaps(settings).length > 0;
}

/** As `2027-01-31`, in UTC. */
export function dayOf(time: number, daysBefore = 0): string {
  return new Date(time - daysBefore * DAY_MS).toISOString().slice(0, 10);
}

/** When the account starts again from nothing. That of a session or a turn never does. */
export function resetOf({ scope }: Account, now: number): string | undefined {
  if (scope === "session" || scope === "turn") return undefined;
  const date = new Date(now);
  const next = scope === "monthly" ? Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1) : now + DAY_MS;
  return `${dayOf(next)}T00:00:00Z`;
}
