// What comes from or goes to other programs works, whole, at ten times its usual size.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import path from "node:path";
import { Readable, Writable } from "node:stream";
import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { createTransport } from "nodemailer";
import { describe, expect, onTestFinished, test } from "vitest";
import { inboundOf } from "../plugins-builtin/email/reading.ts";
import { stdioServer, withServers } from "./mcp-servers.ts";
import { KEYS, mediaApis, PNG } from "./platforms/media.ts";
import { contextOf } from "./platforms/unsandboxed.ts";
import { keyed, keys, keysIn, many, prose, sentences, TIMES } from "./sizes.ts";
import {
  BIN,
  hasJail,
  modelServer,
  PROJECT,
  runKernel,
  tempFolder,
  testKernel,
  writeFiles,
} from "./support.ts";
import { commitAll, contentOf, jsonFrom, shown, treeOf } from "./working.ts";

const KB = 1024;

/** Declares a test: an input, its usual size, and a check at a size. */
function tenTimes(usual, what, check, isRun = true) {
  test.runIf(isRun)(`${usual * TIMES} ${what}`, { timeout: 20_000 * TIMES }, () => check(usual * TIMES));
}

describe("mail", () => {
  async function received(mail) {
    const composer = createTransport({ streamTransport: true, buffer: true, newline: "windows" });
    const { message } = await composer.sendMail({ from: "ada@home.example", ...mail });
    return inboundOf(contextOf({ address: "agent@example.org", checkedBy: "none" }), message, "1.1", false);
  }

  tenTimes(30, "lines of a mail are read, without the thread that it quotes", async (n) => {
    const quoted = prose(3 * n).replace(/^/gm, "> ");
    const references = many(n / 10, (i) => `<${i}@home.example>`);
    const { text, thread } = await received({ text: `${prose(n)}\n\nYou wrote:\n${quoted}`, references });
    expect([text, thread]).toEqual([prose(n), references[0]]);
  });

  tenTimes(2, "attachments of a mail are read", async (n) => {
    const attachments = keys(n).map((filename) => ({ filename, content: randomBytes(100 * KB) }));
    expect((await received({ text: "Here", attachments })).attachments).toMatchObject(
      attachments.map(({ filename, content }) => ({ name: filename, data: content.toString("base64") })),
    );
  });
});

describe("git and GitHub", () => {
  tenTimes(
    10,
    "changed files are in git's status and diff, and are committed",
    async (n) => {
      const kernel = await testKernel({ files: keyed(n, (i) => [`key${i}`, "Old\n"]) });
      commitAll(kernel.workspace);
      writeFiles(
        kernel.workspace,
        keyed(n, (i) => [`key${i}`, `new${i}\n`]),
      );
      const git = (...args) => kernel.text("git", { args });
      expect(keysIn(await git("status")).sort()).toEqual(keys(n).sort());
      expect((await git("diff")).match(/(?<=^\+new)\d+/gm).sort()).toEqual(many(n, String).sort());
      expect(await git("commit", "--all", "--message", prose(n))).toContain(`${n} files changed`);
      expect(keysIn(await git("log", "-1"))).toEqual(keys(n));
    },
    hasJail,
  );

  tenTimes(10, "comments of a pull request are read, with its diff of 30 lines to each", async (n) => {
    const diff = prose(30 * n).replace(/^/gm, "+");
    const comments = sentences(n).map((body) => ({ body, user: { login: "sam" }, diff_hunk: prose(30) }));
    function network({ url, headers }) {
      if (headers.get("accept").endsWith("diff")) return new Response(diff);
      return Response.json(url.includes("issues/7/comments") ? comments : []);
    }
    const kernel = await testKernel({ network });
    const github = (action) => kernel.text("github", { action, repo: "o/r", number: 7 });
    expect(keysIn(await github("pr_get"))).toEqual(keys(n));
    expect(await github("pr_diff")).toBe(diff);
  });
});

