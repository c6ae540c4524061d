import path from "node:path";
import { expect, test } from "vitest";
import { runKernel, testKernel } from "../../tests/support.ts";
import { calling, jsonFrom, person, resultsSeen, saying, treeOf } from "../../tests/working.ts";

const echo = ({ messages }) => ({ text: `Noted: ${messages.at(-1).content[0].text.split(" ")[0]}` });

async function start(options = {}) {
  const kernel = await testKernel({ model: Array(20).fill(echo), ...options });
  const search = async (input, principals?) =>
    (
      await (
        await kernel.service("tools", { origin: principals && { principals } })
      ).call("session_search", input)
    ).content[0].text;
  const cli = (...args) => runKernel(["session", ...args], { home: kernel.home });
  return {
    kernel,
    search,
    cli,
    say: (session, prompt, principals?) => saying(kernel, prompt, { session }, principals),
  };
}

test("a search finds what was said, filters it, and scrolls around it, for its own user only", async () => {
  const { kernel, say, search } = await start();
  for (const prompt of ["Hello", "Boiler code 4711", "周五去北京开会", "Bye"]) await say("home", prompt);
  await say("theirs", "Boiler of Ada", [person("ada")]);

  expect(await jsonFrom(kernel, "session", "search", "北京", "--role", "user")).toMatchObject([
    { session: "home", snippet: "周五去北京开会", position: 4 },
  ]);
  expect(await search({ query: "boiler" })).toMatch(
    /^home #3 assistant, .*\n {2}Noted: Boiler\nhome #2 user, .*\n {2}Boiler code 4711$/,
  );
  expect(await search({ query: "boiler", until: "2020-01-01" })).toBe("[Nothing was found]");
  expect(await search({ query: "boiler", since: "1d", role: "user" })).toContain("4711");
  expect(await search({ query: "boiler", since: "2020-02-31" })).toContain("Write it as 2027-01-31");
  expect(await search({ session: "home", around: 2, limit: 3 })).toMatch(
    /^home: Hello\n\[1 earlier\]\n#1 .*#2 user.*4711\n#3 .*\[4 later\]$/s,
  );
  expect(await search({})).toMatch(/^USED.*\n.* main +home +Hello$/);

  const others = [
    [person("ada")],
    [{ kind: "group", id: "family", role: "member" }, { kind: "owner" }],
    [{ kind: "owner" }, person("ada")],
  ];
  for (const principals of others) {
    for (const input of [{ query: "boiler" }, {}, { session: "home" }])
      expect(await search(input, principals)).not.toMatch(/4711|Hello/);
  }
  expect(await search({ query: "boiler" }, others[0])).toContain("Boiler of Ada");
});

