import { once } from "node:events";
import http from "node:http";
import fc from "fast-check";
import { expect, test } from "vitest";
import { testKernel } from "../../tests/support.ts";
import { matchPath } from "./paths.ts";

const NOTES = `export default { contributes: { routes: [
  { path: "/notes/:id", methods: ["GET", "PUT"], handle: (r) => ({ json: { ...r, body: r.body.toString() } }) },
  { path: "/notes/new", handle: () => "a form" },
  { path: "/(a+)+$", handle: () => "literal" },
  { path: "/page", handle: () => ({ status: 201, body: "<script>1</script>", headers: {
    "Content-Type": "text/html", "Set-Cookie": "a=1", "content-security-policy": "default-src *",
    "access-control-allow-origin": "*", "content-length": "1", "x-mine": "kept" } }) },
  { path: "/odd", handle: () => ({ status: 99, body: "" }) },
  { path: "/throws", handle() { throw new Error("boom"); } },
  { path: "/breaks", handle: () => ({ body: (async function* () { yield "one"; throw new Error("cut"); })() }) },
  { path: "/live", handle(_, ctx) {
    return { body: (async function* () { yield "one"; await new Promise(() => {}); })() };
  } },
] } };`;

async function serving(options: Parameters<typeof testKernel>[0] = {}) {
  const kernel = await testKernel({ config: { http: { port: 0, token: "t0ken-t0ken" } }, ...options });
  const served = await (await kernel.service("plugins")).serve();
  const url = served.find(({ plugin }) => plugin === "http")?.lines[0] as string;
  const send = (path: string, init: RequestInit = {}) =>
    fetch(url + path, { ...init, headers: { authorization: "Bearer t0ken-t0ken", ...init.headers } });
  const call = (tool: string, body?: string) => send(`/api/v1/tools/${tool}`, { method: "POST", body });
  return { kernel, url, send, call };
}

test("only /health is open, and only under a loopback name", async () => {
  const { url, send } = await serving();
  expect(await (await fetch(`${url}/health`)).json()).toEqual({ status: "ok" });
  for (const authorization of ["", "Bearer", "Bearer t0ken", "Basic t0ken-t0ken"]) {
    expect((await send("/anything", { headers: { authorization } })).status).toBe(401);
  }
  expect(await (await send("/anything")).json()).toMatchObject({ error: { code: "NOT_FOUND" } });
  const [response] = await once(http.get(`${url}/health`, { headers: { host: "example.org" } }), "response");
  expect(response.resume().statusCode).toBe(403);
});

test("calls a tool, with a status that fits the outcome", async () => {
  const { call, send } = await serving({ files: { "a.txt": "hello" } });
  const response = await call("read", '{"path": "a.txt", "plain": true}');
  expect([response.status, await response.json()]).toEqual([
    200,
    { content: [{ type: "text", text: "hello\n" }], labels: ["private"] },
  ]);
  const statuses = [
    await call("read", "{oops"),
    await call("read"),
    await call("read", '{"path": "../home/config.yaml"}'),
    await call("nope"),
    await send("/api/v1/tools/read"),
  ].map(({ status }) => status);
  expect(statuses).toEqual([400, 400, 403, 404, 405]);
});

test("refuses a body over 4 MB, whether or not it declares its length", async () => {
  const { call, send } = await serving();
  const large = "x".repeat(4 * 1024 * 1024 + 1);
  expect((await call("read", large)).status).toBe(413);
  const init = { method: "POST", body: new Blob([large]).stream(), duplex: "half" } as const;
  expect((await send("/api/v1/tools/read", init)).status).toBe(413);
});

test("a route gets the request without the token or cookies", async () => {
  const { send } = await serving({ plugins: { notes: { "index.js": NOTES } } });
  const init = { method: "PUT", body: "é", headers: { cookie: "a=1", "x-kept": "yes" } };
  const seen = await (await send("/api/plugins/notes/notes/a%2Fb?q=1", init)).json();
  expect(seen).toMatchObject({
    method: "PUT",
    params: { id: "a/b" },
    query: { q: "1" },
    body: "é",
    headers: { "x-kept": "yes" },
  });
  expect(JSON.stringify(seen)).not.toMatch(/t0ken|cookie/);
  expect(await (await send("/api/plugins/notes/notes/new")).text()).toBe("a form");
  expect(await (await send("/api/plugins/notes/(a+)+$")).text()).toBe("literal");
  for (const [path, method, status] of [
    ["notes/1", "DELETE", 405],
    ["notes/1", "HEAD", 200],
    ["notes/%zz", "GET", 400],
    ["aaaa", "GET", 404],
    ["odd", "GET", 500],
    ["throws", "GET", 500],
  ] as const) {
    expect([path, (await send(`/api/plugins/notes/${path}`, { method })).status]).toEqual([path, status]);
  }
});

test("a route can neither set a cookie nor run a script on our origin", async () => {
  const { send } = await serving({ plugins: { notes: { "index.js": NOTES } } });
  const response = await send("/api/plugins/notes/page");
  const headers = Object.fromEntries(response.headers);
  expect([response.status, await response.text()]).toEqual([201, "<script>1</script>"]);
  expect(headers).toMatchObject({
    "content-type": "text/html",
    "x-mine": "kept",
    "x-content-type-options": "nosniff",
  });
  expect(headers["content-security-policy"]).toMatch(/^sandbox; default-src 'none'/);
  expect(Object.keys(headers).join()).not.toMatch(/set-cookie|access-control/);
});

test("a stream arrives as it is made, and one that breaks is not passed off as whole", async () => {
  const { send } = await serving({ plugins: { notes: { "index.js": NOTES } } });
  const reader = (await send("/api/plugins/notes/live")).body?.getReader();
  expect(Buffer.from((await reader?.read())?.value).toString()).toBe("one");
  await reader?.cancel();
  await expect(send("/api/plugins/notes/breaks").then((response) => response.text())).rejects.toThrow();
});

test("a client that goes away cancels its call", async () => {
  const events: string[] = [];
  const wait = {
    name: "wait",
    execute(_: unknown, ctx: { onClose(release: () => unknown): void }) {
      events.push("started");
      return new Promise((resolve) => ctx.onClose(() => resolve(events.push("cancelled"))));
    },
  };
  const { send } = await serving({ objects: [{ id: "slow", contributes: { tools: [wait] } }] });
  const leaving = new AbortController();
  send("/api/v1/tools/slow_wait", { method: "POST", signal: leaving.signal }).catch(() => {});
  await expect.poll(() => events).toEqual(["started"]);
  leaving.abort();
  await expect.poll(() => events).toEqual(["started", "cancelled"]);
});

test("routes work with tools disabled, and no global is replaced", async () => {
  const before = [Request, Response];
  const { kernel, send, call } = await serving({ plugins: { notes: { "index.js": NOTES } } });
  await (await kernel.service("plugins")).disable("tools");
  expect((await call("read")).status).toBe(503);
  expect((await send("/api/plugins/notes/notes/new")).status).toBe(200);
  expect([Request, Response]).toEqual(before);
});

test("a pattern's plain segments match themselves alone", () => {
  const segment = fc.stringMatching(/^[a.*+?()[\]{}|^$\\]{1,4}$/);
  fc.assert(
    fc.property(segment, segment, (literal, other) => {
      expect(matchPath(`/${literal}/:id`, [literal, other])).toEqual({ id: other });
      expect(matchPath(`/${literal}`, [other])).toEqual(literal === other ? {} : undefined);
    }),
    { seed: 1 },
  );
});
