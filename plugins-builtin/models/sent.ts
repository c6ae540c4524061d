import { assertOwner, type Context, sessionOf, userOf } from "agent-kernel/sdk";

/** In bytes, or in characters where a provider sends text. */
const MAX_SIZE = 16_000_000;

export interface SentRequest<Body = string> {
  turn: string;
  session?: string;
  time: number;
  model: string;
  /** As it went to the provider. Its headers, where the key is, are not kept. */
  body: Body;
}

/** The latest requests of the owner's turns, in memory only. */
export class Sent {
  #requests: SentRequest<string | Uint8Array>[] = [];
  #size = 0;

  keep({ origin }: Context, model: string, body: unknown): void {
    const turn = origin.labels.findLast((label) => label.startsWith("turn:"))?.slice("turn:".length);
    if (!turn || userOf(origin) !== "owner") return;
    if (typeof body !== "string" && !(body instanceof Uint8Array)) return;
    this.#requests.push({ turn, session: sessionOf(origin), time: Date.now(), model, body });
    this.#size += body.length;
    while (this.#size > MAX_SIZE) this.#size -= this.#requests.shift()?.body.length ?? 0;
  }

  forget(session: string): void {
    this.#requests = this.#requests.filter((request) => request.session !== session);
    this.#size = this.#requests.reduce((sum, { body }) => sum + body.length, 0);
  }

  async of(ctx: Context, turn: string): Promise<SentRequest[]> {
    assertOwner(ctx.origin, "read requests");
    const { redact } = ctx.service("secrets");
    const found = this.#requests.filter((request) => request.turn === turn);
    return Promise.all(
      found.map(async ({ body, ...rest }) => ({ ...rest, body: await redact(String(Buffer.from(body))) })),
    );
  }
}