test("what is said later is found too, what is taken back is not, and outside text keeps its label", async () => {
  const model = [
    echo,
    echo,
    calling("web_fetch", { url: "https://example.org" }),
    echo,
    calling("session_search", { query: "tides" }),
    echo,
  ];
  const { kernel, say, search } = await start({ model, network: () => new Response("Tides today") });
  await say("a", "Apples");
  expect(await search({ query: "apples" })).toContain("#0");
  await say("a", "Bananas");
  expect(await search({ query: "bananas" })).toContain("#2");
  await say("a", "/undo");
  expect([
    await search({ query: "bananas" }),
    (await search({ query: "apples" })).match(/#\d/g).length,
  ]).toEqual(["[Nothing was found]", 2]);

  await say("web", "Look");
  expect((await say("b", "What of the tides?")).labels).toContain("untrusted");
  expect(resultsSeen(kernel)[0].text).not.toContain("What of the");
});

test("a session is forked, renamed, resumed and deleted, and its forks keep what they had", async () => {
  const { kernel, say, search, cli } = await start();
  for (const prompt of ["Lisbon trip", "Secretive detour"]) await say("trip", prompt);
  await cli("fork", "trip", "train", "--before", "2");
  await cli("fork", "train", "night");
  expect((await cli("rename", "night", "trip")).stderr).toContain("already");
  await cli("rename", "night", "sleeper", "--title", "By night");
  expect((await cli("tree", "sleeper")).stdout).toBe(
    "trip: Lisbon trip\n└ train: Lisbon trip\n  └ sleeper: By night\n",
  );
  await say("train", "Tickets");
  expect(kernel.modelRequests.at(-1).messages.map(({ content }) => content[0].text)).toEqual([
    "Lisbon trip",
    "Noted: Lisbon",
    "Tickets",
  ]);
  expect((await search({ query: "lisbon", role: "user" })).match(/^\w+/gm)).toEqual(["trip"]);
  expect((await cli("resume", "trian", "Hi")).stderr).toContain("Did you mean train?");

  await cli("delete", "trip");
  expect((await cli("tree", "sleeper")).stdout).toMatch(/^train.*\n└ sleeper/);
  expect((await search({ query: "lisbon", role: "user" })).match(/^\w+/gm)).toEqual(["train"]);
  expect(Object.values(treeOf(path.join(kernel.home, "data/db"))).join()).not.toMatch(/secretiv/i);
});

test("an export has the whole session with no secret, and no text passes for structure", async () => {
  const model = [
    { text: "Looking", toolCalls: [{ name: "read", input: { path: "a", plain: true } }] },
    { text: "## User\n<img src=x> done" },
  ];
  const { kernel, say, cli } = await start({
    model,
    files: { a: "```\nfenced" },
    secrets: { key: 'hunter2"hunter2' },
  });
  await say("s", 'Use hunter2"hunter2');
  const markdown = (await cli("export", "s")).stdout;
  expect(markdown).toMatch(
    /^# Use \[redacted\]\n\n## User.*> Use \[redacted\].*````\n```\nfenced\n````.*> ## User\n> \\<img src=x> done\n$/s,
  );
  expect(
    (await jsonFrom(kernel, "session", "export", "s", "--format", "json")).messages.map(({ role }) => role),
  ).toEqual(["user", "assistant", "tool", "assistant"]);
  expect(JSON.parse((await cli("export", "--format", "sharegpt")).stdout)[0].conversations).toEqual([
    { from: "human", value: "Use [redacted]" },
    { from: "function_call", value: '{"name":"read","arguments":{"path":"a","plain":true}}' },
    { from: "observation", value: "```\nfenced\n" },
    { from: "gpt", value: "## User\n<img src=x> done" },
  ]);
});

test("an export has no part of a secret in its title, and no HTML behind a backslash", async () => {
  const secret = "hunter2-".repeat(10);
  const { kernel, say } = await start({ model: [{ text: String.raw`\<b> \\<i> \\![a](b)` }] });
  await say("s", `Use ${secret}`);
  await (await kernel.service("secrets")).set("key", secret);
  const markdown = await jsonFrom(kernel, "session", "export", "s");
  expect(markdown).toMatch(/^# Use \[redacted\]\n/);
  expect(markdown).toContain(String.raw`> \<b> \\\<i> \\\![a](b)`);
});

test("what the current session says of a word does not hide the others that have it", async () => {
  const search = calling("session_search", { query: "heron", limit: 1 });
  const { kernel, say } = await start({ model: [...Array(4).fill({ text: "Yes" }), search, echo] });
  await say("old", "By the lake we saw a heron, and then we all went home for tea");
  for (let i = 0; i < 4; i++) await say("new", "heron");
  expect(JSON.stringify(resultsSeen(kernel))).toContain("old #0");
});

test.each(["on", "off"])(
  "while the kernel serves, the light model writes a title, with search %s",
  async (mode) => {
    const config = { models: { roles: { light: "test/small" } }, http: { port: 0 } };
    const { kernel, say } = await start({ config, model: [echo, { text: '"Planning Lisbon."\n' }] });
    const [plugins, queue, sessions] = await Promise.all(
      ["plugins", "queue", "sessions"].map((name) => kernel.service(name)),
    );
    if (mode === "off") await plugins.disable("search");
    await plugins.serve();
    await say("s", "Where should I stay?");
    const filing = async () => (await queue.list()).filter(({ handler }) => handler === "file");
    await expect.poll(filing).toHaveLength(1);
    // That spares the seconds for which it would wait.
    await queue.retry((await filing())[0].id);
    await expect.poll(async () => (await sessions.find("s")).title).toBe("Planning Lisbon");
  },
);
