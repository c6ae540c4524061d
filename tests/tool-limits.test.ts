// The limits of the built-in tools, and of what they keep.
import { expect, test } from "vitest";
import { testKernel, writeFiles } from "./support.ts";
import { lastRequest, saying } from "./working.ts";

const MB = 1024 * 1024;
const x = (length) => "x".repeat(length);
const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const skill = (name, body = "Do it") => `---\nname: ${name}\ndescription: About ${name}\n---\n${body}`;
const relation = { from: "a", relation: "b", to: "c" };

/** A tool, a limit, and its input at a size. */
const INPUTS = [
  ["ask_user", 500, (n) => ({ question: x(n) })],
  ["ask_user", 20, (n) => ({ question: "?", choices: times(n, String) })],
  ["ask_user", 200, (n) => ({ question: "?", choices: ["a", x(n)] })],
  ["code", 200_000, (n) => ({ script: x(n) })],
  ["delegate", 100_000, (n) => ({ task: x(n) })],
  ["delegate", 100, (n) => ({ members: times(n, () => ({ task: "x" })) })],
  ["delegate", 200, (n) => ({ members: [{ task: "x", tools: times(n, String) }] })],
  ["edit", 1000, (n) => ({ path: "f", edits: times(n, () => ({ oldText: "a", newText: "b" })) })],
  ["git", 1000, (n) => ({ args: times(n, () => "status") })],
  ["github", 65_536, (n) => ({ action: "issue_comment", body: x(n) })],
  ["github", 100, (n) => ({ action: "label_add", labels: times(n, String) })],
  ["glob", 5000, (n) => ({ pattern: "*", limit: n })],
  ["graph", 100, (n) => ({ action: "add", relations: times(n, () => relation) })],
  ["graph", 200, (n) => ({ action: "walk", entity: x(n) })],
  ["graph", 4, (n) => ({ action: "walk", depth: n })],
  ["grep", 1000, (n) => ({ pattern: "a", limit: n })],
  ["grep", 10_000, (n) => ({ pattern: x(n) })],
  ["memory", 2000, (n) => ({ action: "save", text: x(n) })],
  ["process", 600, (n) => ({ action: "read", wait: n })],
  ["shell", 100_000, (n) => ({ command: x(n) })],
  ["shell", 3600, (n) => ({ command: "true", timeout: n })],
  ["skill_draft", 50_000, (n) => ({ name: "a", description: "b", instructions: x(n) })],
  ["task", 300, (n) => ({ action: "add", title: x(n) })],
  ["task", 20_000, (n) => ({ action: "add", title: "a", notes: x(n) })],
  ["task", 20, (n) => ({ action: "add", title: "a", labels: times(n, String) })],
  ["task", 100, (n) => ({ action: "add", title: "a", labels: [x(n)] })],
  ["task", 100, (n) => ({ action: "add", title: "a", after: times(n, Number) })],
  ["todo", 100, (n) => ({ items: times(n, () => ({ text: "a" })) })],
  ["todo", 500, (n) => ({ items: [{ text: x(n) }] })],
  ["web_fetch", 8000, (n) => ({ url: "http://127.0.0.1:1/".padEnd(n, "x") })],
  ["web_search", 400, (n) => ({ query: x(n) })],
  ["web_search", 20, (n) => ({ query: "a", count: n })],
];

test("an input just past its limit is refused, in words that name the limit", async () => {
  const kernel = await testKernel();
  for (const [tool, limit, inputOf] of INPUTS) {
    const { details } = await kernel.call(tool, inputOf(limit + 1));
    expect(details?.error, `${tool} ${limit}`).toMatchObject({
      code: "INVALID_INPUT",
      message: expect.stringMatching(`\\b${limit}\\b`),
    });
  }
});

test("a file, a document or a question just past its limit is refused", async () => {
  const kernel = await testKernel();
  writeFiles(kernel.home, {
    "agents/wordy/persona.md": x(64 * 1024 + 1),
    "memory/facts.md": x(4 * MB + 1),
    "skills/big/SKILL.md": skill("big", "$ARGUMENTS ".repeat(100)),
    "skills/big/data.txt": x(8 * MB + 1),
  });
  const [agents, asks, commands, extract, models, search] = await Promise.all(
    ["agents", "asks", "commands", "extract", "models", "search"].map((name) => kernel.service(name)),
  );
  const put = (passages) => search.put({ space: "s", source: "a", version: "1", passages });
  for (const [attempt, words] of [
    [() => agents.get("wordy"), "over 64 KB"],
    [() => commands.stream(["agent", "new", "a", "--description", x(1001)]).then(drained), "1000"],
    [() => commands.stream(["knowledge", "add", ...times(10_001, String)]).then(drained), "10000"],
    [() => asks.ask({ kind: "choice", title: "?", choices: times(101, String) }), "1 to 100 choices"],
    [() => kernel.text("memory", { action: "save", text: "a" }), "may be 4 MB"],
    [() => kernel.text("skill", { name: "big", file: "data.txt" }), "over 8 MB"],
    [() => kernel.text("skill", { name: "big", arguments: x(42_000) }), "over 4 MB"],
    [() => extract.text({ bytes: Buffer.alloc(32 * MB + 1) }), "over 32 MB"],
    [() => models.embed(times(65, String)), "64 texts"],
    [() => put(Array(100_001).fill({ text: "a" })), "100000 passages"],
    [() => put([{ text: x(MB + 1) }]), "of 1 MB"],
  ])
    await expect(attempt(), words).rejects.toThrow(words);
});

