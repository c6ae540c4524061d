import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { createTestKernel, writeFiles } from "agent-kernel/testing";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { saying, zip } from "../../tests/archives.ts";
import { watchDeadlines } from "../../tests/deadlines.ts";
import { contextWith, loopbackServer, tempFolder } from "../../tests/support.ts";
import { select } from "./pack/selection.ts";
import { keep } from "./registries/cache.ts";
import { withLock } from "./registries/lock.ts";
import { portable, withCleanNames } from "./sources/files.ts";
import { needsOf } from "./sources/lockfile.ts";

const kernel = await createTestKernel({ network: "real" });
const market = await kernel.service("market");
afterAll(() => kernel.close());

const MB = 2 ** 20;
const many = (length, make) => Array.from({ length }, (_, n) => make(n));
const fileOf = (path, text) => ({ path, content: Buffer.from(text) });
const release = (n, more) => ({ id: `p${n}`, version: "1.0.0", file: "a", sha256: "0".repeat(64), ...more });

async function searchIn(index, query) {
  const location = tempFolder();
  writeFiles(location, { "index.json": JSON.stringify(index) });
  await (await kernel.service("config")).set(["market", "registries"], { shelf: { location } });
  return market.search(query);
}

function packagesNeeded(count) {
  const dependencies = Object.fromEntries(many(count, (n) => [`p${n}`, "1"]));
  const packages = Object.fromEntries(many(count, (n) => [`node_modules/p${n}`, {}]));
  const files = [
    fileOf("package.json", JSON.stringify({ dependencies })),
    fileOf("package-lock.json", JSON.stringify({ packages })),
  ];
  return needsOf(files, () => true).dependencies.length;
}

test.each([
  ["a source", () => market.fetch("x".repeat(8193)), "1 to 8,192 characters"],
  ["a query", () => market.search("x".repeat(201)), "may have 200 characters"],
  ["a .packignore", async () => select([fileOf(".packignore", "x".repeat(65_537))]), "may be 64 KB"],
  ["a list of npm packages", async () => packagesNeeded(2001), "2,000 npm packages"],
])("%s that is just too long is refused", async (_, attempt, limit) => {
  await expect(attempt()).rejects.toThrow(limit);
});

test.each([
  ["10,001 releases", { releases: Array(10_001).fill(0) }, "10000"],
  ["10,001 plugins of a marketplace", { plugins: Array(10_001).fill(0) }, "may list 10000 plugins"],
  [
    "a description of 2,001 characters",
    { releases: [release(0, { description: "x".repeat(2001) })] },
    "2000",
  ],
  ["a version of 201 characters", { releases: [release(0, { version: "1.0.0-".padEnd(201, "a") })] }, "200"],
  ["a range of 201 characters", { releases: [release(0, { dependencies: { a: "1".padEnd(201) } })] }, "200"],
  ["over 4 MB", { releases: [], more: "x".repeat(4 * MB) }, "4 MB"],
])("an index with %s is a warning", async (_, index, limit) => {
  expect(await searchIn(index, "p0")).toEqual({ releases: [], warnings: [expect.stringContaining(limit)] });
});

test("a download of over 64 MB is refused", async () => {
  const { url } = await loopbackServer((_, response) => response.end(Buffer.alloc(64 * MB + 1)));
  await expect(market.fetch(`${url}/p.zip`)).rejects.toThrow("is over 64 MB");
});

test("a large index, archive and lockfile are read", async () => {
  expect((await searchIn({ releases: many(2000, release) }, "p1999")).releases).toMatchObject([
    { id: "p1999" },
  ]);
  const notes = Object.fromEntries(many(1000, (n) => [`notes/${n}.md`, "text"]));
  writeFiles(kernel.workspace, { "p.zip": zip({ ...saying("hello"), ...notes }) });
  expect((await market.fetch("p.zip")).files).toHaveLength(1001);
  expect(packagesNeeded(2000)).toBe(2000);
});

test("a path in a plugin may have 1,024 characters, also where a link has made it", () => {
  const named = (length) => withCleanNames("p", [fileOf("x".repeat(length), "")]);
  expect(named(1024)).toHaveLength(1);
  expect(() => named(1025)).toThrow("over 1,024 characters");
  const linked = (length) =>
    portable("p", [fileOf("a/b", ""), { ...fileOf("x".repeat(length - 2), ""), link: "a" }]);
  expect(linked(1024)).toHaveLength(2);
  expect(() => linked(1025)).toThrow("over 1,024 characters");
});

test("a plugin may have 100,000 folders", () => {
  const chains = (count) =>
    portable(
      "p",
      many(count, (n) => fileOf(`${n}/${"a/".repeat(99)}file`, "")),
    );
  expect(chains(100)).toHaveLength(100);
  expect(() => chains(1000)).toThrow("over 100,000 folders");
});

