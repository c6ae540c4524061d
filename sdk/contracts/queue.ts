import type { Awaitable, Context, Json } from "../core/index.ts";

declare module "../core/wiring.ts" {
  interface Services {
    queue: QueueService;
  }
  interface Points {
    jobs: JobHandler;
  }
}

/** Work that can be queued. It runs at least once, so it must do no harm if it runs again. */
export interface JobHandler<Payload = never, State = unknown> {
  name: string;
  /** How long one try may take: 15 minutes by default. */
  timeoutSeconds?: number;
  /** `ctx` acts for the origin that added the job, and for the job. To be tried again, throw. */
  run(payload: Payload, ctx: Context<State>): Awaitable<unknown>;
}

/** A job to add. */
export interface NewJob {
  /** The name of one of the caller's own handlers. */
  handler: string;
  payload?: Json;
  /** When it is due, in milliseconds since 1970. At once by default. */
  runAt?: number;
  /** The caller's jobs with one key run one at a time, in the order that they were first due, retries included. */
  key?: string;
  /** If one of the caller's jobs with this name has yet to start, it stands for this one too. */
  unique?: string;
  /** After so many tries it is a dead letter: 5 by default. The waits between them double from 2 s to an hour. */
  maxAttempts?: number;
}

/** A job that has not yet succeeded. One that has is gone. */
export interface Job {
  id: string;
  /** The handler's full name. */
  handler: string;
  state: "waiting" | "running" | "dead";
  runAt: number;
  attempts: number;
  maxAttempts: number;
  /** Why its last try failed. */
  error?: string;
}

/** Jobs that survive a crash. They run while the kernel serves. Only the owner in person sees another caller's. */
export interface QueueService {
  /** Gives its id, once it would survive a power cut. */
  add(job: NewJob): Promise<string>;
  /** The first 1,000, in the order that they are due. */
  list(state?: Job["state"]): Promise<Job[]>;
  /** Makes a job that is waiting or dead due now, with all its tries. */
  retry(id: string): Promise<void>;
  /** Removes a job. One that is running, in any process, is cancelled within a second. */
  cancel(id: string): Promise<void>;
  /** For the owner in person. Runs jobs here until none is due, and gives how their tries went. */
  work(): Promise<{ done: number; failed: number }>;
}
