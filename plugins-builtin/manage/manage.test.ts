import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { runInProcess } from "../../tests/in-process.ts";
import { runKernel, tempFolder, writeFiles } from "../../tests/support.ts";
import { keysOf, readValue } from "./config-text.ts";

const TOOL = `
  export const parameters = { type: "object", required: ["city"], properties: { city: { type: "string" } } };
  export const execute = ({ city }) => "sunny in " + city;`;
const FETCH = "network.fetch:api.example.org";

/** An empty home, and a working folder that holds the plugin `weather`. */
function setUp(manifest = {}) {
  const [home, cwd] = [tempFolder(), tempFolder()];
  writeFiles(path.join(cwd, "weather"), { "tools/now.js": TOOL, "manifest.json": manifest });
  const kernel = (line: string, input?: string) => runInProcess(line.split(" "), { home, cwd, input });
  const json = async (line: string) => JSON.parse((await kernel(`${line} --json`)).stdout);
  return { home, cwd, kernel, json, configFile: path.join(home, "config.yaml") };
}

test("installs from a relative folder, and suggests a call that works", async () => {
  const { kernel, json } = setUp({ version: "1.2.0" });
  const { stdout, code } = await kernel("plugin install weather");
  expect([code, stdout]).toEqual([
    0,
    expect.stringContaining(`kernel tool call weather_now '{"city":"hello world"}'`),
  ]);
  expect((await kernel('tool call weather_now {"city":"Oslo"}')).stdout).toBe("sunny in Oslo\n");
  expect((await json("plugin list"))[0]).toMatchObject({
    id: "weather",
    version: "1.2.0",
    runtime: "js",
    state: "ready",
    reason: null,
  });
  expect((await kernel("plugin list")).stdout).toMatch(/^Your plugins:\n {2}weather .*\n\nBuilt in:/);
  await kernel("plugin uninstall weather --purge");
  expect((await kernel("plugin info weather")).stderr).toContain("There is no plugin weather");
});

test("with no terminal and no --yes, says what is wanted and grants nothing", async () => {
  const { kernel, json } = setUp({ capabilities: [FETCH] });
  for (const line of ["plugin install weather", "plugin enable weather"]) {
    const { stderr, code } = await kernel(line);
    expect(code).toBe(1);
    expect(stderr).toMatch(
      /send requests to api\.example\.org\n +network\.fetch:.*\nTo consent: kernel plugin enable weather --yes/,
    );
    expect(await json("plugin info weather")).toMatchObject({ state: "needs-consent", grant: [] });
  }
  expect((await kernel("plugin enable weather --yes")).stdout).toContain("send requests to api.example.org");
  expect(await json("plugin info weather")).toMatchObject({ state: "ready", grant: [FETCH] });
});

test("--trust says that nothing confines the plugin, and takes a yes of its own", async () => {
  const { kernel, json } = setUp();
  expect(await kernel("plugin install weather --trust")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("nothing confines it"),
  });
  expect((await json("plugin info weather")).trusted).toBe(false);
  expect((await kernel("plugin enable weather --trust --yes")).stdout).toContain("nothing confines it");
  expect((await json("plugin info weather")).trusted).toBe(true);
});

test("prints the commands for what a plugin needs, until they have been run", async () => {
  const needs = { mounts: { notes: "Forecasts" }, secrets: { key: { hosts: ["api.example.org"] } } };
  const { kernel, json, cwd, home } = setUp({ needs });
  const { stderr } = await kernel("plugin install weather");
  expect(stderr).toContain("kernel mount add notes FOLDER");
  expect(stderr).toContain("kernel secret set weather/key --host api.example.org");

  expect((await kernel("mount add notes later")).stderr).toContain("no such folder");
  expect(await json("mount list")).toContainEqual({ name: "notes", folder: path.join(cwd, "later") });
  expect((await kernel("secret set weather/key", "hunter22\n")).stdout).toContain("api.example.org only");
  expect(await json("secret list")).toEqual([{ name: "weather/key", hosts: ["api.example.org"] }]);
  expect(fs.readFileSync(path.join(home, "secrets.json"), "utf8")).not.toContain("hunter22");
  expect((await kernel("plugin enable weather")).stderr).toBe("");

  await kernel("mount remove notes");
  await kernel("secret delete weather/key");
  expect((await kernel("plugin enable weather")).stderr).toBe(stderr);
});

test("warns of a secret that no plugin reads, and names the one that is meant", async () => {
  const { kernel } = setUp();
  const warningOn = async (name) => (await kernel(`secret set ${name}`, "hunter22")).stderr;
  expect(await warningOn("weather/key")).toBe(
    "! No plugin reads weather/key. There is no plugin weather yet.\n",
  );
  expect(await warningOn("markte/key")).toContain("Did you mean market?");
  expect([await warningOn("market/key"), await warningOn("key")]).toEqual(["", ""]);
});

test("a plugin in development does not read the secrets under its id, and the owner is told", async () => {
  const { kernel, home } = setUp();
  writeFiles(path.join(home, "plugins-dev/weather"), { "tools/now.js": TOOL });
  expect(await kernel("secret set weather/key", "hunter22")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("kernel secret set weather@dev/key"),
  });
  expect((await kernel("secret set weather@dev/key", "hunter22")).stderr).toBe("");
});

