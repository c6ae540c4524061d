import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { watchIntervals } from "../../tests/deadlines.ts";
import { testKernel, writeFiles } from "../../tests/support.ts";
import { calling } from "../../tests/working.ts";

const MB = 1024 * 1024;
const times = (length, make) => Array.from({ length }, (_, i) => make(i));

/** A workspace with sparse files of these sizes. `turn` writes over the file `0`, and gives its notices. */
async function start(sizes) {
  const writing = [calling("write", { path: "0", content: "new" }), { text: "Done" }];
  const kernel = await testKernel({ model: [...writing, ...writing] });
  const at = (name) => path.join(kernel.workspace, String(name));
  for (const [i, size] of sizes.entries()) {
    writeFiles(kernel.workspace, { [i]: "" });
    fs.truncateSync(at(i), size);
  }
  const agent = await kernel.service("agent");
  async function turn() {
    const notices = [];
    for await (const { type, text } of await agent.stream({ prompt: "Go" }))
      if (type === "notice") notices.push(text);
    return notices;
  }
  return { kernel, agent, at, turn };
}

function storeOf({ home }) {
  const folder = path.join(home, "data/checkpoints");
  return path.join(
    folder,
    fs.readdirSync(folder).find((name) => name.endsWith(".git")),
  );
}

test.runIf(process.env.FULL_SIZE)(
  "a workspace of 1 GB has checkpoints, with files of 16 MB and none larger",
  async () => {
    const { kernel, agent, at, turn } = await start([...Array(64).fill(16 * MB), 16 * MB + 1]);
    expect(await turn()).toEqual([]);
    const saved = String(execFileSync("git", ["--git-dir", storeOf(kernel), "ls-files"]))
      .trim()
      .split("\n");
    expect(saved.sort()).toEqual(times(64, String).sort());
    await agent.undo();
    expect(fs.statSync(at(0)).size).toBe(16 * MB);
  },
  120_000,
);

test("a workspace of over 1 GB has none, unless that is in files of over 16 MB", async () => {
  const { at, turn } = await start([1, ...Array(64).fill(16 * MB)]);
  expect(await turn()).toEqual([expect.stringContaining("holds over 1 GB")]);
  for (let i = 1; i <= 64; i++) fs.truncateSync(at(i), 16 * MB + 1);
  expect(await turn()).toEqual([]);
});

test.skipIf(process.platform === "win32")(
  "a step of git gets two minutes, and the turn goes on",
  async () => {
    const { kernel, turn } = await start([1]);
    await turn();
    // Git waits for ever to read a pipe that nobody writes.
    const index = path.join(storeOf(kernel), "index");
    fs.rmSync(index);
    execFileSync("mkfifo", [index]);
    const timers = watchIntervals();
    const notices = turn();
    await timers.pass(120_000);
    expect(await notices).toEqual([expect.stringContaining("git ls-files took over 120 s")]);
  },
);
