import { ChildProcess } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { Worker } from "node:worker_threads";
import { expect, onTestFinished, test, vi } from "vitest";
import { watchDeadlines } from "../../tests/deadlines.ts";
import { pluginRunning, testKernel } from "../../tests/support.ts";
import { CRYPTO } from "./js/shims/natives/crypto.ts";
import { TEXT } from "./js/shims/natives/text.ts";

const MB = 1024 * 1024;

test.each([
  ["hashed", (bytes) => CRYPTO["crypto.hash"]("sha256", bytes)],
  [
    "enciphered",
    (bytes) => CRYPTO["crypto.cipher"](true, "aes-128-ecb", new Uint8Array(16), null, true, bytes),
  ],
  ["encoded", (bytes) => TEXT["text.fromBytes"](bytes, "base64")],
])("64 MB can be %s at once", (_, work) => {
  expect(work(new Uint8Array(10 * MB)).length).toBeGreaterThanOrEqual(32);
  expect(() => work(new Uint8Array(64 * MB + 1))).toThrow("may be 64 MB");
});

test("a key that signs may have 4,096 bits", () => {
  // Finding primes that large takes seconds, and the size of a key is checked before its sense.
  const jwk = generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export({ format: "jwk" });
  const signed = (bits) => {
    const key = { ...jwk, n: Buffer.alloc(bits / 8, 0xff).toString("base64url") };
    return CRYPTO["crypto.sign"]("sha256", new Uint8Array(1), { key, format: "jwk" });
  };
  expect(signed(4096)).toHaveLength(512);
  expect(() => signed(4104)).toThrow("may have 4,096 bits");
});

test("a thread that has not started after 20 s is given up", async () => {
  const kernel = await testKernel();
  const deaf = vi.spyOn(Worker.prototype, "postMessage").mockImplementation(() => {});
  onTestFinished(() => deaf.mockRestore());
  const deadlines = watchDeadlines();
  const loading = kernel.writePlugin("p", pluginRunning(""));
  await expect.poll(() => deaf.mock.calls.length).toBeGreaterThan(0);
  await deadlines.pass(20_000);
  await loading;
  expect((await (await kernel.service("plugins")).info("p")).reason).toContain("did not start");
});

test("a process that has not started after 20 s is given up", async () => {
  const wrap = async (program) => ({
    ...program,
    args: ["-e", "setTimeout(() => {}, 60_000)"],
    command: process.execPath,
  });
  const jail = { id: "mute", provides: { jail: () => ({ check: async () => "mute", wrap }) } };
  const kernel = await testKernel({ objects: [jail] });
  const plugins = await kernel.service("plugins");
  await plugins.choose("mute", "jail");
  const spawned = vi.spyOn(ChildProcess.prototype, "spawn");
  onTestFinished(() => spawned.mockRestore());
  const deadlines = watchDeadlines();
  const loading = kernel.writePlugin("p", pluginRunning("", { runtime: "node" }));
  await expect.poll(() => spawned.mock.calls.some(([{ args }]) => args.includes("-e"))).toBe(true);
  await deadlines.pass(20_000);
  await loading;
  expect((await plugins.info("p")).reason).toContain("Its process did not start");
});

test("a Hana plugin's onload has 2 s to register its tools", async () => {
  const kernel = await testKernel();
  // The sandbox has timers of its own, so the plugin shortens that one itself.
  await kernel.writePlugin("p", {
    "tools/a.js": "export const execute = () => 1",
    "index.js": `const wait = setTimeout;
      globalThis.setTimeout = (run, ms) => wait(run, ms === 2000 ? 1 : ms);
      export default { async onload(ctx) { await new Promise((go) => wait(go, 60_000)); ctx.registerTool({}); } }`,
  });
  expect((await (await kernel.service("plugins")).info("p")).warnings).toEqual([
    expect.stringContaining("it took over 2 s"),
  ]);
});
