import { once } from "node:events";
import net from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { servingKernel, TOKEN } from "../../tests/serving.ts";
import { tokenCommands } from "./tokens/commands.ts";

const MB = 2 ** 20;

/** A connection that sends these requests at once, and reads nothing unless it is told to. */
async function connect(url, ...requests) {
  const socket = net.connect(new URL(url).port, "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  const head = `HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer ${TOKEN}`;
  socket.write(
    requests.map(([line, ...more]) => `${[`${line} ${head}`, ...more].join("\r\n")}\r\n\r\n`).join(""),
  );
  return socket;
}

test("a client that reads nothing for 60 s is cut off, and one that waits for a silent stream is not", async () => {
  async function* endless() {
    for (;;) yield "x".repeat(MB);
  }
  async function* silent(ctx) {
    yield "Wait";
    await new Promise((resolve) => ctx.onClose(resolve));
  }
  const bodies = { endless, silent, whole: () => Buffer.alloc(32 * MB) };
  const routes = Object.entries(bodies).map(([name, body]) => ({
    path: `/${name}`,
    handle: (_, ctx) => ({ body: body(ctx) }),
  }));
  const { url } = await servingKernel({ objects: [{ id: "p", contributes: { routes } }] });
  const timeouts = vi.spyOn(net.Socket.prototype, "setTimeout");
  onTestFinished(() => timeouts.mockRestore());
  const isCutOff = {};
  for (const name of Object.keys(bodies)) {
    await once(await connect(url, [`GET /api/plugins/p/${name}`]), "readable");
    const served = timeouts.mock.contexts[timeouts.mock.calls.findLastIndex(([ms]) => ms === 60_000)];
    if (name !== "silent") await expect.poll(() => served.writableLength).toBeGreaterThan(0);
    served.emit("timeout");
    isCutOff[name] = served.destroyed;
  }
  expect(isCutOff).toEqual({ endless: true, silent: false, whole: true });
});

test("a connection that closes cancels the requests that wait on it too", async () => {
  let running = 0;
  function handle(_, ctx) {
    running++;
    return new Promise((resolve) => ctx.onClose(() => resolve(String(running--))));
  }
  const { url } = await servingKernel({
    objects: [{ id: "p", contributes: { routes: [{ path: "/", handle }] } }],
  });
  const socket = await connect(url, ...Array(3).fill(["GET /api/plugins/p"]));
  await expect.poll(() => running).toBe(3);
  socket.destroy();
  await expect.poll(() => running).toBe(0);
});

test("a JSON body may nest 64 deep, and one for a gateway may have 30 MB", async () => {
  const routes = [{ path: "/", input: { type: "object" }, handle: () => ({ json: "Read" }) }];
  const { api, send, url } = await servingKernel({ objects: [{ id: "p", contributes: { routes } }] });
  const nested = (depth) => (depth === 0 ? 1 : { a: nested(depth - 1) });
  expect(await api("/api/plugins/p", nested(64))).toEqual([200, "Read"]);
  expect((await api("/api/plugins/p", nested(65)))[1].error.message).toContain("64 deep");

  const taken = await send("/hooks/gateways/none", { method: "POST", body: Buffer.alloc(30 * MB) });
  expect((await taken.json()).error.message).toContain("No gateway of that name");
  for (const bytes of [30 * MB + 1, 300 * MB]) {
    const socket = await connect(url, ["POST /hooks/gateways/none", `content-length: ${bytes}`]);
    expect(String(await once(socket, "data"))).toMatch(/^HTTP\S+ 413 .*30 MB/s);
  }
});

test.runIf(process.env.FULL_SIZE)("it holds 1,000 connections, and closes one more", async () => {
  const { url } = await servingKernel();
  const held = [];
  while (held.length < 999) held.push(await connect(url));
  held.push(await connect(url, ["GET /health"]));
  expect(String(await once(held.at(-1), "data"))).toContain("200 OK");
  const extra = (await connect(url)).resume();
  await expect.poll(() => extra.destroyed).toBe(true);
  expect(extra.bytesRead).toBe(0);
  for (const socket of held) socket.destroy();
});

test("a token that expires after the last date that there is can be listed", () => {
  const { render } = tokenCommands.find(({ path }) => path[1] === "list");
  expect(render([{ name: "ada", role: "member", createdAt: 1, expiresAt: 1e17 }])).toMatch(
    /1970-01-01 +never/,
  );
});
