// From the inbox to the outbox: one message, acted on once.
import { formatError, type Inbound, KernelError } from "agent-kernel/sdk";
import type { Adapter } from "./adapters.ts";
import { addressOf, type Destination } from "./addresses.ts";
import { gathered } from "./gathering.ts";
import { cleared, type Letter, post } from "./outbox.ts";
import { idOf, originFor, type Standing, standingOf } from "./people.ts";
import { attend } from "./questions.ts";
import type { Received } from "./receiving.ts";
import { obey } from "./slash.ts";
import type { Ctx } from "./state.ts";
import { change, type Database, type Row } from "./tables.ts";
import { fenced } from "./text/dialects.ts";
import { takeTurn } from "./turn.ts";
import { spoken } from "./voice-notes.ts";

/** A message during whose turn the kernel has died this often may well be the cause. */
const MAX_STARTS = 8;

/** A message that is being acted on. `ctx` acts for its sender. */
export interface Exchange {
  ctx: Ctx;
  db: Database;
  adapter: Adapter;
  row: Row;
  received: Received;
  standing: Standing;
  /** Only then may the chat see why something failed, or answer an approval. */
  isOwnerInPrivate: boolean;
  to: Destination;
  /** Also the name of its session. */
  address: string;
}

export interface Reply extends Pick<Letter, "text" | "choices"> {
  /** It answers a voice note. */
  isAloud?: boolean;
}

export async function converse(own: Ctx, db: Database, adapter: Adapter, row: Row): Promise<void> {
  const received = await gathered(db, row);
  const { message } = received;
  const { chat, thread, reply: context } = message;
  const to = { gateway: adapter.fullName, chat, thread, reply: context };
  const standing = await standingOf(own, db, idOf(to.gateway, message), message.from.isBot);
  if (!standing || !message.isForBot)
    return change(db, "gateway_inbox", row.id, { state: "done", body: "{}" });

  await change(db, "gateway_inbox", row.id, { starts: row.starts + 1 });
  const isOwnerInPrivate = standing.role === "owner" && !message.isGroup;
  const over = new AbortController();
  let reply: Reply;
  let exchange: Exchange | undefined;
  try {
    if (row.starts >= MAX_STARTS)
      throw new KernelError("CANCELLED", "The kernel died each time that it worked on it");
    const ctx = own.issue(await originFor(own, adapter, message, standing), over.signal);
    exchange = { ctx, db, adapter, row, received, standing, isOwnerInPrivate, to, address: addressOf(to) };
    const said = await replyTo(exchange);
    reply = { ...said, text: said.text && (await cleared(ctx, to, said.text)) };
  } catch (thrown) {
    const error = KernelError.from(thrown);
    // It is taken up again after the restart, and this try was no fault of its own.
    if (own.signal.aborted) return change(db, "gateway_inbox", row.id, { starts: row.starts });
    received.error = await own.service("secrets").redact(formatError(error));
    own.log.warn(`A message in ${addressOf(to)} was set aside: ${received.error}`);
    reply = noticeOf(message, isOwnerInPrivate ? received.error : error.code);
  } finally {
    over.abort();
  }
  await db.transaction().execute(async (trx) => {
    await post(trx, adapter, { ...reply, to, key: `reply/${row.id}`, edits: received.draft });
    const ending = received.error
      ? ({ state: "aside", body: JSON.stringify(received) } as const)
      : ({ state: "done", body: "{}" } as const);
    await change(trx, "gateway_inbox", row.id, { ...ending, starts: 0 });
  });
  if (!exchange || !reply.isAloud || !reply.text || !adapter.data.hasFiles) return;
  const said = new AbortController();
  await answerAloud({ ...exchange, ctx: own.issue(exchange.ctx.origin, said.signal) }, reply.text).finally(
    () => said.abort(),
  );
}

/** The written answer does not wait for this. A crash meanwhile costs only the sound. */
async function answerAloud(exchange: Exchange, answer: string): Promise<void> {
  const { ctx, db, adapter, row, to } = exchange;
  ctx.state.stations.get(to.gateway)?.wake();
  const letter = await spoken(exchange, answer);
  if (!letter) return;
  const text = letter.text && (await cleared(ctx, to, letter.text));
  await db
    .transaction()
    .execute((trx) => post(trx, adapter, { ...letter, text, to, key: `reply/${row.id}/aloud` }));
}

async function replyTo(exchange: Exchange): Promise<Reply> {
  const { ctx, adapter, to, address, standing, isOwnerInPrivate, received } = exchange;
  const mayApprove = isOwnerInPrivate && !adapter.data.isUnverified;
  await attend(ctx, mayApprove ? to : undefined);
  const { text, isIgnored } = await ctx.hooks.fire("message.received", {
    address,
    user: standing.user,
    text: received.message.text,
  });
  if (isIgnored) return { text: "" };
  // What somebody else wrote, or a tap, is no command of the sender's.
  const isOwnWords = text === received.message.text && !received.message.isForwarded;
  return (isOwnWords ? await obey(exchange) : undefined) ?? takeTurn(exchange, String(text));
}

/** A bot might answer the notice, and fail again. */
function noticeOf({ from }: Inbound, why: string): Reply {
  if (from.isBot) return { text: "" };
  return {
    text: `⚠ That message could not be answered, and is set aside.\n${fenced(why)}`,
    choices: [{ label: "Try again", text: "/retry" }],
  };
}
