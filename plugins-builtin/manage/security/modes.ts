import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { type Context, type Fault, shellWord } from "agent-kernel/sdk";

/** What nobody else may read even if the home is opened up, and what nobody else may change. */
const SECRET_FILES = ["secrets.key", "secrets.json"];
const DECIDING = ["config.yaml", "plugins.yaml", "plugins", "plugins-dev", "skills"];

export async function checkModes(ctx: Context): Promise<Fault[] | string> {
  if (os.platform() === "win32") return "not checked on Windows";
  const { home, installation } = await ctx.service("plugins").about();
  const loose = (file: string, bits: number, change: string, what: string): Fault[] => {
    const mode = (fs.statSync(file, { throwIfNoEntry: false })?.mode ?? 0) & 0o777;
    const message = `Other users of this machine can ${what} ${file} (mode ${mode.toString(8)})`;
    return mode & bits ? [{ message, fix: `chmod ${change} ${shellWord(file)}` }] : [];
  };
  const isOpen = loose(home, 0o077, "700", "look into");
  const faults = [
    ...isOpen,
    ...SECRET_FILES.flatMap((name) => loose(path.join(home, name), 0o077, "600", "open")),
    // In a closed home, a group's right comes from the usual umask and reaches nobody.
    ...DECIDING.flatMap((name) =>
      loose(path.join(home, name), isOpen.length > 0 ? 0o022 : 0o002, "go-w", "change"),
    ),
    ...loose(installation, 0o002, "o-w", "change"),
  ];
  return faults.length > 0 ? faults : "only you can open the home";
}
