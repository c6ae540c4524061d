import fs from "node:fs";
import path from "node:path";
import { definePlugin } from "agent-kernel/sdk";
import { expect, test } from "vitest";
import { RUN_BODY, sharedKernel } from "../../../tests/shared-kernel.ts";
import { shortCpu } from "../../../tests/short-cpu.ts";
import { loopbackServer, testKernel } from "../../../tests/support.ts";

/** `body` is that of the tool `p_t`, and begins on line 2. `p_ok` always works. */
function start(body, manifest = {}, options = {}) {
  const p = {
    "manifest.json": manifest,
    "tools/t.js": `export async function execute(input, ctx) {\n${body}\n}`,
    "tools/ok.js": "export const execute = () => 'ok'",
  };
  return testKernel({ plugins: { p }, ...options });
}

const startShort = (body) => start(body, { runtime: "short-js" }, { objects: [shortCpu] });
const BURN = "const burn = (ms) => { for (const end = Date.now() + ms; Date.now() < end; ); };";

test("an endless loop ends at the CPU limit of the manifest, and the next call works", async () => {
  const k = await start("for (;;) Math.random()", { limits: { cpuSeconds: 1 } });
  await expect(k.text("p_t")).rejects.toMatchObject({
    code: "LIMIT_EXCEEDED",
    message: expect.stringContaining("p computed for over 1 s"),
    at: "p/tools/t.js:2",
  });
  expect(await k.text("p_ok")).toBe("ok");
});

test.each([
  ["an empty loop", "for (;;) {}", expect.stringMatching(/^p\/tools\/t\.js:[12]$/)],
  ["a loop that catches", "for (;;) try { for (;;) Math.random() } catch {}", "p/tools/t.js:2"],
  ["a pattern that backtracks", "/^(a+)+$/.test('a'.repeat(80) + '!')", "p/tools/t.js:2"],
  ["an endless chain of promises", "for (;;) await null"],
  ["an endless chain of timers", `${BURN} for (;;) { burn(20); await new Promise((go) => setTimeout(go)); }`],
  ["computing between calls to the host", `${BURN} for (;;) { burn(20); await ctx.can("x"); }`],
  ["a search that the engine never interrupts", "'a'.repeat(2e7).indexOf('a'.repeat(1e6) + 'b')"],
])("%s ends at the CPU limit, and the next call works", async (_, body, at) => {
  const k = await startShort(body);
  await expect(k.text("p_t")).rejects.toMatchObject({
    code: "LIMIT_EXCEEDED",
    message: expect.stringContaining("p computed for over 0.5 s"),
    ...(at && { at }),
  });
  expect(await k.text("p_ok")).toBe("ok");
});

test("waiting is not computing, and each call has a budget of its own", async () => {
  const k = await startShort(
    `${BURN} burn(150); await new Promise((go) => setTimeout(go, 600)); return "done"`,
  );
  expect(await Promise.all([1, 2, 3, 4, 5].map(() => k.text("p_t")))).toEqual(Array(5).fill("done"));
});

test("computing that a call leaves behind is stopped too", async () => {
  const k = await startShort(`${BURN} setInterval(() => burn(50), 1)`);
  await k.text("p_t");
  const audit = await k.service("audit");
  await expect.poll(async () => JSON.stringify(await audit.logs({ plugin: "p" }))).toContain("its CPU limit");
});

test.each([
  ["an endless loop", "\nfor (;;) Math.random()", { code: "LIMIT_EXCEEDED", at: "p/index.js:2" }],
  [
    "a promise that never settles",
    "await new Promise(() => {})",
    { message: expect.stringContaining("never settle") },
  ],
])("%s at load fails that plugin alone (X1)", async (_, source, error) => {
  const k = await testKernel({
    objects: [shortCpu],
    plugins: {
      p: { "index.js": source, "manifest.json": { runtime: "short-js" } },
      q: { "tools/t.js": "export const execute = () => 'q'" },
    },
  });
  expect(await (await k.service("plugins")).info("p")).toMatchObject({ state: "failed", error });
  expect(await k.text("q_t")).toBe("q");
});

