import fs from "node:fs";
import path from "node:path";
import { textOf } from "agent-kernel/sdk";
import { expect, test } from "vitest";
import { runKernel, tempFolder, testKernel, writeFiles } from "../support.ts";

test("virtual-shell installs by name, and runs scripts over the workspace within the policy and its limits", async () => {
  const LATIN_1 = Buffer.from("x=1\né\n", "latin1");
  const kernel = await testKernel({
    config: { policy: { rules: [{ effect: "deny", capability: "resource.write:workspace/kept/**" }] } },
    files: {
      "café list.txt": "pear\n你好\napple\n",
      "data/a.json": '{"n": [1, 2]}',
      "kept/a.txt": "kept",
      "old.ini": LATIN_1,
      "large.txt": Buffer.alloc(8 * 1024 * 1024 + 1),
      ".env": "SECRET=hunter2",
    },
  });
  const { code, stderr } = await runKernel(["plugin", "install", "virtual-shell", "--yes"], {
    home: kernel.home,
    env: { ...process.env, KERNEL_HOME: kernel.home },
  });
  expect(code, stderr).toBe(0);
  await (await kernel.service("plugins")).refresh();
  const bash = async (command, timeoutSeconds?) =>
    textOf(await kernel.call("virtual-shell_bash", { command, timeoutSeconds }));
  const bytesOf = (name) => fs.readFileSync(path.join(kernel.workspace, name));

  expect(
    await bash(
      "sort *list.txt | sed s/pear/plum/ > out.txt; jq '.n[1]' data/*.json; grep -rl 你 data *list*",
    ),
  ).toBe("2\ncafé list.txt\n[Exit code 0]");
  expect(bytesOf("out.txt").toString().split("\n").sort()).toEqual(["", "apple", "plum", "你好"]);

  await bash(
    "cp -r data copy; gzip -c old.ini > /tmp/a.gz; zcat /tmp/a.gz > b; mv b copy/a.json; rm -r data",
  );
  expect(bytesOf("copy/a.json")).toEqual(LATIN_1);
  expect(fs.existsSync(path.join(kernel.workspace, "data"))).toBe(false);
  expect(await bash("sed -i s/1/2/ old.ini")).toContain("old.ini is not UTF-8");
  expect(bytesOf("old.ini")).toEqual(LATIN_1);
  expect(await bash("echo a > /dev/null; cat /dev/null; cat; ls /tmp")).toBe("[Exit code 0]");

  const outside = tempFolder();
  writeFiles(outside, { "a.txt": "hunter2" });
  fs.symlinkSync(outside, path.join(kernel.workspace, "link"));
  for (const command of ["cat .env", "cat link/a.txt", "echo b > kept/a.txt", "rm -r kept", "mv kept gone"]) {
    const said = await bash(command);
    expect(said, command).toContain("CAPABILITY_DENIED");
    expect(said, command).not.toContain("hunter2");
  }
  expect(bytesOf("kept/a.txt").toString()).toBe("kept");
  expect(await bash("curl --version; node --version")).toMatch(/curl: command not found.*node: command not/s);

  expect(await bash("while :; do :; done", 0.1)).toMatch(/deadline.*Exit code 124/s);
  expect(await bash("f() { f; }; f")).toContain("maximum recursion depth (30) exceeded\n");
  expect(await bash("cat large.txt")).toContain("over the 8 MB");
  expect(await bash("#".repeat(200_000), 120)).toBe("[Exit code 0]");
  expect(await bash("#".repeat(200_001))).toContain("more than 200000 characters");
  expect(await bash("true", 121)).toContain("must be <= 120");
  const long = await bash("seq 100000 108000");
  expect(long).toMatch(/^100000\n.*\[16006 characters left out\].*108000\n\[Exit code 0\]$/s);
});
