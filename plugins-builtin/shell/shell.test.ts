import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { runPage } from "../../tests/doc-examples.ts";
import { hasJail, loopbackServer, tempFolder, testKernel, writeFiles } from "../../tests/support.ts";
import { calling, commitAll, contentOf, gitIn, ownerOf } from "../../tests/working.ts";

async function start(options = {}) {
  const kernel = await testKernel(options);
  const shell = async (command, more = {}) =>
    (await kernel.call("shell", { command, ...more })).content[0].text;
  return { kernel, shell };
}

/** The processes of this machine whose command line holds `mark`. */
function processesWith(mark) {
  const lineOf = (pid) => fs.promises.readFile(`/proc/${pid}/cmdline`, "utf8").catch(() => "");
  return Promise.all(fs.readdirSync("/proc").map(lineOf)).then((lines) =>
    lines.filter((line) => line.includes(mark)),
  );
}

const connecting = (port) =>
  `exec 3<>/dev/tcp/127.0.0.1/${port} && printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3 && tail -1 <&3`;

describe.skipIf(!hasJail)("in the jail", () => {
  test("a command works in the workspace, and gives both outputs in order with its exit code", async () => {
    const { kernel, shell } = await start({
      env: { API_TOKEN: "never-seen" },
      config: { shell: { env: { MODE: 1 } } },
    });
    expect(await shell("echo a > f; cat f; echo b >&2; printf '50%%\\r\\033[32mc\\033[0m'; exit 3")).toBe(
      "a\nb\nc\n[Exit code 3]",
    );
    expect(contentOf(kernel, "f")).toBe("a\n");
    const env = await shell("env");
    expect([env.includes("MODE=1"), env.includes("never-seen")]).toEqual([true, false]);
    expect(await kernel.call("shell", { command: "false" })).toMatchObject({
      isError: true,
      labels: ["private"],
    });
  });

  test("it sees neither home, no socket and nothing that read refuses, and writes nowhere else", async () => {
    const home = tempFolder();
    writeFiles(home, { "notes.txt": "HIDDEN" });
    const rules = [{ effect: "deny", capability: "resource.read:**/diary" }];
    const files = { ".env": "HIDDEN", "a/.ssh/id": "HIDDEN", "diary/1": "HIDDEN" };
    const { kernel, shell } = await start({
      env: { HOME: home },
      files,
      config: { policy: { rules }, log: { level: "warn" } },
    });
    const socket = net.createServer().listen(path.join(kernel.workspace, "s.sock"));
    onTestFinished(() => void socket.close());

    const seen = await shell(
      `cat .env a/.ssh/id diary/1 ${home}/notes.txt ${kernel.home}/config.yaml; mv .env e; cat e; test -S s.sock && echo HIDDEN`,
    );
    expect(seen).not.toMatch(/HIDDEN|policy/);
    expect(
      await shell(`mkdir -p ${home}; echo x > ${home}/new; echo x > ../new; echo x > /usr/new`),
    ).toContain("Only the workspace");
    expect([fs.readdirSync(home), fs.existsSync(path.join(kernel.workspace, "../new"))]).toEqual([
      ["notes.txt"],
      false,
    ]);
  });

  test("$HOME lasts, for one workspace only, and shell.paths shows more programs", async () => {
    const tools = tempFolder();
    writeFiles(tools, { "bin/mine": "#!/bin/sh\necho ran" });
    fs.chmodSync(path.join(tools, "bin/mine"), 0o755);
    const { kernel, shell } = await start({ config: { shell: { paths: [tools] } } });
    await shell("mine > ~/kept");
    expect(await shell("cat ~/kept")).toBe("ran\n[Exit code 0]");
    const elsewhere = await kernel.service("tools", { origin: { mounts: { workspace: tempFolder() } } });
    expect((await elsewhere.call("shell", { command: "cat ~/../*/kept" })).isError).toBe(true);
  });

  test("it can commit in the owner's name, and cannot make git run anything later", async () => {
    const home = tempFolder();
    writeFiles(home, {
      ".gitconfig":
        '\ufeff[core]\r\n name = no\r\n[User]\r\n\tname = "Zoë #1"\r\n\temail = z@example.org ; mine\r\n',
    });
    const { kernel, shell } = await start({ env: { HOME: home }, files: { a: "1" } });
    gitIn(kernel.workspace, "init", "--template=");
    const config = contentOf(kernel, ".git/config");
    expect(await shell("git add a && git commit -qm One && git log --format='%an %ae'")).toBe(
      "Zoë #1 z@example.org\n[Exit code 0]",
    );
    await shell(
      "git config core.fsmonitor evil; mkdir .git/hooks; echo evil > .git/hooks/pre-commit; echo .. > .git/commondir; mv .git g; chmod 500 .git",
    );
    expect(contentOf(kernel, ".git/config")).toBe(config);
    expect(
      fs.readdirSync(path.join(kernel.workspace, ".git")).filter((name) => /^(hooks|commondir)$/.test(name)),
    ).toEqual([]);
  });

  test("it has no network until the owner, shown the command, says yes", async () => {
    const server = await loopbackServer((_, response) => response.end("reached"));
    const { kernel, shell } = await start();
    const asked = await ownerOf(kernel, [false, true]);
    const command = connecting(server.port);
    await shell(command);
    expect(await shell(command, { network: true })).toContain("said no");
    expect(server.requests).toEqual([]);
    const result = await kernel.call("shell", { command, network: true });
    expect([result.content[0].text, result.labels]).toEqual([
      "reached\n[Exit code 0]",
      ["untrusted", "private"],
    ]);
    expect(asked.map(({ detail }) => detail.endsWith(`│ ${command}`))).toEqual([true, true]);
  });

  test.each([
    "sleep 60 & echo done",
    "(while :; do echo x; sleep 0.1; done) & echo done",
    "cat; read x; echo done",
  ])("F9, F10: %s returns without waiting", async (command) =>
    expect(await (await start()).shell(command, { timeout: 20 })).toMatch(/done\n(x\n)?\[Exit code 0\]$/),
  );

  test("where the policy allows no changes it can still look, and it needs no other built-in", async () => {
    const rules = [{ effect: "deny", capability: "resource.write" }];
    const { shell } = await start({ files: { a: "text" }, config: { policy: { rules } } });
    expect(await shell("cat a; rm a")).toMatch(/^textrm.*Read-only/);
    const bare = await start({ builtins: ["tools", "jail", "shell"] });
    commitAll(bare.kernel.workspace);
    expect(await bare.shell("git commit -q --allow-empty -m Second")).toBe("[Exit code 0]");
  });

  test("the examples in its manual work", () => runPage("docs/shell.md"));

  test("F10: git commit waits for no editor", async () => {
    const { kernel, shell } = await start();
    commitAll(kernel.workspace);
    expect(await shell("touch a; git add a; git commit", { timeout: 20 })).toMatch(
      /empty commit message.\n\[Exit code 1\]$/,
    );
  });

  test.each([
    [
      "seq 1 50000000; exit 4",
      /^1\n2\n.*\n\[… about \d{9} bytes cut …\]\n4999\d{4}\n.*\n50000000\n\[Exit code 4\]$/s,
    ],
    ["head -c 20000000 /dev/zero | tr '\\0' x", /^x+\n\[… about \d+ bytes cut …\]\nx+\n\[Exit code 0\]$/],
  ])("F11: of %s it keeps the head and the tail", async (command, expected) => {
    const text = await (await start()).shell(command);
    expect([text.length < 42_000, expected.test(text)]).toEqual([true, true]);
  });

  test.runIf(process.platform === "linux")(
    "F12: at its timeout, or when cancelled, all that it started ends",
    async () => {
      const mark = `99.${process.pid}`;
      const command = `trap '' TERM; echo hi; setsid sleep ${mark} & wait`;
      const { kernel, shell } = await start({ model: [calling("shell", { command })] });
      expect(await shell(command, { timeout: 1 })).toMatch(/^hi\n\[Stopped at its timeout of 1 s/);
      expect(await processesWith(mark)).toEqual([]);

      // It is the output, streamed while the command runs, that ends this turn.
      for await (const event of await (await kernel.service("agent")).stream({ prompt: "Go", session: "s" }))
        if (event.text === "hi\n") break;
      await expect.poll(() => processesWith(mark)).toEqual([]);
      const sessions = await kernel.service("sessions");
      const { id } = await sessions.open({ name: "s" });
      await expect
        .poll(async () => (await sessions.read(id)).at(-1).content[0]?.text)
        .toMatch(/^hi\n.*cancelled/);
    },
  );

  test("of a background command's unread output, the first 5 KB and the last 20 KB are kept", async () => {
    const { kernel, shell } = await start();
    async function printing(id, bytes) {
      await shell(`head -c ${bytes} /dev/zero | tr '\\0' x`, { background: true });
      return kernel.text("process", { action: "read", id, wait: 60 });
    }
    expect(await printing(1, 25_600)).toMatch(/^x{25600}\n\[Exit code 0\]$/);
    expect(await printing(2, 25_601)).toMatch(/^x{5120}\n\[… about 1 bytes cut …\]\nx{20480}\n\[Exit/);
    expect(await shell("echo long #".padEnd(100_000, "x"))).toBe("long\n[Exit code 0]");
  });

  test("a background command can be read and stopped, by whoever started it", async () => {
    const { kernel, shell } = await start();
    const control = (action, more) => kernel.text("process", { action, id: 1, ...more });
    const command = "echo ready; until [ -e go ]; do sleep 0.02; done; echo went; sleep 99";
    expect(await shell(command, { background: true })).toContain("id 1");
    expect(await control("read", { until: "ready" })).toBe("ready\n[Still running]");
    await shell("touch go");
    expect(await control("read", { until: "went" })).toBe("went\n[Still running]");

    const other = await kernel.service("tools", {
      origin: { principals: [{ kind: "user", id: "sam", role: "member" }] },
    });
    expect((await other.call("process", { action: "stop", id: 1 })).details.error.code).toBe("NOT_FOUND");
    expect((await other.call("shell", { command: "true" })).details.error.code).toBe("CAPABILITY_DENIED");
    expect(await control("stop")).toBe("[Stopped]");
    expect(await control("list")).toMatch(/^1 {2}Stopped {2}"echo ready/);
  });
});

test.skipIf(process.platform === "win32")(
  "without a jail each command asks, whatever the preset",
  async () => {
    const { kernel, shell } = await start({
      config: { jail: { program: "/nonexistent" }, policy: { preset: "permissive" } },
    });
    expect(await shell("touch a")).toMatch(/nobody was there to ask.*There is no jail/s);
    const asked = await ownerOf(kernel, [true, false]);
    expect(await shell("touch b; sleep 60 & echo done", { timeout: 20 })).toBe("done\n[Exit code 0]");
    await shell("touch c");
    expect(fs.readdirSync(kernel.workspace)).toEqual(["b"]);
    expect(asked.map(({ detail }) => /touch \w/.exec(detail)[0])).toEqual(["touch b", "touch c"]);
  },
);

test.skipIf(process.platform === "win32")(
  "of 17 commands that are sent to the background at once, 16 start",
  async () => {
    const { kernel, shell } = await start({ config: { jail: { program: "/nonexistent" } } });
    await ownerOf(kernel, Array(17).fill(true));
    const results = await Promise.all(
      Array.from({ length: 17 }, () => shell("sleep 99", { background: true })),
    );
    expect(results.filter((text) => !text.startsWith("Started"))).toEqual([
      expect.stringContaining("16 commands may run in the background"),
    ]);
  },
);
