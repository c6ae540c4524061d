import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError } from "@modelcontextprotocol/client";
import { KernelError } from "agent-kernel/sdk";
import { type Server, toSet } from "./servers.ts";
import type { Wire } from "./transports/wire.ts";

const NO_NETWORK =
  /ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED|getaddrinfo|fetch failed|name resolution|network is unreachable/i;
const NO_ACCESS =
  /ENOENT|EROFS|EACCES|no such file|read-only file|cannot find (module|package)|not accessible|no module named/i;
/** As the SDK words both a registration that was refused and a server that offers none. */
const NO_REGISTRATION = /dynamic client registration/i;

/** Whatever went wrong with a server, in its name, with its last words and the next step. */
export function explained(server: Server, thrown: unknown, wire?: Wire): KernelError {
  const who = `The MCP server ${server.name}`;
  const { code, message, hint } = causeOf(thrown, wire);
  if (message.startsWith(who)) return new KernelError(code, message, { hint });
  const said = wire?.log.last() ?? "";
  const lines = [
    said && `It last said:\n${said.replace(/^/gm, "  ")}`,
    hint ?? adviceOnSigningIn(server, message) ?? adviceOn(server, message + said),
  ];
  return new KernelError(code, `${who}: ${message}`, { hint: lines.filter(Boolean).join("\n") });
}

function adviceOnSigningIn(server: Server, message: string): string | undefined {
  if (server.command || server.plugin || !NO_REGISTRATION.test(message)) return undefined;
  return [
    `If it takes a key: kernel mcp add ${server.name} URL --replace --header "Authorization: Bearer KEY"`,
    `Or register a client with it yourself: ${toSet(server, "oauth.clientId", "ID")}`,
  ].join("\n");
}

/** What the owner could give a jailed server, if its words sound as if the jail were in its way. */
export function adviceOn(server: Server, words: string): string | undefined {
  if (!server.command || server.trust) return undefined;
  const grant = `kernel plugin grant ${server.plugin?.id}`;
  if (!server.network && NO_NETWORK.test(words))
    return `It has no network. To give it that: ${server.plugin ? `${grant} network.raw` : toSet(server, "network", "true")}`;
  if (!NO_ACCESS.test(words)) return undefined;
  return server.plugin
    ? `It sees only its plugin's files. To show it the workspace: ${grant} resource.read`
    : `A file is missing, or it was not given it. To let it read more: ${toSet(server, "read", `'["FOLDER"]'`)}`;
}

function causeOf(thrown: unknown, wire?: Wire): KernelError {
  const { message, name, cause } = thrown as Error;
  if (thrown instanceof KernelError) return thrown;
  if (cause instanceof KernelError) return cause;
  if (thrown instanceof ProtocolError) return new KernelError("PLUGIN_ERROR", message.slice(0, 4000));
  if (wire?.failure) return wire.failure;
  if (thrown instanceof SdkHttpError)
    return new KernelError(
      "NETWORK_FAILED",
      `it answered ${thrown.status}: ${String(thrown.data?.text ?? "").slice(0, 300)}`,
      {
        hint: thrown.status === 404 ? "Check its url. Most end in /mcp or /sse." : undefined,
      },
    );
  if (name === "TimeoutError" || (thrown instanceof SdkError && thrown.code === SdkErrorCode.RequestTimeout))
    return new KernelError("DEADLINE_EXCEEDED", "it did not answer in time", {
      hint: "If it needs longer to start, raise its startSeconds.",
    });
  return new KernelError("NETWORK_FAILED", String(message).slice(0, 4000));
}
