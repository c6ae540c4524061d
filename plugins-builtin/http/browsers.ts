import { type Context, KernelError } from "agent-kernel/sdk";
import type { MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { isLoopback, type Settings } from "./settings.ts";

/** Keeps out web pages that the owner has not named, and lets those that are named read the answers. */
export function browserChecks({ config }: Context): MiddlewareHandler {
  const { host, hostnames, origins } = config.getAll<Settings>();
  const names = new Set(
    ["127.0.0.1", "localhost", "[::1]", host, ...hostnames].map((name) => name.toLowerCase()),
  );
  const allowed = origins.map((origin) => origin.replace(/\/+$/, "").toLowerCase());
  const share = cors({ origin: (origin) => origin, exposeHeaders: ["mcp-session-id", "retry-after"] });

  return (c, next) => {
    const given = c.req.header("host")?.toLowerCase() ?? "";
    const name = given.replace(/:\d+$/, "");
    // A page can point its own name at this machine, but cannot make the browser send a bare address.
    const isAddress = !isLoopback(host) && /^([\d.]+|\[[\da-f:.]+\])$/.test(name);
    if (!names.has(name) && !isAddress) {
      const hint = "Use 127.0.0.1 or localhost, or add the name to http.hostnames.";
      throw denied(`This server does not answer to the Host ${name.slice(0, 100)}`, hint);
    }
    const origin = c.req.header("origin");
    if (origin === undefined || URL.parse(origin)?.host === given) return next();
    if (allowed.includes(origin.toLowerCase())) return share(c, next);
    const hint = "To let them, add that to http.origins.";
    throw denied(`Pages from ${origin.slice(0, 100)} may not call this server`, hint);
  };
}

function denied(message: string, hint: string): KernelError {
  return new KernelError("CAPABILITY_DENIED", message, { hint });
}
