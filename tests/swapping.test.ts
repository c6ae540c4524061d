import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { contextWith, tempFolder, writeFiles } from "./support.ts";

const ROUNDS = 80;

/** Puts each stand-in in the place of `name` by turns, as a jailed program could, until the test ends. */
const SWAPPER = `
  const [name, outside] = process.argv.slice(1);
  const attempt = (step) => { try { step(); } catch {} };
  const inside = { recursive: true };
  const makers = {
    real: () => name === "d" ? (fs.mkdirSync("real", inside), fs.writeFileSync("real/f", "inside")) : fs.writeFileSync("real", "inside"),
    link: () => fs.symlinkSync(outside, "link"),
    pipe: () => fs.linkSync("fifo", "pipe"),
  };
  child_process.execFileSync("mkfifo", ["fifo"]);
  console.log("ready");
  for (let i = 0; process.ppid > 1; i++) {
    for (const [standIn, make] of Object.entries(makers)) {
      if (i % 8 === 0) attempt(make);
      attempt(() => fs.renameSync(standIn, name));
      attempt(() => fs.renameSync(name, standIn));
    }
    if (fs.lstatSync(name, { throwIfNoEntry: false })) attempt(() => fs.renameSync(name, "left-" + i));
  }`;

function snapshot(folder) {
  return fs.readdirSync(folder, { recursive: true }).map((name) => {
    const { ino, mode, ctimeMs } = fs.lstatSync(path.join(folder, name));
    return { name, ino, mode, ctimeMs };
  });
}

const OPERATIONS = {
  read: async ({ resources }, file) => (await resources.read(file)).content.toString(),
  stat: async ({ resources }, file) => ((await resources.stat(file)).size === 4321 ? "PRIVATE" : ""),
  list: async ({ resources }, file) => JSON.stringify(await resources.list(path.dirname(file))),
  // If ripgrep opens the pipe it waits, and only the search's deadline of a minute would end that.
  async search(ctx, file) {
    const { resources } = ctx.narrow({ signal: AbortSignal.timeout(1000) });
    return JSON.stringify(await resources.search(file, { query: "I" }));
  },
  write: ({ resources }, file) => resources.write(file, "inside"),
  append: ({ resources }, file) => resources.append(file, "inside"),
  edit: ({ resources }, file) => resources.edit(file, [{ oldText: "PRIVATE", newText: "" }]),
  mkdir: ({ resources }, file) => resources.mkdir(`${file}-folder/deep`),
  delete: ({ resources }, file) => resources.delete(file, { recursive: true }),
  trash: ({ resources }, file) => resources.trash(file),
  move: ({ resources }, file) => resources.move(file, "moved"),
  "copy onto": ({ resources }, file) => resources.copy("plain", file),
  async "copy from"({ resources }, file) {
    await resources.copy(file, "copied");
    return (await resources.read("copied")).content.toString();
  },
  stageFile: async (ctx, filePath) => fs.readFileSync((await ctx.stageFile({ filePath })).filePath, "utf8"),
};

describe.runIf(process.platform === "linux")("while another process swaps in links and pipes", () => {
  test.each([
    ["a folder", "d", "d/f", ""],
    ["a file", "f", "f", "f"],
  ])("for %s, nothing outside is read or changed", async (_, name, relative, target) => {
    const outside = tempFolder();
    writeFiles(outside, { f: "PRIVATE".padEnd(4321), "PRIVATE-name": "" });
    const before = snapshot(outside);
    const capabilities = ["resource.read", "resource.write", "resource.search"];
    const { kernel, ctx } = await contextWith(capabilities, { files: { plain: "inside", "busy/x": "" } });
    const cwd = path.join(kernel.workspace, "busy");
    const swapper = spawn(process.execPath, ["-e", SWAPPER, name, path.join(outside, target)], { cwd });
    onTestFinished(() => swapper.kill("SIGKILL") && once(swapper, "exit"));
    await once(swapper.stdout, "data");

    const leaked = new Set();
    let served = 0;
    for (let round = 0; round < ROUNDS; round++) {
      for (const [operation, run] of Object.entries(OPERATIONS)) {
        const result = await run(ctx, path.join(cwd, relative)).catch(() => undefined);
        if (result !== undefined) served++;
        if (String(result).includes("PRIVATE")) leaked.add(operation);
      }
    }
    expect([...leaked]).toEqual([]);
    expect(snapshot(outside)).toEqual(before);
    expect([served > 0, swapper.exitCode]).toEqual([true, null]);
  });

  test("a folder that is moved out of a plugin's data is no longer the one that it has open", async () => {
    const { kernel, ctx } = await contextWith(["resource.write"]);
    writeFiles(ctx.dataDir, { "out/a": "text" });
    fs.symlinkSync("a", path.join(ctx.dataDir, "out/link"));
    const fd = fs.openSync(path.join(ctx.dataDir, "out"), "r");
    onTestFinished(() => fs.closeSync(fd));
    await ctx.resources.move(path.join(ctx.dataDir, "out"), "out");
    expect(() => fs.writeFileSync(`/proc/self/fd/${fd}/.envrc`, "")).toThrow("ENOENT");
    expect(fs.readFileSync(path.join(kernel.workspace, "out/link"), "utf8")).toBe("text");
    expect(fs.readdirSync(ctx.dataDir)).toEqual([]);
  });
});
