import { expect, test } from "vitest";
import { modelServer, testKernel, writeFiles } from "../../tests/support.ts";
import { calling, jsonFrom, ownerOf, resultsSeen, saying } from "../../tests/working.ts";

const promptOf = ({ messages }) => messages[0].content[0].text;
const isFirstStep = ({ messages }) => messages.length === 1;

/** The top turn delegates with `input`, and each sub-agent answers as `sub` says. */
async function delegating(input, sub, { turn, ...options } = {}) {
  const reply = (request) =>
    promptOf(request) !== "Go"
      ? sub(request)
      : isFirstStep(request)
        ? calling("delegate", input)
        : { text: "Done" };
  const kernel = await testKernel({ model: Array(60).fill(reply), ...options });
  return {
    kernel,
    go: async () => ({
      ...(await saying(kernel, "Go", { session: "top", ...turn })),
      result: resultsSeen(kernel)[0],
    }),
  };
}

test("the members of a stage work at once, each in its own context, and the next stage gets their answers", async () => {
  const members = [
    { task: "Sum up", stage: 2 },
    { task: "North" },
    { task: "South" },
    { task: "Lost", agent: "nobody" },
  ];
  const arrived = [];
  let release = () => {};
  const together = new Promise((resolve) => {
    release = resolve;
  });
  const { kernel, go } = await delegating({ task: "Survey", members }, async (request) => {
    if (arrived.push(promptOf(request)) === 2) release();
    await together;
    return { text: `${promptOf(request).split("\n\n")[1]} is fine` };
  });
  expect((await go()).result).toEqual({ isError: false, text: "Sum up is fine" });
  expect(arrived[2]).toMatch(
    /1\. main:\n {3}North is fine\n2\. main:\n {3}South is fine\n3\. nobody failed:\n {3}There is no agent nobody/,
  );
  expect(arrived.join()).not.toContain("Go");
  expect((await jsonFrom(kernel, "session", "tree", "top")).map(({ depth }) => depth)).toEqual([0, 1, 1, 1]);
  expect(await jsonFrom(kernel, "session", "list")).toMatchObject([{ name: "top" }]);
});

test("a mixture asks each model with no tools, and then the judge", async () => {
  const { kernel, go } = await delegating({ task: "2+2?", models: ["test/a", "test/b"] }, ({ model }) => ({
    text: `4, says ${model}`,
  }));
  expect((await go()).result.text).toBe("4, says test/scripted");
  const [a, b, judge] = kernel.modelRequests.slice(1, 4);
  expect([[a.model, b.model].sort(), a.tools ?? [], promptOf(judge)]).toEqual([
    ["test/a", "test/b"],
    [],
    expect.stringMatching(/says test\/a.*says test\/b/s),
  ]);
});

test("a sub-agent has no tool, workspace or clean slate that its parent lacks, and what it reads marks its parent", async () => {
  const tries = [
    ["write", { path: "a", content: "" }],
    ["read", { path: "here" }],
    ["web_fetch", { url: "https://a.example.org" }],
  ];
  const sub = (request) =>
    isFirstStep(request)
      ? { toolCalls: tries.map(([name, input]) => ({ name, input })) }
      : {
          text: request.messages
            .slice(2)
            .map(({ isError }) => !!isError)
            .join(),
        };
  const turn = { tools: ["delegate", "read", "web_fetch"] };
  const { kernel, go } = await delegating({ task: "/undo", agent: "other" }, sub, {
    turn,
    files: { here: "" },
    network: () => new Response("page"),
  });
  writeFiles(kernel.home, { "agents/other/workspace/.keep": "" });
  const { result, labels } = await go();
  expect([result.text, labels.toSorted()]).toEqual(["true,false,false", ["private", "untrusted"]]);
  expect(kernel.modelRequests[1].tools.map(({ name }) => name)).toEqual(turn.tools);

  const asked = await ownerOf(kernel);
  const marked = await kernel.service("tools", { origin: { labels } });
  expect([(await marked.call("delegate", { task: "Again" })).content[0].text, asked.length]).toEqual([
    "false,false,true",
    1,
  ]);
});

test("B8: depth, width and numbers are limited, and sub-agents spend their parent's budget", async () => {
  const passOn = (request) =>
    isFirstStep(request)
      ? calling("delegate", { task: "Pass it on" })
      : { text: request.messages[2].content[0].text };
  expect((await (await delegating({ task: "Deep" }, passOn)).go()).result.text).toContain(
    "may be handed 2 sub-agents deep",
  );
  const many = (count, stage) => ({
    members: Array.from({ length: count }, (_, i) => ({ task: "x", stage: stage && i })),
  });
  expect((await (await delegating(many(7), passOn)).go()).result.text).toContain(
    "6 sub-agents may work at once",
  );
  expect((await (await delegating(many(31, true), passOn)).go()).result.text).toContain("may set off 30");

  const config = { budget: { turnTokens: 20_000 }, agent: { maxOutputTokens: 1024 } };
  const { kernel, go } = await delegating(many(20, true), () => ({ text: "ok" }), { config });
  await expect(go()).rejects.toThrow(/turn/);
  expect(kernel.modelRequests.length).toBeLessThan(12);
});

