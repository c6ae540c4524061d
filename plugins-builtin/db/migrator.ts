import { KernelError, type Migration } from "agent-kernel/sdk";
import type { Kysely } from "kysely";
import type { Engine } from "./engine.ts";
import type { Database } from "./tables.ts";

/** Keeps each owner's tables at the version that its code expects. */
export class Migrator {
  readonly #engine: Engine;
  readonly #applied = new Map<string, number>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  async apply(owner: string, migrations: readonly Migration[]): Promise<void> {
    if (this.#applied.get(owner) === migrations.length) return;
    // The count is read in the owner's transaction, so of two processes that start together only one migrates.
    await this.#engine
      .handleFor(owner)
      .transaction()
      .execute((db) => migrate(this.#engine, db, owner, migrations));
    this.#applied.set(owner, migrations.length);
  }

  /** Throws if a newer process has migrated since this one began. */
  async assertCurrent(): Promise<void> {
    const rows = await this.#engine.handleFor("db").selectFrom("db_migrations").selectAll().execute();
    for (const { owner, applied } of rows) assertKnown(owner, applied, this.#applied.get(owner) ?? applied);
  }
}

function assertKnown(owner: string, applied: number, known: number): void {
  if (applied <= known) return;
  throw new KernelError(
    "CONFLICT",
    `The database is newer than ${owner}: it has had ${applied} migrations, and this code knows ${known}`,
    { plugin: owner, hint: "Go back to the newer version, or restore a backup from before the update." },
  );
}

async function migrate(
  engine: Engine,
  db: Database,
  owner: string,
  migrations: readonly Migration[],
): Promise<void> {
  await db.schema
    .createTable("db_migrations")
    .ifNotExists()
    .addColumn("owner", "text", (column) => column.primaryKey())
    .addColumn("applied", "integer", (column) => column.notNull())
    .execute();
  const row = await db.selectFrom("db_migrations").selectAll().where("owner", "=", owner).executeTakeFirst();
  const applied = row?.applied ?? 0;
  if (applied === migrations.length) return;
  assertKnown(owner, applied, migrations.length);
  if (applied > 0) await engine.beforeMigrating?.();
  for (const migration of migrations.slice(applied)) await migration(db as unknown as Kysely<unknown>);
  await db
    .insertInto("db_migrations")
    .values({ owner, applied: migrations.length })
    .onConflict((conflict) => conflict.column("owner").doUpdateSet({ applied: migrations.length }))
    .execute();
}
