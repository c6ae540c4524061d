import type { PathAccess } from "../core/index.ts";

declare module "../core/wiring.ts" {
  interface Services {
    jail: JailService;
  }
}

/** A program to start, with no shell between. */
export interface CommandLine {
  /** An absolute path. */
  command: string;
  args: readonly string[];
  /** All of its environment. */
  env: Readonly<Record<string, string>>;
  cwd: string;
}

/** What a jailed program can reach. Paths are absolute, have no links in them, and are the same inside. */
export interface Confinement {
  /** Of the system, it sees the program and what that needs to start, or else all installed programs. */
  system: "libraries" | "programs";
  /** What it sees besides. Where one path lies in another, the longer decides. */
  paths: readonly {
    path: string;
    access: PathAccess;
    /** On Linux, where the process that is started inherits it open, so that no link can take its place. */
    fd?: number;
  }[];
  /** The machine's whole network, loopback included, or none. */
  network: boolean;
  /** The most that each of its processes may allocate. Only Linux enforces it. */
  memoryMb?: number;
}

/** The operating system's jail: bubblewrap on Linux, Seatbelt on macOS. */
export interface JailService {
  /** The jail's name. If this machine has none that works, throws `UNAVAILABLE` with what to install. */
  check(): Promise<string>;
  /**
   * The command line that runs a program in the jail. It starts nothing. Open pipes are passed on. On Linux, the
   * program and all that it starts die with the process that is started, and with the process that starts it.
   */
  wrap(program: CommandLine, confinement: Confinement): Promise<CommandLine>;
}
