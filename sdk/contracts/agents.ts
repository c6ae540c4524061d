import type { Origin } from "../core/index.ts";

declare module "../core/wiring.ts" {
  interface Services {
    agents: AgentsService;
  }
}

/** One of the owner's agents, as the call's origin is to meet it. */
export interface Agent {
  id: string;
  name: string;
  description?: string;
  /** The name of its folder under `agents` in the home, if it has one. */
  folder?: string;
  /** With the names filled in. For outsiders, it is the outward one. */
  persona?: string;
  model?: string;
  /** The only tools and skills that it has. A `*` at the end stands for any ending. All by default. */
  tools?: string[];
  skills?: string[];
  /** The folder that it works in, if not the caller's. */
  workspace?: string;
}

/** The agents in the home. `main` is always there. */
export interface AgentsService {
  ids(): Promise<string[]>;
  /** Throws if there is none with this id, or its folder has a fault. */
  get(id: string): Promise<Agent>;
  /** The id of the agent that the owner's rules give a new conversation to. */
  route(start: { prompt: string; channel?: string }): Promise<string>;
}

/** The agent whose turn a call is a part of. */
export function agentOf({ labels }: Origin): string {
  return labels.findLast((label) => label.startsWith("agent:"))?.slice("agent:".length) ?? "main";
}

/** The id of the session whose turn a call is a part of. Under a sub-agent, that is the sub-agent's. */
export function sessionOf({ labels }: Origin): string | undefined {
  return labels.findLast((label) => label.startsWith("session:"))?.slice("session:".length);
}

/**
 * A key for each turn that a call is a part of, the outermost first. Keep a turn's state under this, not under its id:
 * callers choose that, so two sessions can have the same.
 */
export function turnKeysOf({ labels }: Origin): string[] {
  const keys = new Set<string>();
  let [session, turn] = ["", ""];
  for (const label of labels) {
    if (label.startsWith("session:")) session = label;
    if (!label.startsWith("turn:")) continue;
    turn = label;
    keys.add(`${session} ${turn}`);
  }
  // A label is there once, so a turn with the id of one above it adds only its session's.
  if (turn) keys.add(`${session} ${turn}`);
  return [...keys];
}

/** Those of some labels that say where text came from, and so must be stored with it. */
export function provenanceIn(labels: readonly string[]): string[] {
  return ["untrusted", "private"].filter((label) => labels.includes(label));
}

/** Whether a name is among some, in each of which a `*` at the end stands for any ending. */
export function isAmong(name: string, patterns: readonly string[]): boolean {
  return patterns.some((each) => (each.endsWith("*") ? name.startsWith(each.slice(0, -1)) : each === name));
}
