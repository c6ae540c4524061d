import fs from "node:fs";
import path from "node:path";
import { createTestKernel, writeFiles } from "agent-kernel/testing";
import { afterAll, expect, test } from "vitest";
import { watchDeadlines } from "../../tests/deadlines.ts";
import { skillFiles } from "../../tests/registries.ts";
import { tempFolder } from "../../tests/support.ts";
import { latestChange, run } from "./building/machine.ts";
import { StubbedNetwork } from "./testing/network.ts";

const MB = 2 ** 20;
const kernel = await createTestKernel({ config: { dev: { agentTools: true } } });
afterAll(() => kernel.close());

const filesOf = (length, make) => Object.fromEntries(Array.from({ length }, (_, n) => make(n)));
const cases = (count) => JSON.stringify({ cases: Array(count).fill({ skill: "about" }) });
const develop = (action, more) => kernel.text("plugin_develop", { action, name: "p", ...more });

/** Makes these the only files in development. */
function place(files, folder = "p") {
  const root = path.join(kernel.home, "plugins-dev");
  fs.rmSync(root, { recursive: true, force: true });
  writeFiles(path.join(root, folder), files);
}

test.each([
  ["201 files of cases", filesOf(201, (n) => [`tests/${n}.yaml`, cases(1)]), "200 files of cases"],
  ["1,001 cases", filesOf(7, (n) => [`tests/${n}.yaml`, cases(143)]), "1,000 cases"],
  ["a list of 201 items", { "tests/a.yaml": cases(201) }, "200 items"],
  [
    "a result of over 1 MB",
    {
      "manifest.json": {},
      "commands/say.js": `export const run = () => "x".repeat(${MB + 1})`,
      "tests/a.yaml": { cases: [{ command: "say" }] },
    },
    "may give 1 MB",
  ],
])("a test with %s fails", async (_, files, limit) => {
  place({ ...skillFiles("p", "1.0.0"), ...files });
  await expect(develop("test")).rejects.toThrow(limit);
});

test("a step may send 1,000 requests, and a case 64 MB", async () => {
  const [network, url] = [new StubbedNetwork([{ url: "*", status: 204 }]), "https://example.org/"];
  for (let sent = 0; sent < 1000; sent++) await network.answer(new Request(url));
  await expect(network.answer(new Request(url))).rejects.toThrow("1,000 requests");
  network.take();
  const large = new Request(url, { method: "POST", body: new Uint8Array(64 * MB + 1) });
  await expect(network.answer(large)).rejects.toThrow("64 MB");
});

test.each([
  ["201 files", filesOf(201, (n) => [`${n}.md`, ""]), "200 files and 4 MB"],
  ["over 4 MB", { "a.md": "x".repeat(4 * MB + 1) }, "200 files and 4 MB"],
  ["a path of 11 names", { [`${"a/".repeat(10)}b`]: "" }, "not a path inside the plugin"],
])("a write of %s is refused", async (_, files, limit) => {
  await expect(develop("write", { files })).rejects.toThrow(limit);
});

test("50 files are written at once, and one of over 4 MB is not read", async () => {
  place({ "large.md": "x".repeat(4 * MB + 1) });
  await develop("write", { files: filesOf(50, (n) => [`notes/${n}.md`, "text"]) });
  expect((await develop("read")).split("\n")).toHaveLength(51);
  await expect(develop("read", { path: "large.md" })).rejects.toThrow("over 4 MB");
});

test("100 folders are listed, and no more can be made", async () => {
  place(
    filesOf(100, (n) => [`p${n}/notes.md`, ""]),
    "",
  );
  expect((await develop("list")).match(/^p\d+/gm)).toHaveLength(100);
  await expect(develop("install", { files: { "a.md": "" } })).rejects.toThrow("100 plugins in development");
});

test("a command of a build is ended after 15 minutes", async () => {
  const deadlines = watchDeadlines();
  const ctx = { authorize: async () => {}, signal: new AbortController().signal };
  const command = { program: process.execPath, args: ["-e", "setTimeout(() => {}, 60_000)"], isQuiet: true };
  const outcome = run(ctx, { ...command, folder: tempFolder() }).catch((error) => error);
  await deadlines.pass(15 * 60_000);
  expect((await outcome).message).toContain("did not finish within 15 minutes");
});

test.runIf(process.env.FULL_SIZE)("a build may have 20,000 source files", () => {
  const folder = tempFolder();
  writeFiles(
    folder,
    filesOf(20_000, (n) => [`${n}.go`, ""]),
  );
  expect(latestChange(folder, /\.go$/)).toBeGreaterThan(0);
  writeFiles(folder, { "more.go": "" });
  expect(() => latestChange(folder, /\.go$/)).toThrow("20,000 files");
});
