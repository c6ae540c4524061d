// What users bring works, whole, at ten times its usual size. What other programs bring is in tenfold-programs.test.ts.
import { createHmac, randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { textOf } from "agent-kernel/sdk";
import { createTestKernel } from "agent-kernel/testing";
import { describe, expect, test } from "vitest";
import { zip } from "./archives.ts";
import { docxOf, pdfOf } from "./documents.ts";
import { stdioServer, withServers } from "./mcp-servers.ts";
import { chatting, lastWords } from "./platforms/chatting.ts";
import { sharedKernel } from "./shared-kernel.ts";
import { keyed, keys, keysIn, many, prose, sentences, TIMES } from "./sizes.ts";
import { loopbackServer, runKernel, tempFolder, testKernel, writeFiles } from "./support.ts";
import { contentOf, resultsSeen, saying, shown, treeOf } from "./working.ts";

const SECRET = "a-secret-of-some-length";

const skill = (name, body) => `---\nname: ${name}\ndescription: About ${name}\n---\n${body}`;

/** Says the last message back, or only the word after `SAY`. `call [{"name": "read", "input": {…}}]` makes those calls. */
function echo(request) {
  const words = lastWords(request);
  return words.startsWith("call [")
    ? { toolCalls: JSON.parse(words.slice(5)) }
    : { text: /SAY (\w+)/.exec(words)?.[1] ?? words };
}

const ROOMY = { models: { providers: { test: { contextWindow: 10_000_000 } } } };
const NEXT = { id: "t", contributes: { tools: [{ name: "next", execute: ({ n }) => `${Number(n) + 1}` }] } };

async function command(kernel, name, input = {}) {
  const response = await kernel.fetch(`/api/v1/${name}`, { method: "POST", body: JSON.stringify(input) });
  const result = await response.json();
  expect(result.error, name).toBeUndefined();
  return result;
}

/** Follows a tool's word on where to go on, to the end. */
async function allParts(kernel, tool, input) {
  let [all, offset] = ["", undefined];
  do {
    const part = await kernel.text(tool, { ...input, offset });
    all += part.replace(/\n*\[[^\n]*\]$/, "");
    offset = Number(/offset\D{1,3}(\d+)[^\n]*$/.exec(part)?.[1]);
  } while (offset);
  return all;
}

/** Gives a function that declares a test: an input, its usual size, and a check at a size. They share a kernel. */
function cases() {
  const config = { ...ROOMY, checkpoints: { enabled: false } };
  const model = Array(10_000).fill(echo);
  const kernelOf = sharedKernel(() => createTestKernel({ model, objects: [NEXT], config, network: "real" }));
  return (usual, what, check) =>
    test(`${usual * TIMES} ${what}`, { timeout: 20_000 * TIMES }, async () =>
      check(usual * TIMES, await kernelOf()),
    );
}

describe("files and documents", () => {
  const tenTimes = cases();

  tenTimes(1000, "lines of a file are written, read and edited", async (n, kernel) => {
    await kernel.text("write", { path: "long.txt", content: prose(n) });
    expect(keysIn(await allParts(kernel, "read", { path: "long.txt" }))).toEqual(keys(n));
    const edit = { oldText: `key${n - 1} `, newText: "nothing " };
    await kernel.text("edit", { path: "long.txt", edits: [edit] });
    expect(contentOf(kernel, "long.txt")).toBe(prose(n).replace(edit.oldText, edit.newText));
  });

  tenTimes(100, "files of a folder are listed, found and searched", async (n, kernel) => {
    writeFiles(
      kernel.workspace,
      keyed(n, (i) => [`folder/key${i}`, "needle"]),
    );
    for (const text of [
      await allParts(kernel, "list", { path: "folder" }),
      await kernel.text("glob", { pattern: "folder/*", limit: n }),
      await kernel.text("grep", { pattern: "needle", path: "folder", limit: n }),
    ])
      expect(keysIn(text).sort()).toEqual(keys(n).sort());
  });

  tenTimes(20, "pages of a PDF are read", async (n, kernel) => {
    const text = await (await kernel.service("extract")).text({ bytes: pdfOf(...keys(n)) });
    expect(keysIn(text)).toEqual(keys(n));
  });

  tenTimes(200, "paragraphs of a Word file are read", async (n, kernel) => {
    const text = await (await kernel.service("extract")).text({ bytes: docxOf("Title", ...sentences(n)) });
    expect(keysIn(text)).toEqual(keys(n));
  });

  tenTimes(30, "documents of a folder are indexed", async (n, kernel) => {
    writeFiles(
      kernel.workspace,
      keyed(n, (i) => [`notes/${i}.md`, `${prose(20)} note${i}`]),
    );
    expect(await kernel.text("knowledge", { action: "add", source: "notes" })).toContain(`${n}`);
    for (const i of [0, n - 1])
      expect(await kernel.text("knowledge", { action: "search", query: `note${i}` })).toContain(
        `notes/${i}.md`,
      );
  });
});

describe("turns and sessions", () => {
  const tenTimes = cases();

  tenTimes(100, "lines of a prompt and of its reply are kept", async (n, kernel) => {
    expect((await saying(kernel, prose(n), { session: "wordy" })).text).toBe(prose(n));
    expect(keysIn(await shown(kernel, "session", "export", "wordy")).slice(-2 * n)).toEqual([
      ...keys(n),
      ...keys(n),
    ]);
  });

  tenTimes(5, "tool calls of one reply get their results", async (n, kernel) => {
    await saying(kernel, `call ${JSON.stringify(many(n, (i) => ({ name: "t_next", input: { n: i } })))}`);
    expect(resultsSeen(kernel).map(({ text }) => text)).toEqual(many(n, (i) => `${i + 1}`));
  });

  tenTimes(100, "messages of a session are forked, searched and sent on", async (n, kernel) => {
    const sessions = await kernel.service("sessions");
    const lock = await sessions.lock((await sessions.open({ name: "long" })).id);
    const roles = ["user", "assistant"];
    for (const [i, text] of sentences(n).entries())
      await sessions.append(lock, [{ role: roles[i % 2], content: [{ type: "text", text }] }]);
    await sessions.unlock(lock);
    await shown(kernel, "session", "fork", "long", "copy");
    await saying(kernel, "Go on", { session: "copy" });
    expect(kernel.modelRequests.at(-1).messages.map(textOf)).toEqual([...sentences(n), "Go on"]);
    expect(await shown(kernel, "session", "search", `key${n - 1}`, "--session", "long")).toContain(
      `key${n - 1} by`,
    );
  });

  tenTimes(50, "sessions are listed", async (n, kernel) => {
    const sessions = await kernel.service("sessions");
    for (const name of keys(n)) await sessions.open({ name: `s-${name}` });
    const listed = await shown(kernel, "session", "list", "--limit", `${n}`);
    expect(listed.match(/(?<=s-)key\d+/g).sort()).toEqual(keys(n).sort());
  });

  tenTimes(40, "lines of AGENTS.md and of a persona reach the model", async (n, kernel) => {
    writeFiles(kernel.workspace, { "AGENTS.md": prose(n) });
    writeFiles(kernel.home, { "agents/wordy/persona.md": prose(n) });
    await saying(kernel, "Hi", { agent: "wordy" });
    fs.rmSync(path.join(kernel.workspace, "AGENTS.md"));
    expect(keysIn(JSON.stringify(kernel.modelRequests.at(-1)))).toEqual([...keys(n), ...keys(n)]);
  });

  tenTimes(50, "messages of an API request are answered", async (n, kernel) => {
    const messages = [...sentences(n), "Last"].map((content, i) => ({
      role: i % 2 ? "assistant" : "user",
      content,
    }));
    const response = await kernel.fetch("/v1/chat/completions", {
      method: "POST",
      body: JSON.stringify({ messages }),
    });
    expect(await response.json()).toMatchObject({ choices: [{ message: { content: "Last" } }] });
    expect(kernel.modelRequests.at(-1).messages.map(textOf)).toEqual([...sentences(n), "Last"]);
  });

  tenTimes(10, "functions of an API request reach the model", async (n, kernel) => {
    const tools = keys(n).map((name) => ({ type: "function", function: { name, description: prose(5) } }));
    const messages = [{ role: "user", content: `call [{"name": "key${n - 1}"}]` }];
    const response = await kernel.fetch("/v1/chat/completions", {
      method: "POST",
      body: JSON.stringify({ messages, tools }),
    });
    expect((await response.json()).choices[0].message.tool_calls).toMatchObject([
      { function: { name: `key${n - 1}` } },
    ]);
    expect(kernel.modelRequests.at(-1).tools.map(({ name }) => name)).toEqual(
      expect.arrayContaining(keys(n)),
    );
  });

  tenTimes(1, "screenshots with a prompt reach the model", async (n, kernel) => {
    const picture = () => Buffer.concat([Buffer.from("GIF89a"), randomBytes(300_000)]).toString("base64");
    const images = many(n, () => ({ type: "image", mimeType: "image/gif", data: picture() }));
    await saying(kernel, "See", { images });
    const { content } = kernel.modelRequests.at(-1).messages.at(-1);
    expect(content.filter(({ type }) => type === "image")).toEqual(images);
  });

  tenTimes(3, "members of a delegation, six to a stage, hand on their answers", async (n, kernel) => {
    const input = { members: keys(n).map((key, i) => ({ task: `SAY ${key}`, stage: Math.floor(i / 6) })) };
    await saying(kernel, `call ${JSON.stringify([{ name: "delegate", input }])}`);
    expect(keysIn(resultsSeen(kernel)[0].text)).toEqual(keys(n).slice(-6));
    const ofLastStage = lastWords(kernel.modelRequests.at(-2)).replace(/SAY \w+/, "");
    expect(keysIn(ofLastStage)).toEqual(keys(n).slice(0, -6));
  });

  tenTimes(1000, "lines of an API body reach its tool", async (n, kernel) => {
    await command(kernel, "tools/write", { path: "posted.txt", content: prose(n) });
    expect(contentOf(kernel, "posted.txt")).toBe(prose(n));
  });
});

describe("what the agent keeps", () => {
  const tenTimes = cases();

  tenTimes(200, "lines of a skill are read", async (n, kernel) => {
    writeFiles(kernel.home, { "skills/long/SKILL.md": skill("long", prose(n)) });
    expect(await kernel.text("skill", { name: "long" })).toContain(prose(n));
  });

  tenTimes(200, "facts stay as they are when one is saved and one forgotten", async (n, kernel) => {
    writeFiles(kernel.home, {
      "memory/facts.md": sentences(n)
        .map((each) => `- ${each}\n`)
        .join(""),
    });
    await kernel.text("memory", { action: "save", text: `The spare is key${n}` });
    await shown(kernel, "memory", "forget", sentences(1)[0]);
    expect(keysIn(await shown(kernel, "memory", "list", "--all")).sort()).toEqual(
      keys(n + 1)
        .slice(1)
        .sort(),
    );
    expect(await kernel.text("memory", { action: "search", text: `key${n - 1}` })).toContain(
      `key${n - 1} by`,
    );
  });

  tenTimes(30, "days of a journal are searched", async (n, kernel) => {
    const day = (i) => new Date(Date.UTC(2020, 0, 1 + i)).toISOString().slice(0, 10);
    writeFiles(
      kernel.home,
      keyed(n, (i) => [`memory/journal/${day(i)}.md`, `- Went to town${i}\n`]),
    );
    for (const i of [0, n - 1])
      expect(await kernel.text("memory", { action: "search", text: `town${i}` })).toContain(
        `Went to town${i}`,
      );
  });

  tenTimes(30, "tasks wait for one another", async (n, kernel) => {
    for (const [i, title] of keys(n).entries())
      await kernel.text("task", { action: "add", title, after: i ? [i] : [] });
    expect(keysIn(await shown(kernel, "task", "list")).sort()).toEqual(keys(n).sort());
    expect(keysIn(await shown(kernel, "task", "list", "--ready"))).toEqual(["key0"]);
  });

  tenTimes(200, "relations are walked", async (n, kernel) => {
    for (let at = 0; at < n; at += 100) {
      const relations = many(100, (i) => ({
        from: `key${at + i}`,
        relation: "opens",
        to: `key${at + i + 1}`,
      }));
      await kernel.text("graph", { action: "add", relations });
    }
    const found = await kernel.text("graph", { action: "walk", entity: `key${n}`, depth: 4 });
    expect([...new Set(keysIn(found))].sort()).toEqual(
      keys(n + 1)
        .slice(-5)
        .sort(),
    );
  });

  tenTimes(5, "agents are listed, and the last one answers", async (n, kernel) => {
    writeFiles(
      kernel.home,
      keyed(n, (i) => [`agents/key${i}/persona.md`, `You are number ${i}.`]),
    );
    expect(keysIn(await shown(kernel, "agent", "list")).sort()).toEqual(keys(n).sort());
    await saying(kernel, "Hi", { agent: `key${n - 1}` });
    expect(JSON.stringify(kernel.modelRequests.at(-1))).toContain(`You are number ${n - 1}.`);
  });
});

describe("jobs, workflows and webhooks", () => {
  const tenTimes = cases();

  tenTimes(10, "cron jobs are kept, and the last one runs", async (n, kernel) => {
    for (const name of keys(n))
      await command(kernel, "cron/add", { name, prompt: `Fetch ${name}`, cron: "0 9 29 2 *" });
    expect((await command(kernel, "cron/list")).map(({ name }) => name).sort()).toEqual(keys(n).sort());
    expect(await shown(kernel, "cron", "run", `key${n - 1}`)).toContain(`Fetch key${n - 1}`);
  });

  tenTimes(10, "steps of a workflow each take the output of the one before", async (n, kernel) => {
    const steps = many(n, (i) => ({
      id: `s${i}`,
      tool: "t_next",
      input: { n: i && `{{ steps.s${i - 1} }}` },
    }));
    writeFiles(kernel.home, { "workflows/count.yaml": { steps } });
    expect(await command(kernel, "workflow/run", { name: "count" })).toMatchObject({
      state: "done",
      output: `${n}`,
    });
  });

  tenTimes(500, "commits in a webhook's body reach its workflow", async (n, kernel) => {
    const steps = [{ id: "a", tool: "t_next", input: { n: `{{ input.payload.commits.${n - 1}.id }}` } }];
    writeFiles(kernel.home, { "workflows/push.yaml": { inputs: { payload: {} }, steps } });
    const endpoint = { secret: SECRET, scheme: "github", workflow: "push" };
    await (await kernel.service("config")).set(["webhooks", "endpoints", "push"], endpoint);
    const body = JSON.stringify({ commits: sentences(n).map((message, id) => ({ id, message })) });
    const headers = {
      "x-hub-signature-256": `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`,
    };
    const response = await kernel.fetch("/hooks/push", { method: "POST", body, headers });
    const { run, ...rest } = await response.json();
    expect(rest).toEqual({ status: "started" });
    await expect
      .poll(() => command(kernel, "workflow/show", { run }))
      .toMatchObject({ state: "done", output: `${n}` });
  });
});

describe("plugins and config", () => {
  const tenTimes = cases();

  tenTimes(10, "tools of a plugin, each in a file, are listed and called", async (n, kernel) => {
    await kernel.writePlugin(
      "wide",
      keyed(n, (i) => [`tools/key${i}.ts`, `export const execute = (): string => "I am ${i}";`]),
    );
    expect(keysIn(await shown(kernel, "tool", "list")).sort()).toEqual(keys(n).sort());
    for (let i = 0; i < n; i++) expect(await kernel.text(`wide_key${i}`)).toBe(`I am ${i}`);
  });

  tenTimes(10, "capabilities and settings of a manifest hold", async (n, kernel) => {
    await kernel.writePlugin("wanting", {
      "manifest.json": {
        capabilities: keys(n).map((key) => `resource.write:workspace/${key}/**`),
        config: { type: "object", properties: keyed(n, (i) => [`key${i}`, { type: "integer", default: i }]) },
      },
      "tools/put.js":
        "export const execute = ({ key }, ctx) => ctx.resources.write(key + '/a', String(ctx.config.get(key)));",
    });
    await kernel.text("wanting_put", { key: `key${n - 1}` });
    expect(contentOf(kernel, `key${n - 1}/a`)).toBe(`${n - 1}`);
    await expect(kernel.text("wanting_put", { key: `key${n}` })).rejects.toMatchObject({
      code: "CAPABILITY_DENIED",
    });
  });

  tenTimes(300, "lines go into a sandbox and come back", async (n, kernel) => {
    await kernel.writePlugin("loud", {
      "tools/say.js": "export const execute = ({ text }) => text.toUpperCase();",
    });
    expect(await kernel.text("loud_say", { text: prose(n) })).toBe(prose(n).toUpperCase());
  });

  tenTimes(10, "plugins with a skill are all ready", async (n, kernel) => {
    for (const key of keys(n))
      writeFiles(path.join(kernel.home, "plugins", key), {
        "manifest.json": { runtime: "none" },
        [`skills/${key}/SKILL.md`]: skill(key, `Of ${key}.`),
      });
    const plugins = await kernel.service("plugins");
    await plugins.refresh();
    const ready = (await plugins.list()).filter(({ state }) => state === "ready");
    expect(ready.map(({ id }) => id)).toEqual(expect.arrayContaining(keys(n)));
    expect(await kernel.text("skill", { name: `key${n - 1}` })).toContain(`Of key${n - 1}.`);
  });

  tenTimes(20, "rules of a config hold, and an edit keeps their comments", async (n) => {
    const rules = keys(n)
      .map(
        (key) => `    # Not ${key}\n    - { effect: deny, capability: "resource.write:workspace/${key}" }\n`,
      )
      .join("");
    const kernel = await testKernel({ config: `policy:\n  rules:\n${rules}` });
    await (await kernel.service("config")).set(["agent", "maxSteps"], 7);
    expect(fs.readFileSync(path.join(kernel.home, "config.yaml"), "utf8")).toContain(rules);
    const write = (i) => kernel.text("write", { path: `key${i}`, content: "a" });
    await expect(write(n - 1)).rejects.toMatchObject({ code: "CAPABILITY_DENIED" });
    await write(n);
    expect(contentOf(kernel, `key${n}`)).toBe("a");
  });

  tenTimes(30, "tools of an MCP server are listed, and take a long text", async (n) => {
    const server = stdioServer(
      `tools = Array.from({ length: ${n} }, (_, i) => tool("key" + i, { description: "Words. ".repeat(70) }));`,
    );
    const { kernel, names } = await withServers({ s: server });
    expect((await names()).sort()).toEqual(
      keys(n)
        .map((key) => `s_${key}`)
        .sort(),
    );
    expect(await kernel.text(`s_key${n - 1}`, { text: prose(n) })).toBe(prose(n));
  });
});

describe("chats", () => {
  const tenTimes = cases();

  tenTimes(30, "lines of a reply arrive in order", async (n) => {
    const { telegram } = await chatting({ model: () => ({ text: prose(n) }) });
    await telegram.say("Tell me");
    await expect.poll(() => telegram.heard().join("\n")).toBe(prose(n));
  });

  tenTimes(3, "messages in a row all reach the model, in order", async (n) => {
    const { kernel, telegram } = await chatting({ model: () => ({ text: "Yes" }) });
    for (const text of sentences(n)) await telegram.say(text);
    await expect
      .poll(() => keysIn(JSON.stringify(kernel.modelRequests.at(-1)?.messages ?? [])))
      .toEqual(keys(n));
  });

  tenTimes(1, "MB of an attachment are saved", async (n) => {
    const { kernel, telegram, reply } = await chatting();
    const bytes = randomBytes(n * 2 ** 20);
    telegram.files.set("f", bytes);
    await reply("Keep it", { document: { file_id: "f", file_name: "scan.bin" } });
    const [file] = /\S*\/\S*scan\.bin/.exec(lastWords(kernel.modelRequests[0]));
    expect(fs.readFileSync(path.resolve(kernel.workspace, file)).equals(bytes)).toBe(true);
  });
});

describe.runIf(process.env.FULL_SIZE)("what takes longer", () => {
  const tenTimes = cases();

  tenTimes(200, "paragraphs of a web page are fetched", async (n, kernel) => {
    const html = `<title>Long</title><article>${sentences(n)
      .map((each) => `<p><a href="/a">See</a> ${each}</p>`)
      .join("")}</article>`;
    const { url, host } = await loopbackServer((_, response) =>
      response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(html),
    );
    await shown(kernel, "plugin", "grant", "web", `network.fetch:${host}`);
    expect(keysIn(await allParts(kernel, "web_fetch", { url }))).toEqual(keys(n));
  });

  tenTimes(15, "skills of a collection are installed", async (n, kernel) => {
    const folder = tempFolder();
    writeFiles(
      folder,
      keyed(n, (i) => [`key${i}/SKILL.md`, skill(`key${i}`, prose(50))]),
    );
    await shown(kernel, "skill", "install", folder, "--yes");
    expect((await command(kernel, "skill/list")).map(({ name }) => name)).toEqual(
      expect.arrayContaining(keys(n)),
    );
    expect(await kernel.text("skill", { name: `key${n - 1}` })).toContain(prose(50));
  });

  tenTimes(30, "modules of a zipped plugin are installed and run", async (n, kernel) => {
    const modules = keyed(n, (i) => [`lib/m${i}.js`, `export default ${JSON.stringify(`key${i}`)};`]);
    const tool = `${many(n, (i) => `import m${i} from "../lib/m${i}.js";`).join("\n")}
        export const execute = () => [${many(n, (i) => `m${i}`)}].join();`;
    writeFiles(kernel.workspace, { "deep.zip": zip({ ...modules, "tools/all.js": tool }) });
    await shown(kernel, "plugin", "install", path.join(kernel.workspace, "deep.zip"), "--yes");
    expect(await kernel.text("deep_all")).toBe(keys(n).join());
  });

  tenTimes(300, "changed files of a workspace are put back by undo", async (n) => {
    const files = keyed(n, (i) => [`${i % 30}/${i}.txt`, `key${i}`]);
    const write = { name: "write", input: { path: "new.txt", content: "a" } };
    const spoil = () => {
      writeFiles(kernel.workspace, Object.fromEntries(Object.keys(files).map((file) => [file, "Spoilt"])));
      return { text: "Done" };
    };
    const kernel = await testKernel({ files, model: [{ toolCalls: [write] }, spoil] });
    await saying(kernel, "Change them");
    await shown(kernel, "undo");
    expect(treeOf(kernel.workspace)).toEqual(files);
  });

  tenTimes(300, "files of a home come back from a backup", async (n) => {
    const home = path.join(tempFolder(), "home");
    const files = keyed(n, (i) => [`${i % 30}/${i}.md`, `key${i}`]);
    writeFiles(path.join(home, "memory"), files);
    const backup = path.join(tempFolder(), "backup.tgz");
    expect(await runKernel(["backup", backup], { home })).toMatchObject({ code: 0 });
    fs.rmSync(path.join(home, "memory"), { recursive: true });
    expect(await runKernel(["restore", backup, "--yes"], { home })).toMatchObject({ code: 0 });
    expect(treeOf(path.join(home, "memory"))).toEqual(files);
  });
});
