// Too slow to make for `npm test`. Each call runs in a process of its own, whose peak memory is read as it exits.
import fs from "node:fs";
import path from "node:path";
import { Zip, ZipDeflate } from "fflate";
import { test as anywhere, expect } from "vitest";
import { BIN, callingOnce, modelServer, runNode, tempFolder, writeFiles } from "../support.ts";

const test = anywhere.runIf(process.platform === "linux");
const MB = 1024 * 1024;
const MAX_MEMORY_MB = 300;
/** Not `maxRSS`, which on Linux starts from the size of this process. */
const REPORT = `data:text/javascript,import fs from "node:fs"; process.on("exit", () => console.error(/VmHWM.*/.exec(fs.readFileSync("/proc/self/status", "utf8"))[0]))`;

async function kernelIn(cwd, args, { home = tempFolder(), maxMb = MAX_MEMORY_MB } = {}) {
  const started = performance.now();
  const { stdout, stderr } = await runNode(["--import", REPORT, BIN, ...args], { cwd, home });
  const peak = Number(/(\d+) kB\n$/.exec(stderr)[1]) / 1024;
  console.log(
    `${args.join(" ").slice(0, 80)}: ${peak.toFixed(0)} MB, ${((performance.now() - started) / 1000).toFixed(1)} s`,
  );
  expect(peak, args.join(" ")).toBeLessThan(maxMb);
  return stdout + stderr;
}

const toolsIn = (cwd, options?) => (name, input) =>
  kernelIn(cwd, ["tool", "call", name, JSON.stringify(input)], options);

function writeRepeated(file, piece, bytes, end) {
  const block = Buffer.alloc(16 * MB, piece);
  fs.writeFileSync(file, "");
  for (let written = 0; written < bytes; written += block.length) fs.appendFileSync(file, block);
  fs.appendFileSync(file, end);
}

test("a 2 GB file is read and searched to its end, and an edit of it is refused", async () => {
  const folder = tempFolder();
  const call = toolsIn(folder);
  const lines = (2048 * MB) / 64;
  writeRepeated(path.join(folder, "big.log"), `${"x".repeat(63)}\n`, 2048 * MB, "the end\n");
  expect(await call("read", { path: "big.log", limit: 2 })).toContain("go on with offset 3");
  expect(await call("read", { path: "big.log", offset: lines + 1 })).toMatch(
    new RegExp(`^${lines + 1}#\\w+\\|the end`),
  );
  expect(await call("grep", { path: "big.log", pattern: "end" })).toMatch(
    new RegExp(`\n${lines + 1}#\\w+\\|the end`),
  );
  expect(await call("edit", { path: "big.log", edits: [{ oldText: "end", newText: "" }] })).toContain(
    "over 64 MB",
  );

  writeRepeated(path.join(folder, "big.log"), "x", 2048 * MB, "\nsecond");
  expect(await call("read", { path: "big.log" })).toMatch(/^1#\w+\|x{2000}… \[cut\]\n2#\w+\|second/);
});

const THOUSANDS = process.env.FULL_SIZE ? 1000 : 200;

test(`a tree of ${THOUSANDS} thousand files is searched and listed, and a turn in it is told that it has no checkpoint`, async () => {
  const folder = tempFolder();
  for (let i = 0; i < THOUSANDS; i++) {
    // The last 100 share a folder. Links are quicker to make than files.
    const inner = path.join(folder, i < THOUSANDS - 100 ? `d${i}` : "wide");
    writeFiles(inner, { [`${i}-0`]: "hay\n" });
    for (let j = 1; j < 1000; j++) fs.linkSync(path.join(inner, `${i}-0`), path.join(inner, `${i}-${j}`));
  }
  writeFiles(folder, { "zz/last.txt": "needle\n" });
  const call = toolsIn(folder);
  expect(await call("grep", { pattern: "needle" })).toMatch(/^zz\/last.txt\n/);
  expect(await call("grep", { pattern: "hay" })).toContain("There are more");
  expect(await call("glob", { pattern: "*.txt" })).toMatch(/^zz\/last.txt\n/);
  expect(await call("list", { path: "wide" })).toContain("go on with offset 1001");

  const home = tempFolder();
  const { url } = await modelServer(callingOnce("shell", { command: "cat zz/last.txt" }));
  writeFiles(home, {
    "config.yaml": { agent: { model: "p/m" }, models: { providers: { p: { baseUrl: url } } } },
  });
  expect(await kernelIn(folder, ["run", "Go"], { home })).toMatch(/It says: needle.*cannot be undone/s);
});

test("endless output is stopped", async () => {
  expect(await toolsIn(tempFolder())("shell", { command: "yes" })).toMatch(
    /y\n.*bytes cut.*Stopped after printing 2 GB/s,
  );
});

test.runIf(process.env.FULL_SIZE)("a small document that unpacks to 1.5 GB is stopped", async () => {
  const pieces = [];
  const zip = new Zip((_, piece) => pieces.push(piece));
  const entry = new ZipDeflate("word/document.xml", { level: 1 });
  zip.add(entry);
  for (let i = 0; i < 96; i++) entry.push(Buffer.alloc(16 * MB, " "), i === 95);
  zip.end();
  const folder = tempFolder();
  writeFiles(folder, { "bomb.docx": Buffer.concat(pieces) });
  expect(await toolsIn(folder, { maxMb: 1400 })("read", { path: "bomb.docx" })).toMatch(
    /takes over (1 GB|30 s) to read/,
  );
});
