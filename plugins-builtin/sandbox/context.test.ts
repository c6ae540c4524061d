// What `ctx` means. Every runtime runs these same tests.
import fs from "node:fs";
import path from "node:path";
import { definePlugin, KernelError } from "agent-kernel/sdk";
import { describe, expect, test } from "vitest";
import { kernelRunning, RUNTIMES, SCRIPTED } from "../../tests/runtimes.ts";
import { RUN_BODY, sharedKernel } from "../../tests/shared-kernel.ts";
import { hasJail, loopbackServer, writeFiles } from "../../tests/support.ts";

/** Starts the plugin `p`, whose tool `p_run` has the body `execute`. */
async function start(runtime, { execute, index, manifest, source, ...options }) {
  const files = { ...(index && { "index.js": index }), ...source };
  const kernel = await kernelRunning(runtime, { p: { execute, manifest, files } }, options);
  return {
    ...kernel,
    json: async (input = {}) => JSON.parse(await kernel.text("p_run", input)),
    logs: async () => (await kernel.service("audit")).logs({ plugin: "p" }),
  };
}

/** The plugin `other`, in process, which provides the service `other`. */
const other = (methods) => ({
  objects: [definePlugin({ id: "other", provides: { other: () => methods } })],
  manifest: { requires: ["other"] },
});

/** As `start`, for the tests that can do with this manifest and bring only `execute` and files. They share one kernel. */
function sharing(runtime, manifest, options = {}) {
  const started = sharedKernel(() => kernelRunning(runtime, { p: { execute: RUN_BODY, manifest } }, options));
  return async ({ execute: body, files = {} }) => {
    const kernel = await started();
    writeFiles(kernel.workspace, files);
    const run = (input = {}) => kernel.text("p_run", { body, ...input });
    return { ...kernel, run, json: async (input) => JSON.parse(await run(input)) };
  };
}

