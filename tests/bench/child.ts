import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const DEADLINE_MS = 15 * 60_000;

export const BIN = fileURLToPath(new URL("dist/bin.js", import.meta.resolve("agent-kernel/package.json")));

export interface Finished {
  ms: number;
  /** The peak resident memory of the process with its threads, and without its children. */
  mebibytes: number;
  stdout: string;
}

/** Leaves out proxies, NODE_OPTIONS, and NODE_EXTRA_CA_CERTS, which alone can triple Node's start-up. */
export function cleanEnvironment(): NodeJS.ProcessEnv {
  const { PATH, SystemRoot, TEMP, TMPDIR } = process.env;
  return { PATH, SystemRoot, TEMP, TMPDIR };
}

/** The built form of a file in `programs/`. For use by those programs, which end up side by side. */
export function program(name: string): string {
  return fileURLToPath(new URL(`${name}.js`, import.meta.url));
}

/** Times a new process of this Node from its start to its end. Throws unless it succeeds. */
export async function timeNode(args: string[], cwd: string, env: NodeJS.ProcessEnv = {}): Promise<Finished> {
  const start = performance.now();
  const child = spawn(process.execPath, ["--import", import.meta.resolve("./peak-memory.js"), ...args], {
    cwd,
    env: { ...cleanEnvironment(), ...env },
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    timeout: DEADLINE_MS,
  });
  const outputs = Promise.all(child.stdio.slice(1).map((stream) => text(stream as Readable)));
  const [code, signal] = await once(child, "exit");
  const ms = performance.now() - start;
  const [stdout = "", stderr, kibibytes] = await outputs;
  if (code !== 0) throw new Error(`node ${args.join(" ")} ended with ${signal ?? code}:\n${stderr}`);
  return { ms, mebibytes: Number(kibibytes) / 1024, stdout };
}

export function timeKernel(args: string[], cwd: string, home: string): Promise<Finished> {
  return timeNode([BIN, ...args], cwd, { KERNEL_HOME: home });
}
