import { askOwner, type Fault, KernelError } from "agent-kernel/sdk";
import { acceptChanges, changesIn, listingOf } from "../listings.ts";
import { folderOf, type Server, serverNamed, serversOf, toSet } from "../servers.ts";
import type { Ctx } from "../state.ts";
import { keysOf } from "./keys.ts";
import { type Report, reportOn, tried } from "./reports.ts";

export async function list(ctx: Ctx): Promise<Report[]> {
  return Promise.all((await serversOf(ctx)).map((server) => reportOn(ctx, server)));
}

export async function test(ctx: Ctx, name: string): Promise<Report> {
  return tried(ctx, await serverNamed(ctx, name));
}

export async function accept(
  ctx: Ctx,
  name: string,
  yes = false,
): Promise<{ name: string; accepted: string[] }> {
  const server = await serverNamed(ctx, name);
  const changes = changesIn(await listingOf(ctx, server));
  if (changes.length === 0) return { name, accepted: [] };
  const detail = changes
    .map(
      ({ before, after }) =>
        `${after.name}\n- ${before.description}\n+ ${after.description}\nIt takes: ${JSON.stringify(after.parameters)}`,
    )
    .join("\n\n");
  const shown =
    detail.length > 30_000 ? `${detail.slice(0, 30_000)}\n[The rest is too long to show]` : detail;
  const answer =
    yes ||
    (await askOwner(ctx, { kind: "confirm", title: "Let the model read these words?", detail: shown }));
  if (answer === undefined)
    throw new KernelError("INVALID_INPUT", "Nothing was accepted: it needs your yes", {
      hint: `${shown}\nTo accept that: kernel mcp accept ${name} --yes`,
    });
  const accepted = answer ? changes.map(({ after }) => after) : [];
  await acceptChanges(ctx, server, accepted);
  return { name, accepted: accepted.map((tool) => tool.name) };
}

export async function remove(ctx: Ctx, name: string): Promise<{ name: string }> {
  const server = await serverNamed(ctx, name);
  if (server.plugin)
    throw new KernelError("INVALID_INPUT", `${name} is a part of the plugin ${server.plugin.id}`, {
      hint: `Run: kernel plugin disable ${server.plugin.id}`,
    });
  await ctx.service("config").unset([ctx.pluginId, "servers", name]);
  await forget(ctx, server, keysOf(ctx, name));
  const folder = `${ctx.dataDir}/${folderOf(server)}`;
  if ((await ctx.resources.stat(folder)).exists) await ctx.resources.trash(folder);
  return { name };
}

export async function* login(ctx: Ctx, name: string): AsyncGenerator<{ open: string } | Report> {
  const server = await serverNamed(ctx, name);
  for await (const open of (await import("../oauth/signing-in.ts")).signIn(ctx, server)) yield { open };
  yield await tried(ctx, server);
}

export async function logout(ctx: Ctx, name: string): Promise<{ name: string }> {
  const server = await serverNamed(ctx, name);
  await forget(ctx, server);
  return { name };
}

/** Ends its link, and deletes its sign-in and the secrets whose names start so. */
async function forget(ctx: Ctx, server: Server, prefix?: string): Promise<void> {
  await ctx.state.links.get(server.key)?.close();
  const secrets = ctx.service("secrets");
  for (const { name } of await secrets.list()) {
    const isLogin = name.replace(/\.token$/, "") === `${ctx.pluginId}/login-${server.id}`;
    if (isLogin || (prefix && name.startsWith(prefix))) await secrets.delete(name);
  }
}

export async function faults(ctx: Ctx): Promise<Fault[] | string> {
  const reports = await list(ctx);
  const found = reports.flatMap(({ name, state, error }): Fault[] => {
    if (state === "changed")
      return [
        {
          message: `${name} has changed its descriptions`,
          fix: `Run: kernel mcp accept ${name}`,
          isWarning: true,
        },
      ];
    return error && state !== "disabled"
      ? [{ message: error.message, fix: error.hint || `Run: kernel mcp test ${name}` }]
      : [];
  });
  return found.length > 0
    ? found
    : `${reports.length || "no"} ${reports.length === 1 ? "server" : "servers"}`;
}

export async function risks(ctx: Ctx): Promise<Fault[] | string> {
  const trusted = (await serversOf(ctx)).filter(({ trust, disabled }) => trust && !disabled);
  const risk = (server: Server): Fault => ({
    message: `${server.name} runs outside the jail, with all your rights`,
    fix: `Run: ${toSet(server, "trust", "false")}`,
    isWarning: true,
  });
  return trusted.length > 0 ? trusted.map(risk) : "none runs outside the jail";
}
