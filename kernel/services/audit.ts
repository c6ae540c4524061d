import {
  type AuditEntry,
  type AuditService,
  type Context,
  KernelError,
  type LogEntry,
  type LogLevel,
} from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { provenanceOf } from "../policy/gate.ts";
import { LEVELS } from "../state/journal.ts";

const MAX_ENTRIES = 100_000;

export function auditService({ journal, registry }: Host, ctx: Context): AuditService {
  const inspecting = <T>(look: () => T | Promise<T>): Promise<T> =>
    ctx.authorize("kernel.inspect").then(look);
  return {
    entries({ limit, label, since, withEvents, ...wanted } = {}) {
      const keep = (entry: AuditEntry): boolean =>
        has(entry, wanted) &&
        (withEvents || entry.effect !== "event") &&
        (!label || !!entry.labels?.includes(label));
      return inspecting(() => journal.latest("audit", bounded(limit), keep, since));
    },
    async report({ capability, resource, facts }) {
      const plugin = ctx.caller?.id ?? "";
      if (registry.plugins.get(plugin)?.kind !== "builtin")
        throw new KernelError("CAPABILITY_DENIED", "Only a built-in may report to the audit log");
      journal.audit({
        effect: "event",
        plugin,
        capability,
        resource,
        rule: "",
        facts,
        ...provenanceOf(ctx.origin),
      });
    },
    async lastEvent({ capability, resource, facts = {} }) {
      const keep = (entry: AuditEntry): boolean =>
        has(entry, { effect: "event", capability }) &&
        entry.resource.startsWith(resource) &&
        has(entry.facts ?? {}, facts);
      return (await inspecting(() => journal.latest("audit", 1, keep)))[0];
    },
    logs: (query = {}) => inspecting(() => journal.latest("log", bounded(query.limit), isWanted(query))),
    follow: (query = {}) => inspecting(() => journal.follow("log", isWanted(query), ctx.signal)),
    followEvents: () =>
      inspecting(() => journal.follow("audit", ({ effect }: AuditEntry) => effect === "event", ctx.signal)),
    followRefusals: () =>
      inspecting(() => journal.follow("audit", ({ effect }: AuditEntry) => effect === "deny", ctx.signal)),
  };
}

function has(entry: object, wanted: object): boolean {
  return Object.entries(wanted).every(
    ([key, value]) => value === undefined || Reflect.get(entry, key) === value,
  );
}

function isWanted(query: { plugin?: string; level?: LogLevel }): (entry: LogEntry) => boolean {
  return (entry) =>
    (query.plugin ?? entry.plugin) === entry.plugin &&
    LEVELS.indexOf(entry.level) >= LEVELS.indexOf(query.level ?? "debug");
}

function bounded(limit = 100): number {
  return Math.max(1, Math.min(limit, MAX_ENTRIES));
}
