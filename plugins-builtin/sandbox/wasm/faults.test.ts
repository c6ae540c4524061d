// Modules that go wrong, and the ways in which Extism alone would let them take more than their own call down.
import { definePlugin } from "agent-kernel/sdk";
import { describe, expect, test } from "vitest";
import { assemble, moduleOf, pluginOf } from "../../../tests/modules.ts";
import { shortCpu } from "../../../tests/short-cpu.ts";
import { loopbackServer, testKernel } from "../../../tests/support.ts";

const limits = { cpuSeconds: 1, memoryMb: 32 };
const short = { runtime: "short-wasm", limits };
const forever = (step = "") => `(loop $again ${step} (br $again))`;
const imports = `
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (import "wasi_snapshot_preview1" "proc_raise" (func $raise (param i32) (result i32)))
  (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
  (import "extism:host/env" "var_set" (func $var_set (param i64 i64)))
  (import "extism:host/env" "http_request" (func $http (param i64 i64) (result i64)))
  (import "extism:host/user" "create_message" (func $foreign (param i64) (result i64)))`;
const sleep = (ms) => `(i64.store (i32.const 24) (i64.const ${ms * 1e6}))
  (drop (call $poll (i32.const 0) (i32.const 64) (i32.const 1) (i32.const 96)))`;
const relay = async (kernel, operation, ...args) =>
  JSON.parse(await kernel.text("p_relay", { operation, args }));

describe("only that call fails, and says why, when a module", () => {
  test.each([
    ["traps", () => "unreachable", "trapped: unreachable"],
    ["reads outside its memory", () => "(drop (i32.load (i32.const -4)))", "out of bounds"],
    ["recurses for ever", () => "(call $deep)", "ran out of stack"],
    ["X17: loops for ever", () => forever(), "over 1 s, its CPU limit"],
    ["loops on short naps", () => forever(sleep(5)), "over 1 s, its CPU limit"],
    [
      "grows its memory",
      () => forever("(if (i32.lt_s (memory.grow (i32.const 16)) (i32.const 0)) (then unreachable))"),
      "its 32 MB",
    ],
    ["hoards Extism's memory", () => forever("(drop (call $alloc (i64.const 1000000)))"), "its 32 MB"],
    ["asks Extism for a negative size", () => "(drop (call $alloc (i64.const -1)))", "its 32 MB"],
    [
      "makes more blocks than Extism can name",
      () => forever("(call $free (call $alloc (i64.const 1)))"),
      "32000 Extism blocks",
    ],
    [
      "hoards variables",
      (text) => `(call $var_set ${text("v")} (call $alloc (i64.const 17000000)))`,
      "variables may hold 16 MB",
    ],
    ["exits", () => "(call $exit (i32.const 0))", "exited with code 0"],
    ["raises a signal", () => "(drop (call $raise (i32.const 9)))", "raised signal 9"],
    ["sleeps", () => sleep(3_600_000), "tried to sleep for 3600 s"],
    ["hands WASI a wild address", () => "(drop (call $random (i32.const -8) (i32.const 64)))", "broke off"],
    ["makes a host function throw", (text) => `(drop (call $http ${text("{")} (i64.const 0)))`, "broke off"],
    [
      "calls another host's function",
      () => "(drop (call $foreign (i64.const 0)))",
      "create_message, which the kernel does not have",
    ],
    ["returns an error code", () => "(return (i32.const 3))", "returned the error code 3"],
    [
      "sets an error",
      (text) => `(call $error_set ${text("No tea")}) (return (i32.const 1))`,
      "No tea (PLUGIN_ERROR)",
    ],
    [
      "says why before it traps",
      (text) =>
        `(call $error_set ${text({ code: "TEA", message: "No tea", at: "src/lib.rs:4", hint: "Boil." })}) unreachable`,
      "No tea (TEA)\n  p/src/lib.rs:4\n  Boil.",
    ],
    ["gives a huge output", () => "(call $output (call $alloc (i64.const 30000000)))", "over 24 MB"],
    ["gives what is not UTF-8", (text) => `(call $output ${text(Buffer.from([0xc3, 0x28]))})`, "not UTF-8"],
  ])("%s", async (_, body, message) => {
    const module = moduleOf((text) => ({ bad: body(text) }), { imports, more: "(func $deep (call $deep))" });
    const k = await testKernel({ plugins: { p: pluginOf(module, { limits }) } });
    const [before, bad, after] = await Promise.all([
      k.call("p_echo", { n: 1 }),
      k.call("p_bad"),
      k.call("p_echo", { n: 2 }),
    ]);
    expect(bad).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining(message) }],
      details: { error: { plugin: "p" } },
    });
    expect([before, after].map(({ content }) => content[0].text)).toEqual(['{"n":1}', '{"n":2}']);
    expect(await k.text("p_echo")).toBe("{}");
  });

  test("computes between calls to the kernel", async () => {
    const spin = `(local.set $i (i32.const 20000000))
      (loop $spin (br_if $spin (local.tee $i (i32.sub (local.get $i) (i32.const 1)))))`;
    const bad = (text) =>
      `(local $i i32) ${forever(`${spin} (drop (call $kernel_call ${text({ operation: "dataDir" })}))`)}`;
    const module = moduleOf((text) => ({ bad: bad(text) }));
    const k = await testKernel({ plugins: { p: pluginOf(module, short) }, objects: [shortCpu] });
    await expect(k.text("p_bad")).rejects.toThrow("over 0.5 s, its CPU limit");
    expect(await k.text("p_echo")).toBe("{}");
  });

  test("lacks an export, which is also said when it loads", async () => {
    const contributes = { tools: [{ name: "a", export: "eccho" }, { name: "echo" }] };
    const k = await testKernel({ plugins: { p: pluginOf(moduleOf(), { contributes }) } });
    await expect(k.text("p_a")).rejects.toThrow(/exports no function eccho.*Did you mean echo\?/s);
    expect((await (await k.service("plugins")).info("p")).warnings).toEqual([
      expect.stringContaining("eccho"),
    ]);
    expect(await k.text("p_echo")).toBe("{}");
  });
});

