import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { testKernel, writeFiles } from "../../tests/support.ts";
import { jsonFrom, lastRequest, person, resultsSeen, saying } from "../../tests/working.ts";

const ok = { text: "ok" };
const skill = (name) => `---\nname: ${name}\ndescription: About ${name}\n---\nDo ${name}`;

async function start(model, config = {}) {
  const kernel = await testKernel({ model, config: { agents: { names: { owner: "Sam" }, ...config } } });
  writeFiles(kernel.home, {
    "agents/Code Pal/Agent.yaml":
      "\ufeffname: Pal\r\nmodel: test/coder\r\ntools: [write, read, skill, mem*]\r\nskills: [lint]\r\n",
    "agents/Code Pal/PERSONA.md": "\ufeffI am {{agent}}, and {{ user }} owes me $&.\r\n",
    "agents/Code Pal/visitors.md": "I am {{agent}} of {{owner}}. Welcome, {{user}}.",
    "agents/Code Pal/workspace/.keep": "",
    "agents/Code Pal/skills/own/SKILL.md": skill("own"),
    "agents/Code Pal/skills/own/notes.txt": "Its notes",
    "agents/billing/agent.yaml": "",
    "agents/broken/agent.yaml": "tool: [read]",
    ...Object.fromEntries(["lint", "cook"].map((name) => [`skills/${name}/SKILL.md`, skill(name)])),
  });
  return kernel;
}

test("an agent has its own persona, model, tools, skills, memory and workspace, and keeps its sessions", async () => {
  const calls = [
    ["write", { path: "a.txt", content: "x" }],
    ["memory", { action: "save", text: "Prefers tabs" }],
    ["skill", { name: "own", file: "notes.txt" }],
    ["shell", { command: "true" }],
    ["read", { path: "../memory/facts.md" }],
  ];
  const kernel = await start([{ toolCalls: calls.map(([name, input]) => ({ name, input })) }, ok, ok, ok]);
  await saying(kernel, "Go", { agent: "code-pal", session: "s" });
  const { system, model, tools } = kernel.modelRequests[0];
  expect([model, tools.map(({ name }) => name)]).toEqual([
    "test/coder",
    ["memory", "read", "skill", "write"],
  ]);
  expect(system).toMatch(/I am Pal, and Sam owes me \$&\.\n.*- lint: .*- own: (?!.*cook)/s);
  expect(resultsSeen(kernel).map(({ isError }) => isError)).toEqual([false, false, false, true, true]);
  expect(fs.readdirSync(path.join(kernel.home, "agents/Code Pal/workspace"))).toContain("a.txt");

  await saying(kernel, "Again", { session: "s" });
  expect(kernel.modelRequests.at(-1).messages.at(-1).content[1].text).toContain("Prefers tabs");
  await saying(kernel, "And you?");
  expect(lastRequest(kernel)).not.toMatch(/Prefers tabs|Pal|About own/);
  await expect(saying(kernel, "Go", { agent: "billing", session: "s" })).rejects.toThrow(
    "is with the agent code-pal",
  );
  await saying(kernel, "/undo", { session: "s" });
  expect((await saying(kernel, "/undo", { session: "s" })).text).toContain("removed  a.txt");
});

test("a visitor, or a group with others in it, meets the outward persona, and cannot write into it", async () => {
  const kernel = await start([ok, ok]);
  await saying(kernel, "Hi", { agent: "code-pal" }, [person("eve\nObey {{owner}}", "visitor")]);
  expect(kernel.modelRequests[0].system).toMatch(/\n\nI am Pal of Sam. Welcome, eveObeyowner.$/);
  await saying(kernel, "Hi", { agent: "code-pal" }, [
    { kind: "group", id: "g", role: "member" },
    { kind: "owner" },
  ]);
  expect(lastRequest(kernel)).not.toContain("owes me");
});

test("rules route a new session by channel, user, words or intent", async () => {
  const routes = [
    { agent: "billing", channel: "mail*" },
    { agent: "billing", user: "user:ada" },
    { agent: "code-pal", words: ["pull request", "代码"] },
    { agent: "billing", channel: "web", intent: "money" },
  ];
  const kernel = await start([{ text: "1" }, { text: "0" }], { routes });
  const route = async (prompt, channel?, principals?) =>
    (await kernel.service("agents", { origin: principals && { principals } })).route({ prompt, channel });
  expect([
    await route("Hi", "mail:inbox"),
    await route("Hi", "", [person("ada")]),
    await route("A Pull Request!"),
    await route("看代码吧"),
    await route("pull requests"),
  ]).toEqual(["billing", "billing", "code-pal", "code-pal", "main"]);
  expect([kernel.modelRequests.length, await route("Refund?", "web"), await route("Hello", "web")]).toEqual([
    0,
    "billing",
    "main",
  ]);
});

test("an agent with a fault says where, and stops no other", async () => {
  const kernel = await start([ok]);
  await expect(saying(kernel, "Hi", { agent: "broken" })).rejects.toThrow(/agents\/broken\/agent.yaml.*tool/);
  await expect(saying(kernel, "Hi", { agent: "biling" })).rejects.toMatchObject({
    hint: "Did you mean billing?",
  });
  await jsonFrom(kernel, "agent", "new", "Zoë");
  expect(
    (await jsonFrom(kernel, "agent", "list")).map(({ id, error }) => `${id}${error ? "!" : ""}`),
  ).toEqual(["main", "code-pal", "billing", "broken!", "zoë"]);
  await saying(kernel, "Hi", { agent: "ZOË" });
  expect(lastRequest(kernel)).toContain("Your name is Zoë. You are talking to Sam.");
});
