import os from "node:os";
import path from "node:path";

/** What has to be known of a command line before there is a kernel to parse the rest. */
export interface Invocation {
  /** The home of the default profile, which holds the others. */
  firstHome: string;
  profile?: string;
  /** Without `--profile`. */
  args: string[];
  isServer: boolean;
}

export function invocationOf(given: string[], env: NodeJS.ProcessEnv): Invocation {
  const { profile = env.KERNEL_PROFILE || undefined, args } = withoutProfile(given);
  return {
    firstHome: env.KERNEL_HOME || path.join(os.homedir(), ".kernel"),
    profile,
    args,
    isServer: args.find((arg) => !arg.startsWith("-")) === "serve",
  };
}

function withoutProfile(args: string[]): { profile?: string; args: string[] } {
  const at = args.findIndex((arg) => arg === "--" || /^--profile(=|$)/.test(arg));
  const flag = args[at];
  if (!flag || flag === "--" || args[0] === "--complete") return { args };
  if (flag === "--profile") return { profile: args[at + 1] ?? "", args: args.toSpliced(at, 2) };
  return { profile: flag.slice("--profile=".length), args: args.toSpliced(at, 1) };
}
