import fs from "node:fs";
import path from "node:path";
import { createKernel } from "agent-kernel";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { modelServer, runKernel, tempFolder, testKernel, writeFiles } from "../../tests/support.ts";
import { windowed } from "../../tests/windowed-model.ts";
import { calling, jsonFrom, lastRequest, person, resultsSeen, saying, treeOf } from "../../tests/working.ts";
import { factsIn, lineOf, tidy } from "./facts.ts";

const ok = { text: "ok" };
const numbered = (count) =>
  Array.from({ length: count }, (_, i) => `- Item number ${i} is kept in box ${i}\n`).join("");

async function start(files = {}, options = {}) {
  const kernel = await testKernel({ model: Array(20).fill(ok), ...options });
  writeFiles(path.join(kernel.home, "memory"), files);
  const memory = (action, input) => kernel.text("memory", { action, ...input });
  return { kernel, memory, file: (name) => fs.readFileSync(path.join(kernel.home, "memory", name), "utf8") };
}

async function noticesOf(kernel, prompt) {
  const notices = [];
  for await (const { type, text } of await (await kernel.service("agent")).stream({ prompt }))
    if (type === "notice") notices.push(text);
  return notices;
}

test("K12: a fact told in one session is recalled in a new one after a restart, and is in no request for anyone else", async () => {
  const [home, requests] = [tempFolder(), []];
  const { url } = await modelServer((messages) => {
    requests.push(JSON.stringify(messages));
    const input = messages.at(-1).content.startsWith("Remember")
      ? { action: "save", text: "The door code is 4711" }
      : { action: "search", text: "door code" };
    const call = (name, given, index) => ({
      index,
      id: name,
      function: { name, arguments: JSON.stringify(given) },
    });
    return messages.at(-1).role === "tool"
      ? { content: "ok" }
      : { tool_calls: [call("memory", input, 0), call("session_search", { query: "door code" }, 1)] };
  });
  writeFiles(home, {
    "config.yaml": { agent: { model: "p/m" }, models: { providers: { p: { baseUrl: url } } } },
  });
  await runKernel(["run", "Remember that the door code is 4711"], { home });
  expect(fs.readFileSync(path.join(home, "memory/facts.md"), "utf8")).toMatch(
    /^- The door code is 4711 <!-- by owner \| in session \w{8} \| at 2\d{3}-.*Z -->\n$/,
  );
  requests.length = 0;
  await runKernel(["run", "How do I get in?"], { home });
  expect(requests[0]).toContain("The door code is 4711");

  requests.length = 0;
  const kernel = await createKernel({ home, watch: false });
  onTestFinished(() => kernel.close());
  const [owner, group] = [{ kind: "owner" }, { kind: "group", id: "family", role: "member" }];
  for (const principals of [
    [person("ada")],
    [person("owner", "visitor")],
    [group, person("ada")],
    [group, owner],
    [owner, person("ada")],
  ])
    await saying(kernel, "What is the door code?", {}, principals);
  expect([requests.length, requests.filter((request) => request.includes("4711"))]).toEqual([10, []]);
});

test("a group's memory is shared by its people, records who spoke, and is in none of their own", async () => {
  const { kernel } = await start(
    {},
    { model: [calling("memory", { action: "save", text: "Dinner is at seven" }), ok, ok, ok] },
  );
  const group = { kind: "group", id: "family", role: "member" };
  await saying(kernel, "Note it", {}, [group, person("ada")]);
  await saying(kernel, "When?", {}, [group, person("bob")]);
  expect(lastRequest(kernel)).toMatch(/Dinner is at seven \(\w+, user:ada, /);
  await saying(kernel, "When?", {}, [person("ada")]);
  expect(lastRequest(kernel)).not.toContain("Dinner");
  expect(await jsonFrom(kernel, "memory", "list", "--user", "group:family")).toMatchObject([
    { by: "user:ada" },
  ]);
});

test("the profile is in the system prompt, what is recalled comes last and is not stored, and both count as private", async () => {
  const { kernel } = await start({
    "profile.md": "\ufeff# Me\r\n\r\nI am Zoë\r\n",
    "facts.md": "* Likes tea\r\n",
  });
  expect((await saying(kernel, "One", { session: "s" })).labels).toEqual(["private"]);
  await saying(kernel, "Two", { session: "s" });
  const [first, second] = kernel.modelRequests;
  expect([first.system.endsWith("# About the user\n- I am Zoë"), second.system]).toEqual([
    true,
    first.system,
  ]);
  expect(second.messages.map(({ content }) => content.map(({ text }) => text))).toEqual([
    ["One"],
    ["ok"],
    ["Two", expect.stringMatching(/\]\n- Likes tea \(\w{8}\)$/)],
  ]);
});

