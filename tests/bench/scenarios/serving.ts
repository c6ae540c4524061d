import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { on, once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { writeFiles } from "agent-kernel/testing";
import { BIN, cleanEnvironment, program } from "../child.ts";
import { interleave, type Row, type Scenario } from "../samples.ts";

const [CONVERSATIONS, TURNS, TOKENS] = [200, 3, 100];
/** 50 tokens a second, and as fast as the model's server can. */
const PAUSES_MS = [20, 0];
const TOKEN = "a-token-for-the-benchmark";
const REPLY = "word ".repeat(TOKENS);

/** Conversations at once over `/v1/chat/completions`. The clients and the model share the cores with the server. */
export const serving: Scenario = async (home, { repeats }) => {
  let pause = 0;
  const model = http.createServer(async (request, response) => {
    await text(request);
    const event = (choice: object): string =>
      `data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`;
    response.setHeader("content-type", "text/event-stream");
    for (let i = 0; i < TOKENS; i++) {
      if (pause) await sleep(pause);
      response.write(event({ delta: { content: "word " } }));
    }
    response.end(`${event({ delta: {}, finish_reason: "stop" })}data: [DONE]\n\n`);
  });
  await once(model.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(model.address() as AddressInfo).port}`;
  const models = { providers: { local: { baseUrl: `${url}/v1`, contextWindow: 128_000 } } };
  writeFiles(home, {
    "config.yaml": { agent: { model: "local/m" }, models, http: { port: 0, token: TOKEN } },
  });

  const children: ChildProcess[] = [];
  async function sideOf(args: string[]): Promise<() => Promise<number>> {
    const env = { ...cleanEnvironment(), KERNEL_HOME: home };
    const child = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "inherit"] });
    children.push(child);
    for await (const [data] of on(child.stdout, "data", { signal: AbortSignal.timeout(30_000) })) {
      const [address] = /http:\/\/127\.0\.0\.1:\d+/.exec(String(data)) ?? [];
      if (address) return () => repliesASecond(address);
    }
    throw new Error("It printed no address");
  }

  try {
    const sides = { kernel: await sideOf([BIN, "serve"]), bare: await sideOf([program("bare-proxy"), url]) };
    await interleave(1, sides);
    const rows: Row[] = [];
    for (pause of PAUSES_MS) {
      const name = `${CONVERSATIONS} conversations, ${pause ? `${1000 / pause} tokens a second each` : "an instant model"}`;
      const samples = await interleave(Math.min(repeats, 3), sides);
      rows.push({ name, unit: "replies/s", baseline: "a `node:http` pass-through proxy", ...samples });
    }
    return rows;
  } finally {
    await Promise.all(children.map((child) => child.kill() && once(child, "exit")));
    model.close().closeAllConnections();
  }
};

async function repliesASecond(url: string): Promise<number> {
  const start = performance.now();
  await Promise.all(Array.from({ length: CONVERSATIONS }, (_, i) => converse(url, `${start} ${i}`)));
  return (CONVERSATIONS * TURNS * 1000) / (performance.now() - start);
}

async function converse(url: string, subject: string): Promise<void> {
  const messages: object[] = [];
  for (let turn = 0; turn < TURNS; turn++) {
    messages.push({ role: "user", content: `Say more of ${subject}` });
    const options = { method: "POST", headers: { authorization: `Bearer ${TOKEN}` } };
    const request = http.request(`${url}/v1/chat/completions`, options);
    const [response] = await once(
      request.end(JSON.stringify({ model: "main", stream: true, messages })),
      "response",
    );
    const events = await text(response);
    assert.ok(events.split('"word "').length === TOKENS + 1 && events.endsWith("[DONE]\n\n"), events);
    messages.push({ role: "assistant", content: REPLY });
  }
}
