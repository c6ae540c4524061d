import path from "node:path";
import {
  type Context,
  defineCommand,
  type ErrorData,
  formatError,
  KernelError,
  type Package,
  type PluginInfo,
  type Rendering,
} from "agent-kernel/sdk";
import { lines, PLUGIN_ID, table, warnings } from "../wording.ts";
import { YES } from "./consent.ts";
import { follow, headlineOf } from "./installing.ts";
import { type Outcome, report } from "./outcome.ts";
import { fetchPackage, inRegistry, planFor } from "./plan.ts";

/** One plugin's trouble never stops the others. */
interface Failed {
  id: string;
  failure: ErrorData;
}

interface Outdated {
  id: string;
  version: string;
  /** What `update` would install. */
  wanted?: string;
  /** The newest there is, even outside the range that was asked for. */
  latest?: string;
  withdrawn?: string;
}

const IDS = {
  type: "array",
  items: { type: "string" },
  suggest: PLUGIN_ID.suggest,
  description: "All by default",
} as const;

const update = defineCommand({
  path: ["plugin", "update"],
  description: "Fetch plugins again from where they came, within the range that was asked for",
  example: "kernel plugin update weather",
  faces: ["cli", "http"],
  input: { type: "object", properties: { ids: IDS, yes: YES } },
  positionals: ["ids"],
  async *run({ ids, yes }, ctx): AsyncIterable<Outcome | Failed | { id: string; isCurrent: true } | string> {
    const chosen = await installedAmong(ctx, ids);
    if (chosen.length === 0) yield "No plugin has been installed, so there is nothing to update.";
    for (const { id } of chosen) {
      yield orFailure(ctx, id, async () => {
        // An earlier one may have taken this one along.
        const { wanted = "", hash, source } = await ctx.service("plugins").info(id);
        const fetched = await fetchPackage(ctx, wanted);
        if (fetched.source !== source) throw moved(id, source, fetched.source);
        const steps = await planFor(ctx, { ...fetched, id });
        const isCurrent = steps.length === 1 && steps[0]?.next.hash === hash;
        return isCurrent ? { id, isCurrent } : follow(ctx, steps, { yes }, ["update", id]);
      });
    }
  },
  render(item, ctx) {
    if (typeof item === "string") return item;
    if ("failure" in item) return renderFailure(item);
    return "isCurrent" in item
      ? `✓ ${item.id} is up to date`
      : report(ctx, item, headlineOf(item, "Updated"));
  },
});

const outdated = defineCommand({
  path: ["plugin", "outdated"],
  description: "List the plugins whose source has something newer, or whose version has been withdrawn",
  example: "kernel plugin outdated",
  faces: ["cli", "http"],
  readOnly: true,
  async run(_, ctx) {
    const found: (Outdated | Failed | undefined)[] = [];
    for (const plugin of await installedAmong(ctx))
      found.push(await orFailure(ctx, plugin.id, () => newsOf(ctx, plugin)));
    return found.filter((each) => each !== undefined);
  },
  render(found) {
    const failed = found.filter((each) => "failure" in each);
    const news = found.filter((each): each is Outdated => !("failure" in each));
    const rows = news.map(({ id, version, wanted = "none", latest = "none" }) => [
      id,
      version,
      wanted,
      latest,
    ]);
    const shown = table(["ID", "INSTALLED", "UPDATE GIVES", "LATEST"], rows, "");
    const notes = [
      ...news.flatMap((each) =>
        each.withdrawn === undefined
          ? []
          : [`${each.id} ${each.version} has been withdrawn: ${each.withdrawn}`],
      ),
      ...failed.map(({ id, failure }) => `${id} could not be checked: ${failure.message}`),
    ];
    return {
      out: lines(typeof shown === "string" && shown, found.length === 0 && "✓ All are up to date"),
      err: warnings(notes),
    };
  },
});

