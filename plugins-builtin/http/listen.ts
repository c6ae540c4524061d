import { once } from "node:events";
import { createServer, type RequestListener, type Server, type ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { type Context, KernelError } from "agent-kernel/sdk";
import { errorResponse } from "./errors.ts";

const HEADERS_MS = 20_000;
const REQUEST_MS = 60_000;
const STALLED_MS = 60_000;
const MAX_CONNECTIONS = 1000;
/** How long requests that were cancelled by a stop have to tell their clients so. */
const GRACE_MS = 1000;

/** One request's side of its connection. */
export interface Exchange {
  /** Aborts once the response is sent or the client has gone. */
  signal: AbortSignal;
  /** Breaks the connection, which is how a client learns that a stream is incomplete. */
  hangUp(): void;
}

type Handler = (request: Request, exchange: Exchange) => Response | Promise<Response>;

/** Listens until `ctx` dies. Gives the address. */
export async function listen(
  ctx: Context,
  { host, port }: { host: string; port: number },
  handle: Handler,
): Promise<string> {
  const name = host.includes(":") ? `[${host}]` : host;
  await ctx.authorize("network.listen", `${name}:${port}`);
  let listener: Promise<RequestListener> | undefined;
  const server = createServer(
    { headersTimeout: HEADERS_MS, requestTimeout: REQUEST_MS, connectionsCheckingInterval: 1000 },
    (incoming, outgoing) => {
      listener ??= listenerFor(handle);
      listener
        .then((answer) => incoming.socket.destroyed || answer(incoming, outgoing))
        .catch((thrown) => {
          ctx.log.error(KernelError.from(thrown).message);
          outgoing.destroy();
        });
    },
  );
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(port, host), "listening").catch((thrown) =>
    Promise.reject(explained(thrown, name, port)),
  );
  server.on("error", ({ message }) => ctx.log.error(message));
  ctx.onClose(() => stop(server));
  return `http://${name}:${(server.address() as AddressInfo).port}`;
}

/** Left to the first request, since the library loads Node's `fetch`, HTTP/2 and TLS, which an idle server can do without. */
async function listenerFor(handle: Handler): Promise<RequestListener> {
  const { getRequestListener } = await import("@hono/node-server");
  return getRequestListener(
    (request, { incoming, outgoing }) =>
      handle(request, exchangeOf(incoming.socket, outgoing as ServerResponse)),
    {
      overrideGlobalObjects: false,
      errorHandler: () => errorResponse(new KernelError("INVALID_INPUT", "The request is malformed")),
    },
  );
}

function exchangeOf(socket: Socket, outgoing: ServerResponse): Exchange {
  const over = new AbortController();
  function end(): void {
    socket.off("close", end);
    over.abort();
  }
  outgoing.once("close", end);
  // Responses that wait behind another on their connection, of which there may be many, are not told that it has closed.
  socket.setMaxListeners(0).once("close", end);
  // A client that has stopped reading would hold its turn, and its session, for ever.
  outgoing.setTimeout(STALLED_MS, () => outgoing.writableLength > 0 && outgoing.destroy());
  return { signal: over.signal, hangUp: () => outgoing.destroy() };
}

async function stop(server: Server): Promise<void> {
  const cutOff = setTimeout(() => server.closeAllConnections(), GRACE_MS);
  await new Promise((closed) => server.close(closed));
  clearTimeout(cutOff);
}

function explained(thrown: unknown, host: string, port: number): KernelError {
  const { code, message } = KernelError.from(thrown);
  const problem = { EADDRINUSE: "is in use", EACCES: "is not open to this user" }[code as string];
  if (!problem) return new KernelError("NETWORK_FAILED", `Cannot listen on ${host}:${port}: ${message}`);
  const other = port < 1024 || port === 65_535 ? 7878 : port + 1;
  return new KernelError("CONFLICT", `Port ${port} ${problem}`, {
    hint: `Stop the program that holds it, or choose another: kernel config set http.port ${other}`,
  });
}
