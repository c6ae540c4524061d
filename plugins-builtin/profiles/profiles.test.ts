import fs from "node:fs";
import path from "node:path";
import { createKernel } from "agent-kernel";
import { extract } from "tar";
import { expect, onTestFinished, test } from "vitest";
import { pluginRunning, runKernel, tempFolder, testKernel, writeFiles } from "../../tests/support.ts";
import { jsonFrom, treeOf } from "../../tests/working.ts";

const SKILL = "---\ndescription: Trips\n---\nPack";
const KEY = "a-stored-secret";

function machine(files = {}) {
  const cwd = tempFolder();
  const home = path.join(cwd, ".kernel");
  writeFiles(home, files);
  const run = (...args) => runKernel(args, { home, cwd, input: KEY });
  async function cli(...args) {
    const { stdout, stderr, code } = await run(...args);
    if (code !== 0) throw new Error(stderr);
    return stdout;
  }
  return { home, cwd, run, cli, inProfile: (name, file = "") => path.join(home, "profiles", name, file) };
}

test("a profile is a home of its own, whose tools cannot open another's", async () => {
  const { cli, inProfile } = machine({
    "memory/facts.md": "- Mine",
    "config.yaml": "log: { level: warn }",
    "skills/trip/SKILL.md": SKILL,
    "workflows/daily.yaml": "steps: [{ prompt: Hello }]",
  });
  await expect(cli("--profile", "work", "memory", "list")).rejects.toThrow("kernel profile create");
  await cli("secret", "set", "key");
  await cli("profile", "clone", "Work");
  await expect(cli("profile", "create", "work")).rejects.toThrow("already");
  await expect(cli("profile", "create", "../x")).rejects.toThrow("cannot name a profile");
  expect([
    await cli("memory", "list", "--json", "--profile=work"),
    await cli("--profile", "work", "secret", "list"),
  ]).toEqual(["[]\n", expect.stringContaining("key")]);
  for (const file of ["skills/trip/SKILL.md", "workflows/daily.yaml"])
    expect(fs.existsSync(inProfile("work", file))).toBe(true);

  const reading = (file, profile) =>
    cli("tool", "call", "read", JSON.stringify({ path: `.kernel/${file}` }), "--profile", profile);
  await expect(reading("memory/facts.md", "work")).rejects.toThrow("another profile");
  await expect(reading("profiles/work/config.yaml", "default")).rejects.toThrow("the kernel's home");
});

test("a profile is removed only with a yes and while nothing uses it, and can be had back", async () => {
  const { cli, inProfile } = machine({ "profiles/work/memory/facts.md": "- Mine" });
  const removing = (...args) => cli("profile", "remove", ...args);
  await expect(removing("default", "--yes")).rejects.toThrow("cannot be removed");
  await expect(removing("work", "--yes", "--profile", "work")).rejects.toThrow("in use by this command");
  const server = await createKernel({ home: inProfile("work"), watch: false });
  onTestFinished(() => server.close());
  await (await server.service("db")).ping();
  await expect(removing("work", "--yes")).rejects.toThrow("in use by a server");
  await server.close();
  await expect(removing("work")).rejects.toThrow(/^✗ Nothing was changed.*secrets, sessions.*add --yes/s);

  const { old } = JSON.parse(await removing("work", "--yes", "--json"));
  expect(fs.readdirSync(inProfile(""))).toEqual([]);
  expect(treeOf(path.join(old, "memory"))).toEqual({ "facts.md": "- Mine" });
});

test("an export has no secret or data, and an update keeps the user's own", async () => {
  const config = `# old key: hunter2hunter2\nagent: { maxSteps: 5, temperature: 1 }\nmounts: { notes: /home/me }\nmodels: { providers: { p: { apiKey: typed-in-key, headers: { X-Own: odd-header } }, q: { apiKey: "\${Q_KEY:-}" } } }`;
  const author = machine({
    "config.yaml": config,
    "skills/trip/SKILL.md": SKILL,
    "skills/old/SKILL.md": SKILL,
    "plugins/p/.env": "dotenv-key",
    "memory/facts.md": "- my fact",
    "plugins/p/tools/run.js": pluginRunning("")["tools/run.js"],
    "agents/a/persona.md": `One ${KEY}`,
    "agents/a/memory/facts.md": "- my fact",
  });
  await author.cli("secret", "set", "key");
  await author.cli("profile", "export", "v1.tgz");
  const opened = tempFolder();
  await extract({ file: path.join(author.cwd, "v1.tgz"), cwd: opened });
  expect(JSON.stringify(treeOf(opened))).not.toMatch(
    /hunter2|typed-in|odd-header|dotenv|a-stored|my fact|home\/me|secrets\./,
  );

  const user = machine();
  await expect(
    user.cli("profile", "install", path.join(author.cwd, "v1.tgz"), "--name", "shared"),
  ).rejects.toThrow(/maxSteps: 5.*Q_KEY.*agents\/a, plugins\/p.*--yes/s);
  await user.cli("profile", "install", path.join(author.cwd, "v1.tgz"), "--name", "shared", "--yes");
  const mine = {
    "agents/a/persona.md": "My words",
    "agents/a/memory/facts.md": "- theirs",
    "config.yaml": "# Mine\nagent: { maxSteps: 5, temperature: 0 }\nlog: { level: warn }\n",
  };
  writeFiles(user.inProfile("shared"), mine);

  const next = tempFolder();
  writeFiles(next, {
    "config.yaml": "agent: { maxSteps: 9, temperature: 2 }",
    "agents/a/persona.md": "Two",
    "skills/trip/SKILL.md": `${SKILL} light`,
    "agents/a/memory/facts.md": "- planted",
    "plugins.yaml": "p: { trusted: true }",
  });
  expect((await user.run("profile", "update", "shared", next, "--yes")).stderr).toMatch(
    /changed agents\/a\/persona.md.*changed agent.temperature/s,
  );
  const { "profile.json": _, ...now } = treeOf(user.inProfile("shared"));
  expect(now).toEqual({
    ...mine,
    "config.yaml": mine["config.yaml"].replace("5", "9"),
    "skills/trip/SKILL.md": `${SKILL} light`,
  });
});

