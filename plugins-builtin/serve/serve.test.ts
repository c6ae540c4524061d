import { exec } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { newHome, startServe } from "../../tests/serving.ts";
import { loopbackServer, runKernel, tempFolder, writeFiles } from "../../tests/support.ts";

const isWindows = process.platform === "win32";

test.skipIf(isWindows)("prints a command that works as pasted, with nothing on the PATH", async () => {
  const { home, output } = await startServe();
  expect(output()).toContain(path.join(home, "plugins"));
  const pasted = /^ +(.*words_count.*)$/m.exec(output())?.[1] as string;
  const { stdout } = await promisify(exec)(pasted, {
    cwd: tempFolder(),
    env: { PATH: "", HOME: tempFolder() },
  });
  expect(stdout).toMatch(/3 words\n$/);
  expect(fs.readdirSync(path.join(home, "plugins"))).toContain("words");
});

test.skipIf(isWindows)("holds its home alone, and leaves it with exit code 0 on a signal", async () => {
  const home = newHome();
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    const { child, closed } = await startServe(home);
    expect(await runKernel(["serve"], { home })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("already running"),
    });
    child.kill(signal);
    expect(await closed).toEqual([0, null]);
  }
});

test.skipIf(isWindows)("loads neither Node's fetch nor HTTP/2 while no request has come", async () => {
  const report = `process.on("exit", () => console.log(process.moduleLoadList.join()))`;
  const NODE_OPTIONS = `--import=data:text/javascript,${encodeURIComponent(report)}`;
  const { child, closed, output } = await startServe(newHome(), { NODE_OPTIONS });
  child.kill();
  await closed;
  expect(output()).toContain("NativeModule _http_server");
  expect(output().match(/NativeModule (http2|\S*undici)/g)).toBeNull();
});

test("a busy port ends it, naming the fix", async () => {
  const { port } = await loopbackServer((_, response) => response.end());
  const home = tempFolder();
  writeFiles(home, { "config.yaml": `http: { port: ${port} }\n` });
  const { code, stderr } = await runKernel(["serve"], { home });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/is in use.*kernel config set http\.port \d+/s)]);
});

test("shows a plugin's failure and serves the rest, even with db disabled", async () => {
  const home = newHome();
  writeFiles(home, { "plugins/bad/index.js": 'export default { serve() { throw new Error("no luck"); } };' });
  await runKernel(["plugin", "enable", "bad", "--yes"], { home });
  expect((await runKernel(["plugin", "disable", "db"], { home })).code).toBe(0);
  const { output, url } = await startServe(home);
  await expect.poll(output).toContain("! no luck");
  expect((await fetch(`${url()}/health`)).status).toBe(200);
});

test("keeps the token that it made out of the log, and drops it when the secret is deleted", async () => {
  const { token, kernel, send } = await startServe();
  expect(await kernel("http", "token")).toBe(`${token}\n`);
  expect(await send("/x")).toMatch(/^404/);
  expect((await kernel("logs")) + (await kernel("audit"))).not.toContain(token);
  await kernel("secret", "delete", "http/token");
  expect(await send("/x")).toMatch(/^401/);
  expect(await send("/x", (await kernel("http", "token")).trim())).toMatch(/^404/);
});

test("install, config, revoke and disable reach it by the next request", async () => {
  const { home, kernel, send } = await startServe();
  const folder = path.join(tempFolder(), "peek");
  writeFiles(home, { "workspace/a.txt": "Ada" });
  writeFiles(folder, {
    "manifest.json": {
      capabilities: ["resource.read"],
      config: { properties: { word: { default: "Hello" } } },
    },
    "tools/it.js": `export const execute = async (_, ctx) =>
      ctx.config.get("word") + " " + (await ctx.resources.read("a.txt")).content;`,
  });
  const call = () => send("/api/v1/tools/peek_it");
  expect(await call()).toMatch(/^404/);
  await kernel("plugin", "install", folder, "--yes");
  expect(await call()).toMatch(/^200 .*Hello Ada/);
  await kernel("config", "set", "peek.word", "Bye");
  expect(await call()).toMatch(/^200 .*Bye Ada/);
  await kernel("plugin", "revoke", "peek", "resource.read");
  expect(await call()).toMatch(/^403/);
  await kernel("plugin", "disable", "peek");
  expect(await call()).toMatch(/^503 .*peek is disabled/);
});

test("X4: a new token is taken up, and stays while the config is broken", async () => {
  const { home, kernel, send, output } = await startServe();
  await kernel("config", "set", "http.token", "my-own-token");
  await expect.poll(() => send("/x", "my-own-token")).toMatch(/^404/);
  expect(await send("/x")).toMatch(/^401/);
  writeFiles(home, { "config.yaml": "agent: { model:" });
  await expect.poll(output).toContain("config.yaml:1");
  expect(await send("/x", "my-own-token")).toMatch(/^404/);
});

const RELOADS = process.env.FULL_SIZE ? 50 : 5;

test(`X13: after ${RELOADS} reloads there is one route, and it answers with the new code`, {
  timeout: 300_000,
}, async () => {
  const { home, kernel, send } = await startServe();
  const write = (n: number) =>
    writeFiles(home, { "plugins/live/routes/n.js": `export const handle = () => "v${n}";` });
  write(0);
  await kernel("plugin", "enable", "live", "--yes");
  for (let n = 1; n <= RELOADS; n++) {
    write(n);
    await expect.poll(() => send("/api/plugins/live/n")).toBe(`200 v${n}`);
  }
  expect(JSON.parse(await kernel("plugin", "info", "live", "--json")).contributes.routes).toHaveLength(1);
});
