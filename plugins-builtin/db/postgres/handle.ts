// Kysely over a link. A plugin's transactions run one at a time, as on SQLite, so its code needs no second reading.
import { KernelError, type Lease } from "agent-kernel/sdk";
import {
  type CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  type QueryResult,
} from "kysely";
import type { Database } from "../tables.ts";
import { type Client, escapeLiteral, type Link } from "./link.ts";

/** Shared by all handles of one process. */
export interface Server {
  link(): Promise<Link>;
  /** By owner, the last transaction in line. They wait here, where they hold no connection. */
  lines: Map<string, Promise<void>>;
}

export function handleOf(server: Server, owner: string, under?: Lease): Database {
  const driver: Driver = {
    acquireConnection: async () => new Connection(server, owner, under),
    beginTransaction: (connection) => (connection as Connection).begin(),
    commitTransaction: (connection) => (connection as Connection).commit(),
    rollbackTransaction: (connection) => (connection as Connection).rollBack(),
    async init() {},
    async releaseConnection() {},
    async destroy() {},
  };
  return new Kysely({
    dialect: {
      createDriver: () => driver,
      createAdapter: () => new PostgresAdapter(),
      createQueryCompiler: () => new PostgresQueryCompiler(),
      createIntrospector: (db) => new PostgresIntrospector(db),
    },
  });
}

interface Borrowed {
  link: Link;
  client: Client;
  giveBack(): void;
}

/** It has a real connection only for a statement or a transaction. */
class Connection implements DatabaseConnection {
  readonly #server: Server;
  readonly #owner: string;
  readonly #under?: Lease;
  #transaction?: Borrowed;

  constructor(server: Server, owner: string, under?: Lease) {
    this.#server = server;
    this.#owner = owner;
    this.#under = under;
  }

  async executeQuery<Row>(query: CompiledQuery): Promise<QueryResult<Row>> {
    if (this.#transaction) return run(this.#transaction, query);
    if (!this.#under || query.query.kind === "SelectQueryNode") {
      const borrowed = await this.#borrow();
      return run<Row>(borrowed, query).finally(borrowed.giveBack);
    }
    await this.begin();
    try {
      const result = await this.executeQuery<Row>(query);
      await this.commit();
      return result;
    } finally {
      await this.rollBack();
    }
  }

  async *streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await this.executeQuery(query);
  }

  /** The lease's row is shared until the commit, so a successor's token comes either before all of it or after. */
  async begin(): Promise<void> {
    const [{ lines }, under] = [this.#server, this.#under];
    const ahead = lines.get(this.#owner);
    let leave = (): void => {};
    lines.set(
      this.#owner,
      new Promise((resolve) => {
        leave = resolve;
      }),
    );
    await ahead;
    try {
      const { link, client, giveBack } = await this.#borrow();
      this.#transaction = {
        link,
        client,
        giveBack() {
          giveBack();
          leave();
        },
      };
      await link.query(
        client,
        `begin; select pg_advisory_xact_lock(0, hashtext(${escapeLiteral(this.#owner)}))`,
      );
      const fence = "select from db_leases where name = $1 and token = $2 for share";
      if (under && !(await link.query(client, fence, [under.name, under.token])).rowCount)
        throw new KernelError("CANCELLED", `The lease ${under.name} has passed to another`);
    } catch (thrown) {
      await this.rollBack();
      leave();
      throw thrown;
    }
  }

  async commit(): Promise<void> {
    // After a statement has failed, even one whose error was caught, a commit only rolls back.
    if ((await this.#end("commit")) !== "COMMIT")
      throw new KernelError("IO_FAILED", "A statement failed, so its transaction was rolled back");
  }

  /** A failure here would hide the one that led to it. */
  async rollBack(): Promise<void> {
    await this.#end("rollback").catch(() => {});
  }

  async #end(statement: string): Promise<string | undefined> {
    const open = this.#transaction;
    this.#transaction = undefined;
    return (await open?.link.query(open.client, statement).finally(open.giveBack))?.command;
  }

  async #borrow(): Promise<Borrowed> {
    const link = await this.#server.link();
    const client = await link.borrow();
    return { link, client, giveBack: () => client.release(link.signal.aborted) };
  }
}

async function run<Row>(
  { link, client }: Borrowed,
  { sql, parameters }: CompiledQuery,
): Promise<QueryResult<Row>> {
  const { rows = [], rowCount } = await link.query(client, sql, parameters);
  return { rows: rows as Row[], numAffectedRows: BigInt(rowCount ?? 0) };
}
