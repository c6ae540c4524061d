import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { saying, tgz, zip } from "../../../tests/archives.ts";
import { runInProcess } from "../../../tests/in-process.ts";
import { loopbackServer, tempFolder, testKernel, writeFiles } from "../../../tests/support.ts";

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const ARCHIVE = zip(saying("hello"));

async function setUp(options = {}) {
  const progress = [];
  const watcher = {
    id: "watcher",
    manifest: { capabilities: ["hook.tap:download.progress", "service.use:market"] },
    hooks: { "download.progress": (event) => void progress.push(event) },
    provides: { errand: (ctx) => ({ fetch: (wanted) => ctx.service("market").fetch(wanted) }) },
  };
  const kernel = await testKernel({ ...options, objects: [watcher] });
  return {
    kernel,
    progress,
    market: await kernel.service("market"),
    plugins: await kernel.service("plugins"),
  };
}

test("installs from a URL, with one source for every version and a way back to the same bytes", async () => {
  const { url } = await loopbackServer(({ url }, response) =>
    url.startsWith("/files/")
      ? response.end(ARCHIVE)
      : response.writeHead(302, { location: "/files/1" }).end(),
  );
  const { kernel, market, plugins, progress } = await setUp();
  const wanted = `${url}/v1.2.0/greet-1.2.0-rc.1.zip?edition=2`;
  const fetched = await market.fetch(wanted);
  const resolved = `${wanted}#sha256=${sha256(ARCHIVE)}`;
  expect(fetched).toMatchObject({ source: `${url}/*/greet-*.zip`, wanted, resolved });
  expect(progress[0]).toEqual({ label: "greet-1.2.0-rc.1.zip", bytes: 0 });
  expect(progress.at(-1)).toMatchObject({ bytes: ARCHIVE.length, totalBytes: ARCHIVE.length, isDone: true });

  await plugins.install(fetched);
  expect(await kernel.text("greet_say")).toBe("hello");
  expect(await market.fetch(resolved)).toMatchObject({ wanted: resolved, files: fetched.files });
  expect((await market.fetch(`${url}/v1.3.0/greet-1.3.0.zip`)).source).toBe(fetched.source);
});

test("names a download by its URL, and knows its kind by its content", async () => {
  const bodies = {
    "/greet": tgz(saying("")),
    "/count-1.0": "\0asm\x01\0\0\0",
    "/my%20api-2.1.YAML": "name: a",
  };
  const { url } = await loopbackServer(({ url }, response) => response.end(bodies[url]));
  const { market } = await setUp();
  const fetched = await Promise.all(Object.keys(bodies).map((name) => market.fetch(url + name)));
  expect(fetched.map(({ files }) => files[0].path)).toEqual(["tools/say.js", "count.wasm", "my api.YAML"]);
  expect(fetched.slice(0, 2).map(({ name }) => name)).toEqual(["greet", "count"]);
});

test("X8: says why a download is no good, keeps nothing of it, and always ends its progress", async () => {
  const { url } = await loopbackServer(({ url }, response) => {
    if (url === "/page.zip") response.end("<!doctype html><h1>Sign in</h1>");
    else if (url === "/p.zip") response.end(ARCHIVE);
    else if (url === "/out.zip") response.end(zip({ ...saying("hello"), "../x": "" }));
    else if (url === "/cut.zip")
      response.writeHead(200, { "content-length": 900 }).write("PK", () => response.socket.end());
    else response.writeHead(Number(url.slice(1))).end("no");
  });
  const { kernel, market, progress } = await setUp();
  for (const [name, code, reason] of [
    ["/page.zip", "INVALID_INPUT", "is a web page (HTML)"],
    [`/p.zip#sha256=${"0".repeat(64)}`, "VERIFICATION_FAILED", `is ${sha256(ARCHIVE)}, not 000`],
    ["/p.zip#sha256=abc", "INVALID_INPUT", "not a SHA-256"],
    ["/out.zip", "INVALID_INPUT", '"../x" leads outside its folder'],
    ["/cut.zip", "NETWORK_FAILED", "was cut short"],
    ["/404", "NOT_FOUND", "HTTP 404"],
    ["/503", "NETWORK_FAILED", "HTTP 503"],
  ]) {
    await expect(market.fetch(url + name)).rejects.toMatchObject({
      code,
      message: expect.stringContaining(reason),
    });
    expect(progress.at(-1).isDone).toBe(true);
  }
  const onDisk = fs.readdirSync(path.dirname(kernel.home), { recursive: true });
  expect(onDisk.filter((file) => /^(say\.js|x|.*\.zip)$/.test(path.basename(file)))).toEqual([]);
});

