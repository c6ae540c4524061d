import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { watchDeadlines } from "../../tests/deadlines.ts";
import { contextWith, testKernel, writeFiles } from "../../tests/support.ts";

const MB = 1024 * 1024;
const SEARCHING = ["resource.read", "resource.search"];

function sparse({ workspace }, name, start, bytes) {
  writeFiles(workspace, { [name]: start });
  fs.truncateSync(path.join(workspace, name), bytes);
}

function emptyFiles({ workspace }, count) {
  for (let i = 0; i < count; i++) fs.writeFileSync(path.join(workspace, `f${i}`), "");
}

test("read and grep stop at their limits, and say how to go on", async () => {
  const files = {
    short: "a\n".repeat(20_000),
    wide: `${"x".repeat(990)}\n`.repeat(100),
    long: "x".repeat(60_001),
  };
  const kernel = await testKernel({ files });
  for (const [tool, input, ending] of [
    ["read", { path: "short" }, /go on with offset 2001\]$/],
    ["read", { path: "short", offset: 18_001 }, /\n20000#\w+\|a\n$/],
    ["read", { path: "wide" }, /go on with offset 62\]$/],
    ["read", { path: "long", limit: 1 }, /\|x{60000}… \[cut\]\n$/],
    ["grep", { path: "long", pattern: "x" }, /\|x{500}… \[cut\]$/],
    ["grep", { path: "short", pattern: "a", limit: 1000 }, /\n1000#\w+\|a\n\[There are more/],
  ])
    expect(await kernel.text(tool, input)).toMatch(ending);

  const png = Buffer.from("89504e470d0a1a0a", "hex");
  sparse(kernel, "fits", png, 3.5 * MB);
  sparse(kernel, "over", png, 3.5 * MB + 1);
  expect((await kernel.call("read", { path: "fits" })).content[0].type).toBe("image");
  await expect(kernel.text("read", { path: "over" })).rejects.toThrow("over 3.5 MB");
});

test("list gives 1,000 entries at a time", async () => {
  const kernel = await testKernel();
  emptyFiles(kernel, 1001);
  expect(await kernel.text("list")).toMatch(/^(f\d+ {2}0 B\n){1000}\[.*offset 1001\]$/);
  expect(await kernel.text("list", { offset: 2 })).toMatch(/^(f\d+ {2}0 B\n?){1000}$/);
});

test("grep opens a file of over 100 MB only if it is named, and glob finds it", async () => {
  const kernel = await testKernel();
  // What follows the text is NULs, at which a search of a folder leaves a file.
  const start = `needle\n${"hay\n".repeat(50_000)}`;
  sparse(kernel, "fits", start, 100 * MB);
  sparse(kernel, "over", start, 100 * MB + 1);
  const grep = (input) => kernel.text("grep", { pattern: "needle", ...input });
  expect(await grep({})).toMatch(/^fits\n1#\w+\|needle$/);
  expect(await grep({ glob: "over" })).toMatch(/No matches.*over 100 MB/);
  expect(await grep({ path: "over" })).toContain("|needle");
  expect(await kernel.text("glob", { pattern: "*" })).toBe("fits\nover");
});

test("a plugin's search ends after a minute", async () => {
  const { kernel, ctx } = await contextWith(SEARCHING);
  sparse(kernel, "vast", "", 20_000 * MB);
  const deadlines = watchDeadlines();
  const outcome = ctx.resources.search("vast", { query: "needle" }).catch((error) => error);
  await deadlines.pass(60_000);
  expect(await outcome).toMatchObject({ code: "DEADLINE_EXCEEDED" });
});

test.runIf(process.env.FULL_SIZE)(
  "a plugin's search gives 10,000 lines or 100,000 names",
  { timeout: 300_000 },
  async () => {
    const { kernel, ctx } = await contextWith(SEARCHING, { files: { lines: "a\n".repeat(10_001) } });
    const count = async (options) =>
      (await ctx.resources.search(".", { ...options, limit: 1e6 })).matches.length;
    expect(await count({ query: "a" })).toBe(10_000);
    emptyFiles(kernel, 100_000);
    expect(await count({ query: "", namesOnly: true })).toBe(100_000);
  },
);
