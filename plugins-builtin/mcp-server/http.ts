import { createMcpHandler } from "@modelcontextprotocol/server";
import { eventStream, type RouteRequest, type RouteResponse, type ServerEvent } from "agent-kernel/sdk";
import { type Call, changesOf, onChanges, serverFor } from "./server.ts";

/** Each request has a server of its own, so there is no session for another token to take over. */
export async function answer(ctx: Call, { method, headers, body }: RouteRequest): Promise<RouteResponse> {
  // Before the 2026 revision, this is how a client listens. The SDK offers that only with sessions.
  if (method !== "POST") return eventStream(announced(await changesOf(ctx)));

  const handler = createMcpHandler(() => serverFor(ctx), {
    onerror: ({ message }) => ctx.log.debug(message),
  });
  ctx.onClose(() => handler.close());
  if (headers["mcp-method"] === "subscriptions/listen")
    void onChanges(ctx, () => handler.notify.toolsChanged());
  const response = await handler.fetch(new Request("http://localhost/mcp", { method, headers, body }));
  return {
    status: response.status,
    headers: Object.fromEntries(response.headers),
    body: response.body ?? "",
  };
}

async function* announced(changes: AsyncIterable<void>): AsyncIterable<ServerEvent> {
  const data = JSON.stringify({ jsonrpc: "2.0", method: "notifications/tools/list_changed" });
  for await (const _ of changes) yield { data };
}
