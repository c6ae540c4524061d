import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { expect, onTestFinished } from "vitest";
import { BIN, NODE_COMPILE_CACHE, runKernel, tempFolder, testKernel, writeFiles } from "./support.ts";

/** A home whose name needs quoting, and whose server takes any free port. */
export function newHome() {
  const home = path.join(tempFolder(), "ada's home");
  writeFiles(home, { "config.yaml": "http: { port: 0 }\n" });
  return home;
}

export async function startServe(home = newHome(), variables = {}, bin = BIN) {
  const child = spawn(process.execPath, [bin, "serve"], {
    env: { KERNEL_HOME: home, NODE_COMPILE_CACHE, ...variables },
  });
  const closed = once(child, "close");
  onTestFinished(async () => {
    child.kill();
    await closed;
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding("utf8").on("data", (text) => (output += text));
  await expect.poll(() => output).toContain("The log follows");
  const token = /Token: (\S+)/.exec(output)?.[1];
  const url = () => output.match(/http:\/\/127\.0\.0\.1:\d+/g)?.at(-1);
  async function send(route: string, bearer = token, input = {}) {
    const response = await fetch(url() + route, {
      method: "POST",
      headers: { authorization: `Bearer ${bearer}` },
      body: JSON.stringify(input),
    });
    return `${response.status} ${await response.text()}`;
  }
  async function kernel(...args: string[]) {
    const result = await runKernel(args, { home });
    expect(result).toMatchObject({ code: 0 });
    return result.stdout;
  }
  return { home, child, closed, token, url, send, kernel, output: () => output };
}

export const TOKEN = "t0ken-t0ken";

/** A kernel in this process that serves. `api` gives a JSON reply's status and body; with an input, it posts. */
export async function servingKernel(options = {}) {
  const http = { port: 0, token: TOKEN, ...options.config?.http };
  const kernel = await testKernel({ ...options, config: { ...options.config, http } });
  const served = await (await kernel.service("plugins")).serve();
  const url = served.find(({ plugin }) => plugin === "http")?.lines[0];
  const send = (path, init = {}) =>
    fetch(url + path, {
      ...init,
      headers: { authorization: `Bearer ${init.token ?? TOKEN}`, ...init.headers },
    });
  async function api(path, input?, token?) {
    const response = await send(path, {
      token,
      ...(input && { method: "POST", body: JSON.stringify(input) }),
    });
    return [response.status, await response.json()];
  }
  const tokenFor = async (name, role) => (await api("/api/v1/token/create", { name, role }))[1].token;
  return { kernel, url, send, api, tokenFor };
}

/** Server-sent events, with their data as JSON. */
export async function* eventsIn(response) {
  const events = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream());
  for await (const { id, event, data } of events) yield { id, event, data: JSON.parse(data) };
}
