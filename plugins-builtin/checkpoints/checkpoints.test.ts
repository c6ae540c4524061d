import { ChildProcess } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { runKernel, tempFolder, testKernel, writeFiles } from "../../tests/support.ts";
import { calling, commitAll, contentOf, gitIn, shown, treeOf } from "../../tests/working.ts";

/** Each turn calls one tool that can change files, and each change is made while it runs. */
async function start(files, changes, options = {}) {
  const execute = () => changes.shift()((name) => path.join(kernel.workspace, name));
  const worker = {
    id: "worker",
    manifest: { capabilities: ["resource.write"] },
    contributes: { tools: [{ name: "go", execute }] },
  };
  const model = changes.flatMap(() => [calling("worker_go"), { text: "Done" }]);
  const kernel = await testKernel({ files, objects: [worker], model, ...options });
  const agent = await kernel.service("agent");
  const cli = (...args) => runKernel(args, { home: kernel.home, cwd: kernel.workspace });
  return { kernel, agent, cli, turn: (prompt = "Change it") => agent.run({ prompt, session: "s" }) };
}

const writing = (files) => (at) => writeFiles(at("."), files);

test("undo takes back each turn's messages and files in turn, byte for byte", async () => {
  const files = {
    "é b.txt": "\ufeffa\r\n",
    "run.sh": "x",
    "dir/inner": "1",
    "clone/code.js": "old",
    ".gitattributes": "* text eol=lf",
  };
  const { kernel, turn } = await start(files, [
    writing({ "é b.txt": "one" }),
    (at) => {
      for (const name of ["run.sh", "dir"]) fs.rmSync(at(name), { recursive: true });
      writeFiles(at("."), {
        dir: "now a file",
        "run.sh/now/a/folder": "",
        "clone/code.js": "new",
        "é b.txt": "two",
      });
    },
    () => {},
  ]);
  fs.chmodSync(path.join(kernel.workspace, "run.sh"), 0o755);
  commitAll(path.join(kernel.workspace, "clone"));
  const states = [treeOf(kernel.workspace)];
  await turn("First");
  states.push(treeOf(kernel.workspace));
  await turn("Second");

  expect((await turn("/undo")).text).toMatch(/^✓ Took back "Second"\n.*restored run\.sh/s);
  expect(treeOf(kernel.workspace)).toEqual(states[1]);
  await turn(" /undo\n");
  expect(treeOf(kernel.workspace)).toEqual(states[0]);
  if (process.platform !== "win32")
    expect(fs.statSync(path.join(kernel.workspace, "run.sh")).mode & 0o100).toBe(0o100);
  await expect(turn("/undo")).rejects.toThrow("has no turn to take back");
  await turn("Third");
  expect(kernel.modelRequests.at(-2).messages.map(({ content }) => content[0].text)).toEqual(["Third"]);
});

test("it keeps what the user has changed since, and loses nothing even by force", async () => {
  const { kernel, agent, turn, cli } = await start({ a: "0", b: "0" }, [writing({ a: "agent" })]);
  await turn();
  await agent.configure("s", { temperature: 1 });
  writeFiles(kernel.workspace, { a: "mine", b: "mine" });
  expect((await cli("undo")).stderr).toMatch(/a changed again since that turn.*--force/s);
  expect((await runKernel(["undo"], { home: kernel.home })).stderr).toContain(
    `First: cd ${kernel.workspace}`,
  );

  const { text } = await turn("/undo --force");
  expect([treeOf(kernel.workspace), await agent.configure("s", {})]).toEqual([
    { a: "0", b: "mine" },
    { temperature: 1 },
  ]);
  const [, saved] = /checkpoint restore (\w+)/.exec(text);
  expect((await cli("checkpoint", "list")).stdout).toMatch(
    new RegExp(`\n${saved} .*Z  Going back to.*\n.*Change it\n$`),
  );
  expect((await cli("checkpoint", "diff", saved)).stdout).toMatch(/--- a\/a\n.*-mine\n.*\+0/s);
  await cli("checkpoint", "restore", saved, "./a");
  expect(contentOf(kernel, "a")).toBe("mine");
});

test("ignored and credential files are neither stored nor deleted, even if the turn removes .gitignore", async () => {
  const files = { ".gitignore": "build/\n", "build/out": "precious", ".env": "KEY=1", "late.log": "old" };
  const { kernel, turn } = await start(files, [
    writing({ ".gitignore": "*.log\n", "late.log": "new", added: "" }),
  ]);
  commitAll(kernel.workspace);
  const before = treeOf(kernel.workspace);
  await turn();
  await turn("/undo");
  expect(treeOf(kernel.workspace)).toEqual(before);
  const data = path.join(kernel.home, "data/checkpoints");
  expect(gitIn(data, `--git-dir=${fs.readdirSync(data)[0]}`, "ls-files")).not.toContain(".env");
});

test("the user's .git is untouched, and nobody's hooks, filters or fsmonitor run", async () => {
  const [home, marks] = [tempFolder(), tempFolder()];
  const env = { HOME: home, PATH: process.env.PATH };
  const { kernel, turn } = await start(
    { a: "0", ".gitattributes": "* filter=x diff=x" },
    [writing({ a: "1" })],
    { env },
  );
  commitAll(kernel.workspace);
  const mark = `touch ${marks}/ran`;
  const settings = `[core]\nfsmonitor = ${mark}\nhooksPath = ${home}\n[filter "x"]\nclean = ${mark}\nsmudge = ${mark}\n`;
  writeFiles(home, { ".gitconfig": settings });
  fs.writeFileSync(path.join(home, "reference-transaction"), `#!/bin/sh\n${mark}`, { mode: 0o755 });
  fs.appendFileSync(path.join(kernel.workspace, ".git/config"), settings);
  const before = treeOf(kernel.workspace);
  await turn();
  await turn("/undo");
  expect([treeOf(kernel.workspace), fs.readdirSync(marks)]).toEqual([before, []]);
});

