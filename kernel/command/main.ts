import path from "node:path";
import { formatError, KernelError } from "../../sdk/core/index.ts";
import { createKernel, type Kernel } from "../create-kernel.ts";
import { profileHome } from "../state/home.ts";
import type { Invocation } from "./invocation.ts";

/** The `kernel` command: a kernel on the user's home, and whichever plugin provides the service `cli`. */
export async function main(invocation: Invocation): Promise<void> {
  const interrupt = new AbortController();
  // The first signal lets the command wind down. A second finds no handler, and ends the process.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => interrupt.abort(signal));
  process.stdout.on("error", () => interrupt.abort("SIGPIPE"));
  // Only a plugin that runs in process can cause one, and it must not take the others down.
  process.on("unhandledRejection", report);

  const command = (stop: AbortSignal): Promise<number> => runCommand(invocation, stop);
  process.exitCode = await (invocation.isServer
    ? (await import("./restarting.ts")).acrossUpgrades(command, interrupt)
    : command(interrupt.signal));
}

async function runCommand({ firstHome, profile, args }: Invocation, stop: AbortSignal): Promise<number> {
  let kernel: Kernel | undefined;
  try {
    const home = profileHome(firstHome, profile);
    kernel = await createKernel({ home, env: process.env, watch: false });
    const cli = await kernel
      .service("cli", { origin: { mounts: { workspace: process.cwd() } } })
      .catch((thrown) => {
        const hint = `Remove "enabled: false" under cli in ${path.join(home, "plugins.yaml")}.`;
        throw Object.assign(KernelError.from(thrown), { hint });
      });
    return await cli.main(args, stop);
  } catch (thrown) {
    report(thrown);
    return 1;
  } finally {
    await kernel?.close();
  }
}

function report(thrown: unknown): void {
  const error = KernelError.from(thrown);
  const stack = process.argv.includes("--verbose") ? `${error.stack}\n` : "";
  process.stderr.write(`✗ ${formatError(error)}\n${stack}`);
}