test("an image of over 15 MB is left out of a tool's result", async () => {
  const image = (bytes) => ({
    type: "image",
    mimeType: "image/png",
    data: Buffer.alloc(bytes).toString("base64"),
  });
  const execute = () => ({ content: [image(15 * MB), image(15 * MB + 1)] });
  const kernel = await testKernel({
    objects: [{ id: "p", contributes: { tools: [{ name: "a", execute }] } }],
  });
  const { content } = await kernel.call("p_a");
  expect(content.map(({ type, text }) => text ?? type)).toEqual([
    "image",
    "[An image over 15 MB was left out]",
  ]);
});

test("github gives the first 100 comments of an issue, and says that there are more", async () => {
  function network({ url }) {
    const count = Number(new URL(url).searchParams.get("per_page"));
    return Response.json(
      times(count, (i) => ({ body: `key${i}` })),
      { headers: { link: count ? '<x>; rel="next"' : "" } },
    );
  }
  const kernel = await testKernel({ network });
  const text = await kernel.text("github", { action: "issue_get", repo: "o/r", number: 1 });
  expect([text.match(/key\d+/g).length, text]).toEqual([100, expect.stringContaining("(the first 100)")]);
});

async function drained(stream) {
  for await (const _ of stream);
}

test("what is nearly full takes one more, and then no other", async () => {
  const kernel = await testKernel();
  const tools = await kernel.service("tools", {
    origin: { principals: [{ kind: "owner" }], labels: ["untrusted"] },
  });
  const db = await (await kernel.service("db")).connect([]);
  async function insert(table, rows) {
    for (let at = 0; at < rows.length; at += 5000)
      await db
        .insertInto(table)
        .values(rows.slice(at, at + 5000))
        .execute();
  }
  await kernel.text("task", { action: "add", title: "First" });
  await kernel.text("graph", { action: "add", relations: [relation] });
  const task = await db.selectFrom("tasks").selectAll().executeTakeFirst();
  const edge = await db.selectFrom("knowledge_edges").selectAll().executeTakeFirst();
  await insert(
    "tasks",
    times(9998, (i) => ({ ...task, id: i + 2 })),
  );
  await insert(
    "knowledge_edges",
    times(49_998, (i) => ({ ...edge, to_key: String(i) })),
  );
  writeFiles(kernel.home, {
    "memory/pending.md": times(199, (i) => `- Fact ${i}\n`).join(""),
    ...Object.fromEntries(times(99, (i) => [`skills/.drafts/d${i}/SKILL.md`, skill(`d${i}`)])),
  });

  for (const [tool, inputOf, words] of [
    ["task", (title) => ({ action: "add", title }), "holds 10000 tasks"],
    ["graph", (to) => ({ action: "add", relations: [{ ...relation, to }] }), "holds 50000 relations"],
    ["memory", (text) => ({ action: "save", text }), "200 facts are waiting"],
    ["skill_draft", (name) => ({ name, description: "a", instructions: "b" }), "100 drafts are waiting"],
  ]) {
    expect((await tools.call(tool, inputOf("last"))).isError, tool).toBeFalsy();
    expect((await tools.call(tool, inputOf("extra"))).details.error.message).toContain(words);
  }
});

test("ten times the usual facts, skills, text and edits work", async () => {
  const lines = times(1000, (i) => `line ${i};\n`);
  const book = times(5000, (i) => `## Part ${i}\n${"Some words. ".repeat(15)}key${i}\n`).join("\n");
  const kernel = await testKernel({ files: { "book.md": book, f: lines.join("") }, model: [{ text: "ok" }] });
  writeFiles(kernel.home, {
    "memory/facts.md": times(5000, (i) => `- Item ${i} is kept in box${i}\n`).join(""),
    ...Object.fromEntries(times(300, (i) => [`skills/s${i}/SKILL.md`, skill(`s${i}`)])),
  });
  await saying(kernel, "/s299 What is in box7?");
  expect(lastRequest(kernel)).toMatch(/The skill s299.*Item 7 is kept/);

  await kernel.text("knowledge", { action: "add", source: "book.md" });
  expect(await kernel.text("knowledge", { action: "search", query: "key4999" })).toContain("(Part 4999)");
  const edits = lines.map((oldText) => ({ oldText, newText: oldText.toUpperCase() }));
  expect(await kernel.text("edit", { path: "f", edits })).toContain("1000 edits");
});
