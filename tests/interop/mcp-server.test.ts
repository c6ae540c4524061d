import path from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { newHome, startServe } from "../serving.ts";
import { BIN, tempFolder, writeFiles } from "../support.ts";

const TRANSPORTS = {
  stdio: async (home) =>
    new StdioClientTransport({
      command: process.execPath,
      args: [BIN, "mcp", "serve"],
      env: { KERNEL_HOME: home },
      cwd: tempFolder(),
    }),
  async http(home) {
    const { url, token } = await startServe(home);
    return new StreamableHTTPClientTransport(new URL(`${url()}/mcp`), {
      requestInit: { headers: { authorization: `Bearer ${token}` } },
    });
  },
};

test.each(
  Object.keys(TRANSPORTS).flatMap((name) => [
    [name, "legacy"],
    [name, "auto"],
  ]),
)(
  "the official client over %s (%s) calls tools under the policy, and hears of a dropped plugin",
  async (name, mode) => {
    const home = newHome();
    let heard = [];
    const onChanged = (_, tools) => (heard = tools.map(({ name }) => name));
    const client = new Client(
      { name: "test", version: "1" },
      { versionNegotiation: { mode }, listChanged: { tools: { onChanged } } },
    );
    await client.connect(await TRANSPORTS[name](home));
    onTestFinished(() => client.close());
    expect(client.getNegotiatedProtocolVersion()).toMatch(mode === "auto" ? /^2026/ : /^2025/);
    expect(
      await client.callTool({ name: "read", arguments: { path: path.join(home, "config.yaml") } }),
    ).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining("CAPABILITY_DENIED") }],
    });
    await expect(client.callTool({ name: "words_count" })).rejects.toThrow("There is no tool");
    writeFiles(home, { "plugins/words/tools/count.js": "export const execute = () => 'three';" });
    await expect.poll(() => heard, { timeout: 15_000 }).toContain("words_count");
    expect((await client.callTool({ name: "words_count" })).content).toEqual([
      { type: "text", text: "three" },
    ]);
  },
);
