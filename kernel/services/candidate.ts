import fs from "node:fs";
import path from "node:path";
import { KernelError, type Package, type Provenance } from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { buildFolder, versionOf } from "../plugins/build.ts";
import { isDev, type Plugin } from "../plugins/plugin.ts";
import { barOf } from "../policy/allowlist.ts";
import { attempt, realPath } from "../state/disk.ts";
import { fileAt, filesIn, hashOf, withoutVersion, writeFiles } from "../state/packages.ts";

/** The plugin that a package would be once installed. It is not registered, and holds nothing. */
export interface Candidate extends Plugin {
  provenance: Provenance;
}

/** A folder or file on this machine as a package. */
export async function packageAt({ registry }: Host, given: string): Promise<Package> {
  const { formats } = registry.wiring;
  const stat = attempt(() => fs.statSync(given));
  if (!stat?.isDirectory() && !(stat?.isFile() && formats.stemOf(path.basename(given)))) {
    throw new KernelError("NOT_FOUND", `${given} ${stat ? "is not a plugin" : "does not exist"}`, {
      hint: `Give a plugin's folder, or a file that ends in ${formats.extensions.join(", ")}. ${formats.hint}`,
    });
  }
  const real = realPath(path.resolve(given));
  const contents = stat.isDirectory()
    ? { name: path.basename(real), files: filesIn(real) }
    : await formats.open(fileAt(real, path.basename(given)));
  return {
    ...contents,
    source: stat.isDirectory() ? real : withoutVersion(real),
    wanted: real,
    resolved: real,
  };
}

/**
 * Writes a package into `stage`, and loads it there. One that this machine has no sandbox for is not run until it
 * is trusted, and so has a `loadError` and no version.
 */
export async function candidateFrom(
  host: Host,
  given: Package,
  stage: string,
  trust?: boolean,
): Promise<Candidate> {
  const { name, source, wanted, resolved, publisher } = given;
  writeFiles(given.files, stage);
  const hash = hashOf(realPath(stage));
  if (given.hash && given.hash !== hash) {
    throw new KernelError(
      "VERIFICATION_FAILED",
      `The files of ${given.id ?? name} are not those that were recorded`,
      {
        hint: `Their hash is ${hash}, not ${given.hash}. To take them as they are now, install it again.`,
      },
    );
  }
  const trusts = (id: string): boolean => {
    const record = host.records.of({ id, place: `plugins/${id}` });
    return trust ?? (record.source === source && record.trusted === true);
  };
  const build = await buildFolder(host, stage, name, trusts);
  const { id, manifest, warnings, error } = build;
  const loadError = error && KernelError.from(error);
  if (loadError && !build.lacksSandbox) throw loadError;
  if (build.isEmpty) {
    throw new KernelError("INVALID_INPUT", `${wanted ?? name} is not a plugin`, {
      hint: host.registry.wiring.formats.hint,
    });
  }
  const version = versionOf(host, stage, build);
  if (!version && !loadError)
    throw new KernelError(
      "UNAVAILABLE",
      `No enabled plugin provides the runtime ${manifest.runtime ?? "js"}`,
    );
  await assertWelcome(host, id, given);

  // Under no place, it has no record: what another source was granted says nothing about this one.
  const place = host.records.of({ id, place: `plugins/${id}` }).source === source ? `plugins/${id}` : "";
  const provenance = { source, wanted, resolved, publisher, hash };
  return { id, kind: "folder", source, slot: id, place, manifest, version, loadError, warnings, provenance };
}

async function assertWelcome(host: Host, id: string, given: Package): Promise<void> {
  const refuse = (message: string, hint: string, code = "CONFLICT"): never => {
    throw new KernelError(code, message, { hint });
  };
  if ((given.id ?? id) !== id)
    refuse(
      `The package for ${given.id} holds the plugin ${id}`,
      "Tell whoever published it.",
      "VERIFICATION_FAILED",
    );
  const bar = barOf(host.config.own.policy.allow, { ...given, id });
  if (bar) throw KernelError.from(bar);

  const place = `plugins/${id}`;
  const holder = host.registry.plugins.get(id);
  const incumbent = holder && !isDev(holder) ? holder : undefined;
  if (host.registry.reservedIds.has(id) || (incumbent && incumbent.kind !== "folder"))
    refuse(`The id ${id} is reserved`, "Set another id in the plugin's manifest.");
  const isTaken = incumbent ?? fs.existsSync(path.join(host.home.root, place));
  // Another process may just have installed it, which writes the record before the folder appears.
  await host.records.load();
  const record = host.records.of({ id, place });
  if (isTaken && (!record.source || (incumbent?.place ?? place) !== place)) {
    refuse(
      `${incumbent?.place ?? place} is already there, and was put there by hand`,
      incumbent
        ? `To use that: kernel plugin enable ${id}\nTo replace it, first: kernel plugin uninstall ${id}`
        : "Move it away.",
    );
  }
  if (record.source === given.source && record.publisher && record.publisher !== given.publisher) {
    refuse(
      `${id} was signed by ${record.publisher}, and this version by ${given.publisher ?? "nobody"}`,
      `If you know that it has changed hands, first: kernel plugin uninstall ${id}`,
      "VERIFICATION_FAILED",
    );
  }
}
