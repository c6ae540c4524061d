import path from "node:path";
import { type Context, type DbService, definePlugin, KernelError } from "agent-kernel/sdk";
import { Channels } from "./channels.ts";
import { Leases } from "./leases.ts";
import { Migrator } from "./migrator.ts";
import { enableVectors, erase, flush, openSqlite, snapshot, verify } from "./sqlite.ts";
import { createStore } from "./store.ts";
import { type Database, MIGRATIONS } from "./tables.ts";

interface State {
  db: Database;
  migrator: Migrator;
  leases: Leases;
  channels: Channels;
}

export default definePlugin({
  async activate(ctx): Promise<State> {
    if (ctx.config.get("url")) {
      throw new KernelError("CONFIG_INVALID", "db.url is set, but only SQLite is supported in this version", {
        hint: "Run: kernel config unset db.url",
      });
    }
    const db = await openSqlite(path.join(ctx.dataDir, "kernel.db"));
    const state = { db, migrator: new Migrator(db), leases: new Leases(db, ctx), channels: new Channels(db) };
    ctx.onClose(() => state.leases.releaseAll().finally(() => db.destroy()));
    await state.migrator.apply(ctx.pluginId, MIGRATIONS);
    return state;
  },
  provides: {
    db: dbService,
    store: (ctx) => createStore(ctx.state.db, ctx.caller),
  },
  contributes: {
    checks: [{ name: "database", run: (_, ctx) => verify((ctx.state as State).db) }],
  },
});

function dbService(ctx: Context<State>): DbService {
  const { caller } = ctx;
  const { db, migrator, leases, channels } = ctx.state;
  if (!caller?.trusted) {
    throw new KernelError("CAPABILITY_DENIED", "Only a plugin that runs in process may use the database", {
      plugin: caller?.id,
      hint: "Use ctx.store, or files in ctx.dataDir.",
    });
  }
  return {
    connect: (migrations) => migrator.apply(caller.slot, migrations),
    flush: () => flush(db),
    enableVectors: () => enableVectors(db),
    erase: () => erase(db),
    snapshot: (file) => snapshot(db, file),
    acquire: (name, options) => leases.acquire(name, options?.waitMs ?? 0, ctx.signal),
    release: (lease) => leases.release(lease),
    publish: (channel, message) => channels.publish(channel, message),
    subscribe: (channel) => channels.subscribe(channel, ctx.signal),
  };
}
