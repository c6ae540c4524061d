import { type Context, type DbService, definePlugin, KernelError } from "agent-kernel/sdk";
import { migrateCommand } from "./command.ts";
import type { Engine } from "./engine.ts";
import { Leases } from "./leases.ts";
import { Migrator } from "./migrator.ts";
import { sqliteEngine } from "./sqlite/engine.ts";
import { checkedJson, checkedName } from "./storable.ts";
import { createStore } from "./store.ts";
import { MIGRATIONS } from "./tables.ts";

interface State {
  url?: string;
  engine: Engine;
  migrator: Migrator;
  leases: Leases;
}

export default definePlugin({
  async activate(ctx): Promise<State> {
    const url = ctx.config.get<string | undefined>("url") || undefined;
    const engine = await (url
      ? (await import("./postgres/engine.ts")).postgresEngine(ctx, url)
      : sqliteEngine(ctx));
    const state = { url, engine, migrator: new Migrator(engine), leases: new Leases(engine) };
    ctx.onClose(() => state.leases.releaseAll().finally(engine.close));
    await state.migrator.apply(ctx.pluginId, MIGRATIONS);
    return state;
  },
  provides: {
    db: dbService,
    store: ({ state, caller }) => createStore(state.engine.handleFor(`store/${caller?.slot}`), caller),
  },
  contributes: {
    commands: [migrateCommand],
    checks: [{ name: "database", run: (_, ctx) => (ctx.state as State).engine.verify() }],
  },
});

function dbService(ctx: Context<State>): DbService {
  const { caller } = ctx;
  const { url, engine, migrator, leases } = ctx.state;
  if (!caller?.trusted) {
    throw new KernelError("CAPABILITY_DENIED", "Only a plugin that runs in process may use the database", {
      plugin: caller?.id,
      hint: "Use ctx.store, or files in ctx.dataDir.",
    });
  }
  const { flush, enableVectors, erase, snapshot, held } = engine;
  const channelNamed = (name: string): string => checkedName("A channel's name", name);
  return {
    flush,
    enableVectors,
    erase,
    snapshot,
    held,
    async connect(migrations, under) {
      await migrator.apply(caller.slot, migrations);
      return engine.handleFor(caller.slot, under) as never;
    },
    server: async () => url,
    ping: () => migrator.assertCurrent(),
    acquire: (name, options) => leases.acquire(name, options?.waitMs ?? 0, ctx.signal),
    release: (lease) => leases.release(lease),
    signalOf: async (lease) => leases.signalOf(lease),
    publish: async (channel, message) =>
      engine.publish(channelNamed(channel), checkedJson("A message", message)),
    subscribe: async (channel) => engine.subscribe(channelNamed(channel), ctx.signal),
  };
}