describe("MCP", () => {
  tenTimes(20, "resources and prompts of a server are listed, and a long one of each is read", async (n) => {
    const server = stdioServer(`
      Object.assign(capabilities, { resources: {}, prompts: {} });
      const paged = (key) => ({ cursor = 0 }) => ({
        [key]: Array.from({ length: 20 }, (_, i) => ({ name: "key" + (+cursor + i), uri: "a:" + (+cursor + i) })),
        nextCursor: +cursor + 20 < ${n} ? String(+cursor + 20) : undefined,
      });
      on["resources/list"] = paged("resources");
      on["prompts/list"] = paged("prompts");
      on["resources/read"] = ({ uri }) => ({ contents: [{ uri, text: ${JSON.stringify(prose(10 * n))} }] });
      on["prompts/get"] = (given) => ({ messages: [{ role: "user", content: { type: "text", ...given.arguments } }] });`);
    const { kernel } = await withServers({ s: server });
    for (const tool of ["s_resources", "s_prompts"]) expect(keysIn(await kernel.text(tool))).toEqual(keys(n));
    expect(await kernel.text("s_resources", { uri: "a:0" })).toContain(prose(10 * n));
    expect(await kernel.text("s_prompts", { name: "key0", arguments: { text: prose(n) } })).toBe(prose(n));
  });

  tenTimes(5, "requests at once to /mcp, each with 200 lines, are carried out", async (n) => {
    const kernel = await testKernel({ config: { "mcp-server": { tools: ["write"] } } });
    async function write(key) {
      const params = { name: "write", arguments: { path: key, content: key + prose(200) } };
      const response = await kernel.fetch("/mcp", {
        method: "POST",
        headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
        body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
      });
      expect(await response.text()).toContain(key);
      return contentOf(kernel, key);
    }
    expect(await Promise.all(keys(n).map(write))).toEqual(keys(n).map((key) => key + prose(200)));
  });
});

tenTimes(10, "secrets are listed, and each is kept from the model", async (n) => {
  const secrets = keyed(n, (i) => [`key${i}`, randomBytes(16).toString("hex")]);
  const model = [{ toolCalls: [{ name: "read", input: { path: "all.txt" } }] }, { text: "Done" }];
  const kernel = await testKernel({
    secrets,
    model,
    files: { "all.txt": Object.values(secrets).join("\n") },
  });
  expect(keysIn(await shown(kernel, "secret", "list")).sort()).toEqual(keys(n).sort());
  await (await kernel.service("agent")).run({ prompt: "Read it" });
  expect(JSON.stringify(kernel.modelRequests.at(-1).messages).match(/\[redacted\]/g)).toHaveLength(n);
});

