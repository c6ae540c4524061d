import type { Awaitable, Context } from "../core/index.ts";

declare module "../core/wiring.ts" {
  interface Points {
    checks: Check;
  }
}

/** Something that is not as it should be, and what to do about it. */
export interface Fault {
  message: string;
  fix: string;
  /** Whether things work in spite of it. */
  isWarning?: boolean;
}

/** One thing that `kernel doctor` looks at. It changes nothing. */
export interface Check<State = unknown> {
  name: string;
  /** Whether it is for `kernel security audit` instead. */
  isSecurity?: boolean;
  /** Gives the faults, or a few words on what it found in order. An error that it throws is a fault too. */
  run(input: undefined, ctx: Context<State>): Awaitable<Fault[] | string>;
}