describe("a module does not load, and says why, when it", () => {
  const good = moduleOf();
  test.each([
    ["is empty", new Uint8Array(), "not a WebAssembly module"],
    ["is a web page", "<!doctype html>", "not a WebAssembly module"],
    ["is cut short", good.subarray(0, good.length - 40), "cut short or damaged"],
    [
      "has damaged code",
      Buffer.from(good).fill(0xff, good.length - 20, good.length - 12),
      "cut short or damaged",
    ],
    [
      "imports a function from nowhere",
      moduleOf(undefined, { imports: `(import "env" "abort" (func))` }),
      "imports abort from env",
    ],
    [
      "imports what Extism lacks",
      moduleOf(undefined, { imports: `(import "extism:host/env" "fork" (func))` }),
      "fork",
    ],
    [
      "imports its memory",
      assemble(`(module (import "extism:host/env" "memory" (memory 1)))`),
      "imports memory",
    ],
    ["needs too much memory", moduleOf(undefined, { pages: "4000" }), "needs 250 MB of memory to start"],
    ["has several memories", moduleOf(undefined, { more: "(memory 1)" }), "several memories"],
    ["has a 64-bit memory", assemble("(module (memory i64 1))"), "64-bit"],
    ["has a huge table", assemble("(module (table 5000000 funcref))"), "tables of over"],
    ["traps while it sets up", moduleOf(() => ({ _initialize: "unreachable" })), "trapped"],
    ["loops while it sets up", moduleOf(() => ({ _initialize: forever() })), "CPU limit", "short-wasm"],
    [
      "loops in its start section",
      assemble(`(module (func $start ${forever()}) (start $start))`),
      "CPU limit",
      "short-wasm",
    ],
  ])("%s", async (_, module, message, runtime?) => {
    const manifest = { runtime, contributes: { tools: [{ name: "echo" }] } };
    const k = await testKernel({
      objects: [shortCpu],
      plugins: { p: { "code.wasm": module, "manifest.json": manifest }, q: pluginOf(good) },
    });
    expect(await (await k.service("plugins")).info("p")).toMatchObject({
      state: "failed",
      reason: expect.stringContaining(message),
    });
    expect(await k.text("q_echo")).toBe("{}");
  });

  test.each([
    ["says nothing of itself", { "p.wasm": good }, "It exports: echo, relay"],
    ["is one of several", { "a.wasm": good, "b.wasm": good }, "Name one as main"],
    [
      "was built for debugging",
      {
        "manifest.yaml": "runtime: wasm",
        "Cargo.toml": "",
        "target/wasm32-unknown-unknown/debug/p.wasm": good,
      },
      "cargo build --release --target wasm32-unknown-unknown",
    ],
    ["has not been built", { "manifest.yaml": "main: out/p.wasm" }, "Build it first"],
    [
      "has an entry with no export",
      { "p.wasm": good, "manifest.yaml": "contributes: { hooks: [{ name: a }] }" },
      "hooks[0] names no export",
    ],
    [
      "has a misspelt list",
      { "p.wasm": good, "manifest.yaml": "contributes: { tool: [{ name: a, export: echo }] }" },
      "Did you mean tools?",
    ],
  ])("%s", async (_, files, words) => {
    const { error } = await (await (await testKernel({ plugins: { p: files } })).service("plugins")).info(
      "p",
    );
    expect(`${error.message} ${error.hint}`).toContain(words);
  });
});

