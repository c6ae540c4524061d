import {
  type Context,
  isOwnerInPerson,
  KernelError,
  type PluginInfo,
  type ResourceRef,
  type Scratch,
} from "agent-kernel/sdk";
import type { Subject } from "../subject.ts";
import type { Setup } from "./format.ts";

/** What has an effect on this machine even from a temporary kernel: jailed programs, memory and time. */
const COSTLY = /^(process|limit)\./;

/** A plugin that loads, with all that a temporary kernel needs to run it. */
export interface Cast {
  /** As a temporary kernel sees it, where it has its own id and no grant. */
  plugin: PluginInfo;
  /** Its own path and those of the plugins that it needs, each with what the owner has granted it. */
  grants: Map<string, string[]>;
}

/** Builds and loads a plugin, and finds the installed plugins that it needs. Throws if it is no plugin. */
export async function castOf(ctx: Context, subject: Subject): Promise<Cast> {
  const plugins = ctx.service("plugins");
  const [plugin] = await plugins.scratch({ plugins: [subject.path], transport: offline }, guestsOf);
  if (!plugin) {
    throw new KernelError("INVALID_INPUT", `${subject.given} is not a plugin`, {
      hint: `${(await plugins.passedOver()).hint}\nTo start one: kernel plugin new NAME`,
    });
  }
  const installed = (await plugins.list()).filter(({ id, folder }) => folder && id !== plugin.id);
  const needed = new Set([plugin]);
  for (const { dependencies, wants } of needed) {
    const isUsed = (service: string): boolean => wants.includes(`service.use:${service}`);
    for (const each of installed) {
      if (Object.hasOwn(dependencies, each.id) || each.provides.some(isUsed)) needed.add(each);
    }
  }
  const others = [...needed].slice(1).map(({ folder, grant }) => [folder as string, grant] as const);
  return { plugin, grants: new Map([[subject.path, subject.known?.grant ?? []], ...others]) };
}

/** The owner's own run stands for consent. Anyone else's gains nothing costly that the owner has not granted. */
export function withheldOf({ origin }: Context, wants: string[], granted: string[] = []): string[] {
  return isOwnerInPerson(origin) ? [] : wants.filter((want) => COSTLY.test(want) && !granted.includes(want));
}

/** Runs `work` as the owner of a new kernel, in which the plugin has what it asks for and what `setup` gives. */
export function inScratch<T>(
  ctx: Context,
  { plugin, grants }: Cast,
  { config = {}, secrets = {}, files = {}, transport = offline }: Setup & Partial<Pick<Scratch, "transport">>,
  work: (scratch: Context) => Promise<T>,
): Promise<T> {
  const mounts = mountsFor(plugin, Object.keys(files));
  const all = { [plugin.slot]: config, mounts, log: { level: "debug" } };
  const paths = [...grants.keys()];
  return ctx.service("plugins").scratch({ plugins: paths, config: all, transport }, async (scratch) => {
    for (const [name, secret] of Object.entries(secrets)) {
      const given = typeof secret === "string" ? { value: secret, hosts: undefined } : secret;
      const hosts = given.hosts ?? plugin.needs.secrets?.[name]?.hosts;
      await scratch.service("secrets").set(`${plugin.slot}/${name}`, given.value, hosts);
    }
    for (const mountId of Object.keys(mounts))
      await scratch.resources.mkdir({ kind: "mount", mountId, path: "" });
    for (const [name, text] of Object.entries(files)) await scratch.resources.write(refOf(name), text);

    const plugins = scratch.service("plugins");
    // The folder may be edited at any moment, so consent is to what this kernel has just read there.
    for (const { id, folder = "", wants } of await guestsOf(scratch)) {
      for (const capability of withheldOf(ctx, wants, grants.get(folder)))
        await plugins.revoke(id, capability);
      if (wants.length > 0) await plugins.enable(id, { consent: wants });
    }
    return work(scratch);
  });
}

/** A path in the workspace, or `MOUNT:path`, as the tool `read` takes them. */
export function refOf(name: string): Extract<ResourceRef, { kind: "mount" }> {
  const [, mountId = "workspace", path = name] = /^([\p{L}\p{N}][\p{L}\p{N} ._-]+):(\S.*)$/u.exec(name) ?? [];
  return { kind: "mount", mountId, path };
}

/** An empty folder in the temporary home for each mount that the plugin needs, or that a file is put into. */
function mountsFor({ needs, wants }: PluginInfo, files: string[]): Record<string, string> {
  const names = new Set([
    ...Object.keys(needs.mounts ?? {}),
    ...wants.flatMap((want) => /^resource\.\w+:([^/*]+)(\/|$)/.exec(want)?.[1] ?? []),
    ...files.map((file) => refOf(file).mountId),
  ]);
  for (const always of ["workspace", "session-files"]) names.delete(always);
  return Object.fromEntries([...names].map((name, index) => [name, `mounts/${index}`]));
}

async function guestsOf(scratch: Context): Promise<PluginInfo[]> {
  return (await scratch.service("plugins").list()).filter(({ source }) => source !== "builtin");
}

function offline({ url }: Request): never {
  throw new KernelError("NETWORK_FAILED", `A temporary kernel has no network, so ${url} was not asked`);
}