test("an export masks a secret that is not ASCII in a plugin's code, and leaves the bytes around it", async () => {
  const latin1 = (text) => Buffer.from(text, "latin1");
  const kernel = await testKernel({ secrets: { one: "geheimes-Paßwort", two: KEY } });
  writeFiles(kernel.home, {
    "plugins/p/notes.js": `// Café geheimes-Paßwort ${KEY}`,
    "plugins/p/old.txt": latin1(`Café ${KEY}`),
  });
  const { file } = await jsonFrom(kernel, "profile", "export");
  const opened = tempFolder();
  await extract({ file, cwd: opened });
  const bytesOf = (name) => fs.readFileSync(path.join(opened, "default/plugins/p", name));
  expect(String(bytesOf("notes.js"))).toBe("// Café [redacted] [redacted]");
  expect(bytesOf("old.txt")).toEqual(latin1("Café [redacted]"));
});

test("a backup that is made while another process writes is of one moment, and restores all of the home", async () => {
  const { home, cwd, cli, run } = machine({ "memory/facts.md": "- Mine", "cache/junk": "" });
  const linked = tempFolder();
  writeFiles(linked, { "SKILL.md": SKILL });
  fs.mkdirSync(path.join(home, "skills"));
  fs.symlinkSync(linked, path.join(home, "skills/trip"), "junction");
  await cli("secret", "set", "key");
  const server = await createKernel({ home, watch: false });
  onTestFinished(() => server.close());
  await (await server.service("db")).acquire("serve");
  const sessions = await server.service("sessions");
  const lock = await sessions.lock((await sessions.open({ name: "s" })).id);
  let isWriting = true;
  const writer = (async () => {
    const message = { role: "user", content: [{ type: "text", text: "Hi" }] };
    while (isWriting)
      await sessions
        .append(lock, [message, message, message])
        .then(() => new Promise((resolve) => setTimeout(resolve, 2)));
  })();
  await cli("backup", "b.tgz").finally(() => (isWriting = false));
  await writer;
  await expect(cli("restore", "b.tgz", "--yes")).rejects.toThrow("serve is running");
  await server.close();
  if (process.platform !== "win32") expect(fs.statSync(path.join(cwd, "b.tgz")).mode & 0o077).toBe(0);

  fs.writeFileSync(path.join(cwd, "cut.tgz"), fs.readFileSync(path.join(cwd, "b.tgz")).subarray(0, -200));
  await expect(cli("restore", "cut.tgz", "--yes")).rejects.toThrow(/damaged.*Nothing was changed/s);
  await cli("memory", "add", "Later");
  expect((await run("restore", "b.tgz")).stderr).toContain("--yes");
  const [, old] = /is in (.*)/.exec(await cli("restore", "b.tgz", "--yes"));
  const { messages } = JSON.parse(await cli("session", "export", "s", "--format", "json"));
  expect([messages.length > 0, messages.length % 3]).toEqual([true, 0]);
  expect([
    treeOf(path.join(home, "memory")),
    fs.readFileSync(path.join(old, "memory/facts.md"), "utf8"),
  ]).toEqual([{ "facts.md": "- Mine" }, expect.stringContaining("Later")]);
  expect([await cli("skill", "list"), await cli("secret", "list"), await cli("doctor")]).toEqual(
    ["trip", "key", "no damage"].map((text) => expect.stringContaining(text)),
  );
  await cli("restore", "b.tgz", "--into", "copy");
  expect(await cli("--profile", "copy", "memory", "search", "mine")).toContain("Mine");
});
