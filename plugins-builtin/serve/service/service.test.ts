import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { runKernel, tempFolder, writeFiles } from "../../../tests/support.ts";
import { unitFor } from "./units.ts";

test("odd paths stay text in both kinds of unit", () => {
  const service = {
    name: "k",
    command: ["/a $b/node", '/5% "$c" <&>'],
    env: { H: "/d\\e%" },
    stopSeconds: 9,
  };
  const textFor = (platform) => unitFor(platform, service, { name: "ada", uid: 1, home: "/h" }).text;
  expect(textFor("linux")).toContain(
    'ExecStart="/a $b/node" "/5%% \\"$$c\\" <&>"\nEnvironment="H=/d\\\\e%%"',
  );
  expect(textFor("darwin")).toContain('<string>/5% "$c" &#60;&#38;&#62;</string>');
});

test.runIf(process.platform === "linux")(
  "installing starts the unit, and warns of a key that only the shell has",
  async () => {
    const [home, user] = [tempFolder(), tempFolder()];
    for (const [name, ending] of [
      ["systemctl", ""],
      ["loginctl", "echo denied >&2; exit 1"],
    ])
      fs.writeFileSync(path.join(user, name), `#!/bin/sh\necho "$@" >> "$HOME/calls"\n${ending}`, {
        mode: 0o755,
      });
    writeFiles(home, { "config.yaml": { agent: { model: "${MODEL}" } } });
    const env = { HOME: user, PATH: user, MODEL: "p/m", ACME_API_KEY: "the-key" };
    const { stdout, stderr, code } = await runKernel(["service", "install"], { home, env });
    expect([code, stderr]).toEqual([
      0,
      expect.stringMatching(/MODEL is set only.*ACME_API_KEY.*log out \(denied\)/s),
    ]);
    const file = /Wrote (.*)/.exec(stdout)[1];
    expect(fs.readFileSync(file, "utf8")).not.toContain("the-key");
    expect(fs.readFileSync(path.join(user, "calls"), "utf8")).toMatch(
      /daemon-reload.*enable.*restart.*enable-linger/s,
    );
    await runKernel(["service", "uninstall"], { home, env });
    expect(fs.existsSync(file)).toBe(false);
  },
);
