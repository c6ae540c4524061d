import {
  type ActionDetail,
  type AuditEntry,
  type Decision,
  isOwnerInPerson,
  KernelError,
  type Origin,
  type PendingAction,
  principalName,
} from "../../sdk/core/index.ts";
import type { Frame } from "../calls/frame.ts";
import { fire } from "../calls/hooks.ts";
import type { Host } from "../host.ts";
import { grantOf } from "../plugins/grants.ts";
import { mapStrings } from "../state/values.ts";
import { meaningOf, type Resource } from "./capabilities.ts";
import { decide } from "./decide.ts";

/** The longest resource that is left to a question's first line, which is cut short. */
const HEADLINE_LENGTH = 200;

/** Says exactly what an action would do. It is called only if the owner is asked. */
export type Describe = () => ActionDetail | undefined;

/** What the policy says as things stand. Asks nobody and records nothing. */
export function judge(
  host: Host,
  { actor, version, origin }: Frame,
  capability: string,
  resource: Resource,
): Decision {
  const facts = {
    catalogue: host.registry.catalogue,
    rules: host.registry.wiring.rules.for(origin),
    isBuiltin: () => actor.kind === "builtin",
    grantOf(id: string): readonly string[] {
      // While a plugin reloads two versions of it run, and each may do only what it declares itself.
      if (id === actor.id) return grantOf(host, actor, version);
      const plugin = host.registry.plugins.get(id);
      return plugin ? grantOf(host, plugin) : [];
    },
  };
  return decide(facts, actor.id, origin, capability, resource);
}

/**
 * Throws unless the action may go ahead, and gives what the policy said before anyone was asked. A refusal or an
 * effect is in the audit log before it returns.
 */
export async function authorize(
  host: Host,
  frame: Frame,
  capability: string,
  resource: Resource,
  detail?: Describe,
): Promise<Decision> {
  frame.scope.assertOpen();
  const isWiring = host.registry.catalogue.get(capability)?.wiring;
  // Another process may have revoked it a moment ago.
  if (!isWiring || frame.actor.kind !== "builtin") await host.records.load();
  const judged = judge(host, frame, capability, resource);
  const decision =
    judged.effect === "ask" ? await ask(host, frame, capability, resource, judged, detail) : judged;
  if (decision.effect !== "allow") {
    // The callers' promises are linked a tick later, and only then does a stack reach the author's line.
    await Promise.resolve();
    refuse(host, frame, capability, resource.name, decision);
  }
  // Each command inspects the kernel, and would bury what plugins did under the owner's own looking.
  const isOwnLook = capability === "kernel.inspect" && isOwnerInPerson(frame.origin);
  if (!isWiring && !resource.isOwn && !isOwnLook) record(host, frame, capability, resource.name, decision);
  frame.scope.assertOpen();
  return judged;
}

export function refuse(
  host: Host,
  frame: Frame,
  capability: string,
  resource: string,
  decision: Omit<Decision, "effect">,
): never {
  record(host, frame, capability, resource, { ...decision, effect: "deny" });
  const action = host.vault.redact(resource ? `${capability}:${resource}` : capability);
  throw new KernelError("CAPABILITY_DENIED", `${frame.actor.id} was refused ${action}`, {
    plugin: frame.actor.id,
    hint: host.vault.redact([`${decision.rule}.`, decision.remedy].filter(Boolean).join("\n")),
  });
}

function record(
  host: Host,
  { actor, origin }: Frame,
  capability: string,
  resource: string,
  { effect, rule }: Decision,
): void {
  host.journal.audit({
    effect: effect === "allow" ? "allow" : "deny",
    plugin: actor.id,
    capability,
    resource,
    rule,
    ...provenanceOf(origin),
  });
}

export function provenanceOf({
  principals,
  labels,
  trace,
}: Origin): Pick<AuditEntry, "principals" | "labels" | "trace"> {
  return {
    principals: principals.map(principalName),
    trace,
    labels: labels.length > 0 ? [...labels] : undefined,
  };
}

async function ask(
  host: Host,
  frame: Frame,
  capability: string,
  resource: Resource,
  { rule, remedy, allowance }: Decision,
  describe?: Describe,
): Promise<Decision> {
  const redact = host.vault.redactor();
  // A sandboxed plugin gives no detail, so its resource has to say all, and must be shown whole.
  const detail =
    describe?.() ?? (resource.name.length > HEADLINE_LENGTH ? { text: resource.name } : undefined);
  const action: PendingAction = {
    plugin: frame.actor.id,
    capability,
    resource: redact(resource.name),
    origin: frame.origin,
    rule,
    allowance,
    meaning: redact(
      meaningOf(host.registry.catalogue, resource.name ? `${capability}:${resource.name}` : capability),
    ),
    detail: detail && (mapStrings(detail, [], redact) as ActionDetail),
  };
  const answer = await fire(host, host.frame(frame.scope), "policy.ask", action).catch(() => undefined);
  const { allow } = (answer ?? {}) as { allow?: boolean };
  if (allow === undefined) return { effect: "deny", rule: `${rule}, and nobody was there to ask`, remedy };
  return { effect: allow ? "allow" : "deny", rule: `The owner was asked and said ${allow ? "yes" : "no"}` };
}
