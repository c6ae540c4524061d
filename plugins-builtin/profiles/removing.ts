import { type Context, KernelError } from "agent-kernel/sdk";
import { isOpen } from "./disk/database.ts";
import { exists, moveToTrash } from "./disk/trees.ts";
import { confirm, homeOf, homes } from "./homes.ts";

/** Gives where it is now. */
export async function remove(ctx: Context, name: string, yes = false): Promise<string> {
  const [{ home: current, firstHome }, home] = [await homes(ctx), await homeOf(ctx, name)];
  if (home === firstHome)
    throw new KernelError("INVALID_INPUT", "The profile default holds the others, and cannot be removed");
  if (!exists(home))
    throw new KernelError("NOT_FOUND", `There is no profile ${name}`, {
      hint: "To see them: kernel profile list",
    });
  if (home === current)
    throw new KernelError("CONFLICT", `The profile ${name} is in use by this command`, {
      hint: `Run: kernel --profile default profile remove ${name}`,
    });
  assertIdle(name, home);
  if (!yes) {
    await confirm(
      ctx,
      `Remove the profile ${name}?`,
      `All of ${home}, with its secrets, sessions, memory and workspace, goes into the trash, for 30 days.`,
    );
    assertIdle(name, home);
  }
  return moveToTrash(home, firstHome);
}

function assertIdle(name: string, home: string): void {
  if (isOpen(home))
    throw new KernelError("CONFLICT", `The profile ${name} is in use by a server, a chat or a command`, {
      hint: `End that first. If it is a service: kernel --profile ${name} service uninstall`,
    });
}
