import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import os from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { createTestKernel, type TestKernelOptions } from "agent-kernel/testing";
import { onTestFinished } from "vitest";
import { jailWorks } from "./has-jail.ts";

import { databaseConfig, isOnPostgres } from "./postgres.ts";

export { writeFiles } from "agent-kernel/testing";

export const PROJECT = fileURLToPath(new URL("..", import.meta.url));
export const BIN = path.join(PROJECT, "dist", "bin.js");
export const { NODE_COMPILE_CACHE } = process.env;

/** Skip by this what needs a jail. The interop suite installs one, and runs each file that mentions this. */
export const hasJail = jailWorks();

/** A test kernel that closes with the test. It uses the real HTTP driver, so point it at a `loopbackServer`. */
export async function testKernel(options: TestKernelOptions = {}) {
  const config = isOnPostgres ? { ...(await databaseConfig()), ...options.config } : options.config;
  const kernel = await createTestKernel({ network: "real", ...options, config });
  onTestFinished(() => kernel.close());
  return kernel;
}

/** The `ctx` of a plugin that holds these capabilities. */
export async function contextWith(capabilities, options?) {
  const probe = {
    id: "probe",
    manifest: { capabilities },
    activate: (ctx) => ctx,
    provides: { probe: (ctx) => ({ get: async () => [ctx.state] }) },
  };
  const kernel = await testKernel({ ...options, objects: [probe] });
  const [ctx] = await (await kernel.service("probe")).get();
  return { kernel, ctx };
}

export function tempFolder() {
  const folder = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), "kernel-test-")));
  // A process that has been told to end may still be writing there.
  onTestFinished(() => fs.promises.rm(folder, { recursive: true, force: true, maxRetries: 10 }));
  return folder;
}

export async function loopbackServer(handler: http.RequestListener) {
  const requests: http.IncomingMessage[] = [];
  const server = http.createServer((request, response) => {
    requests.push(request);
    handler(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { server, port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}`, requests };
}

interface RunOptions {
  home?: string;
  cwd?: string;
  env?: Record<string, string | undefined>;
  input?: string;
}

/** Runs Node with no more of this process's environment than it needs. */
export async function runNode(args: string[], { home, cwd = tempFolder(), env, input }: RunOptions = {}) {
  const { PATH, SystemRoot, TMPDIR } = process.env;
  const child = spawn(process.execPath, args, {
    cwd,
    env: { PATH, SystemRoot, TMPDIR, NODE_COMPILE_CACHE, KERNEL_HOME: home ?? tempFolder(), ...env },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { stdout, stderr, code: code as number | null };
}

export function runKernel(args: string[], options?: RunOptions) {
  return runNode([BIN, ...args], options);
}

/** The files of a plugin with the one tool `run`, whose `execute(input, ctx)` has this body. */
export function pluginRunning(body: string, manifest?: object) {
  return {
    "tools/run.js": `export async function execute(input, ctx) {\n${body}\n}`,
    ...(manifest && { "manifest.json": manifest }),
  };
}

/** A Chat Completions server that answers each request with the delta that `reply` makes of its messages. */
export function modelServer(reply: (messages: { role: string; content: string }[]) => object) {
  return loopbackServer(async (request, response) => {
    const delta = reply(JSON.parse(await text(request)).messages);
    const chunk = JSON.stringify({ choices: [{ index: 0, delta, finish_reason: "stop" }] });
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .end(`data: ${chunk}\n\ndata: [DONE]\n\n`);
  });
}

/** For `modelServer`: calls one tool, then says what it gave. */
export function callingOnce(name: string, input: object) {
  const call = { index: 0, id: "a", function: { name, arguments: JSON.stringify(input) } };
  return (messages: { role: string; content: string }[]) =>
    messages.at(-1)?.role === "tool"
      ? { content: `It says: ${messages.at(-1)?.content}` }
      : { tool_calls: [call] };
}
