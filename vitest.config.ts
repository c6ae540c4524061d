import fs from "node:fs";
import os from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { jailWorks } from "./tests/has-jail.ts";

const built = (name: string): string => fileURLToPath(new URL(`./dist/${name}.js`, import.meta.url));

/** `npm test` skips some of these where there is no jail, so there the interop suite, which installs one, has them. */
const needingJail = ["kernel", "plugins-builtin", "tests"]
  .flatMap((top) => fs.readdirSync(top, { recursive: true }).map((file) => `${top}/${file}`))
  .filter((file) => file.endsWith(".test.ts") && fs.readFileSync(file, "utf8").includes("hasJail"));

// Tests meet the package as its users do: built, and loaded by Node itself.
export default defineConfig({
  resolve: {
    alias: [
      { find: /^agent-kernel$/, replacement: built("index") },
      { find: /^agent-kernel\/(sdk|testing)$/, replacement: built("$1") },
    ],
  },
  test: {
    server: { deps: { external: [/\/dist\//] } },
    // Much of the time goes on waiting for deadlines and child processes.
    maxWorkers: Math.min(os.availableParallelism() + 1, 8),
    // Or the command would compile itself afresh in each test's home.
    env: { NODE_COMPILE_CACHE: fileURLToPath(new URL("./.cache/compiled", import.meta.url)) },
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 20 } },
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          // Each file and each sandbox lives for a moment, too short for V8's optimised code to pay back.
          execArgv: ["--liftoff-only", "--no-opt"],
          env: { NODE_EXTRA_CA_CERTS: "" },
          globalSetup: "tests/has-jail.ts",
          exclude: ["tests/{interop,soak}/**", "{node_modules,dist,.cache}/**"],
        },
      },
      {
        extends: true,
        test: {
          name: "interop",
          globalSetup: "tests/interop/install-jail.ts",
          include: ["tests/interop/**/*.test.ts", ...(jailWorks() ? [] : needingJail)],
          testTimeout: 900_000,
        },
      },
      {
        extends: true,
        test: {
          name: "fuzz",
          include: ["tests/fuzz/*.test.ts"],
          env: { FUZZ_SECONDS: process.env.FUZZ_SECONDS ?? "30" },
          testTimeout: 0,
        },
      },
      {
        extends: true,
        test: { name: "soak", include: ["tests/soak/*.test.ts"], testTimeout: 0 },
      },
    ],
  },
});
