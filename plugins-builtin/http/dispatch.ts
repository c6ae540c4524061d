import { type Context, isAtLeast, KernelError, type RouteRequest } from "agent-kernel/sdk";
import { bodyOf, jsonIn } from "./body.ts";
import { Refusal } from "./errors.ts";
import type { Exchange } from "./listen.ts";
import { type Operation, operationsOf } from "./operations.ts";
import { matchPath, segmentsOf } from "./paths.ts";
import { responseOf } from "./route-response.ts";

const CREDENTIALS = ["authorization", "proxy-authorization", "cookie"];

/** Answers a request that has passed the token check. `ctx` acts for the token's holder. */
export async function dispatch(ctx: Context, request: Request, exchange: Exchange): Promise<Response> {
  const { method } = request;
  const url = new URL(request.url);
  const written = segmentsOf(url.pathname);
  const { operation, params } = await lookUp(ctx, method, written.map(decoded));
  const { builtin, plugin, role } = operation;
  if (!isAtLeast(ctx.origin, role)) {
    throw new KernelError("CAPABILITY_DENIED", `${method} ${operation.path} takes the role ${role}`, {
      hint: `The owner can make such a token: kernel token create NAME --role ${role}`,
    });
  }

  // Under /hooks, which takes no token of ours, it is how some platforms sign.
  const hidden = CREDENTIALS.filter(
    (name) => name !== "authorization" || !operation.path.startsWith("/hooks/"),
  );
  const given: RouteRequest = {
    method,
    params,
    query: Object.fromEntries(url.searchParams),
    path: `/${written.slice(builtin ? 0 : 3).join("/")}`,
    headers: Object.fromEntries([...request.headers].filter(([name]) => !hidden.includes(name))),
    body: await bodyOf(request, operation.maxMegabytes),
  };
  if (operation.input) given.input = await inputOf(ctx, operation, given, url.searchParams);
  return responseOf(await operation.run(ctx, given), operation, (error) => {
    if (!ctx.signal.aborted)
      ctx.log.warn(`The stream of ${plugin}'s ${operation.path} broke off: ${error.message}`);
    exchange.hangUp();
  });
}

/** Whether a request is for something that takes no token. */
export async function isPublic(ctx: Context, { method, url }: Request): Promise<boolean> {
  try {
    const { operation } = await lookUp(ctx, method, segmentsOf(new URL(url).pathname).map(decoded));
    return !!operation.isPublic;
  } catch {
    return false;
  }
}

async function lookUp(
  ctx: Context,
  method: string,
  segments: string[],
): Promise<{ operation: Operation; params: Record<string, string> }> {
  const allowed = new Set<string>();
  for (const operation of await operationsOf(ctx)) {
    const params = matchPath(operation.path, segments);
    if (!params) continue;
    const { methods = [method] } = operation;
    if (methods.includes(method) || (method === "HEAD" && methods.includes("GET")))
      return { operation, params };
    for (const each of methods) allowed.add(each);
  }
  throw allowed.size > 0 ? wrongMethod(method, allowed) : await whyNot(ctx, segments);
}

function wrongMethod(method: string, allowed: Set<string>): Refusal {
  const allow = [...(allowed.has("GET") ? allowed.add("HEAD") : allowed)].join(", ");
  const error = { code: "INVALID_INPUT", message: `${method} is not allowed here`, hint: `Use ${allow}.` };
  return new Refusal(405, error, { allow });
}

/** From the query if the method has no body. There, a list is its key repeated. */
async function inputOf(
  ctx: Context,
  { input: schema = {} }: Operation,
  { method, body, query }: RouteRequest,
  search: URLSearchParams,
): Promise<RouteRequest["input"]> {
  const properties = new Map(Object.entries((schema.properties ?? {}) as Record<string, { type?: unknown }>));
  const fromQuery = Object.entries(query).map(([key, value]) => [
    key,
    properties.get(key)?.type === "array" ? search.getAll(key) : value,
  ]);
  const given = method === "GET" || method === "HEAD" ? Object.fromEntries(fromQuery) : jsonIn(body);
  const { value, problems } = await ctx.service("schemas").check(schema, given);
  if (problems.length === 0) return value;
  throw new KernelError("INVALID_INPUT", problems.join("; "), {
    hint: "/api/v1/openapi.json has its schema.",
  });
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw new KernelError("INVALID_INPUT", "The path has a % that is not a valid escape");
  }
}

async function whyNot(ctx: Context, segments: string[]): Promise<KernelError> {
  const [api, area, id, ...below] = segments;
  if (api !== "api" || area !== "plugins" || !id || !isAtLeast(ctx.origin, "owner")) {
    return new KernelError("NOT_FOUND", `There is nothing at /${segments.join("/").slice(0, 200)}`, {
      hint: "/api/v1/openapi.json lists what there is.",
    });
  }
  const { state, error } = await ctx.service("plugins").info(id);
  if (error && state !== "ready" && state !== "active")
    return KernelError.from({ ...error, code: "UNAVAILABLE" });
  return new KernelError("NOT_FOUND", `${id} has no route /${below.join("/")}`, {
    hint: `To see them: kernel plugin info ${id}`,
  });
}
