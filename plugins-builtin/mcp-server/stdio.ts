import { finished } from "node:stream/promises";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { type Call, onChanges, serverFor } from "./server.ts";

/** Returns when the client closes our standard input. */
export async function serve(ctx: Call): Promise<undefined> {
  await ctx.service("plugins").watch();
  const connection = serveStdio(() => {
    const server = serverFor(ctx);
    // One that only answered the client's probe is closed again.
    void onChanges(ctx, () => server.sendToolListChanged().catch(() => {}));
    return server;
  });
  await finished(process.stdin, { signal: ctx.signal }).finally(() => connection.close());
}
