import fs from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { watchIntervals } from "../../tests/deadlines.ts";
import { contextWith, hasJail, tempFolder, writeFiles } from "../../tests/support.ts";
import { survey } from "./survey.ts";

const ALL = ["process.exec", "resource.read", "resource.write"];
const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const emptyFiles = (names) => Object.fromEntries(names.map((name) => [name, ""]));

describe.skipIf(!hasJail)("a program", () => {
  test("that is run by exec has a minute", async () => {
    const { ctx } = await contextWith(ALL);
    const timers = watchIntervals();
    const outcome = ctx.process.exec("sleep", ["600"]);
    await timers.pass(60_000);
    expect(await outcome).toMatchObject({ reason: "timeout" });
  });

  test("is given 100 paths to read, and 100 to write", async () => {
    const [read, write] = ["r", "w"].map((letter) => times(100, (i) => letter + i));
    const { ctx } = await contextWith(ALL, { files: emptyFiles([...read, ...write, "extra"]) });
    const run = (paths) => ctx.process.exec("true", [], paths);
    expect(await run({ read, write })).toMatchObject({ exitCode: 0 });
    for (const paths of [{ read: [...read, "extra"] }, { write: [...write, "extra"] }])
      await expect(run(paths)).rejects.toThrow("up to 100 paths");
  });

  test.runIf(process.env.FULL_SIZE)("is not started with over 1,000 files to hide", async () => {
    const { kernel, ctx } = await contextWith(ALL, { files: emptyFiles(times(990, (i) => `.env.${i}`)) });
    const run = () => ctx.process.exec("true", [], { write: ["."] });
    expect(await run()).toMatchObject({ exitCode: 0 });
    writeFiles(kernel.workspace, emptyFiles(times(1001, (i) => `.env.${i}`)));
    await expect(run()).rejects.toThrow("over 1,000 paths");
  });
});

test.runIf(process.env.FULL_SIZE)("the folders that are given may hold two million files", async () => {
  const folder = tempFolder();
  writeFiles(folder, { file: "" });
  const [entry] = fs.readdirSync(folder, { withFileTypes: true });
  const listing = vi.spyOn(fs, "readdirSync");
  onTestFinished(() => listing.mockRestore());
  function holding(count) {
    listing.mockReturnValueOnce(Array(count).fill(entry));
    const job = { home: "/home", dataDir: "/data", read: [folder], write: [], accessTo: () => "read" };
    return survey(job, new AbortController().signal);
  }
  expect((await holding(2_000_000)).get(folder)).toBe("read");
  await expect(holding(2_000_001)).rejects.toThrow("over 2,000,000 files");
});