test("B8: of sub-agents that each set off five more, only so many start, and stopping the turn stops them all", async () => {
  const five = { members: Array(5).fill({ task: "Pass it on" }) };
  const [refusals, ended] = [[], []];
  function sub(request) {
    if (isFirstStep(request)) return calling("delegate", five);
    refusals.push(/2 sub-agents deep|set off 20/.exec(request.messages[2].content[0].text)[0]);
    return calling("slow_wait");
  }
  let waiting = 0;
  let stopping: Promise<boolean>;
  const execute = (_, ctx) =>
    new Promise((resolve) => {
      ctx.onClose(() => resolve(ended.push("wait")));
      if (++waiting === 17) stopping = agent.stop("top");
    });
  const { kernel, go } = await delegating(five, sub, {
    config: { teams: { maxSubAgents: 20 } },
    objects: [{ id: "slow", contributes: { tools: [{ name: "wait", execute }] } }],
  });
  const agent = await kernel.service("agent");
  await expect(go()).rejects.toThrow("The turn was stopped");
  await stopping;
  // Three of the first five get their five, and none of those gets any.
  expect(refusals.sort()).toEqual([...Array(15).fill("2 sub-agents deep"), ...Array(2).fill("set off 20")]);
  expect([ended.length, kernel.modelRequests.length]).toEqual([17, 1 + 20 + 17]);
});

/** A home with the agents ann and bob, and a model that answers as `reply` says for an agent and all that it is sent. */
async function homeWith(teams, reply) {
  const { url } = await modelServer((messages) => ({
    content: reply(/name is (\w+)/.exec(messages[0].content)[1], JSON.stringify(messages)),
  }));
  const kernel = await testKernel({
    config: { teams, agent: { model: "p/m" }, models: { providers: { p: { baseUrl: url } } } },
  });
  writeFiles(kernel.home, {
    "agents/ann/.keep": "",
    "agents/bob/.keep": "",
    "agents/ann/memory/facts.md": "- door code 4711",
  });
  const commands = await kernel.service("commands");
  return async (...words) => {
    const shown = { stdout: "", stderr: "" };
    for await (const { out = "", err = "" } of await commands.stream(words)) {
      shown.stdout += out;
      shown.stderr += err;
    }
    return shown;
  };
}

test("a team in the background runs a stage a job, and leaves its result in a session", async () => {
  const cli = await homeWith(
    { defined: { relay: { sequential: ["ann", { agent: "bob", task: "Check it" }] } } },
    (name, sent) => `${name}${sent.includes("ann:") ? " after ann" : ""}`,
  );
  expect((await cli("team", "run", "relay", "Write")).stdout).toBe("bob after ann\n");
  expect((await cli("session", "list")).stderr).toContain("No sessions yet");
  expect((await cli("session", "list", "--all")).stdout).toMatch(/bob.*ann/s);
  const [session] = /relay-\w+/.exec((await cli("team", "run", "relay", "Write", "--background")).stdout);
  expect((await cli("queue", "work")).stdout).toBe("✓ 2 done\n");
  expect((await cli("session", "show", session)).stdout).toMatch(/Write.*bob after ann/s);
});

test("in a group, agents answer the user and each other up to the turn limit, with none of the owner's memory", async () => {
  const sent = [];
  const reply = (name, all) =>
    sent.push(all) && (all.includes("Quiet") ? "PASS" : `Over to @${name === "ann" ? "Bob" : "ann"}`);
  const cli = await homeWith({ groups: { duo: { agents: ["ann", "bob"], maxTurns: 3 } } }, reply);
  expect(await cli("group", "say", "duo", "@bob start")).toMatchObject({
    stdout: "bob: Over to @ann\nann: Over to @Bob\nbob: Over to @ann\n",
    stderr: expect.stringContaining("3 turns, the limit. ann would have been next"),
  });
  expect(sent[1]).toContain("user: @bob start\\nbob: Over to @ann");
  expect([
    (await cli("group", "say", "duo", "Quiet now")).stdout,
    sent.length,
    sent.join().includes("4711"),
  ]).toEqual(["", 5, false]);
  expect((await cli("group", "show", "duo")).stdout.split("\n")).toHaveLength(6);
});