test.each([
  ["large blocks", "const all = []; for (;;) all.push(new Uint8Array(1e6))", "p/tools/t.js:2"],
  ["small objects", "let list; for (;;) list = { list }"],
  ["a hog that catches the error", "const all = []; for (;;) try { all.push(new Uint8Array(1e6)) } catch {}"],
])("%s end at the memory limit, and the next call works", async (_, body, at) => {
  const k = await start(body, { limits: { memoryMb: 32 } });
  await expect(k.text("p_t")).rejects.toMatchObject({
    code: "LIMIT_EXCEEDED",
    message: expect.stringContaining("p ran out of its 32 MB"),
    ...(at && { at }),
  });
  expect(await k.text("p_ok")).toBe("ok");
});

test.each([
  ["functions", "const down = () => 1 + down(); down()"],
  ["JSON.parse", "JSON.parse('['.repeat(1e6))"],
  ["the compiler", "eval('('.repeat(1e5))"],
  ["a chain of proxies", "let p = {}; for (let i = 0; i < 1e5; i++) p = new Proxy(p, {}); p.x"],
])("deep recursion in %s is an error", async (_, body) => {
  const k = await start(body);
  await expect(k.text("p_t")).rejects.toThrow(/stack/);
  expect(await k.text("p_ok")).toBe("ok");
});

test.each(["await new Promise(() => {})", "const held = new Promise(() => {}); await held"])(
  "%s fails without waiting for the deadline",
  async (body) => {
    await expect((await start(body)).text("p_t")).rejects.toThrow(
      "p is waiting for a promise that can never settle",
    );
  },
);

test("a promise that a later call settles is left to wait", async () => {
  const k = await start(`
    if (input.open) return globalThis.open?.("opened") ?? "sent";
    if (input.stuck) await new Promise(() => {});
    return new Promise((resolve) => { globalThis.open = resolve; });`);
  const waiting = k.text("p_t");
  // Its failure shows that the sandbox has looked for stuck calls.
  await expect(k.text("p_t", { stuck: true })).rejects.toThrow("never settle");
  await k.text("p_t", { open: true });
  expect(await waiting).toBe("opened");
});

const slowService = definePlugin({
  id: "slow",
  provides: { slow: () => ({ wait: () => new Promise(() => {}) }) },
});

const flooded = sharedKernel(() =>
  start(
    RUN_BODY,
    { requires: ["slow"], limits: { cpuSeconds: 30, memoryMb: 256 } },
    { objects: [slowService] },
  ),
);

test.each([
  [
    "timers",
    "const all = []; try { for (;;) all.push(setTimeout(() => {}, 1e6)) } finally { all.forEach(clearTimeout) }",
    "1000 timers",
  ],
  [
    "pending calls",
    "await Promise.all(Array.from({ length: 1001 }, () => ctx.service('slow').wait()))",
    "1000 calls",
  ],
  [
    "handles",
    "await ctx.service('slow').wait(Array.from({ length: 10001 }, () => () => {}))",
    "10000 functions",
  ],
  ...(process.env.FULL_SIZE ? [["contexts", "for (;;) ctx.narrow({})", "10000 contexts"]] : []),
  ["watchers", "for (;;) await ctx.resources.watch(ctx.dataDir, () => {})", "100 paths"],
  ["text", "return 'x'.repeat(33 * 2 ** 20)", "32 MB of text"],
  ["bytes", "return new Uint8Array(66 * 2 ** 20)", "65 MB of bytes"],
  ["values", "return Array(1100000).fill(0)", "1000000 values"],
  ["depth", "const loop = {}; loop.loop = loop; return loop", "64 deep"],
])("a flood of %s is refused with the limit", async (_, body, limit) => {
  const k = await flooded();
  await expect(k.text("p_t", { body })).rejects.toMatchObject({
    code: "LIMIT_EXCEEDED",
    message: expect.stringContaining(limit),
  });
  expect(await k.text("p_ok")).toBe("ok");
});