test("the cap holds over a module's own maximum, for memory and for tables", async () => {
  const module = moduleOf(
    () => ({
      memory_: `(return (i32.or (i32.lt_s (memory.grow (i32.const 511)) (i32.const 0)) (i32.ge_s (memory.grow (i32.const 1)) (i32.const 0))))`,
      table: "(return (i32.ge_s (table.grow $t (ref.null func) (i32.const 2000000)) (i32.const 0)))",
    }),
    { pages: "1 65536", more: "(table $t 1 funcref)" },
  );
  const k = await testKernel({ plugins: { p: pluginOf(module, { limits }) } });
  expect([await k.text("p_memory_"), await k.text("p_table")]).toEqual(["", ""]);
});

test("Extism's memory is given back when it is freed, and after each call", async () => {
  const take = "(call $alloc (i64.const 20000000))";
  const module = moduleOf(() => ({ big: `(call $free ${take}) (drop ${take})` }));
  const k = await testKernel({ plugins: { p: pluginOf(module, { limits }) } });
  for (let i = 0; i < 20; i++) expect(await k.text("p_big")).toBe("");
});

test("a module keeps its state after an error, and starts afresh after a trap", async () => {
  const mark = "(i32.store8 (i32.const 0) (i32.const 120))";
  const module = moduleOf(() => ({
    fail: `${mark} (return (i32.const 1))`,
    trap: `${mark} unreachable`,
    show: "(call $output (call $block (i32.const 0) (i32.const 1)))",
  }));
  const k = await testKernel({ plugins: { p: pluginOf(module) } });
  await k.call("p_fail");
  expect(await k.text("p_show")).toBe("x");
  await k.call("p_trap");
  expect(await k.text("p_show")).toBe("\0");
});

test("100 overlapping calls each get their own answer, among traps and a loop", async () => {
  const module = moduleOf(() => ({ trap: "unreachable", loop: forever() }));
  const slow = definePlugin({
    id: "slow",
    provides: { slow: () => ({ same: (n) => new Promise((resolve) => setImmediate(resolve, n)) }) },
  });
  const k = await testKernel({
    plugins: { p: pluginOf(module, { ...short, requires: ["slow"] }) },
    objects: [slow, shortCpu],
  });
  const numbers = Array.from({ length: 100 }, (_, n) => n);
  const faultAt = (n) => (n === 50 ? "p_loop" : n % 9 === 0 && "p_trap");
  const answers = await Promise.all(
    numbers.map((n) =>
      faultAt(n)
        ? k.text(faultAt(n)).catch(() => "failed")
        : relay(k, "service", "slow", "same", [n]).then(({ value }) => value),
    ),
  );
  expect(answers).toEqual(numbers.map((n) => (faultAt(n) ? "failed" : n)));
});

