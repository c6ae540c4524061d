import { hash, randomInt } from "node:crypto";
import { type Context, KernelError, type PendingAction, type Question } from "agent-kernel/sdk";
import type { Board } from "./board.ts";

const PREFIX = "approved/";
const MAX_APPROVALS = 2000;

/** Gives nothing when nobody answered, so that the refusal names the rule to add. */
export async function askApproval(
  action: PendingAction,
  ctx: Context<Board>,
): Promise<{ allow: boolean } | undefined> {
  const key = keyOf(action);
  if (key && (await ctx.store.get(key).catch(() => undefined))) return { allow: true };
  const choices = [...(key ? ["session"] : []), ...(action.allowance ? ["always"] : [])];
  const { describe } = await import("./action.ts");
  const question: Question = { kind: "approval", title: "Allow this?", detail: describe(action), choices };
  const outcome = await ctx.state.ask(ctx, question, { trace: action.origin.trace });
  if (!outcome.answered) return undefined;
  const { answer } = outcome;
  // The owner has said yes to this one, whether or not that can be remembered.
  await remember(ctx, action, answer, key).catch((thrown) =>
    ctx.log.warn(`An approval was not remembered: ${KernelError.from(thrown).message}`),
  );
  return { allow: answer !== false };
}

/** An approval holds for the same question in the same session. Labels only grow, so the first is the agent's own. */
function keyOf({ origin, plugin, capability, resource, rule }: PendingAction): string | undefined {
  const session = origin.labels.find((label) => label.startsWith("session:"));
  const facts = JSON.stringify([session, origin.principals, plugin, capability, resource, rule]);
  return session && PREFIX + hash("sha256", facts);
}

async function remember(
  ctx: Context,
  { allowance }: PendingAction,
  answer: unknown,
  key?: string,
): Promise<void> {
  if (answer === "session" && key) {
    // Forgetting one costs only a question. The first key would soon always be the newest, as the high ones stay.
    const keys = await ctx.store.keys(PREFIX);
    if (keys.length >= MAX_APPROVALS) await ctx.store.delete(keys[randomInt(keys.length)] as string);
    await ctx.store.set(key, true);
  } else if (answer === "always" && allowance) {
    const config = ctx.service("config");
    const rules = await config.get(["policy", "rules"]);
    if (Array.isArray(rules)) await config.set(["policy", "rules", String(rules.length)], { ...allowance });
    else await config.set(["policy", "rules"], [{ ...allowance }]);
  }
}
