import { expect, test } from "vitest";
import { watchDeadlines } from "../tests/deadlines.ts";
import { contextOf } from "../tests/platforms/unsandboxed.ts";
import { contextWith, loopbackServer } from "../tests/support.ts";
import { exchange } from "./browser/exchange.ts";
import { Window } from "./browser/window.ts";
import { run } from "./computer/programs.ts";
import call from "./home-assistant/tools/call.ts";

const MB = 1024 * 1024;

test("the browser saves a download of 32 MB", async () => {
  const saved = (bytes) => {
    const request = async () => ({ status: 200, headers: {}, body: [Buffer.alloc(bytes)] });
    return exchange({ network: { request } }, {}, true);
  };
  expect((await saved(10 * MB)).responseCode).toBe(200);
  await expect(saved(32 * MB + 1)).rejects.toThrow("may be 32 MB");
});

test("a page's request is given up after 60 s", async () => {
  const { host, url, requests } = await loopbackServer(() => {});
  const { ctx } = await contextWith([`network.fetch:${host}`]);
  const deadlines = watchDeadlines();
  const outcome = exchange(ctx, { url, method: "GET", headers: {} }, false).catch((error) => error);
  await expect.poll(() => requests).toHaveLength(1);
  await deadlines.pass(60_000);
  expect(await outcome).toMatchObject({ code: "DEADLINE_EXCEEDED" });
});

test("a ninth tab closes the oldest", () => {
  const [pages, closed, listeners] = [[], [], {}];
  const on = (name, listener) => Object.assign(listeners, { [name]: listener });
  new Window({ on, pages: () => pages, setDefaultTimeout() {}, setDefaultNavigationTimeout() {} }, {});
  for (let n = 1; n <= 9; n++) {
    pages.push({ on() {}, close: async () => closed.push(n) });
    listeners.page(pages.at(-1));
  }
  expect(closed).toEqual([1]);
});

test("a program on the desktop may give 12 MB, and take 60 s", async () => {
  const ran = (eventsOf) =>
    run({ process: { spawn: async (_, __, options) => eventsOf(options) } }, "maim", []);
  const giving = (bytes) => () => [
    { type: "stdout", data: Buffer.alloc(bytes) },
    { type: "exit", exitCode: 0 },
  ];
  const taking = (ms) => (options) => [
    { type: "exit", exitCode: 0, reason: ms > options.timeoutMs ? "timeout" : undefined },
  ];
  expect((await ran(giving(12 * MB))).length).toBe(12 * MB);
  await expect(ran(giving(12 * MB + 1))).rejects.toThrow("over 12 MB");
  expect((await ran(taking(60_000))).length).toBe(0);
  await expect(ran(taking(60_001))).rejects.toThrow("did not finish in 60 s");
});

test("a call to Home Assistant may reach 500 entities, with a group's members", async () => {
  function called(count) {
    const members = Array.from({ length: count - 1 }, (_, n) => `light.n${n}`);
    const answerTo = (url) =>
      url.endsWith("/services")
        ? [{ domain: "light", services: { toggle: {} } }]
        : { attributes: url.endsWith("light.all") ? { entity_id: members } : {} };
    const request = async ({ url }) => ({
      status: 200,
      headers: { "content-type": "application/json" },
      body: [Buffer.from(JSON.stringify(answerTo(url)))],
    });
    const ctx = contextOf({ url: "http://127.0.0.1", allow: [] }, undefined, {
      network: { request },
      secrets: { ref: () => "" },
      authorize: () => Promise.reject(new Error("It has set out")),
    });
    return call.execute({ service: "light.toggle", entities: ["light.all"] }, ctx);
  }
  await expect(called(500)).rejects.toThrow("It has set out");
  await expect(called(501)).rejects.toThrow("may reach 500 entities");
});