test("gives up on a server that says nothing", async () => {
  const { url, server } = await loopbackServer(() => {});
  const { market } = await setUp();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const fetching = market.fetch(`${url}/p.zip`).catch((error) => error);
  await once(server, "request");
  vi.advanceTimersByTime(30_000);
  expect(await fetching).toMatchObject({
    code: "DEADLINE_EXCEEDED",
    message: `${url}/p.zip sent nothing for 30 s`,
  });
});

test("sends a URL's credentials to its server, and puts them in no record, log or message", async () => {
  const { host, requests } = await loopbackServer(({ url }, response) =>
    response.writeHead(url.startsWith("/p.zip") ? 200 : 403).end(ARCHIVE),
  );
  const { kernel, market, plugins, progress } = await setUp();
  const address = (name) => `http://ada:hunter%402@${host}/${name}?private_token=hunter3&ref=v1`;
  const { wanted } = await plugins.install(await market.fetch(address("p.zip")));
  expect(wanted).toBe(`http://${host}/p.zip?ref=v1`);
  expect(requests[0].url).toBe("/p.zip?private_token=hunter3&ref=v1");
  expect(requests[0].headers.authorization).toBe(`Basic ${btoa("ada:hunter@2")}`);

  const refused = [
    address("other.zip"),
    `http://ada:hunter/2@${host}/p.zip`,
    `ftp://ada:hunter@${host}/p.zip`,
  ];
  const errors = await Promise.all(refused.map((each) => market.fetch(each).catch((error) => error)));
  expect(errors.map(({ code }) => code)).toEqual(["NETWORK_FAILED", "INVALID_INPUT", "INVALID_INPUT"]);
  const audit = await (await kernel.service("audit")).entries();
  const records = fs.readFileSync(path.join(kernel.home, "plugins.yaml"), "utf8");
  expect(JSON.stringify([errors, progress, audit, records])).not.toContain("hunter");
});

test("takes a path from the workspace, from ~ or as a file URL, and records it whole", async () => {
  const { kernel, market } = await setUp({ files: saying("", "my plugin/") });
  const [folder, home] = [path.join(kernel.workspace, "my plugin"), tempFolder()];
  writeFiles(home, { "p.zip": ARCHIVE });
  vi.stubEnv("HOME", home).stubEnv("USERPROFILE", home);
  onTestFinished(() => void vi.unstubAllEnvs());

  for (const typed of ["my plugin", "./my plugin/", folder, pathToFileURL(folder).href])
    expect(await market.fetch(typed)).toMatchObject({ source: folder, wanted: folder });
  expect((await market.fetch("~/p.zip")).wanted).toBe(path.join(home, "p.zip"));
  for (const typed of ["./gone", "gone.zip"])
    await expect(market.fetch(typed)).rejects.toThrow("does not exist");
  await expect(market.fetch("file:///a%2Fb")).rejects.toThrow("not a path on this machine");
});

test("refuses what npm would take for something else than a package's name, before npm is run", async () => {
  const { market } = await setUp();
  for (const spec of ["", "--version", "../p", "a/b", "p@../x", "p@file:x", "p@a/b", "p@1.0.0-x.tgz", "p@."])
    await expect(market.fetch(`npm:${spec}`), spec).rejects.toThrow(
      "not the name and version of an npm package",
    );
});

