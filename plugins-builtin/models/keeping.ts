import { randomInt } from "node:crypto";
import { type Json, KernelError } from "agent-kernel/sdk";
import type { Call } from "./state.ts";

/** One kind of thing in this plugin's store that could be asked for again, and how many of them are kept. */
export interface Shelf {
  prefix: string;
  most: number;
}

/** A full shelf loses one at random. It never throws: what was to be kept has been paid for, and is still of use. */
export async function keep(ctx: Call, { prefix, most }: Shelf, key: string, value: Json): Promise<void> {
  const { store, log } = ctx.state.own;
  try {
    const keys = await store.keys(prefix);
    while (keys.length >= most)
      for (const old of keys.splice(randomInt(keys.length), 1)) await store.delete(old);
    await store.set(key, value);
  } catch (thrown) {
    log.warn(`A model's reply was not kept: ${KernelError.from(thrown).message}`);
  }
}