const sync = defineCommand({
  path: ["plugin", "sync"],
  description: "Install exactly what plugins.yaml records, checked by hash, with the grants that it records",
  example: "kernel plugin sync",
  async *run(_, ctx): AsyncIterable<{ id: string; version?: string } | Failed | string> {
    const plugins = ctx.service("plugins");
    const recorded = await plugins.recorded();
    if (recorded.length === 0) yield "plugins.yaml records no installed plugin.";
    for (const { id, isIntact, source, resolved = source, wanted, hash } of recorded) {
      yield orFailure(ctx, id, async () => {
        if (isIntact) return { id };
        if (!hash)
          throw new KernelError("INVALID_INPUT", "Its record has no hash", { hint: "Install it again." });
        const fetched = await fetchPackage(ctx, resolved);
        if (fetched.source !== source) throw moved(id, source, fetched.source);
        const install = (found: Package): Promise<PluginInfo> =>
          plugins.install({ ...found, id, wanted, hash });
        // The hash of a folder may be that of all its files, with the packages that are only for development.
        const { version } = await install(fetched).catch(async (thrown) => {
          const isOtherHash = KernelError.from(thrown).code === "VERIFICATION_FAILED";
          if (!isOtherHash || !path.isAbsolute(resolved)) throw thrown;
          return install(await plugins.open(resolved));
        });
        return { id, version };
      });
    }
  },
  render(item) {
    if (typeof item === "string") return item;
    if ("failure" in item) return renderFailure(item);
    return item.version ? `✓ Installed ${item.id} ${item.version}` : `✓ ${item.id} is as recorded`;
  },
});

export const updateCommands = [update, outdated, sync];

async function installedAmong(ctx: Context, ids: string[] = []): Promise<PluginInfo[]> {
  const plugins = ctx.service("plugins");
  if (ids.length === 0) return (await plugins.list()).filter(({ wanted }) => wanted);
  const named = await Promise.all(ids.map((id) => plugins.info(id)));
  const stray = named.find(({ wanted }) => !wanted);
  if (!stray) return named;
  throw new KernelError(
    "INVALID_INPUT",
    `${stray.id} was not installed from anywhere, so it cannot be updated`,
    {
      hint: stray.folder ? `Replace what is at ${stray.source}.` : "It comes with the kernel.",
    },
  );
}

/** Only a registry can say what it has without a download. */
async function newsOf(
  ctx: Context,
  { id, version, wanted = "", hash }: PluginInfo,
): Promise<Outdated | undefined> {
  const asked = inRegistry(wanted);
  if (!asked) {
    const next = await ctx.service("plugins").inspect(await fetchPackage(ctx, wanted));
    const changed = next.version === version ? `${version}, changed` : next.version;
    return next.hash === hash ? undefined : { id, version, wanted: changed, latest: changed };
  }
  const { default: satisfies } = await import("semver/functions/satisfies.js");
  const releases = await ctx.service("market").releases(asked.name);
  const { withdrawn } = releases.find((each) => each.version === version) ?? {};
  const newestIn = (range: string): string | undefined =>
    releases.find((each) => each.withdrawn === undefined && satisfies(each.version, range))?.version;
  const latest = newestIn(`* || ${version}`);
  const next = newestIn(asked.range === "latest" ? "*" : asked.range);
  const hasNewer = latest !== undefined && satisfies(latest, `>${version}`);
  return !hasNewer && withdrawn === undefined ? undefined : { id, version, wanted: next, latest, withdrawn };
}

function moved(id: string, was: string, is: string): KernelError {
  return new KernelError("VERIFICATION_FAILED", `${id} came from ${was}, and would now come from ${is}`, {
    hint: "If that is as it should be, install it from there.",
  });
}

async function orFailure<T>(ctx: Context, id: string, work: () => Promise<T>): Promise<T | Failed> {
  try {
    return await work();
  } catch (thrown) {
    ctx.signal.throwIfAborted();
    return { id, failure: KernelError.from(thrown).toJSON() };
  }
}

function renderFailure({ id, failure }: Failed): Rendering {
  return { err: lines(`✗ ${id}: ${formatError(failure)}`), exitCode: 1 };
}