test("fetches for the owner in person only", async () => {
  const { kernel } = await setUp({ files: { "p.zip": ARCHIVE } });
  await expect((await kernel.service("errand")).fetch("p.zip")).rejects.toThrow("Only the owner, in person");
});

/** An author's folder after `npm install`, in which each package exports its name. */
function authorsFolder(description) {
  const folder = path.join(tempFolder(), "p");
  const needs = {
    lib: ["inner"],
    bundled: ["@s/helper"],
    "agent-kernel": ["sqlite"],
    runner: ["inner", "@s/spy"],
  };
  const on = (names = []) => Object.fromEntries(names.map((name) => [name, "*"]));
  for (const name of new Set(Object.entries(needs).flat(2))) {
    writeFiles(path.join(folder, "node_modules", name), {
      "package.json": { dependencies: on(needs[name]) },
      "index.js": `module.exports = "${name}"`,
    });
  }
  writeFiles(folder, {
    "package.json": Object.fromEntries(Object.entries(description).map(([key, names]) => [key, on(names)])),
    "node_modules/by-hand/index.js": "module.exports = 'by-hand'",
    "tools/say.js": `import a from "bundled"; export const execute = () => a + " " + require("by-hand")`,
    "tools/say.test.js": `import "runner"`,
    "vitest.config.ts": `import "runner"`,
  });
  return folder;
}

test.each([
  [
    { dependencies: ["lib"], devDependencies: ["bundled", "runner", "agent-kernel"] },
    "@s/helper bundled by-hand inner lib",
  ],
  [{ dependencies: ["agent-kernel"] }, "@s/helper bundled by-hand"],
  [{ dependencies: ["lib"] }, "@s/helper @s/spy bundled by-hand inner lib runner sqlite"],
])("of a folder with %j, the packages that are taken are %s", async (description, expected) => {
  const { kernel, market, plugins } = await setUp();
  const fetched = await market.fetch(authorsFolder(description));
  const names = fetched.files.flatMap(({ path }) => /^node_modules\/(.*)\/index.js$/.exec(path)?.[1] ?? []);
  expect(names.sort().join(" ")).toBe(expected);
  await plugins.install(fetched);
  expect(await kernel.text("p_say")).toBe("bundled by-hand");
});

test.each([
  ["a dependency loads without listing it", { "node_modules/lib/index.js": "require('runner')" }],
  [
    "is a dependency's optional peer",
    { "node_modules/lib/package.json": { peerDependencies: { runner: "*" } } },
  ],
  ["is read as a file", { "tools/data.js": "export const file = `${folder}/node_modules/runner/a.txt`" }],
  ["imports maps to", { "package.json": { devDependencies: { runner: "*" }, imports: { "#a": "runner" } } }],
  ["is beside a broken one", { "node_modules/by-hand/package.json": "{", "api.spec.js": "import 'runner'" }],
])("a development package stays that %s", async (_, files) => {
  const folder = authorsFolder({ dependencies: ["lib"], devDependencies: ["runner"] });
  writeFiles(folder, files);
  const paths = (await (await setUp()).market.fetch(folder)).files.map(({ path }) => path);
  expect(paths).toContain("node_modules/@s/spy/index.js");
  expect(paths).not.toContain("node_modules/sqlite/index.js");
});

test("sync takes a folder that was recorded with its development packages", async () => {
  const { kernel, plugins } = await setUp();
  await plugins.install(authorsFolder({ devDependencies: ["runner"] }));
  const home = tempFolder();
  fs.copyFileSync(path.join(kernel.home, "plugins.yaml"), path.join(home, "plugins.yaml"));
  expect((await runInProcess(["plugin", "sync"], { home })).stdout).toBe("✓ Installed p 0.0.0\n");
});
