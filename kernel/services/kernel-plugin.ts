import {
  instantiate,
  type JsonSchema,
  KernelError,
  type PackageFile,
  type PluginDefinition,
} from "../../sdk/core/index.ts";
import type { Host } from "../host.ts";
import { resourceNamed } from "../io/places.ts";
import type { Version } from "../plugins/plugin.ts";
import { barOf } from "../policy/allowlist.ts";
import { assertKnown } from "../policy/capabilities.ts";
import { judge } from "../policy/gate.ts";
import { parseDocument } from "../state/documents.ts";
import { auditService } from "./audit.ts";
import { asOwner } from "./authority.ts";
import { configService } from "./config.ts";
import { pluginsService } from "./plugins.ts";

/** The kernel offers its powers as a plugin would, so that they are called, gated and audited in the same way. */
export function kernelDefinition(host: Host): PluginDefinition {
  const { vault, registry } = host;

  return {
    contributes: {
      runtimes: [{ name: "none", build: async () => new Uint8Array(), start: async () => instantiate({}) }],
    },
    provides: {
      plugins: (ctx) => pluginsService(host, ctx),
      config: (ctx) => configService(host, ctx),

      policy: (ctx) => ({
        async explain({ plugin, capability, resource }, init) {
          await ctx.authorize("kernel.inspect");
          const actor = registry.get(plugin);
          assertKnown(registry.catalogue, capability);
          const origin = host.origin({ principals: [{ kind: "owner" }], mounts: ctx.origin.mounts, ...init });
          const version = actor.version as Version;
          if (!version) throw KernelError.from(registry.wiring.obstacleOf(actor)?.error);
          version.config ??= await registry.configOf(actor, version).catch(() => undefined);
          const frame = { ...host.frame(), actor, version, origin };
          return judge(host, frame, capability, await resourceNamed(host, frame, capability, resource));
        },
        async admit({ source, publisher }) {
          await ctx.authorize("kernel.inspect");
          const bar = barOf(
            { ...host.config.own.policy.allow, plugins: undefined },
            { id: "That", source, publisher },
          );
          if (bar) throw KernelError.from({ ...bar, plugin: undefined });
        },
      }),

      secrets: (ctx) => ({
        list: () => ctx.authorize("kernel.inspect").then(() => vault.list()),
        async set(name, value, hosts = []) {
          // A built-in may keep a secret of its own, such as a token that it made.
          const isOwn =
            registry.plugins.get(ctx.caller?.id ?? "")?.kind === "builtin" &&
            name.startsWith(`${ctx.caller?.slot}/`);
          if (!isOwn) asOwner(host, ctx, "secret.set", name);
          await vault.set(name, value, hosts);
        },
        async delete(name) {
          asOwner(host, ctx, "secret.delete", name);
          if (!vault.list().some((each) => each.name === name))
            throw new KernelError("NOT_FOUND", `There is no secret ${name}`);
          await vault.delete(name);
        },
        async redact(text, options) {
          if (!ctx.caller?.trusted)
            throw new KernelError("CAPABILITY_DENIED", "Only a trusted plugin may redact");
          return options?.isPartial ? vault.redactStart(text) : vault.redact(text);
        },
      }),

      audit: (ctx) => auditService(host, ctx),

      schemas: () => ({
        async check<T>(...[schema, input]: Parameters<Host["validator"]["check"]>) {
          const { value, problems } = await host.validator.check<T>(schema, input);
          return { value, problems: problems.map(({ message }) => message) };
        },
        async read<T>({ path, content }: PackageFile, schema: JsonSchema = { type: "object" }) {
          const { value: given, at } = await parseDocument(content, path, "INVALID_INPUT");
          const { value, problems, unknown } = await host.validator.check<T>(schema, given);
          if (!problems[0])
            return { value, warnings: unknown.map(({ keys, message }) => `${at(keys)}: ${message}`) };
          const all = problems.map(({ message }) => message).join("; ");
          throw new KernelError("INVALID_INPUT", `In ${path}, ${all}`, {
            at: at(problems[0].keys),
            hint: "Correct it and save again.",
          });
        },
      }),
    },
  };
}
