import { setTimeout as sleep } from "node:timers/promises";
import { KernelError } from "agent-kernel/sdk";
import Sqlite from "better-sqlite3";
import { CompiledQuery, type DatabaseConnection, type QueryResult, SqliteDriver } from "kysely";

const BUSY_SECONDS = 10;
const MAX_STATEMENTS = 200;

/** A synced commit syncs the whole log before it. SQLite skips a commit that writes nothing, hence the version. */
export const FLUSH = CompiledQuery.raw(
  "pragma synchronous = full; pragma fullfsync = on; pragma user_version = 1",
);

/** Kysely's driver, which lends out its one connection in turn, with a connection of ours. */
export class Driver extends SqliteDriver {
  readonly #connection: Connection;

  constructor(database: Sqlite.Database) {
    super({ database });
    this.#connection = new Connection(database);
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    await super.acquireConnection();
    return this.#connection;
  }

  /** A plain `begin` fails for good if another process writes between its first read and its first write. */
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw("begin immediate"));
  }

  /** After a full disk SQLite has rolled back by itself, and a second try would hide that error. */
  override async rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    if (this.#connection.handle.inTransaction) await super.rollbackTransaction(connection);
  }
}

class Connection implements DatabaseConnection {
  readonly handle: Sqlite.Database;
  readonly #statements = new Map<string, Sqlite.Statement>();

  constructor(handle: Sqlite.Database) {
    this.handle = handle;
  }

  executeQuery<Row>(query: CompiledQuery): Promise<QueryResult<Row>> {
    return whenFree(() => (query.sql === FLUSH.sql ? this.#flush() : this.#run<Row>(query)));
  }

  async *streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await this.executeQuery(query);
  }

  #run<Row>({ sql, parameters }: CompiledQuery): QueryResult<Row> {
    if (this.#statements.size >= MAX_STATEMENTS) this.#statements.clear();
    const statement = this.#statements.get(sql) ?? this.handle.prepare(sql);
    this.#statements.set(sql, statement);
    if (statement.reader) return { rows: statement.all(parameters) as Row[] };
    const { changes, lastInsertRowid } = statement.run(parameters);
    return { rows: [], numAffectedRows: BigInt(changes), insertId: BigInt(lastInsertRowid) };
  }

  #flush(): QueryResult<never> {
    try {
      this.handle.exec(FLUSH.sql);
      return { rows: [] };
    } finally {
      this.handle.exec("pragma synchronous = normal");
    }
  }
}

export async function whenFree<T>(work: () => T): Promise<T> {
  const deadline = performance.now() + BUSY_SECONDS * 1000;
  while (performance.now() < deadline) {
    try {
      return work();
    } catch (thrown) {
      if (!(thrown instanceof Sqlite.SqliteError)) throw thrown;
      if (thrown.code.startsWith("SQLITE_CORRUPT")) throw damaged(thrown.message);
      if (!thrown.code.startsWith("SQLITE_BUSY")) throw thrown;
    }
    await sleep(1 + Math.random() * 10);
  }
  throw new KernelError("CONFLICT", `Another process has kept the database locked for ${BUSY_SECONDS} s`, {
    hint: "Close any other program that has kernel.db open, and try again.",
  });
}

export function damaged(how: string): KernelError {
  return new KernelError("IO_FAILED", `The database is damaged: ${how}`, {
    hint: "Stop the kernel. Restore data/db/kernel.db in the home, or move it away to start with no sessions.",
  });
}
