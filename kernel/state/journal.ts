import fs from "node:fs";
import path from "node:path";
import type { Logger } from "pino";
import type { AuditEntry, LogLevel } from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { SECRET_KEY } from "./config.ts";
import { attempt, removeOlderThan, sizeOf } from "./disk.ts";
import { followLines, latestLines } from "./json-lines.ts";
import { REDACTED } from "./vault.ts";

const MAX_TEXT = 16 * 1024;
const MAX_AUDIT_TEXT = 1024;
/** Being refused costs a plugin nothing, and must not be a way to fill the disk. */
const MAX_REFUSALS_A_MINUTE = 300;
const MAX_LOG_FILE_BYTES = 100 * 1024 * 1024;

export const LEVELS: LogLevel[] = ["debug", "info", "warn", "error"];

type Book = "log" | "audit";

/** The log and the audit log: JSON lines, a file a day, shared by every process of the home. */
export class Journal {
  readonly #host: Host;
  readonly #open = new Map<Book, { day: string; fd: number; bytes: number }>();
  #logger?: Promise<Logger>;
  #refusals = { minute: 0, byPlugin: new Map<string, number>() };
  #closed = false;

  constructor(host: Host) {
    this.#host = host;
  }

  log(level: LogLevel, plugin: string, message: string, details?: unknown): void {
    if (LEVELS.indexOf(level) < LEVELS.indexOf(this.#host.config.own.log.level)) return;
    const entry = { time: new Date().toISOString(), plugin, details: attempt(() => this.#plain(details)) };
    const text = this.#fitter()(message);
    // A full disk must not turn logging into a failure of whatever was being logged.
    this.#load()
      .then((logger) => logger[level](entry, text))
      .catch(() => {});
  }

  /** Throws if the entry cannot be written, so that nothing is done off the record. */
  audit(entry: Omit<AuditEntry, "time">): void {
    const count = entry.effect === "deny" ? this.#countRefusal(entry.plugin) : 0;
    if (count > MAX_REFUSALS_A_MINUTE) return;
    const note =
      count === MAX_REFUSALS_A_MINUTE ? "Its further refusals in this minute are not recorded. " : "";
    const fit = this.#fitter(MAX_AUDIT_TEXT);
    const [capability, resource, rule] = [entry.capability, entry.resource, note + entry.rule].map(fit);
    const time = new Date().toISOString();
    const line = { time, ...entry, capability, resource, rule, labels: entry.labels?.map(fit) };
    this.#write("audit", `${JSON.stringify(line)}\n`, time);
  }

  /** The last entries that pass `keep`, oldest first. */
  async latest<Entry extends { time: string }>(
    book: Book,
    limit: number,
    keep: (entry: Entry) => boolean,
    since = "",
  ): Promise<Entry[]> {
    await this.#logger;
    return latestLines(path.join(this.#host.home.logs, book), limit, keep, since);
  }

  /** The entries that any process writes from now on. */
  follow<Entry>(book: Book, keep: (entry: Entry) => boolean, signal: AbortSignal): AsyncIterable<Entry> {
    return followLines(() => this.#fileOf(book), keep, signal);
  }

  async close(): Promise<void> {
    await this.#logger;
    this.#closed = true;
    for (const { fd } of this.#open.values()) fs.closeSync(fd);
  }

  #countRefusal(plugin: string): number {
    const minute = Math.floor(Date.now() / 60_000);
    if (minute !== this.#refusals.minute) this.#refusals = { minute, byPlugin: new Map() };
    const count = (this.#refusals.byPlugin.get(plugin) ?? 0) + 1;
    this.#refusals.byPlugin.set(plugin, count);
    return count;
  }

  #load(): Promise<Logger> {
    this.#logger ??= import("pino").then(({ default: pino }) =>
      pino(
        {
          base: null,
          level: "debug",
          messageKey: "message",
          // An entry has the time of its call, which may be before pino has loaded.
          timestamp: false,
          formatters: { level: (level) => ({ level }) },
        },
        // Pino's own destination would add exit handlers to the process.
        { write: (line) => this.#write("log", line) },
      ),
    );
    return this.#logger;
  }

  #write(book: Book, line: string, time?: string): void {
    if (this.#closed) return;
    const day = dayOf(time);
    let current = this.#open.get(book);
    if (current?.day !== day) {
      const file = this.#fileOf(book, day);
      const { days, auditDays } = this.#host.config.own.log;
      fs.mkdirSync(path.dirname(file), { recursive: true });
      removeOlderThan(book === "log" ? days : auditDays, path.dirname(file));
      const fd = fs.openSync(file, "a", 0o600);
      if (current) fs.closeSync(current.fd);
      current = { day, fd, bytes: sizeOf(file) };
      this.#open.set(book, current);
    }
    if (book === "audit" || current.bytes < MAX_LOG_FILE_BYTES)
      current.bytes += fs.writeSync(current.fd, line);
  }

  #fileOf(book: Book, day = dayOf()): string {
    return path.join(this.#host.home.logs, book, `${day}.jsonl`);
  }

  /** Redacts before cutting, so that no half of a secret is left. */
  #fitter(most = MAX_TEXT): (text: string) => string {
    const redact = this.#host.vault.redactor();
    return (text) => {
      const safe = redact(String(text));
      return safe.length > most ? `${safe.slice(0, most)}…` : safe;
    };
  }

  #plain(details: unknown): unknown {
    if (details === undefined) return undefined;
    const json = JSON.stringify(details, (key, value) => {
      if (typeof value === "string" && SECRET_KEY.test(key)) return REDACTED;
      return value instanceof Error ? { message: value.message, stack: value.stack } : value;
    });
    const text = this.#fitter()(json);
    return attempt(() => JSON.parse(text)) ?? text;
  }
}

function dayOf(time = new Date().toISOString()): string {
  return time.slice(0, 10);
}