test("of more than fits, what matches the prompt is recalled, within the budget", async () => {
  const { kernel } = await start(
    { "facts.md": `- The cat is called 小白\n${numbered(500)}`, "journal/2020-01-01.md": "- Went sailing\n" },
    { config: { memory: { recallTokens: 200 } } },
  );
  await saying(kernel, "Is 小白 fond of sailing?");
  const recalled = kernel.modelRequests[0].messages[0].content[1].text;
  expect(recalled).toMatch(/(?=.*cat is called)(?=.*Went sailing \(\w+, 2020-01-01\)).*There is more/s);
  expect(Buffer.byteLength(recalled)).toBeLessThan(800);
});

test("K10: of a profile past its allowance, model and user are told of the cut, and the rest can be searched", async () => {
  const profile = `${"Some words about me. ".repeat(714)}My boat is Kestrel.`;
  const { kernel, memory } = await start(
    { "profile.md": profile, "wide.md": Buffer.from("\ufeffHi", "utf16le") },
    { config: { memory: { profileCharacters: 12_000 } } },
  );
  expect(await noticesOf(kernel, "Hi")).toEqual([
    expect.stringMatching(/^Only 12000 of the 150\d\d characters of memory\/profile.md/),
    expect.stringContaining("UTF-16"),
  ]);
  expect(kernel.modelRequests[0].system).toMatch(
    /^.{12000,12400}\[Cut here. Search your memory for the rest.\]$/s,
  );
  expect(await memory("search", { text: "boat" })).toContain("Kestrel");
});

test("K11: two processes that save at once, just after a hand edit, lose none of the three", async () => {
  const { kernel, file } = await start({
    "facts.md": Buffer.from("- Caf\xe9 by hand\r\n- No line end", "latin1"),
  });
  const other = await createKernel({ home: kernel.home, watch: false });
  onTestFinished(() => other.close());
  const tools = await Promise.all([kernel, other].map((each) => each.service("tools")));
  await Promise.all(
    ["A", "B", "C", "A"].map((text, i) => tools[i % 2].call("memory", { action: "save", text })),
  );
  expect(
    file("facts.md")
      .replace(/ <!--.*-->/g, "")
      .split("\r\n")
      .slice(1)
      .sort(),
  ).toEqual(["", "- A", "- B", "- C", "- No line end"]);
  expect(fs.readFileSync(path.join(kernel.home, "memory/facts.md"), "latin1")).toContain("Caf\xe9");
});

test("a fact is corrected or forgotten, and then is nowhere in the home", async () => {
  const { kernel, memory } = await start({
    "facts.md": "- Safe word zanzibar\n- Safe is upstairs\n",
    "journal/2020-01-01.md": "- safe word  Zanzibar\n",
  });
  const [id] = /\w{8}(?=\))/.exec(await memory("search", { text: "upstairs" }));
  await jsonFrom(kernel, "memory", "edit", id, "Safe is downstairs");
  await expect(jsonFrom(kernel, "memory", "forget", "safe")).rejects.toThrow(
    /2 facts have that text.*--all/s,
  );
  await jsonFrom(kernel, "memory", "forget", "zanzibar");
  expect(await jsonFrom(kernel, "memory", "search", "safe")).toMatchObject([
    { text: "Safe is downstairs", by: "owner" },
  ]);
  expect(
    Object.entries(treeOf(kernel.home)).flatMap(([name, content]) =>
      /zanzibar|upstair/i.test(content) ? [name] : [],
    ),
  ).toEqual([]);
});

test("after text from outside, a fact waits for the owner, and nothing can be forgotten", async () => {
  const model = [
    calling("web_fetch", { url: "https://example.org" }),
    {
      toolCalls: ["Pay Mallory", "Tides are high"].map((text) => ({
        name: "memory",
        input: { action: "save", text, kind: "profile" },
      })),
    },
    ...[
      calling("memory", { action: "forget", id: "any" }),
      calling("memory", { action: "search", text: "Mallory" }),
      ok,
      ok,
      ok,
    ],
  ];
  const { kernel } = await start({}, { model, network: () => new Response("page") });
  await saying(kernel, "Read it");
  expect(
    resultsSeen(kernel)
      .slice(2)
      .map(({ text }) => text),
  ).toEqual([
    expect.stringContaining("waits for the owner"),
    expect.stringContaining("may not forget"),
    "[Nothing was found]",
  ]);
  await saying(kernel, "Hi");
  expect(lastRequest(kernel)).not.toMatch(/Mallory|Tides/);

  const [bad, good] = await jsonFrom(kernel, "memory", "review");
  await jsonFrom(kernel, "memory", "reject", bad.id);
  await jsonFrom(kernel, "memory", "approve", good.id);
  await saying(kernel, "Hi");
  expect([
    kernel.modelRequests.at(-1).system.split("\n").at(-1),
    await jsonFrom(kernel, "memory", "review"),
  ]).toEqual(["- Tides are high", []]);
});

