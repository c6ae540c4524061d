import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { type Context, KernelError } from "agent-kernel/sdk";

const TIMEOUT_MS = 120_000;

export function write(file: string, text: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}

export function exists(file: string): boolean {
  return fs.existsSync(file);
}

export function remove(file: string): void {
  fs.rmSync(file);
}

/** Gives why it failed, if it did. */
export async function run(ctx: Context, [program = "", ...args]: string[]): Promise<string | undefined> {
  await ctx.authorize("process.exec", program);
  return promisify(execFile)(program, args, { timeout: TIMEOUT_MS, signal: ctx.signal }).then(
    () => undefined,
    (thrown) =>
      thrown.code === "ENOENT"
        ? `${program} is not installed`
        : thrown.stderr?.trim() || KernelError.from(thrown).message,
  );
}
