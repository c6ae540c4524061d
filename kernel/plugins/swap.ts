// An install is decided by one write, that of its record in plugins.yaml. Until then the new files wait beside the
// old ones; after it, whichever process looks first puts them in place. So a kill leaves one version or the other.

import fs from "node:fs";
import path from "node:path";
import type { PluginRecord } from "../../schemas/plugins.ts";
import type { Host } from "../host.ts";
import { digest, namesIn, remove } from "../state/disk.ts";
import { withLock } from "../state/locks.ts";
import { move } from "../state/trees.ts";

const WAITING = ".next-";

/** Where the files of the install that a record describes wait. */
export function stageOf({ home }: Host, { installedAt }: Pick<PluginRecord, "installedAt">): string {
  return path.join(home.plugins, WAITING + digest(installedAt ?? ""));
}

export function waitingStages({ home }: Host): string[] {
  return namesIn(home.plugins)
    .filter((name) => name.startsWith(WAITING))
    .map((name) => path.join(home.plugins, name));
}

/** Puts in place what has been decided. The version that it replaces becomes the previous one. */
export async function finishInstalls(host: Host): Promise<void> {
  const { home, records } = host;
  for (const stage of waitingStages(host)) {
    const [id] = records.all.find(([, record]) => stageOf(host, record) === stage) ?? [];
    if (id === undefined) continue;
    await withLock(home.previous, () => {
      if (!fs.existsSync(stage)) return;
      const [target, previous] = [path.join(home.plugins, id), path.join(home.previous, id)];
      if (fs.existsSync(target)) {
        remove(previous);
        move(path.join(fs.realpathSync.native(home.plugins), id), previous);
      }
      fs.renameSync(stage, target);
    });
  }
}