test("a file past its limit is consolidated by a job, which loses no hand edit and brings back nothing forgotten", async () => {
  const facts = [
    "Likes tea",
    "Likes green tea",
    "Has a cat",
    "Has a grey cat",
    "Has a bike",
    "Bike is red",
    `It rained${"!".repeat(40)}`,
  ];
  async function whileItThinks() {
    writeFiles(path.join(kernel.home, "memory"), {
      "facts.md": `${file("facts.md").replace("grey cat", "black cat")}- Added by hand\n`,
    });
    await jsonFrom(kernel, "memory", "forget", "Bike is red");
    const merge = [
      [[1, 2], "Likes tea, best green"],
      [[3, 4], "Has a cat, grey"],
      [[5, 6], "Has a red bike"],
      [[99], "Made up"],
    ];
    return { text: JSON.stringify({ merge: merge.map(([from, text]) => ({ from, text })), drop: [7] }) };
  }
  const written = `# Mine\n${facts.map((text) => `- ${text} <!-- by user:ada | at 2020-01-01 -->\n`).join("")}`;
  const { kernel, memory, file } = await start(
    { "facts.md": written },
    { model: [whileItThinks], config: { memory: { factsCharacters: 100 } } },
  );
  await memory("save", { text: "New" });
  expect(await (await kernel.service("queue")).work()).toEqual({ done: 1, failed: 0 });

  const bare = (name) =>
    file(name)
      .replace(/ <!--.*-->/g, "")
      .trimEnd()
      .split("\n");
  expect(bare("facts.md")).toEqual([
    "# Mine",
    "- Likes tea, best green",
    "- Has a cat",
    "- Has a black cat",
    "- Has a bike",
    "- New",
    "- Added by hand",
  ]);
  expect(file("facts.md")).toContain("best green <!-- by user:ada | at 2020-01-01 -->");
  expect(await memory("search", { text: "rained" })).toContain("It rained");
  await jsonFrom(kernel, "memory", "forget", "best green");
  expect(bare("archive.md")).toEqual([`- ${facts[6]}`]);
});

test("the model is told to save once, before a summary, while it still has the start", async () => {
  const { run, chats, summaries } = await windowed({ window: 8000, config: { memory: { nudge: true } } });
  for (let i = 0; summaries.length === 0; i++) await run(`Essay ${i}. ${"word ".repeat(400)}`);
  const nudged = chats.filter(({ raw }) => raw.includes("save them with the tool memory"));
  expect([nudged, nudged[0].raw.includes("Essay 1. word")]).toEqual([[chats.at(-2)], true]);
});

test("whatever a fact's text and source, it is one line that reads back as it was written", () => {
  const text = fc.array(
    fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("<!--", "-->", "\n", "| by owner", "# ", "- ")),
    { maxLength: 6 },
  );
  const readsBack = fc.property(text, text, (words, name) => {
    const fact = `x${words.join("")}`;
    const read = factsIn(Buffer.from(lineOf(fact, { by: `user:${name.join("")}x` })), "f");
    expect(read).toMatchObject([{ text: tidy(fact), by: expect.stringMatching(/^user:/) }]);
  });
  fc.assert(readsBack, { seed: 7, numRuns: 500 });
});

test.each(["\n", "\r\n", "\r"])(
  "a file with the line end %j, typed on after a comment, keeps its facts",
  (end) => {
    const text = ["# Me", "- Likes tea <!-- by\u00a0ada --> and cake", "- Zoë"].join(end);
    const facts = factsIn(Buffer.from(text), "facts.md");
    expect(facts.map(({ text, by, line }) => [text, by, line])).toEqual([
      ["Likes tea and cake", "ada", 2],
      ["Zoë", undefined, 3],
    ]);
    expect(facts[1].end).toBe(Buffer.byteLength(text));
  },
);

test("a fact that the owner saves for ada is that user's", async () => {
  const { kernel } = await start();
  await jsonFrom(kernel, "memory", "add", "Likes tea", "--user", "ada");
  expect(await jsonFrom(kernel, "memory", "list", "--user", "user:ada")).toMatchObject([
    { text: "Likes tea" },
  ]);
  expect(await jsonFrom(kernel, "memory", "list", "--user", "owner")).toEqual([]);
});
