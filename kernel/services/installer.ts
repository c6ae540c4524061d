import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { PluginRecord } from "../../schemas/plugins.ts";
import { type Consent, KernelError, type Package, type Provenance } from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { pendingOf } from "../plugins/grants.ts";
import { isDev, type Plugin } from "../plugins/plugin.ts";
import { finishInstalls, stageOf, waitingStages } from "../plugins/swap.ts";
import { attempt, readJson, realPath, remove, removeOlderThan } from "../state/disk.ts";
import { withLock } from "../state/locks.ts";
import { filesIn, hashOf, RECEIPT } from "../state/packages.ts";
import { move, moveToTrash } from "../state/trees.ts";
import { type Candidate, candidateFrom } from "./candidate.ts";
import { withConsent } from "./granting.ts";

/** Loads a package, and keeps nothing of it. */
export async function tryOut(host: Host, given: Package): Promise<Candidate> {
  const trials = path.join(host.home.cache, "trials");
  const stage = path.join(trials, randomUUID());
  removeOlderThan(1, trials);
  return candidateFrom(host, given, stage).finally(() => remove(stage));
}

/** Stages, verifies, loads, then swaps. An upgrade that does not start is taken back. */
export function install(host: Host, given: Package, consent: Consent): Promise<Plugin> {
  const { home, records, registry } = host;
  return withLock(home.plugins, async () => {
    await registry.refresh();
    if (records.error) throw records.error;
    for (const abandoned of waitingStages(host)) remove(abandoned);
    const installedAt = new Date().toISOString();
    const stage = stageOf(host, { installedAt });
    const { candidate, record } = await prepare(host, given, stage, consent).catch((thrown) => {
      remove(stage);
      throw thrown;
    });

    const { id } = candidate;
    const key = { id, place: `plugins/${id}` };
    const before = records.of(key);
    const isUpgrade = fs.existsSync(path.join(home.plugins, id));
    const [previous, older] = [path.join(home.previous, id), path.join(home.previous, ".older")];
    remove(older);
    attempt(() => fs.renameSync(previous, older));
    const formerOwner = consent.adopt ? await host.belongings.adopt(candidate) : undefined;
    await commit(host, key, { ...record, installedAt });

    const error = isUpgrade ? await startError(host, registry.get(id)) : undefined;
    if (error) {
      const restored = { installedAt, ...before };
      move(previous, realPath(stageOf(host, restored)));
      if (formerOwner) await host.belongings.adopt({ id, source: formerOwner });
      await commit(host, key, restored);
      remove(previous);
    }
    // Installing the same files again is no reason to forget the version before them.
    if (error || (before.hash === record.hash && hashOf(previous) === record.hash)) {
      remove(previous);
      attempt(() => fs.renameSync(older, previous));
    }
    remove(older);
    if (!error) return registry.get(id);
    throw Object.assign(error, { hint: `The installed version was kept. ${error.hint ?? ""}`.trim() });
  });
}

/** The version that the installed one replaced. */
export function previousOf(host: Host, { id, place }: Plugin): Package {
  const folder = path.join(host.home.previous, id);
  const receipt = place === `plugins/${id}` ? readJson<Provenance>(path.join(folder, RECEIPT)) : undefined;
  if (!receipt) throw new KernelError("NOT_FOUND", `${id} has no earlier version here`);
  // It may have been edited in place, and is wanted as it was left.
  return { ...receipt, hash: undefined, id, name: id, files: filesIn(folder) };
}

/** Whether the files of an installed plugin are here, and are those of its record. */
export function isIntact({ home }: Host, id: string, { hash }: PluginRecord): boolean {
  const folder = path.join(home.plugins, id);
  return fs.existsSync(folder) && hashOf(realPath(folder)) === hash;
}

export async function uninstall(host: Host, plugin: Plugin): Promise<void> {
  const { id, place, entry } = plugin;
  if (!place || !entry || path.isAbsolute(place)) {
    throw new KernelError("INVALID_INPUT", `${id} is not installed in the home`, {
      hint: `To switch it off: kernel plugin disable ${id}`,
    });
  }
  await withLock(host.home.plugins, async () => {
    moveToTrash(path.join(realPath(path.dirname(entry)), path.basename(entry)), host.home.trash);
    if (!isDev(plugin)) remove(path.join(host.home.previous, id));
    await host.records.update(plugin, () => undefined);
  });
  await host.registry.refresh();
}

async function prepare(
  host: Host,
  given: Package,
  stage: string,
  consent: Consent,
): Promise<{ candidate: Candidate; record: PluginRecord }> {
  const candidate = await candidateFrom(host, given, stage, consent.trust);
  if (candidate.loadError) throw candidate.loadError;
  const { id, provenance } = candidate;
  const record = { ...withConsent(host, candidate, host.records.of(candidate), consent), ...provenance };

  const incumbent = host.registry.plugins.get(id);
  const isWorking = incumbent?.place === `plugins/${id}` && !host.registry.wiring.obstacleOf(incumbent);
  const pending = pendingOf(host, candidate, candidate.version, record);
  if (isWorking && pending.length > 0) {
    throw new KernelError(
      "CAPABILITY_DENIED",
      `The new version of ${id} needs consent to ${pending.join(", ")}`,
      {
        hint: "The installed version was kept.",
      },
    );
  }
  remove(path.join(stage, RECEIPT));
  fs.writeFileSync(path.join(stage, RECEIPT), JSON.stringify(provenance));
  return { candidate, record };
}

async function commit(host: Host, key: { id: string; place: string }, record: PluginRecord): Promise<void> {
  await host.records.update(key, () => record);
  await finishInstalls(host);
  await host.registry.refresh();
}

/** A missing config key is for the owner to add, and no reason to refuse an upgrade. */
async function startError(host: Host, plugin: Plugin): Promise<KernelError | undefined> {
  if (host.registry.wiring.obstacleOf(plugin) && !plugin.loadError) return undefined;
  const error =
    plugin.loadError ?? (await host.lifecycle.activate(plugin).then(() => undefined, KernelError.from));
  return error?.code === "CONFIG_INVALID" ? undefined : error;
}
