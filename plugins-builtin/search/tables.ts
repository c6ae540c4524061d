import { hash } from "node:crypto";
import { type Context, KernelError, type Migration } from "agent-kernel/sdk";
import { type Kysely, type RawBuilder, sql } from "kysely";

/** An id is a passage's time in milliseconds times this, and a count. So the newest have the highest. */
export const IDS_A_MILLISECOND = 1024;

/** `space`, `source` and `kind` are tags. `body` is the passage and its source's name, as JSON. */
export interface Tables {
  search_passages: { id: number; space: string; source: string; kind: string; body: string };
  search_sources: { source: string; space: string; body: string };
  search_vectors: { id: number; space: string; model: string; vector: Buffer };
}

/** One caller's part of the database. */
export interface Index {
  ctx: Context;
  db: Kysely<Tables>;
  /** Its own FTS5 table, so that how common a word is in a million messages costs a search of memory nothing. */
  words: RawBuilder<unknown>;
  /** A word that stands for a name, in SQL and in FTS5 alike. It ends in a digit, which stemming leaves alone. */
  tag(...names: string[]): string;
}

const MIGRATIONS: Migration[] = [
  async (db) => {
    for (const statement of [
      sql`create table search_passages (id integer primary key, space text not null, source text not null, kind text not null, body text not null)`,
      sql`create index search_passages_by_source on search_passages (source)`,
      sql`create table search_sources (source text primary key, space text not null, body text not null)`,
      sql`create index search_sources_by_space on search_sources (space)`,
      sql`create table search_vectors (id integer primary key references search_passages on delete cascade, space text not null, model text not null, vector blob not null)`,
      sql`create index search_vectors_by_space on search_vectors (space, model)`,
    ])
      await statement.execute(db);
  },
];

export async function open(ctx: Context<Set<string>>): Promise<Index> {
  const { caller, state: known } = ctx;
  if (!caller?.trusted)
    throw new KernelError("CAPABILITY_DENIED", "Only a plugin that runs in process may keep an index");
  const db = await ctx.service("db").connect<Tables>(MIGRATIONS);
  const words = sql.id(`search_words_${caller.slot}`);
  if (!known.has(caller.slot)) {
    await db.transaction().execute(async (trx) => {
      const name = `search_words_${caller.slot}`;
      if ((await sql`select 1 from sqlite_master where name = ${name}`.execute(trx)).rows.length > 0) return;
      const tokenizer = sql.lit(
        "porter unicode61 remove_diacritics 2 categories 'L* N* M* So' tokenchars '+#'",
      );
      await sql`create virtual table ${words} using fts5(terms, tags, tokenize = ${tokenizer})`.execute(trx);
      await sql`insert into ${words} (${words}, rank) values ('secure-delete', 1)`.execute(trx);
    });
    known.add(caller.slot);
  }
  return {
    ctx,
    db,
    words,
    tag: (...names) => `${hash("sha256", JSON.stringify([caller.slot, ...names])).slice(0, 20)}0`,
  };
}
