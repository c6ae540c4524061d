import type { Json } from "../core/index.ts";

declare module "../core/wiring.ts" {
  interface Services {
    scripts: ScriptsService;
  }
}

/** JavaScript that nobody has vouched for. */
export interface Script {
  /** The body of an async function. */
  code: string;
  /** The source of a function `(call) => ({ … })`, whose result's properties are the globals that `code` gets. */
  globals: string;
  /** The script's only way out. */
  call(...args: Json[]): Promise<unknown>;
}

/** Runs scripts in QuickJS, each in a sandbox of its own with 128 MB, 10 s of CPU, and no capabilities. */
export interface ScriptsService {
  /** Gives what the script returns. */
  run(script: Script): Promise<unknown>;
}