describe("a server that does not answer is given up", () => {
  /** Starts `attempt`, passes the deadline once the server has been asked, and gives what came of it. */
  async function outcomeAfter(ms, attempt) {
    const { url, requests } = await loopbackServer(() => {});
    const deadlines = watchDeadlines();
    const outcome = attempt(url).catch((error) => error);
    await expect.poll(() => requests.length).toBeGreaterThan(0);
    await deadlines.pass(ms);
    return outcome;
  }
  const late = (words) => ({ code: "DEADLINE_EXCEEDED", message: expect.stringContaining(words) });
  const download = (url) => market.fetch(`${url}/p.zip`);

  test("by a download, after 30 s of silence", async () => {
    expect(await outcomeAfter(30_000, download)).toMatchObject(late("sent nothing for 30 s"));
  });

  test("by a download, after 10 minutes in all", async () => {
    expect(await outcomeAfter(600_000, download)).toMatchObject(late("600 s"));
  });

  test("by git, after 5 minutes", async () => {
    const outcome = await outcomeAfter(300_000, (url) => market.fetch(`${url}/p.git`));
    expect(outcome).toMatchObject(late("git did not finish within 300 s"));
  });

  test("by a search, after 20 s", async () => {
    const config = await kernel.service("config");
    onTestFinished(() => config.unset(["market"]));
    const { warnings } = await outcomeAfter(20_000, async (location) => {
      await config.set(["market", "registries"], { shelf: { location } });
      return market.search("p");
    });
    expect(warnings).toEqual([expect.stringContaining("no index within 20 s")]);
  });

  /** An archive whose one npm package is to come from that server. */
  function unpackFrom(url) {
    vi.stubEnv("npm_config_registry", url);
    vi.stubEnv("npm_config_cache", tempFolder());
    onTestFinished(() => void vi.unstubAllEnvs());
    const locked = { version: "1.0.0", integrity: "sha512-AA==" };
    const content = zip({
      ...saying("hello"),
      "package.json": JSON.stringify({ dependencies: { a: "1" } }),
      "package-lock.json": JSON.stringify({ packages: { "node_modules/a": locked } }),
    });
    return kernel.service("plugins").then((plugins) => plugins.unpack({ path: "p.zip", content }));
  }

  test.runIf(process.env.FULL_SIZE).each([
    ["npm, after 5 minutes", 300_000, "npm did not finish within 300 s"],
    ["the unpacking of an archive, after 10 minutes", 600_000, "did not answer within 600 s"],
  ])("by %s", async (_, ms, words) => {
    expect(await outcomeAfter(ms, unpackFrom)).toMatchObject(late(words));
  });
});

test.each([
  ["indexes", 32, MB],
  ["archives", 128, MB],
  ["archives", 500, 1],
])("of the offline %s, %i copies of %i bytes are kept, and the oldest go", async (shelf, most, size) => {
  const items = many(most, (n) => ({ name: `copy-${n}`, size, mtimeMs: n }));
  const deleted = [];
  const resources = {
    mkdir: async () => {},
    write: async () => {},
    stat: async (file) => items.find(({ name }) => name === path.basename(file)) ?? { exists: false },
    list: vi.fn(async () => ({ items })),
    delete: async (file) => void deleted.push(path.basename(file)),
  };
  await keep({ dataDir: "", resources }, shelf, "new", new Uint8Array(size));
  expect(deleted).toEqual(["copy-0"]);
  await keep({ dataDir: "", resources }, shelf, "copy-1", new Uint8Array(size));
  expect(resources.list, "a copy that has not grown needs no room").toHaveBeenCalledOnce();
});

test("a registry's lock is waited for 90 s, and taken over once it is 60 s old", async () => {
  const { kernel, ctx } = await contextWith(["resource.read", "resource.write"]);
  writeFiles(kernel.workspace, { ".lock/other": "" });
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const start = Date.now();
  const lockedAt = (ms) => fs.utimesSync(path.join(kernel.workspace, ".lock/other"), 0, new Date(start + ms));

  lockedAt(31_000);
  const waiting = withLock(ctx, kernel.workspace, async () => "taken");
  vi.setSystemTime(start + 90_001);
  await expect(waiting).rejects.toMatchObject({ code: "CONFLICT" });
  lockedAt(29_000);
  expect(await withLock(ctx, kernel.workspace, async () => "taken")).toBe("taken");
});

test.runIf(process.env.FULL_SIZE)("an upload may be 64 MB", async () => {
  const upload = (body) => kernel.fetch("/api/v1/plugin/upload?name=p.zip", { method: "POST", body });
  expect(await (await upload(new Uint8Array(10 * MB))).text()).toContain("neither a zip nor a tarball");
  expect(await (await upload(new Uint8Array(64 * MB + 1))).text()).toContain("64 MB");
});

test.runIf(process.env.FULL_SIZE)("a pack may be 64 MB", async () => {
  const folder = path.join(kernel.workspace, "large");
  async function pack(count) {
    writeFiles(folder, {
      ...saying("hello"),
      ...Object.fromEntries(many(count, (n) => [`${n}.bin`, randomBytes(8 * MB)])),
    });
    for await (const _ of await (await kernel.service("commands")).stream(["plugin", "pack", folder]));
  }
  await pack(1);
  await expect(pack(8)).rejects.toThrow("would be over 64 MB");
});

test.runIf(process.env.FULL_SIZE && process.platform !== "win32")("git may receive 512 MB", async () => {
  const programs = tempFolder();
  const git = `#!${process.execPath}
    const fs = require("node:fs");
    if (process.argv.includes("fetch")) {
      fs.mkdirSync("objects/pack", { recursive: true });
      fs.ftruncateSync(fs.openSync("objects/pack/sparse", "w"), ${512 * MB + 1});
      setTimeout(() => {}, 60_000);
    }`;
  fs.writeFileSync(path.join(programs, "git"), git, { mode: 0o755 });
  vi.stubEnv("PATH", programs);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { url } = await loopbackServer((_, response) => response.end());
  await expect(market.fetch(`${url}/p.git`)).rejects.toThrow("sent over 512 MB");
});
