import { expect, test, vi } from "vitest";
import { Line } from "../wasm/line.ts";
import { hasRoom } from "./backlog.ts";
import { HostBridge } from "./host.ts";
import { MB } from "./limits.ts";
import { whole } from "./whole.ts";

test("past 256 MB that a guest has not taken only small messages pass, and past twice that it is stopped", () => {
  const stop = vi.fn();
  const fits = (backlog, length) => hasRoom("p", backlog, { text: "x".repeat(length), blobs: [] }, stop);
  expect([fits(256 * MB, MB), fits(256 * MB + 1, 100)]).toEqual([true, true]);
  expect(() => fits(256 * MB + 1, MB)).toThrow("Over 256 MB is waiting for p");
  expect(stop).not.toHaveBeenCalled();
  expect(fits(512 * MB + 1, 100)).toBe(false);
  expect(stop).toHaveBeenCalledOnce();
});

test("a stream that a module reads whole may hold 65 MB", async () => {
  const piece = new Uint8Array(MB);
  async function* pieces(count) {
    yield* Array(count).fill(piece);
  }
  expect((await whole(pieces(10))).length).toBe(10 * MB);
  await expect(whole(pieces(66))).rejects.toThrow("may hold 65 MB");
});

test("1,000 calls may wait for a module", async () => {
  const line = new Line("p", new Set());
  const call = (work) => line.inTurn({ origin: { principals: [] }, onClose() {} }, work);
  let finish = () => {};
  void call(() => new Promise((resolve) => (finish = resolve)));
  const waiting = Array.from({ length: 1000 }, (_, n) => call(async () => n));
  await expect(call(async () => {})).rejects.toThrow("1000 calls are waiting for p");
  finish();
  expect(await Promise.all(waiting)).toEqual([...Array(1000).keys()]);
});

/** The host's end of a bridge whose guest is the test. `ask` gives the answer as text, or nothing if it is pending. */
function bridgeFor(members) {
  const answers = new Map();
  const bridge = new HostBridge("p", { send: ({ text }) => answers.set(JSON.parse(text)[0].id, text) });
  const ctx = { origin: {}, onClose() {}, narrow: () => ctx, ...members };
  void bridge.invoke({ kind: "activate" }, [], ctx);
  let lastId = 1;
  function send(operation, args, blobs = []) {
    bridge.receive({ text: JSON.stringify([{ id: ++lastId, operation, scope: 1 }, args]), blobs });
    return lastId;
  }
  return async (...request) => {
    const id = send(...request);
    for (let turn = 0; turn < 5; turn++) await null;
    return answers.get(id);
  };
}

test("a plugin may hold 10,000 contexts, each with an origin of 16,384 characters", async () => {
  const ask = bridgeFor();
  const terms = (length) => ({ labels: ["x".repeat(length - '{"labels":[""]}'.length)] });
  expect(await ask("narrow", [terms(16_384)])).toContain('"isError":false');
  for (const operation of ["narrow", "issue"])
    expect(await ask(operation, [terms(16_385)])).toContain("up to 16384 characters");
  for (let held = 2; held < 9999; held++) await ask("narrow", [{}]);
  expect(await ask("narrow", [{}])).toContain('"isError":false');
  expect(await ask("narrow", [{}])).toContain("10000 contexts");
});

test("calls of 256 MB in all may be under way", async () => {
  const ask = bridgeFor({ can: () => new Promise(() => {}) });
  const call = (bytes) => ask("can", ["x"], [new Uint8Array(bytes)]);
  for (const bytes of [64 * MB, 64 * MB, 64 * MB, 63 * MB]) expect(await call(bytes)).toBeUndefined();
  expect(await call(MB)).toContain("of 256 MB in all");
});