test("a workspace that is too large gets no checkpoint, and the user is told at once", async () => {
  const { kernel, agent, turn } = await start({ a: "0", b: "0" }, [writing({ a: "1" })], {
    config: { checkpoints: { maxFiles: 1 } },
  });
  const notices = [];
  for await (const { type, text } of await agent.stream({ prompt: "Go", session: "s" }))
    if (type === "notice") notices.push(text);
  expect(notices).toEqual([expect.stringMatching(/cannot be undone: .*over 1 files.*checkpoints.maxFiles/)]);
  expect([(await turn("/undo")).text, contentOf(kernel, "a")]).toEqual([
    expect.stringContaining("no checkpoint"),
    "1",
  ]);
});

test("a turn that only looks makes no checkpoint", async () => {
  const kernel = await testKernel({
    files: { a: "" },
    model: [calling("read", { path: "a" }), calling("todo"), { text: "Done" }],
  });
  await (await kernel.service("agent")).run({ prompt: "Look" });
  expect(fs.existsSync(path.join(kernel.home, "data/checkpoints"))).toBe(false);
});

test("old checkpoints go, with what only they held", async () => {
  const { kernel, turn, cli } = await start({ a: "ancient" }, [writing({ a: "1" }), writing({ a: "2" })]);
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() - 20 * 86_400_000);
  await turn("Old").finally(() => clock.mockRestore());
  await turn("New");
  expect(JSON.parse((await cli("checkpoint", "list", "--json")).stdout)).toMatchObject([{ label: "New" }]);
  const data = path.join(kernel.home, "data/checkpoints");
  expect(
    gitIn(data, `--git-dir=${fs.readdirSync(data)[0]}`, "cat-file", "--batch-all-objects", "--batch"),
  ).not.toContain("ancient");
  await turn("/undo");
  expect(contentOf(kernel, "a")).toBe("1");
});

test("two sessions that give their turns one id each take back their own", async () => {
  const { kernel, agent } = await start({}, [writing({ a: "1" }), writing({ b: "2" })]);
  for (const session of ["first", "second"]) await agent.run({ prompt: "Go", session, id: "1" });
  await agent.undo({ session: "first" });
  expect(Object.keys(treeOf(kernel.workspace))).toEqual(["b"]);
});

test("a turn that goes on after a failure is taken back to where it began", async () => {
  const changes = [writing({ a: "1" }), writing({ b: "2" })];
  const model = [
    calling("worker_go"),
    () => Promise.reject(new Error("Cut off")),
    calling("worker_go"),
    { text: "Done" },
  ];
  const { kernel, agent } = await start({}, changes, { model });
  const run = () => agent.run({ prompt: "Go", session: "s", id: "1" });
  await expect(run()).rejects.toThrow("Cut off");
  await run();
  await agent.undo({ session: "s" });
  expect(treeOf(kernel.workspace)).toEqual({});
});

test("a fork takes back a turn that it has from its parent", async () => {
  const { kernel, agent, turn } = await start({}, [writing({ a: "1" })]);
  await turn();
  await shown(kernel, "session", "fork", "s", "other");
  await agent.undo({ session: "other" });
  expect(treeOf(kernel.workspace)).toEqual({});
});

test("undo reads old files from git 16 MB at a time, however many they are", async () => {
  const small = Array.from({ length: 100 }, (_, i) => [`small/${i}`, "line\n\0".repeat(i)]);
  const large = ["a", "b", "c"].map((name) => [name, name.repeat(9 * 2 ** 20)]);
  const files = Object.fromEntries([...large, ...small]);
  const spoilt = Object.fromEntries(Object.keys(files).map((name) => [name, "Spoilt"]));
  const { kernel, agent, turn } = await start(files, [writing(spoilt)]);
  await turn();
  const spawn = vi.spyOn(ChildProcess.prototype, "spawn");
  onTestFinished(() => spawn.mockRestore());
  await agent.undo({ session: "s" });
  expect(Object.keys(files).filter((name) => contentOf(kernel, name) !== files[name])).toEqual([]);
  const reads = spawn.mock.calls.filter(([{ args }]) => args.includes("cat-file"));
  expect(reads.map(([{ args }]) => args.at(-1))).toEqual(["--batch-check", "--batch", "--batch"]);
});

test("undo looks once into a folder that a turn added files to, and removes those that it leaves empty", async () => {
  const added = { "src/a": "", "src/b": "", "src/new/deep/c": "", "src/new/d": "", "top/e": "" };
  const { kernel, agent, turn } = await start({ "src/kept": "" }, [writing(added)]);
  await turn();
  const removal = vi.spyOn(fs, "rmdirSync");
  onTestFinished(() => removal.mockRestore());
  await agent.undo({ session: "s" });
  expect(removal.mock.calls.filter(([folder]) => path.basename(folder) === "src")).toHaveLength(1);
  expect(fs.readdirSync(kernel.workspace, { recursive: true })).toEqual(["src", path.join("src", "kept")]);
});
