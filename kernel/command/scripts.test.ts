import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { runKernel, tempFolder, writeFiles } from "../../tests/support.ts";
import { Scripts } from "./scripts.ts";

function inNewHome() {
  const home = tempFolder();
  const folder = path.join(home, "cache/compiled-kernel");
  const files = () => fs.readdirSync(folder).map((name) => path.join(folder, name));
  const run = () => runKernel(["--version"], { home, env: { NODE_COMPILE_CACHE: undefined } });
  return { folder, files, run };
}

const WORKED = { code: 0, stderr: "", stdout: expect.stringMatching(/^\d+\.\d+/) };

test("the command compiles itself once, and again whatever has been damaged", async () => {
  const { files, run } = inNewHome();
  const changes = () => files().map((file) => fs.statSync(file).mtimeMs);
  expect(await run()).toEqual(WORKED);
  const first = changes();
  expect(first.length).toBeGreaterThan(5);
  expect(await run()).toEqual(WORKED);
  expect(changes()).toEqual(first);

  const damages = [
    (bytes) => bytes.fill(0xaa, 100, bytes.length - 4),
    (bytes) => bytes.subarray(0, 200),
    () => "",
  ];
  for (const [i, file] of files().entries()) fs.writeFileSync(file, damages[i % 3](fs.readFileSync(file)));
  expect(await run()).toEqual(WORKED);
  const mended = changes();
  expect(await run()).toEqual(WORKED);
  expect(changes()).toEqual(mended);
});

test("it forgets what has not been saved for a month, and runs where it can save nothing", async () => {
  const { folder, run } = inNewHome();
  writeFiles(folder, { old: "" });
  fs.utimesSync(path.join(folder, "old"), 0, 0);
  await run();
  expect(fs.readdirSync(folder)).not.toContain("old");
  fs.rmSync(folder, { recursive: true });
  fs.writeFileSync(folder, "");
  expect(await run()).toEqual(WORKED);
});

test("a script that an upgrade has removed is met with advice to start again", () => {
  expect(() => new Scripts("unused").load("./gone.js")).toThrow(
    expect.objectContaining({ code: "IO_FAILED", hint: expect.stringContaining("Start it again") }),
  );
});
