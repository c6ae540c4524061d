import { type Context, type Delivery, defineGateway, definePlugin, KernelError } from "agent-kernel/sdk";

const API = "https://chat.example.org";

interface Post {
  id: number;
  room: string;
  user: string;
  text: string;
}

/** The kernel puts the token in. This code never sees it. */
function request(ctx: Context, path: string, body?: object): Promise<Response> {
  return ctx.network.fetch(API + path, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${ctx.secrets.ref("token")}`, "content-type": "application/json" },
    body: body && JSON.stringify(body),
  });
}

const gateway = defineGateway({
  name: "",
  dialect: "plain",
  maxLength: 2000,

  // One poll. The kernel stores the messages with the cursor, and then calls this again.
  async *listen({ cursor = 0 }, ctx) {
    const response = await request(ctx, `/posts?after=${Number(cursor)}&wait=30`);
    if (!response.ok) throw new KernelError("NETWORK_FAILED", `The chat server answered ${response.status}`);
    const posts = (await response.json()) as Post[];
    yield {
      messages: posts.map(({ id, room, user, text }) => ({
        id: String(id),
        chat: room,
        from: { id: user },
        text,
      })),
      cursor: posts.at(-1)?.id ?? cursor,
    };
  },

  async send({ chat, text, key }, ctx): Promise<Delivery> {
    const { ok, status, headers } = await request(ctx, "/posts", { room: chat, text, key });
    if (ok) return {};
    if (status === 429) return { retryAfterSeconds: Number(headers.get("retry-after")) };
    // After INVALID_INPUT the message is set aside. After any other error it is tried again.
    throw new KernelError(
      status === 400 ? "INVALID_INPUT" : "NETWORK_FAILED",
      `The chat server answered ${status}`,
    );
  },
});

export default definePlugin({ contributes: { gateways: [gateway] } });
