import {
  type AuditEntry,
  type Context,
  defineCommand,
  formatTable,
  KernelError,
  oneLine,
} from "agent-kernel/sdk";
import { factSheet } from "./wording.ts";

const MAX_ENTRIES = 100_000;
const SHOWN = 12;
/** The steps by which a tool gets to its work. Its own entries say more. */
const PLUMBING = /^(environment\.read|kernel\.inspect|process\.exec)$/;
const GIT_SETTINGS = /(\.git(\/config)?|\.gitconfig|\/git\/config)$/;

interface Trace {
  turn: string;
  session: string;
  started: string;
  /** Absent if it is still running, or was killed. */
  ending?: string;
  ms: number;
  usd: number;
  modelCalls: number;
  unpricedCalls: number;
  tokens: { input: number; output: number };
  files: { read: string[]; written: string[] };
  hosts: string[];
  entries: AuditEntry[];
}

export const traceCommand = defineCommand({
  path: ["trace"],
  description: "Show what a turn really did: model calls, tools, files, hosts, decisions, time and cost",
  example: "kernel trace --session notes",
  faces: ["cli", "http"],
  readOnly: true,
  input: {
    type: "object",
    properties: {
      turn: { type: "string", description: "The turn's id, or its start. By default the latest" },
      session: { type: "string", description: "The latest turn of this session", suggest: "session list" },
    },
  },
  positionals: ["turn"],
  run: (wanted, ctx) => traceOf(ctx, wanted),
  render(trace) {
    const { turn, session, started, ending = "has not ended", ms, tokens, files, hosts } = trace;
    const cost = `$${trace.usd.toFixed(4)}${trace.unpricedCalls > 0 ? `, and ${calls(trace.unpricedCalls)} with no known price` : ""}`;
    const rows = timeline(trace.entries).map(([time = "", ...cells]) => [
      seconds(Date.parse(time) - Date.parse(started)),
      ...cells,
    ]);
    return [
      `Turn ${turn.slice(0, 8)} of the session ${oneLine(session)}, ${started.replace(/\.\d+/, "")}: ${ending}\n`,
      `${formatTable(rows.map((row) => row.map((cell) => oneLine(cell, 200))))}\n`,
      factSheet([
        ["Time", [seconds(ms)]],
        ["Models", [`${calls(trace.modelCalls)}, ${tokens.input} tokens in, ${tokens.output} out`]],
        ["Cost", [cost]],
        ["Read", few(files.read)],
        ["Written", few(files.written)],
        ["Hosts", few(hosts)],
      ]),
    ].join("\n");
  },
});

async function traceOf(
  ctx: Context,
  { turn: start = "", session }: { turn?: string; session?: string },
): Promise<Trace> {
  const audit = ctx.service("audit");
  const first = await audit.lastEvent({
    capability: "turn.started",
    resource: start,
    facts: session ? { session } : {},
  });
  if (!first) {
    throw new KernelError("NOT_FOUND", "The audit log has no such turn", {
      hint: "It keeps them for log.auditDays.",
    });
  }
  const label = `turn:${first.resource}`;
  const named = await audit.entries({ label, since: first.time, withEvents: true, limit: MAX_ENTRIES });
  // A turn in another session may have been given the same id.
  const within = first.labels?.findLast((each) => each.startsWith("session:"));
  const entries = named.filter(({ labels }) => !within || labels?.includes(within));
  const called = entries.filter(({ capability }) => capability === "model.called");
  const sum = (key: string): number =>
    called.reduce((total, { facts }) => total + Number(facts?.[key] ?? 0), 0);
  const done = entries.filter(isToolsWork);
  const resources = (from: AuditEntry[], kind: RegExp): string[] => [
    ...new Set(from.filter(({ capability }) => kind.test(capability)).map(({ resource }) => resource)),
  ];
  return {
    turn: first.resource,
    session: String(first.facts?.session),
    started: first.time,
    ending: entries.find(({ capability }) => capability === "turn.ended")?.facts?.ending?.toString(),
    ms: Date.parse((entries.at(-1) ?? first).time) - Date.parse(first.time),
    usd: sum("usd"),
    modelCalls: called.length,
    tokens: { input: sum("input"), output: sum("output") },
    unpricedCalls: called.filter(({ facts }) => facts?.input && facts.usd === undefined).length,
    files: {
      read: resources(done, /^resource\.(read|search)$/),
      written: resources(done, /^resource\.write$/),
    },
    hosts: resources(
      entries.filter(({ effect }) => effect === "allow"),
      /^network\.(fetch|connect)$/,
    ),
    entries,
  };
}

/** A row for each model call, tool and decision that says something new. */
function timeline(entries: AuditEntry[]): string[][] {
  const seen = new Set<string>();
  // A model call is recorded once its reply has been handed on, and is shown where it began.
  const begun = entries
    .map((entry) => ({
      ...entry,
      time: new Date(Number(entry.facts?.startedAt ?? Date.parse(entry.time))).toISOString(),
    }))
    .sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
  return begun.flatMap((entry) => {
    const { time, effect, capability, resource, rule, facts = {} } = entry;
    const action = resource ? `${capability}:${resource}` : capability;
    if (effect === "deny") return [[time, "✗ refused", `${action} (${rule})`]];
    if (rule.startsWith("The owner was asked")) return [[time, "✓ approved", action]];
    if (capability === "tool.call") seen.clear();
    switch (capability) {
      case "model.called": {
        const used = facts.input ? `${facts.input} in, ${facts.output} out` : "failed";
        const cost = facts.usd === undefined ? "" : `, $${Number(facts.usd).toFixed(4)}`;
        return [[time, "model", `${resource}: ${used}, ${seconds(Number(facts.ms))}${cost}`]];
      }
      case "tool.call":
        return [[time, "tool", resource]];
      case "tool.ended":
        return [[time, facts.isError ? "↳ failed" : "↳ done", `${resource}, ${seconds(Number(facts.ms))}`]];
    }
    if (!isToolsWork(entry) || seen.has(action)) return [];
    seen.add(action);
    return [[time, "↳", action]];
  });
}

/** Each turn looks for instructions, and each command for the name to commit in. Neither is the model's doing. */
function isToolsWork({ effect, plugin, capability, resource, labels }: AuditEntry): boolean {
  const isSetUp =
    ["git", "shell"].includes(plugin) && capability === "resource.read" && GIT_SETTINGS.test(resource);
  return effect === "allow" && !!labels?.includes("delegated") && !PLUMBING.test(capability) && !isSetUp;
}

function seconds(ms: number): string {
  return `${(ms / 1000).toFixed(2)} s`;
}

function few(names: string[]): string[] {
  return names.length > SHOWN
    ? [...names.slice(0, SHOWN), `and ${names.length - SHOWN} more, which --json shows`]
    : names;
}

function calls(count: number): string {
  return count === 1 ? "1 call" : `${count} calls`;
}