describe("a module that is waiting for the kernel", () => {
  /** The service `gate`, whose `wait` gives its argument once the gate is open. */
  function gated() {
    const gate = { waiting: 0 };
    const opened = new Promise((resolve) => Object.assign(gate, { open: resolve }));
    const wait = (value) => {
      gate.waiting++;
      return opened.then(() => value);
    };
    return Object.assign(gate, {
      plugin: definePlugin({ id: "gate", provides: { gate: () => ({ wait }) } }),
    });
  }

  test("can be cancelled, and the late answer reaches no later call", async () => {
    const gate = gated();
    const k = await testKernel({
      plugins: { p: pluginOf(moduleOf(), { requires: ["gate"] }) },
      objects: [gate.plugin],
    });
    const [first, second] = [new AbortController(), new AbortController()];
    const ask = async (value, { signal }) =>
      (await k.service("tools", { signal }))
        .call("p_relay", { operation: "service", args: ["gate", "wait", [value]] })
        .catch(({ code }) => code);
    const running = ask("first", first);
    await expect.poll(() => gate.waiting).toBe(1);
    const [queued, third] = [ask("second", second), relay(k, "service", "gate", "wait", ["third"])];
    second.abort();
    first.abort();
    expect([await running, await queued]).toEqual(["CANCELLED", "CANCELLED"]);
    gate.open();
    expect(await third).toEqual({ value: "third" });
  });

  test("X17: on a server that drips is stopped by the request's deadline, not by its CPU limit", async () => {
    const server = await loopbackServer((_, response) => {
      const drip = setInterval(() => response.write("."), 200);
      response.on("close", () => clearInterval(drip));
    });
    const k = await testKernel({
      plugins: { p: pluginOf(moduleOf(), { ...short, capabilities: [`network.fetch:${server.host}`] }) },
      objects: [shortCpu],
    });
    expect(await relay(k, "network.request", { url: server.url, timeoutMs: 1250 })).toMatchObject({
      error: { code: "DEADLINE_EXCEEDED" },
    });
    expect(await k.text("p_echo")).toBe("{}");
  });

  test("is told so when it calls itself", async () => {
    const k = await testKernel({ plugins: { p: pluginOf(moduleOf(), { capabilities: ["tool.call"] }) } });
    const { value } = await relay(k, "service", "tools", "call", ["p_echo", {}]);
    expect(value.details.error).toMatchObject({
      code: "CONFLICT",
      message: expect.stringContaining("waiting for that very call"),
    });
  });

  test("is told so when it and another module wait for each other", async () => {
    const gate = gated();
    const meeting = (other) =>
      pluginOf(
        moduleOf((text) => ({
          meet: `(drop (call $kernel_call ${text({ operation: "service", args: ["gate", "wait", []] })}))
            (call $output (call $kernel_call ${text({ operation: "service", args: ["tools", "call", [`${other}_echo`, {}]] })}))`,
        })),
        { capabilities: ["tool.call"], requires: ["gate"] },
      );
    const k = await testKernel({ plugins: { p: meeting("q"), q: meeting("p") }, objects: [gate.plugin] });
    const meetings = [k.text("p_meet"), k.text("q_meet")];
    await expect.poll(() => gate.waiting).toBe(2);
    gate.open();
    const answers = await Promise.all(meetings);
    expect(answers.map((answer) => JSON.parse(answer).value.details?.error.code ?? "fine").sort()).toEqual([
      "CONFLICT",
      "fine",
    ]);
  });
});

test.each([
  ["is not JSON", "{", "not JSON"],
  ["has no operation", { args: [] }, "has an operation"],
  ["names no operation that there is", { operation: "store.gett" }, "Did you mean store.get?"],
  ["names a scope that is not its own", { operation: "store.keys", scope: 999 }, "CANCELLED"],
  [
    "would have the kernel call it back",
    { operation: "resources.watch", args: ["."] },
    "cannot be called back",
  ],
])("a request that %s is answered with an error", async (_, request, words) => {
  const module = moduleOf((text) => ({ ask: `(call $output (call $kernel_call ${text(request)}))` }));
  const k = await testKernel({ plugins: { p: pluginOf(module, { capabilities: ["resource.watch"] }) } });
  expect(await k.text("p_ask")).toContain(words);
});
