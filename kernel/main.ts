import os from "node:os";
import path from "node:path";
import { formatError, KernelError } from "../sdk/core/index.ts";
import { createKernel, type Kernel } from "./create-kernel.ts";
import { profileHome } from "./state/home.ts";

/** The `kernel` command: a kernel on the user's home, and whichever plugin provides the service `cli`. */
export async function main(): Promise<void> {
  const { env, argv } = process;
  const { profile, args } = withoutProfile(argv.slice(2));
  let home = env.KERNEL_HOME || path.join(os.homedir(), ".kernel");
  const interrupt = new AbortController();
  const report = (error: KernelError): void => {
    process.stderr.write(`✗ ${formatError(error)}\n${argv.includes("--verbose") ? `${error.stack}\n` : ""}`);
  };
  // The first signal lets the command wind down. A second finds no handler, and ends the process.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => interrupt.abort(signal));
  process.stdout.on("error", () => interrupt.abort("SIGPIPE"));
  // Only a plugin that runs in process can cause one, and it must not take the others down.
  process.on("unhandledRejection", (thrown) => report(KernelError.from(thrown)));

  let kernel: Kernel | undefined;
  try {
    home = profileHome(home, profile ?? (env.KERNEL_PROFILE || undefined));
    kernel = await createKernel({ home, env, watch: false });
    const cli = await kernel
      .service("cli", { origin: { mounts: { workspace: process.cwd() } } })
      .catch((thrown) => {
        const hint = `Remove "enabled: false" under cli in ${path.join(home, "plugins.yaml")}.`;
        throw Object.assign(KernelError.from(thrown), { hint });
      });
    process.exitCode = await cli.main(args, interrupt.signal);
  } catch (thrown) {
    report(KernelError.from(thrown));
    process.exitCode = 1;
  } finally {
    await kernel?.close();
  }
}

/** The one option that is needed before there is a kernel to parse the rest. */
function withoutProfile(args: string[]): { profile?: string; args: string[] } {
  const at = args.findIndex((arg) => arg === "--" || /^--profile(=|$)/.test(arg));
  const flag = args[at];
  if (!flag || flag === "--" || args[0] === "--complete") return { args };
  if (flag === "--profile") return { profile: args[at + 1] ?? "", args: args.toSpliced(at, 2) };
  return { profile: flag.slice("--profile=".length), args: args.toSpliced(at, 1) };
}