test("never takes a secret from an argument, or repeats one given there", async () => {
  const { kernel, json } = setUp();
  for (const line of ["secret set key hunter22", "secret set key --value=hunter22", "secret set key"]) {
    expect(await kernel(line)).toMatchObject({ code: 1, stderr: expect.not.stringContaining("hunter22") });
  }
  expect(await json("secret list")).toEqual([]);
});

test("why, audit and logs tell the story of a grant and its revocation", async () => {
  const { kernel, json, cwd } = setUp();
  writeFiles(cwd, {
    "a.txt": "A",
    "weather/tools/peek.js": `export async function execute(_, ctx) {
      ctx.log.info("peeking"); ctx.log.warn("two\\nlines");
      return (await ctx.resources.read("a.txt")).content.toString();
    }`,
  });
  await kernel("plugin install weather");
  await kernel("plugin grant weather resource.read");
  expect((await kernel("tool call weather_peek")).stdout).toBe("A\n");
  expect((await kernel("why weather resource.read:a.txt")).stdout).toMatch(/^✓ Allowed/);
  expect((await json("why weather resource.read:a.txt --role visitor")).effect).toBe("deny");

  await kernel("plugin revoke weather resource.read");
  expect((await kernel("tool call weather_peek")).code).toBe(1);
  expect((await kernel("why weather resource.read:a.txt")).stdout).toContain("kernel plugin grant weather");
  expect(await json("audit --denied --plugin weather")).toMatchObject([{ resource: "workspace/a.txt" }]);
  expect((await kernel("logs --plugin weather --level warn")).stdout).toMatch(
    /^(\S+ warn {2}weather: two\n {2}lines\n){2}$/,
  );
});

test("choose makes a plugin the provider of a built-in's service", async () => {
  const { kernel, cwd } = setUp();
  writeFiles(cwd, {
    "few/index.js": `export default { provides: { tools: () => ({ list: async () => [] }) } };`,
  });
  expect((await kernel("plugin install few --yes")).stderr).toContain("kernel plugin choose few tools");
  await kernel("plugin choose few tools");
  expect((await kernel("plugin info few")).stderr).toBe("");
});

test("X2: a missing key fails that plugin alone, and a section for no plugin is a warning", async () => {
  const config = { type: "object", required: ["city"], properties: { city: { type: "string" } } };
  const { kernel, json, configFile } = setUp({ config });
  fs.writeFileSync(configFile, "ghost: { a: 1 }\n");
  await kernel("plugin install weather");
  expect(await json("plugin info weather")).toMatchObject({
    state: "failed",
    reason: expect.stringContaining("weather.city"),
  });
  expect(await kernel("plugin list")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("ghost, which is not installed"),
  });
  expect(await kernel("config check")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("weather.city is required"),
  });
  expect((await kernel('tool call read {"path":"weather/tools/now.js"}')).code).toBe(0);

  await kernel("config set weather.city Oslo");
  await kernel("config unset ghost");
  expect((await json("plugin info weather")).state).toBe("ready");
  expect((await kernel("config check")).code).toBe(0);
});

test("X4: a config that is cut short stops the command with its line, and stays untouched", async () => {
  const { home, configFile } = setUp();
  fs.writeFileSync(configFile, "# mine\nagent: { model:");
  expect(await runKernel(["config", "set", "log.level", "debug"], { home })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("config.yaml:2"),
  });
  expect(fs.readFileSync(configFile, "utf8")).toBe("# mine\nagent: { model:");
});

test.skipIf(process.platform === "win32")(
  "X5: config set changes one key, and keeps link, mode and the rest",
  async () => {
    const { kernel, configFile, cwd } = setUp();
    const real = path.join(cwd, "dotfile.yaml");
    const text = (level: string) => `# mine\nghost:\n  apiKey: "\${KEY}" # secret\nlog:\n  level: ${level}\n`;
    fs.writeFileSync(real, text("info"), { mode: 0o600 });
    fs.symlinkSync(real, configFile);
    expect((await kernel("config set log.level loud")).code).toBe(1);
    expect((await kernel("config set log.level debug")).code).toBe(0);
    expect(fs.readFileSync(real, "utf8")).toBe(text("debug"));
    expect([fs.readlinkSync(configFile), fs.statSync(real).mode & 0o777]).toEqual([real, 0o600]);
  },
);

test("X6: a long id stays exact, whether it is set from the CLI or unquoted in the file", async () => {
  const id = "1234567890123456789";
  const { kernel, json, configFile } = setUp();
  fs.writeFileSync(configFile, `chat:\n  written: ${id}\n`);
  await kernel(`config set chat.owner ${id}`);
  await kernel(`config set chat.allow [-${id},7]`);
  expect(await json("config get chat")).toEqual({ written: id, owner: id, allow: [`-${id}`, 7] });
});

test("a typed value is JSON where that loses nothing, and text otherwise", () => {
  expect(["5", "true", '"5"', "1.10", "007", "1e999", "a/b", "{oops", ""].map(readValue)).toEqual([
    5,
    true,
    "5",
    "1.10",
    "007",
    "1e999",
    "a/b",
    "{oops",
    "",
  ]);
  expect(keysOf("prices.gpt-4\\.1.input")).toEqual(["prices", "gpt-4.1", "input"]);
  fc.assert(
    fc.property(fc.bigInt(), fc.string(), (integer, text) => {
      const [first, second] = readValue(`[${integer}, ${JSON.stringify(text + integer)}]`) as unknown[];
      expect([String(first), second]).toEqual([String(integer), text + integer]);
    }),
    { seed: 1 },
  );
});
