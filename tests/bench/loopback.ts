import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";

export interface Loopback {
  url: string;
  close(): void;
}

/** A server that answers each request's body at once. */
export async function serve(contentType: string, answer: (body: Buffer) => string): Promise<Loopback> {
  const server = http.createServer((request, response) => {
    const chunks: Buffer[] = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () =>
      response.setHeader("content-type", contentType).end(answer(Buffer.concat(chunks))),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}`, close: () => server.close().closeAllConnections() };
}

/** A reply of Chat Completions, as a stream. */
export function eventsOf(delta: object): string {
  const chunks = [
    { choices: [{ index: 0, delta: { role: "assistant", ...delta } }] },
    {
      choices: [{ index: 0, delta: {}, finish_reason: "tool_calls" in delta ? "tool_calls" : "stop" }],
      usage: { prompt_tokens: 100, completion_tokens: 10 },
    },
  ];
  return `${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")}data: [DONE]\n\n`;
}