describe.each(RUNTIMES)("%s", (runtime) => {
  const shared = sharing(
    runtime,
    {
      capabilities: [
        "resource.read",
        "resource.write",
        "resource.search",
        "tool.call:read",
        "process.exec:cat",
      ],
      config: { type: "object", properties: { units: { type: "string", default: "metric" } } },
      hooks: { "p.shout": { kind: "waterfall" } },
    },
    { objects: [definePlugin({ id: "loud", hooks: { "p.shout": (text) => text.toUpperCase() } })] },
  );

  test("says who the plugin is, and who calls", async () => {
    const k = await shared({
      execute: "return [ctx.pluginId, ctx.caller.id, ctx.origin, ctx.pluginDir, ctx.dataDir]",
    });
    expect(await k.json()).toMatchObject([
      "p",
      "tools",
      { principals: [{ kind: "owner" }], mounts: { workspace: k.workspace } },
      path.join(k.home, "plugins", "p"),
      path.join(k.home, "data", "p"),
    ]);
  });

  test("has its config, and sees its own change at once", async () => {
    const k = await shared({
      execute: `const before = await ctx.config.getAll();
        await ctx.config.set("units", "imperial");
        return [before, await ctx.config.getAll()];`,
    });
    expect(await k.json()).toEqual([{ units: "metric" }, { units: "imperial" }]);
  });

  test("reads a Buffer and writes back the right bytes", async () => {
    const k = await shared({
      files: { "a.txt": "héllo 🌍\r\n", "b.bin": new Uint8Array([0, 255, 128, 7]) },
      execute: `const ref = { kind: "mount", mountId: "workspace", path: "a.txt" };
        const { content } = await ctx.resources.read(ref);
        await ctx.resources.write(ref, content.toString("utf-8") + "\\0ü");
        await ctx.resources.write("c.bin", (await ctx.resources.read("b.bin")).content.subarray(1, 3));
        return [Buffer.isBuffer(content)];`,
    });
    expect(await k.json()).toEqual([true]);
    expect(fs.readFileSync(path.join(k.workspace, "a.txt"), "utf8")).toBe("héllo 🌍\r\n\0ü");
    expect([...fs.readFileSync(path.join(k.workspace, "c.bin"))]).toEqual([255, 128]);
  });

  test("keeps values in its store", async () => {
    const k = await shared({
      execute: `await ctx.store.set("a", { $: "bytes", n: [1, null] });
        return [await ctx.store.get("a"), await ctx.store.keys(), typeof (await ctx.store.get("b"))];`,
    });
    expect(await k.json()).toEqual([{ $: "bytes", n: [1, null] }, ["a"], "undefined"]);
  });

  test("fetches with a secret that it never sees", async () => {
    const server = await loopbackServer((request, response) =>
      response.end(`got ${request.headers["x-key"]}`),
    );
    const k = await shared({
      execute: `const ref = await ctx.secrets.ref("key");
        const response = await ctx.network.fetch(input.url, { headers: { "x-key": ref } });
        return [response.status, (await response.text()) === "got " + ref];`,
    });
    for (const capability of [`network.fetch:${server.host}`, "secret.use:key"])
      await (await k.service("plugins")).grant("p", capability);
    await (await k.service("secrets")).set("key", "hunter2-hunter2", [server.host]);
    expect(await k.json({ url: server.url })).toEqual([200, true]);
    expect(server.requests[0].headers["x-key"]).toBe("hunter2-hunter2");
  });

  test("edits, lists, searches and moves files, and hands one to the user", async () => {
    const k = await shared({
      files: { "notes/a.txt": "one two" },
      execute: `await ctx.resources.edit("notes/a.txt", [{ oldText: "two", newText: "drei" }]);
        await ctx.resources.move("notes/a.txt", "notes/b.txt");
        await ctx.resources.copy("notes/b.txt", ctx.dataDir + "/r.txt");
        return [
          (await ctx.resources.list("notes")).items.map(({ name }) => name),
          (await ctx.resources.search(".", { query: "drei" })).matches,
          (await ctx.stageFile({ filePath: "r.txt" })).label,
        ];`,
    });
    expect(await k.json()).toEqual([
      ["b.txt"],
      [{ filePath: "notes/b.txt", line: 1, text: "one drei" }],
      "r.txt",
    ]);
  });

  test("calls a service with data and bytes, and gets its results, streams and coded errors", async () => {
    const k = await start(runtime, {
      ...other({
        join: async (text, bytes) => Buffer.concat([Buffer.from(text), bytes]),
        async *count() {
          yield* [1, 2];
        },
        fail: async () => Promise.reject(new KernelError("NO_TEA", "Out of tea", { hint: "Boil water." })),
      }),
      execute: `const other = ctx.service("other");
        const counted = [];
        for await (const n of await other.count()) counted.push(n);
        const { code, hint } = await other.fail().catch((error) => error);
        return [[...(await other.join("é", Buffer.from([0, 255])))], counted, code, hint];`,
    });
    expect(await k.json()).toEqual([[0xc3, 0xa9, 0, 255], [1, 2], "NO_TEA", "Boil water."]);
  });

  test("calls another tool, and fires its own hook", async () => {
    const k = await shared({
      files: { "a.txt": "hi" },
      execute: `const { content } = await ctx.service("tools").call("read", { path: "a.txt" });
        return [await ctx.hooks.fire("p.shout", content[0].text)];`,
    });
    expect(await k.json()).toEqual([expect.stringMatching(/\|HI\n$/)]);
  });

  test("a refusal that it passes on keeps its code and hint", async () => {
    const k = await shared({ execute: "await ctx.resources.materialize('a.txt');" });
    await expect(k.run()).rejects.toMatchObject({
      code: "CAPABILITY_DENIED",
      plugin: "p",
      hint: expect.stringContaining("kernel plugin grant p"),
    });
  });

  test("narrow takes rights away", async () => {
    const k = await shared({
      execute: `const visitor = await ctx.narrow({ principals: [{ kind: "user", id: "v", role: "visitor" }], labels: ["web"] });
        return [
          visitor.origin.labels.includes("web"),
          await visitor.can("resource.write", "a.txt"),
          await visitor.resources.write("a.txt", "").catch(({ code }) => code),
          await ctx.can("resource.write", "a.txt"),
        ];`,
    });
    expect(await k.json()).toEqual([true, false, "CAPABILITY_DENIED", true]);
  });

  test("writes to the log", async () => {
    const k = await shared({ execute: `await ctx.log.warn("careful", { n: 1 })` });
    await k.run();
    const audit = await k.service("audit");
    await expect
      .poll(() => audit.logs({ plugin: "p" }))
      .toMatchObject([{ level: "warn", message: "careful", details: { n: 1 } }]);
  });

  test.runIf(hasJail)("runs a program on a file that it may read", async () => {
    const k = await shared({
      files: { "a.txt": "héllo " },
      execute: `return ctx.process.exec("cat", ["a.txt", "-"], { cwd: ".", read: ["."], stdin: "there" })`,
    });
    expect(await k.json()).toEqual({ exitCode: 0, stdout: "héllo there", stderr: "" });
  });
});

