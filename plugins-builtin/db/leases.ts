import { setTimeout as sleep } from "node:timers/promises";
import { KernelError, type Lease } from "agent-kernel/sdk";
import type { Claim, Engine } from "./engine.ts";
import { checkedName } from "./storable.ts";

const RETRY_MS = 25;

/** The leases of this process. */
export class Leases {
  readonly #engine: Engine;
  readonly #held = new Map<string, Claim & { ending: AbortController }>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  async acquire(name: string, waitMs: number, signal: AbortSignal): Promise<Lease | undefined> {
    checkedName("A lease's name", name);
    const deadline = performance.now() + waitMs;
    const ending = new AbortController();
    const onLost = (): void => {
      if (this.#held.get(name)?.ending === ending) this.#held.delete(name);
      ending.abort(new KernelError("CANCELLED", `The lease ${name} has been lost`));
    };
    let claim = await this.#engine.claim(name, onLost);
    while (!claim && performance.now() < deadline) {
      await sleep(RETRY_MS, undefined, { signal });
      claim = await this.#engine.claim(name, onLost);
    }
    if (!claim) return undefined;

    const lease = { name, token: claim.token };
    this.#held.set(name, { ...claim, ending });
    // A caller that has given up never learns of the lease, and so would never release it.
    if (signal.aborted) await this.release(lease);
    return lease;
  }

  signalOf({ name, token }: Lease): AbortSignal {
    const held = this.#held.get(name);
    return held?.token === token ? held.ending.signal : AbortSignal.abort();
  }

  async release({ name, token }: Lease): Promise<void> {
    const held = this.#held.get(name);
    if (held?.token !== token) return;
    this.#held.delete(name);
    // With no reason, each abort would make an error and its stack.
    held.ending.abort("released");
    await held.release();
  }

  async releaseAll(): Promise<void> {
    for (const [name, { token }] of this.#held) await this.release({ name, token });
  }
}