describe.runIf(process.env.FULL_SIZE)("what takes longer", () => {
  const optional = (id) => [path.join(PROJECT, "registry", id)];

  tenTimes(200, "KB of a recording reach the endpoint, and its transcript comes back", async (n) => {
    const recording = Buffer.concat([Buffer.from("OggS"), randomBytes(n * KB)]);
    const sent = [];
    async function network(request) {
      sent.push(Buffer.from(await (await request.formData()).get("file").arrayBuffer()));
      return Response.json({ text: prose(n / 10) });
    }
    const config = { voice: { hearing: { url: "https://speech.example.org/v1" } } };
    const kernel = await testKernel({ plugins: optional("voice"), config, network, files: { a: recording } });
    expect(await kernel.text("voice_transcribe", { path: "a" })).toBe(prose(n / 10));
    expect(sent.map((bytes) => bytes.equals(recording))).toEqual([true]);
  });

  for (const [provider, imageModel, host] of [
    ["openai", "openai/gpt-image-1.5", "api.openai.com"],
    ["google", "google/gemini-2.5-flash-image", "generativelanguage.googleapis.com"],
  ])
    tenTimes(1, `pictures of 1 MB reach ${provider} to be edited`, async (n) => {
      const apis = mediaApis();
      const files = keyed(n, (i) => [`${i}.png`, Buffer.concat([PNG, randomBytes(KB * KB)])]);
      const kernel = await testKernel({
        plugins: optional("media"),
        config: { media: { imageModel } },
        secrets: { [`media/${provider}-key`]: { value: KEYS[provider], hosts: [host] } },
        network: apis.answer,
        files,
      });
      await kernel.text("media_image", { prompt: prose(5 * n), images: Object.keys(files) });
      const [{ body }] = apis.requests;
      const sent = body.contents
        ? body.contents[0].parts.slice(1).map(({ inlineData }) => inlineData.data)
        : body.filter(([key]) => key === "image[]").map(([, [, bytes]]) => bytes.toString("base64"));
      expect(sent).toEqual(Object.values(files).map((bytes) => bytes.toString("base64")));
    });

  tenTimes(30, "files of a profile are exported without its secrets, and installed", async (n) => {
    const secrets = keyed(n / 3, (i) => [`key${i}`, randomBytes(16).toString("hex")]);
    const kernel = await testKernel({ secrets });
    const filesWith = (secret) =>
      keyed(n, (i) => [path.join(`a${i}`, "persona.md"), `${keys(500)} ${secret}`]);
    writeFiles(path.join(kernel.home, "agents"), filesWith(secrets.key0));
    const { file } = await jsonFrom(kernel, "profile", "export");
    const home = tempFolder();
    const { code, stderr } = await runKernel(["profile", "install", file, "--name", "copy", "--yes"], {
      home,
    });
    expect(code, stderr).toBe(0);
    expect(treeOf(path.join(home, "profiles/copy/agents"))).toEqual(filesWith("[redacted]"));
  });

  tenTimes(5, "MB of sessions come back from a backup", async (n) => {
    const kernel = await testKernel();
    const sessions = await kernel.service("sessions");
    const message = { role: "user", content: [{ type: "text", text: prose(900) }] };
    for (const name of keys(n)) {
      const lock = await sessions.lock((await sessions.open({ name })).id);
      await sessions.append(lock, Array(20).fill(message));
      await sessions.unlock(lock);
    }
    const [backup, home] = [path.join(tempFolder(), "backup.tgz"), path.join(tempFolder(), "home")];
    await jsonFrom(kernel, "backup", backup);
    expect(await runKernel(["restore", backup, "--yes"], { home })).toMatchObject({ code: 0 });
    const printed = async (...args) => (await runKernel(args, { home })).stdout;
    expect(new Set(keysIn(await printed("session", "list", "--limit", `${n}`))).size).toBe(n);
    const { messages } = JSON.parse(await printed("session", "export", `key${n - 1}`, "--format", "json"));
    expect(messages).toMatchObject(Array(20).fill(message));
  });

  tenTimes(
    3,
    "files of 200 lines from an editor reach the model, and its long reply comes back",
    async (n) => {
      const [home, asked, said] = [tempFolder(), [], []];
      const { url } = await modelServer(
        (messages) => asked.push(messages.at(-1)) && { content: prose(10 * n) },
      );
      const providers = { p: { baseUrl: url, contextWindow: 10_000_000 } };
      writeFiles(home, { "config.yaml": { agent: { model: "p/m" }, models: { providers } } });
      const child = spawn(process.execPath, [BIN, "acp"], { env: { KERNEL_HOME: home }, cwd: tempFolder() });
      onTestFinished(() => void child.kill());
      const { agent } = client({ name: "test" })
        .onNotification("session/update", ({ params }) => void said.push(params.update.content.text))
        .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
      await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION });
      const { sessionId } = await agent.request("session/new", { cwd: tempFolder(), mcpServers: [] });
      const prompt = many(n, (i) => ({ type: "resource", resource: { uri: `a:${i}`, text: prose(200) } }));
      expect(await agent.request("session/prompt", { sessionId, prompt })).toEqual({
        stopReason: "end_turn",
      });
      expect(keysIn(JSON.stringify(asked[0]))).toEqual(many(n, () => keys(200)).flat());
      await expect.poll(() => said.join("")).toBe(prose(10 * n));
    },
  );
});
