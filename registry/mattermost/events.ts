import { type Arrival, type Context, type Json, KernelError, objectIn } from "agent-kernel/sdk";
import { addressOf, failureOf, get } from "./client.ts";
import { type Bot, messagesOf, type Post } from "./posts.ts";

const TICK_MS = 30_000;
const PAGE = 200;
const MAX_PAGES = 5;

interface Channel {
  id: string;
  type: string;
  last_post_at: number;
}

interface Event {
  event: string;
  /** `post` is JSON in its turn. */
  data: { post: string; channel_type: string; sender_name?: string };
}

/** The cursor is the time of the latest post, by the server's clock. */
export async function* listen({ cursor }: { cursor?: Json }, ctx: Context): AsyncIterable<Arrival> {
  const reply = await get<Bot & { message: string }>(ctx, ["users", "me"]);
  if (!reply.ok || !reply.json.username) throw failureOf(reply);
  const bot = reply.json as Bot;
  const { messages } = await ctx.network.socket({ ...addressOf(ctx, "websocket"), tickMs: TICK_MS });
  let isGreeted = false;
  for await (const text of messages) {
    const { event, data } = objectIn<Event>(String(text) || "{}");
    if (event === "hello") {
      // From here on posts wait in the socket, so none falls between the two.
      isGreeted = true;
      yield* catchUp(ctx, bot, typeof cursor === "number" ? cursor : undefined);
    } else if (event === "posted" && data) {
      const post = objectIn(data.post) as Post;
      yield { messages: messagesOf(post, data.channel_type, bot, data.sender_name), cursor: post.create_at };
    } else if (isGreeted) yield {};
    else if (!text) break;
  }
  if (!isGreeted)
    throw new KernelError("NETWORK_FAILED", "Mattermost did not accept the token on its WebSocket", {
      hint: "A proxy in front of it must pass on the header Authorization.",
    });
}

/** The cursor moves only once every channel is read. The first time, what was said before is left alone. */
async function* catchUp(ctx: Context, bot: Bot, since?: number): AsyncIterable<Arrival> {
  const reply = await get<object>(ctx, ["users", "me", "channels"]);
  // A bot that is in no channel may get a 404.
  if (!reply.ok && reply.status !== 404) throw failureOf(reply);
  const channels: Channel[] = Array.isArray(reply.json) ? reply.json : [];
  let latest = since ?? bot.create_at;
  for (const { id, type, last_post_at } of channels) {
    latest = Math.max(latest, last_post_at);
    if (since === undefined || last_post_at <= since) continue;
    const posts = await postsSince(ctx, id, since);
    yield { messages: posts.flatMap((post) => messagesOf(post, type, bot)) };
  }
  yield { cursor: latest };
}

/** Oldest first. The API's own `since` is not used, as it may leave holes. */
async function postsSince(ctx: Context, channel: string, since: number): Promise<Post[]> {
  const found: Post[] = [];
  for (let page = 0; page < MAX_PAGES; page++) {
    const reply = await get<{ order: string[]; posts: Record<string, Post>; message: string }>(
      ctx,
      ["channels", channel, "posts"],
      { page, per_page: PAGE, skipFetchThreads: true },
    );
    // A channel that the bot may no longer read must not hold up the rest.
    if (reply.status === 403 || reply.status === 404) break;
    if (!reply.ok) throw failureOf(reply);
    const { order = [], posts = {} } = reply.json;
    const fresh = order.flatMap((id) => posts[id] ?? []).filter(({ create_at }) => create_at > since);
    found.push(...fresh);
    if (fresh.length < PAGE) break;
  }
  if (found.length === PAGE * MAX_PAGES)
    ctx.log.warn(`Only the latest ${found.length} posts that were missed in ${channel} are read`);
  return found.reverse();
}
