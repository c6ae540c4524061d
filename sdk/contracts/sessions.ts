import { type Context, didYouMean, type Json, KernelError } from "../core/index.ts";
import type { Message } from "./models.ts";

declare module "../core/wiring.ts" {
  interface Services {
    sessions: SessionsService;
  }
  interface Hooks {
    "session.started": { payload: Session; result: undefined };
    "session.deleted": { payload: Session; result: undefined };
    "session.ended": { payload: Session; result: undefined };
  }
}

/** A conversation: an append-only log that belongs to one user and one agent. */
export interface Session {
  id: string;
  /** Unique for its user. The id, if it was given none. */
  name: string;
  user: string;
  agent: string;
  createdAt: number;
  /** When it was last locked, as it is for each turn. */
  activeAt?: number;
  title?: string;
  /** The id of the session that it was forked from, or for which it is a sub-agent's. */
  parent?: string;
  isDelegated?: boolean;
}

/** What a plugin keeps in a session's log, such as a summary. No model sees it as it is. */
export interface Note {
  role: "note";
  /** Starts with the plugin's id and a dot. */
  kind: string;
  data: Json;
}

/** One item of a session's log. */
export type Entry = Message | Note;

/** Something for the turn that is running. With no text, it asks the turn to stop. */
export interface Mail {
  id: string;
  text?: string;
}

/** The right to append to a session. A newer one makes it void. */
export interface SessionLock {
  session: string;
  token: number;
}

/** Stores conversations. A call sees only the sessions of the user who started it. */
export interface SessionsService {
  /** The session with this name, made if there is none. With no name, always a new one. */
  open(options?: {
    name?: string;
    agent?: string;
    delegatedBy?: string;
    isBackground?: boolean;
  }): Promise<Session>;
  /** The session with this name, if there is one. With no name, the one used last that is no sub-agent's. */
  find(name?: string): Promise<Session | undefined>;
  /** Newest first. */
  list(): Promise<Session[]>;
  /** The log in order. An entry that cannot be read is logged and skipped. */
  read(id: string): Promise<Entry[]>;
  /** Waits until no other turn, in any process, holds the session. Throws `CONFLICT` after a minute. */
  lock(id: string): Promise<SessionLock>;
  unlock(lock: SessionLock): Promise<void>;
  /** With `durable`, it returns only once the entries would survive a power cut. */
  append(lock: SessionLock, entries: Entry[], options?: { durable?: boolean }): Promise<void>;
  /** From now on, `read` gives the first `length` entries that it gave, then `entries`. The rest stay on disk. */
  rewind(lock: SessionLock, length: number, entries?: Entry[]): Promise<void>;
  /** Sends to the turn that holds the session with this name, and gives whether one has taken it. */
  post(name: string, mail: Omit<Mail, "id">): Promise<boolean>;
  /** What has been posted to the holder of this lock, oldest first. */
  mail(lock: SessionLock): Promise<Mail[]>;
  /** Marks mail as taken. */
  settle(lock: SessionLock, ids: string[]): Promise<void>;
  /** Closes the session for good and frees its name. Its messages stay readable. */
  end(id: string): Promise<void>;
}

/** The session that a person means: by its name, by the start of its id if it has no name, or else the one used last. */
export async function existingSession(ctx: Context, name?: string): Promise<Session> {
  const sessions = ctx.service("sessions");
  const found = await sessions.find(name);
  if (found) return found;
  if (name === undefined)
    throw new KernelError("NOT_FOUND", "There is no session yet", {
      hint: 'To start one: kernel run "Hello"',
    });
  const all = await sessions.list();
  const [only, another] = all.filter((each) => each.name === each.id && each.id.startsWith(name));
  if (only && !another) return only;
  const names = all.map((each) => each.name);
  if (names.includes(name))
    throw new KernelError(
      "NOT_FOUND",
      `The session ${name} has ended, and no other has begun under its name`,
    );
  const hint = didYouMean(name, names) ?? "To see them: kernel session list";
  throw new KernelError("NOT_FOUND", `There is no session ${name}`, { hint });
}
