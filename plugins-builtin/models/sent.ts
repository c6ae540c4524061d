import { assertOwner, type Context, sessionOf, userOf } from "agent-kernel/sdk";

/** In bytes, or in characters where a provider sends text. */
const MAX_SIZE = 16_000_000;
/** By size alone, a server with short conversations would go on growing for hours. */
const MAX_TURNS = 30;

export interface SentRequest<Body = string> {
  turn: string;
  session?: string;
  time: number;
  model: string;
  /** As it went to the provider. Its headers, where the key is, are not kept. */
  body: Body;
}

type Kept = SentRequest<string | Uint8Array>;

/** The latest requests of the owner's turns, in memory only. */
export class Sent {
  /** The turn that sent last is last. */
  readonly #byTurn = new Map<string, Kept[]>();
  #size = 0;

  keep({ origin }: Context, model: string, body: unknown): void {
    const turn = origin.labels.findLast((label) => label.startsWith("turn:"))?.slice("turn:".length);
    if (!turn || userOf(origin) !== "owner") return;
    if (typeof body !== "string" && !(body instanceof Uint8Array)) return;
    const requests = this.#byTurn.get(turn) ?? [];
    requests.push({ turn, session: sessionOf(origin), time: Date.now(), model, body });
    this.#size += body.length;
    this.#byTurn.delete(turn);
    this.#byTurn.set(turn, requests);
    for (const oldest of this.#byTurn.keys()) {
      if (this.#byTurn.size <= MAX_TURNS && this.#size <= MAX_SIZE) break;
      this.#drop(oldest, () => this.#byTurn.size > MAX_TURNS || this.#size > MAX_SIZE);
    }
  }

  forget(session: string): void {
    for (const turn of this.#byTurn.keys()) this.#drop(turn, (request) => request.session === session);
  }

  async of(ctx: Context, turn: string): Promise<SentRequest[]> {
    assertOwner(ctx.origin, "read requests");
    const { redact } = ctx.service("secrets");
    const found = this.#byTurn.get(turn) ?? [];
    return Promise.all(
      found.map(async ({ body, ...rest }) => ({ ...rest, body: await redact(String(Buffer.from(body))) })),
    );
  }

  #drop(turn: string, isUnwanted: (request: Kept) => boolean): void {
    const kept: Kept[] = [];
    for (const request of this.#byTurn.get(turn) ?? []) {
      if (isUnwanted(request)) this.#size -= request.body.length;
      else kept.push(request);
    }
    if (kept.length > 0) this.#byTurn.set(turn, kept);
    else this.#byTurn.delete(turn);
  }
}
