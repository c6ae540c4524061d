import { type Context, formatError, KernelError, logFailure, unlessAbsent } from "agent-kernel/sdk";
import { Hono } from "hono";
import { browserChecks } from "./browsers.ts";
import { dispatch, isPublic } from "./dispatch.ts";
import { errorResponse, Refusal, statusOf } from "./errors.ts";
import type { Exchange } from "./listen.ts";
import { Rates } from "./rates.ts";
import type { Settings, State } from "./settings.ts";
import { holderOf } from "./tokens/holders.ts";
import { UnsignedBodies } from "./unsigned.ts";

const RECHECK_MS = 2000;
const ANYONE = { kind: "user", id: "(anyone)", role: "visitor" } as const;

type App = Hono<{ Bindings: Exchange }>;

/** The API. `ctx` is the plugin's own; each request with a token gets one that acts for its holder. */
export function createApp(ctx: Context<State>): App {
  const app: App = new Hono();
  const { state } = ctx;
  const unsigned = new UnsignedBodies();
  const rates = new Rates(ctx);
  const { requestsPerMinute } = ctx.config.getAll<Settings>();

  // Only built-ins have routes here, and each checks its sender's signature, whatever name the request came by.
  app.all("/hooks/*", async ({ req, env: exchange }) => {
    await ctx.service("plugins").catchUp();
    await rates.take("/hooks", requestsPerMinute.hooks);
    if (state.isClosing) throw stopping();
    unsigned.admit(req.raw, exchange.signal);
    return dispatch(ctx.issue({ principals: [ANYONE] }, exchange.signal), req.raw, exchange);
  });

  // A load balancer asks by the replica's own address, which is no name that is known here. These tell nothing.
  app.get("/live", (c) => c.json({ status: "ok" }));
  app.get("/ready", async (c) => {
    const isReady = await ctx
      .service("db")
      .ping()
      .catch(unlessAbsent())
      .then(
        () => !state.isClosing,
        (thrown) => logFailure(ctx, thrown),
      );
    return c.json({ status: isReady ? "ok" : "unavailable" }, isReady ? 200 : 503);
  });

  app.use(browserChecks(ctx));
  app.get("/health", (c) => (state.isClosing ? Promise.reject(stopping()) : c.json({ status: "ok" })));

  app.all("*", async ({ req, env: exchange }) => {
    await ctx.service("plugins").catchUp();
    const anyone = !req.header("authorization") && ctx.issue({ principals: [ANYONE] }, exchange.signal);
    if (anyone && (await isPublic(anyone, req.raw))) {
      rates.takeHere("/", requestsPerMinute.hooks);
      return dispatch(anyone, req.raw, exchange);
    }
    const { name, role, principal } = await holderOf(ctx, req.header("authorization"));
    await rates.take(name, requestsPerMinute[role]);
    if (req.method !== "GET" && req.method !== "HEAD") {
      // A turn that is being finished may still need an answer, or be cancelled.
      if (state.isClosing && !/^\/api\/v1\/(approvals|runs)\/./.test(req.path)) throw stopping();
      exchange.signal.throwIfAborted();
      state.busy++;
      exchange.signal.addEventListener("abort", () => state.busy--);
    }
    const call = ctx.issue({ principals: [principal] }, exchange.signal);
    // A stream may outlast its token.
    call.setInterval(() => holderOf(ctx, req.header("authorization")).catch(exchange.hangUp), RECHECK_MS);
    return dispatch(call, req.raw, exchange);
  });

  app.onError((thrown, { req, env }) => {
    if (ctx.signal.aborted) return errorResponse(stopping(), req.path);
    const error = thrown instanceof Refusal ? thrown : KernelError.from(thrown);
    if (statusOf(error.code) === 500 && !env.signal.aborted)
      ctx.log.error(`${req.path}: ${formatError(error)}`);
    return errorResponse(error, req.path);
  });
  return app;
}

/** A change to this plugin's own config replaces the listener, and ends the requests that it had. */
function stopping(): Refusal {
  const error = { code: "UNAVAILABLE", message: "The server is stopping or restarting" };
  return new Refusal(503, error, { connection: "close", "retry-after": "1" });
}