test("a flood of log lines is thinned, and the log says so", async () => {
  const k = await start("for (let i = 0; i < 3000; i++) console.log('line')");
  await k.text("p_t");
  const lines = await (await k.service("audit")).logs({ plugin: "p", limit: 10_000 });
  expect(lines.length).toBeLessThan(2500);
  expect(lines.filter(({ level }) => level === "warn")).toMatchObject([
    { message: expect.stringContaining("dropped") },
  ]);
});

test("the largest read can be written back, again and again, in the default memory", async () => {
  const bytes = Buffer.alloc(64 * 2 ** 20, "0123456");
  const k = await start(
    "await ctx.resources.write('copy', (await ctx.resources.read('big')).content)",
    { capabilities: ["resource.read", "resource.write"] },
    { files: { big: bytes } },
  );
  for (let round = 0; round < 3; round++) await k.text("p_t");
  expect(fs.readFileSync(path.join(k.workspace, "copy")).equals(bytes)).toBe(true);
});

test("a function that a call lent is dead once the call has ended", async () => {
  const kept = [];
  const keeper = definePlugin({
    id: "keeper",
    provides: { keeper: () => ({ keep: async (fn) => kept.push(fn) }) },
  });
  const k = await start(
    "await ctx.service('keeper').keep(() => 1)",
    { requires: ["keeper"] },
    { objects: [keeper] },
  );
  await k.text("p_t");
  await expect(kept[0]()).rejects.toMatchObject({ code: "CANCELLED" });
});

test("changing ctx.origin or blaming another plugin changes nothing outside", async () => {
  const k = await start(
    `const visitor = ctx.narrow({ principals: [{ kind: "user", id: "v", role: "visitor" }] });
    visitor.origin.principals = [{ kind: "owner" }];
    const { code } = await visitor.resources.write("a.txt", "").catch((error) => error);
    throw Object.assign(new Error("x"), { code, plugin: "tools" });`,
    { capabilities: ["resource.write"] },
  );
  await expect(k.text("p_t")).rejects.toMatchObject({ code: "CAPABILITY_DENIED", plugin: "p" });
});

test("node:fs and fetch act for every call in flight, in the call's workspace", async () => {
  const server = await loopbackServer((_, response) => response.end("fetched"));
  const gateway = definePlugin({
    id: "gateway",
    manifest: {
      capabilities: ["origin.issue", "service.use:io", "resource.read", `network.fetch:${server.host}`],
    },
    provides: {
      gateway: (ctx) => ({
        as: (origin, method, ...args) =>
          ctx
            .issue(origin)
            .service("io")
            [method](...args),
      }),
    },
  });
  const index = `import fs from "node:fs";
    export default { provides: { io: () => ({
      read: async () => fs.readFileSync("a.txt", "utf8"),
      fetch: async (url) => (await fetch(url)).text(),
      hold: (until) => until(),
    }) } }`;
  const k = await testKernel({
    objects: [gateway],
    files: { "a.txt": "main", "sub/a.txt": "sub" },
    plugins: {
      p: {
        "index.js": index,
        "manifest.json": { capabilities: ["resource.read", `network.fetch:${server.host}`] },
      },
    },
  });
  const [io, { as }] = [await k.service("io"), await k.service("gateway")];
  const visitor = { principals: [{ kind: "user", id: "v", role: "visitor" }] };
  const elsewhere = { principals: [{ kind: "owner" }], mounts: { workspace: path.join(k.workspace, "sub") } };

  expect([await io.read(), await io.fetch(server.url), await as(elsewhere, "read")]).toEqual([
    "main",
    "fetched",
    "sub",
  ]);
  await expect(as(visitor, "hold", () => io.read())).rejects.toThrow("refused resource.read");
  await expect(as(visitor, "hold", () => io.fetch(server.url))).rejects.toThrow("refused network.fetch");
  await expect(as(elsewhere, "hold", () => io.read())).rejects.toThrow("several workspaces");
});
