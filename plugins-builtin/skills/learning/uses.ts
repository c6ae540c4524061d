import type { Context } from "agent-kernel/sdk";

interface Uses {
  count: number;
  lastUsed?: number;
}

export async function usesOf({ store }: Context, name: string): Promise<Uses> {
  return (await store.get<Uses>(`uses/${name}`).catch(() => undefined)) ?? { count: 0 };
}

/** With no database, skills still work. */
export async function countUse(ctx: Context, name: string): Promise<void> {
  const { count } = await usesOf(ctx, name);
  await ctx.store.set(`uses/${name}`, { count: count + 1, lastUsed: Date.now() }).catch(() => {});
}
