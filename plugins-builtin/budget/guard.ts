import {
  type Context,
  KernelError,
  type ModelCallEnd,
  type ModelCallStart,
  type Origin,
} from "agent-kernel/sdk";
import { accountsOf, capsOn, dayOf, ownCapsOf, spenderOf } from "./caps.ts";
import { costOf } from "./cost.ts";
import type { State } from "./state.ts";
import { unpriced } from "./wording.ts";

const RECHECK_MS = 1000;

const isJob = ({ principals }: Origin): boolean => principals.some(({ kind }) => kind === "job");

/** Reserves for a call that is under a cap, and limits its reply to what was reserved. */
export async function admit(call: ModelCallStart, ctx: Context<State>): Promise<ModelCallStart | undefined> {
  const { origin, state } = ctx;
  const time = Date.now();
  if (Math.abs(time - state.soundAt) >= RECHECK_MS) await assertSound(state, time);
  if (!state.isCapped && !isJob(origin)) return undefined;

  const spender = spenderOf(origin);
  const accounts = accountsOf(spender, dayOf(time));
  const caps = [
    ...accounts.flatMap((account) => capsOn(account, state.settings)),
    ...ownCapsOf(origin, accounts),
  ];
  if (caps.length === 0) return undefined;
  const inDollars = caps.find(({ unit }) => unit === "usd");
  if (inDollars && !call.price) throw unpriced(call.model, inDollars);

  const allowance = await state.books.reserve({ call, origin, time }, caps, ctx.signal);
  const isLimited = allowance.maxOutputTokens !== call.maxOutputTokens;
  if (spender.turns.length > 0) state.turns.limited(origin, isLimited ? allowance : undefined);
  // On the payload itself, where it holds whatever later taps return.
  call.maxOutputTokens = allowance.maxOutputTokens;
  return { ...call };
}

/** Under a cap, others may be waiting for what the call gives back. With none, nothing is in a hurry. */
export async function record(call: ModelCallEnd, ctx: Context<State>): Promise<void> {
  const { origin, state } = ctx;
  state.books.note({ call, origin, time: Date.now() });
  if (state.isCapped || isJob(origin)) await state.books.write();
  const { model, usage, price, startedAt = Date.now() } = call;
  const facts = {
    startedAt,
    ms: Date.now() - startedAt,
    ...(usage && { input: usage.input, output: usage.output }),
    ...(usage && price && { usd: costOf(usage, price) }),
  };
  await ctx.service("audit").report({ capability: "model.called", resource: model, facts });
}

/** A running plugin keeps its last good section, which would leave a newly misspelt cap without effect. */
async function assertSound(state: State, time: number): Promise<void> {
  const { own } = state;
  const { error } = await own.service("plugins").info(own.pluginId);
  if (error?.code === "CONFIG_INVALID") throw KernelError.from(error);
  state.soundAt = time;
}
