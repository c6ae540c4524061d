import { createHash, generateKeyPairSync } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { saying } from "../../../tests/archives.ts";
import { runInProcess } from "../../../tests/in-process.ts";
import { runKernel, tempFolder, writeFiles } from "../../../tests/support.ts";
import { unpack } from "../sources/archive.ts";
import { assertNoSecrets } from "./secrets.ts";
import { select } from "./selection.ts";
import { tarball } from "./tarball.ts";

const filesOf = (files) =>
  Object.entries(files).map(([path, text]) => ({ path, content: Buffer.from(text) }));
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
/** Put together here, so that this file has none. */
const token = (prefix, length) => prefix + "Ab3De6Gh9K".repeat(9).slice(0, length);

const PLUGIN = {
  "manifest.yaml": "id: greet\nversion: 1.2.0\n",
  "package.json": { dependencies: { word: "1" }, devDependencies: { tester: "1" } },
  "tools/say.js": 'import word from "word"; export const execute = () => word;',
  "node_modules/word/package.json": { dependencies: { inner: "1" } },
  "node_modules/word/index.js": 'export { default } from "inner";',
  "node_modules/inner/package.json": {},
  "node_modules/inner/index.js": 'export default "hello";',
};

test("packs what a plugin needs to run, to the same bytes from any copy, and the pack installs", async () => {
  const [cwd, home] = [tempFolder(), tempFolder()];
  const clutter = {
    ".git/HEAD": "",
    ".env.local": token("ghp_", 36),
    "greet-1.1.0.tgz": "",
    ".DS_Store": "",
  };
  writeFiles(path.join(cwd, "a"), { ...PLUGIN, ...clutter, "node_modules/tester/package.json": {} });
  // This copy is one that its author has dropped into their own home.
  const other = path.join(tempFolder(), "plugins", "b");
  writeFiles(other, Object.fromEntries(Object.entries(PLUGIN).reverse()));
  fs.utimesSync(path.join(other, "manifest.yaml"), 1000, 1000);
  fs.chmodSync(path.join(other, "tools/say.js"), 0o700);

  const [first, second] = await Promise.all([
    runKernel(["plugin", "pack", "a"], { cwd, home }),
    runKernel(["plugin", "pack", other, "--out", "out/b.tgz", "--json"], {
      cwd,
      home: path.join(other, "../.."),
    }),
  ]);
  const hash = sha256(fs.readFileSync(path.join(cwd, "greet-1.2.0.tgz")));
  expect(first.stdout).toMatch(new RegExp(`node_modules/word/\n[^]*tools/say.js\n[^]*SHA-256: ${hash}`));
  expect(first.stderr).toBe("Left out: .env.local, greet-1.1.0.tgz\n");
  expect(sha256(fs.readFileSync(path.join(cwd, "out/b.tgz")))).toBe(hash);
  expect(JSON.parse(second.stdout).files.map(({ path }) => path)).toEqual(Object.keys(PLUGIN).sort());

  await runKernel(["plugin", "install", "greet-1.2.0.tgz"], { cwd, home });
  expect((await runKernel(["tool", "call", "greet_say"], { home })).stdout.trim()).toBe("hello");
});

test("writes nothing for a plugin that does not load as packed, or that has a secret until it is accepted", async () => {
  const [cwd, home, secret] = [tempFolder(), tempFolder(), token("ghp_", 36)];
  const pack = () => runKernel(["plugin", "pack"], { cwd, home });
  writeFiles(cwd, { ...saying(""), "index.js": 'import "./key.js";', "key.js": `\r\n\r\n// ${secret}` });
  const refused = await pack();
  expect(refused.stderr).toContain("key.js:3 has what looks like a GitHub token");
  expect(refused.stderr).not.toContain(secret.slice(0, 8));

  writeFiles(cwd, { ".packignore": "key.js" });
  expect(await pack()).toMatchObject({ code: 1, stderr: expect.stringContaining("./key.js") });
  expect(fs.readdirSync(cwd).join()).not.toContain(".tgz");

  writeFiles(cwd, { ".packignore": "!key.js" });
  expect((await pack()).code).toBe(0);
});

test("a tarball has these very bytes on every system, and reads back with its long names", async () => {
  const files = filesOf({
    [`${"météo/".repeat(50)}a.js`]: "a".repeat(600),
    "run.sh": "#!/bin/sh",
    empty: "",
  });
  const archive = tarball("s3-2-1.0.0-rc.1", files);
  expect(sha256(archive)).toMatchInlineSnapshot(
    `"e08c24c0dd8fb8dae8248a5e543cf7a3158110a049f1b5c266228edd5a7d45db"`,
  );
  const { name, files: back } = await unpack({ path: "any.tgz", content: archive });
  expect(name).toBe("s3-2");
  expect(back).toMatchObject([files[2], files[0], { ...files[1], isExecutable: true }]);
});

test("finds secrets by their shape, and lets placeholders and talk of them pass", () => {
  const pem = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
  const tokens = [
    token("sk-ant-", 60),
    token("npm_", 36),
    token("AIza", 35),
    token("AKIA", 16).toUpperCase(),
  ];
  for (const secret of [pem, JSON.stringify({ pem }), `\`${pem}\``, ...tokens.map((each) => `\0\xff${each}`)])
    expect(() => assertNoSecrets(filesOf({ file: secret })), secret).toThrow("file:1 has what looks like");

  const talk = [
    'startsWith("-----BEGIN PRIVATE KEY-----")',
    `ghp_${"x".repeat(36)}`,
    `ta${token("sk-", 40)}`,
  ];
  expect(() => assertNoSecrets(filesOf({ "README.md": talk.join("\n") }))).not.toThrow();
});

test("reads .packignore however it was saved, and accepts a secret only by its whole path", () => {
  const files = filesOf({ "notes/a.md": "", "é.txt": "", ".env.example": "", "src/a.js": "" });
  const choose = (rules) => select([...files, { path: ".packignore", content: rules }]);
  const { leftOut, accepted } = choose(
    Buffer.from("\uFEFFNotes/ \r\n\r\ne\u0301.txt\r\n!.env.example\r\n!src/**"),
  );
  expect(leftOut).toEqual(["notes/a.md", "é.txt"]);
  expect([accepted.has(".env.example"), accepted.has("src/a.js")]).toEqual([true, false]);
  expect(() => choose(Buffer.from("\uFEFFnotes/", "utf16le"))).toThrow("not a text file in UTF-8");
});

test("says so if a package that the plugin imports is only a development dependency", async () => {
  const cwd = tempFolder();
  writeFiles(path.join(cwd, "p"), {
    "package.json": { devDependencies: { ms: "*" } },
    "node_modules/ms/package.json": {},
    "node_modules/ms/index.js": "",
    "tools/a.js": 'import "ms"; export const execute = () => 1',
  });
  const { stderr } = await runInProcess(["plugin", "pack", "p"], { home: tempFolder(), cwd });
  expect(stderr).toMatch(/ms, which is not among its dependencies.*a.js:1.*npm install --save-prod ms/s);
});