// A module has no callbacks, timers or streams. What it has in their place is tested beside its runtime.
describe.each(SCRIPTED)("a script, %s", (runtime) => {
  const shared = sharing(runtime, {});

  test("has what activate returned, and its config without waiting", async () => {
    const k = await start(runtime, {
      index: "export default { activate: (ctx) => new Map([['units', ctx.config.get('units')]]) }",
      config: { p: { units: "metric" } },
      execute: "return [ctx.state.get('units')]",
    });
    expect(await k.json()).toEqual(["metric"]);
  });

  test("a refusal names the author's line", async () => {
    const k = await start(runtime, { execute: "await null;\nawait ctx.resources.write('a.txt', 'x');" });
    await expect(k.text("p_run")).rejects.toMatchObject({
      code: "CAPABILITY_DENIED",
      at: "p/tools/run.js:3",
    });
  });

  test("a narrowed ctx ends with its signal, and pausing deadlines needs its capability", async () => {
    const k = await shared({
      execute: `const controller = new AbortController();
        const brief = ctx.narrow({ signal: controller.signal });
        controller.abort();
        const codeOf = async (work) => { try { await work(); } catch (error) { return error.code; } };
        return [await codeOf(() => brief.resources.stat(ctx.dataDir)), await codeOf(() => ctx.pauseDeadlines(async () => {}))];`,
    });
    expect(await k.json()).toEqual(["CANCELLED", "CAPABILITY_DENIED"]);
  });

  test("aborts a response's body with the request's signal", async () => {
    const server = await loopbackServer((_, response) => response.write("first"));
    const k = await shared({
      execute: `const controller = new AbortController();
        const { body } = await ctx.network.request({ url: input.url, signal: controller.signal });
        for await (const chunk of body) controller.abort();`,
    });
    await (await k.service("plugins")).grant("p", `network.fetch:${server.host}`);
    await expect(k.run({ url: server.url })).rejects.toMatchObject({ code: "CANCELLED" });
  });

  test("coded errors cross both ways as KernelError", async () => {
    const fail = async () => Promise.reject(new KernelError("NO_TEA", "Out of tea", { hint: "Boil water." }));
    const k = await start(runtime, {
      ...other({ fail }),
      source: {
        "tools/run.js": `import { KernelError } from "agent-kernel/sdk";
          export async function execute(_, ctx) {
            const error = await ctx.service("other").fail().catch((error) => error);
            throw new KernelError("MINE", [error instanceof KernelError, error.code, error.hint].join());
          }`,
      },
    });
    await expect(k.text("p_run")).rejects.toMatchObject({
      code: "MINE",
      message: expect.stringContaining("true,NO_TEA,Boil water."),
      at: "p/tools/run.js:4",
    });
  });

  test("passes functions, signals and streams to a service, and reads its stream on demand", async () => {
    let made = 0;
    let isClosed = false;
    const k = await start(runtime, {
      ...other({
        twice: async (fn) => fn(await fn(1)),
        sum: async (stream) => {
          let sum = 0;
          for await (const item of stream) sum += item;
          return sum;
        },
        wait: (signal) =>
          new Promise((resolve) => signal.addEventListener("abort", () => resolve("aborted"))),
        ping: async () => {},
        async *count() {
          try {
            for (;;) yield ++made;
          } finally {
            isClosed = true;
          }
        },
      }),
      execute: `const other = ctx.service("other");
        const controller = new AbortController();
        const waiting = other.wait(controller.signal);
        const sum = await other.sum((async function* () { yield 1; yield 2; })());
        controller.abort();
        for await (const n of await other.count()) if (n === 3) break;
        return [await other.twice(async (n) => n * 10), sum, await waiting];`,
    });
    expect(await k.json()).toEqual([100, 3, "aborted"]);
    expect({ made, isClosed }).toEqual({ made: 3, isClosed: true });
  });

  test("provides a service whose stream is pulled, can be left, and can fail", async () => {
    const k = await start(runtime, {
      index: `const seen = [];
        export default { provides: { counter: () => ({
          async *count(failAt) {
            try {
              for (let n = 1; ; n++) {
                if (n === failAt) throw Object.assign(new Error("enough"), { code: "ENOUGH" });
                seen.push(n);
                yield Buffer.from([n]);
              }
            } finally { seen.push("closed"); }
          },
          seen: async () => seen,
        }) } }`,
    });
    const counter = await k.service("counter");
    for await (const bytes of await counter.count()) if (bytes.equals(Buffer.from([2]))) break;
    await expect.poll(() => counter.seen()).toEqual([1, 2, "closed"]);
    const failing = (await counter.count(1))[Symbol.asyncIterator]();
    await expect(failing.next()).rejects.toMatchObject({ code: "ENOUGH" });
  });

  test("cancelling aborts ctx.signal, runs onClose and ends the ctx", async () => {
    const controller = new AbortController();
    const caller = definePlugin({
      id: "caller",
      manifest: { capabilities: ["service.use:slow"] },
      provides: {
        caller: (ctx) => ({
          go: () =>
            ctx
              .narrow({ signal: controller.signal })
              .service("slow")
              .wait(() => controller.abort()),
        }),
      },
    });
    const k = await start(runtime, {
      objects: [caller],
      index: `const seen = [];
        let finish;
        export default { provides: { slow: (ctx) => ({
          wait(begun) {
            ctx.onClose(() => {
              seen.push("closed");
              ctx.resources.stat(ctx.dataDir).catch((error) => seen.push("late " + error.code));
            });
            ctx.signal.addEventListener("abort", () => seen.push(ctx.signal.reason.code));
            begun();
            return new Promise((resolve) => (finish = resolve));
          },
          finish: async () => finish(),
          seen: async () => seen.toSorted(),
        }) } }`,
    });
    await expect((await k.service("caller")).go()).rejects.toMatchObject({ code: "CANCELLED" });
    await expect
      .poll(async () => (await k.service("slow")).seen())
      .toEqual(["CANCELLED", "closed", "late CANCELLED"]);
    // Or closing the kernel would wait for it.
    await (await k.service("slow")).finish();
  });

  test("a call's timers end with it, and those of activate go on", async () => {
    const k = await start(runtime, {
      index: `export default { activate(ctx) {
        const state = { own: 0, left: 0 };
        ctx.setInterval(() => state.own++, 5);
        return state;
      } }`,
      execute: `if (input.leave) ctx.setInterval(() => ctx.state.left++, 200);
        return ctx.state;`,
    });
    const { own } = await k.json({ leave: true });
    await expect.poll(async () => (await k.json()).own).toBeGreaterThan(own + 60);
    expect((await k.json()).left).toBe(0);
  });

  test("issues an origin and pauses deadlines when it may", async () => {
    const k = await start(runtime, {
      manifest: { capabilities: ["origin.issue", "deadline.pause"] },
      index: `export default { activate: async (ctx) => [
        ctx.issue({ principals: [{ kind: "user", id: "ada", role: "member" }] }).origin.principals[0].id,
        (await ctx.pauseDeadlines(async () => new Set([1]))).size,
      ] }`,
      execute: "return ctx.state",
    });
    expect(await k.json()).toEqual(["ada", 1]);
  });

  test("taps hooks, and fires its own", async () => {
    const k = await start(runtime, {
      manifest: { hooks: { "p.shout": { kind: "waterfall" } } },
      index: `export default { hooks: {
        "p.shout": (text) => text.toUpperCase(),
        "tool.before": ({ input }) => (input.bad ? { deny: "not that" } : undefined),
      } }`,
      execute: "return [await ctx.hooks.fire('p.shout', 'hi')]",
    });
    expect(await k.json()).toEqual(["HI"]);
    await expect(k.text("p_run", { bad: true })).rejects.toThrow("not that");
  });

  test("replaces its contributions at run time", async () => {
    const k = await start(runtime, {
      index:
        "export default { contributes: { tools: [{ name: '*', execute: (_, ctx, name) => 'I am ' + name }] } }",
      execute: "await ctx.contributions.replace('tools', [{ name: 'late' }])",
    });
    await k.text("p_run");
    expect(await k.text("p_late")).toBe("I am late");
  });

  test("watches files from activate, and stages a file", async () => {
    const k = await start(runtime, {
      manifest: { capabilities: ["resource.watch"] },
      index: `export default { async activate(ctx) {
        const changes = [];
        await ctx.resources.watch(".", ({ path }) => changes.push(path));
        return changes;
      } }`,
      execute: `await ctx.resources.write(ctx.dataDir + "/r.txt", "report");
        return [ctx.state, (await ctx.stageFile({ filePath: "r.txt" })).label];`,
    });
    expect(await k.json()).toEqual([[], "r.txt"]);
    writeFiles(k.workspace, { "new.txt": "" });
    await expect.poll(async () => (await k.json())[0]).toContain("new.txt");
  });

  test("ctx.log, console and a timer's error reach the log", async () => {
    const k = await start(runtime, {
      execute: `setTimeout(async () => null.x);
        ctx.log.warn("careful", { n: 1 });
        console.log("%d items", 2, { a: 1 });`,
    });
    await k.text("p_run");
    await expect.poll(k.logs).toMatchObject([
      { level: "warn", message: "careful", details: { n: 1 } },
      { level: "info", message: "2 items { a: 1 }" },
      { level: "error", message: expect.stringContaining("p/tools/run.js:2") },
    ]);
  });

  test("serves a route with a streamed body, and runs a command", async () => {
    const face = definePlugin({
      id: "face",
      manifest: { capabilities: ["contribution.use"] },
      provides: {
        face: (ctx) => ({
          invoke: (...args) => ctx.contributions.invoke(...args),
          list: (point) => ctx.contributions.list(point),
        }),
      },
    });
    const k = await start(runtime, {
      objects: [face],
      source: {
        "commands/greet.js": "export const run = ({ who }) => 'hi ' + who",
        "routes/echo.js": `export const handle = ({ body }) => ({
          body: (async function* () { yield body.toString("hex"); yield "!"; })(),
        })`,
      },
    });
    const { invoke, list } = await k.service("face");
    expect(await invoke("commands", "p greet", "run", { who: "Ada" })).toBe("hi Ada");
    const route = (await list("routes")).find(({ plugin }) => plugin === "p");
    const { body } = await invoke("routes", route.fullName, "handle", { body: Buffer.from([1, 2]) });
    const chunks = [];
    for await (const chunk of body) chunks.push(chunk);
    expect(chunks).toEqual(["0102", "!"]);
  });
});
