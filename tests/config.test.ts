import fs from "node:fs";
import path from "node:path";
import { createKernel, definePlugin, textOf } from "agent-kernel";
import { expect, onTestFinished, test } from "vitest";
import { tempFolder, writeFiles } from "./support.ts";

const schema = {
  type: "object",
  required: ["city"],
  properties: {
    city: { type: "string" },
    days: { type: "integer", default: 3 },
    apiKey: { type: "string" },
    thinking: { type: "boolean" },
    users: { type: "array", items: { type: "string" } },
  },
};
const weather = definePlugin({
  id: "weather",
  manifest: { config: schema },
  activate: (ctx) => ctx.config.getAll(),
  contributes: {
    tools: [{ name: "config", execute: (_, ctx) => ({ ...ctx.state, apiKey: ctx.state.apiKey?.length }) }],
  },
});

async function kernelWith(text, options) {
  const home = tempFolder();
  writeFiles(home, { "config.yaml": text });
  const kernel = await createKernel({ home, plugins: [weather], watch: false, ...options });
  onTestFinished(() => kernel.close());
  const tools = await kernel.service("tools");
  const seen = async () => JSON.parse(textOf(await tools.call("weather_config")));
  return {
    kernel,
    tools,
    seen,
    file: path.join(home, "config.yaml"),
    config: await kernel.service("config"),
  };
}

test("expands variables, fills in defaults, and reads a file as an editor saved it", async () => {
  const text =
    '\ufeff\r\nlog:\r\nweather:\r\n  city: "${CITY} $${KEPT} ${UNSET:-fallback}"\r\n\r\n  thinking: ${YES}\r\n';
  const { seen } = await kernelWith(text, { env: { CITY: "Zürich", YES: "true" } });
  expect(await seen()).toEqual({ city: "Zürich ${KEPT} fallback", days: 3, thinking: true });
});

test("the embedder's config lies over the file, key by key", async () => {
  const { seen } = await kernelWith("weather: { city: Oslo, days: 1 }", { config: { weather: { days: 9 } } });
  expect(await seen()).toEqual({ city: "Oslo", days: 9 });
});

test.each([
  ["weather:\n  days: 2\n", "weather.city is required (config.yaml:2)"],
  ["weather:\n  city: Oslo\n  days: many\n", "weather.days must be integer (config.yaml:3)"],
  ["weather:\n  city: ${HOME}\n", "weather.city uses the variable HOME, which is not set (config.yaml:2)"],
])("X2: a bad section fails its plugin alone, and a stray one is a warning: %j", async (text, reason) => {
  const { kernel, tools, config } = await kernelWith(`${text}wether: {}\n`);
  expect(await (await kernel.service("plugins")).info("weather")).toMatchObject({ state: "failed", reason });
  expect((await config.problems()).at(-1)).toBe(
    "config.yaml has a section for wether, which is not installed. Did you mean weather?",
  );
  expect((await tools.call("write", { path: "a", content: "" })).isError).toBeUndefined();
});

test("a plugin that failed on its config runs once that is corrected", async () => {
  const { tools, config, seen } = await kernelWith("");
  expect((await tools.call("weather_config")).isError).toBe(true);
  await config.set(["weather", "days"], 5);
  await config.set(["weather", "city"], "Oslo");
  expect(await seen()).toEqual({ city: "Oslo", days: 5 });
});

test("X3: an unknown key is a warning, and the keys beside it hold", async () => {
  const { config, seen } = await kernelWith("weather:\n  city: Oslo\n  thinkng: true\n  users: [ada]\n");
  expect(await config.problems()).toEqual([
    "config.yaml:3: weather.thinkng is not a known key. Did you mean thinking?",
  ]);
  expect((await seen()).users).toEqual(["ada"]);
});

test.each([
  ["log: {}\nagent: { model:", "config.yaml:2"],
  ["policy:\n  rules:\n    - { efect: deny, capability: '*' }\n", "config.yaml:3"],
])("X4: a kernel does not start on %j", async (text, at) => {
  await expect(kernelWith(text)).rejects.toMatchObject({ code: "CONFIG_INVALID", at });
});

test.each(["agent: { model:", "weather: { city: [1] }"])(
  "X4: the last good config stays when the file becomes %j",
  async (text) => {
    const { file, seen, config } = await kernelWith("weather: { city: Oslo }");
    await seen();
    fs.writeFileSync(file, text);
    expect((await seen()).city).toBe("Oslo");
    expect(await config.problems()).toEqual([expect.stringContaining("config.yaml:1")]);
    expect(fs.readFileSync(file, "utf8")).toBe(text);
    fs.writeFileSync(file, "weather: { city: Rome }");
    expect((await seen()).city).toBe("Rome");
  },
);

test("X5: setting a key changes that key alone", async () => {
  const { file, config } = await kernelWith("", { env: { KEY: "sesame-1" } });
  const real = path.join(tempFolder(), "dotfile.yaml");
  const text = '# mine\nweather:\n  apiKey: "${KEY}" # from the shell\n  city: Oslo\n';
  fs.writeFileSync(real, text, { mode: 0o600 });
  fs.rmSync(file);
  fs.symlinkSync(real, file);

  await config.set(["weather", "city"], "Rome");
  await expect(config.set(["weather", "days"], "many")).rejects.toThrow("weather.days must be integer");
  expect([fs.readlinkSync(file), fs.statSync(real).mode & 0o777]).toEqual([real, 0o600]);
  expect(fs.readFileSync(real, "utf8")).toBe(text.replace("Oslo", "Rome"));
});

test("X6: a long id stays exact or is refused, also when another key is set", async () => {
  const { seen, config, file } = await kernelWith(
    "weather:\n  city: Oslo\n  users: [1234567890123456789, 7]\n",
  );
  await config.set(["weather", "days"], 1);
  expect((await seen()).users).toEqual(["1234567890123456789", "7"]);
  expect(fs.readFileSync(file, "utf8")).toContain("1234567890123456789");
  await expect(config.set(["weather", "days"], "1234567890123456789")).rejects.toThrow("must be integer");
});

test("changes made at the same time all land", async () => {
  const { config } = await kernelWith("");
  const names = ["a", "b", "c", "d", "e"];
  await Promise.all(names.map((name) => config.set(["mounts", name], name)));
  expect(Object.keys(await config.get(["mounts"])).sort()).toEqual(names);
});

test("a key in the config is not shown, and a stored secret reaches the plugin", async () => {
  const { kernel, config, seen } = await kernelWith("weather: { city: Oslo, apiKey: sesame-1 }");
  expect(await config.get(["weather"])).toEqual({ city: "Oslo", apiKey: "[redacted]" });
  await (await kernel.service("secrets")).set("key", "twelve chars");
  await config.set(["weather", "apiKey"], "${secret:key}");
  expect([(await seen()).apiKey, await config.get(["weather", "apiKey"])]).toEqual([12, "${secret:key}"]);
});

test("while plugins.yaml is unreadable, nothing is granted and the file is left alone", async () => {
  const { kernel, tools } = await kernelWith("");
  const plugins = await kernel.service("plugins");
  writeFiles(kernel.home, {
    "plugins/p/tools/run.js": "export const execute = () => 1",
    "plugins/p/manifest.json": { capabilities: ["resource.read"] },
  });
  await plugins.enable("p");
  writeFiles(kernel.home, { "plugins.yaml": "p: { consented: [" });

  expect(await plugins.info("p")).toMatchObject({
    state: "failed",
    grant: [],
    reason: expect.stringContaining("plugins.yaml:1"),
  });
  await expect(plugins.enable("p")).rejects.toThrow("does not parse");
  expect((await tools.call("read", { path: "." })).isError).toBeUndefined();
});

test("while plugins.yaml is unreadable, a disabled built-in stays so", async () => {
  const { kernel, tools } = await kernelWith("");
  await (await kernel.service("plugins")).disable("files");
  fs.appendFileSync(path.join(kernel.home, "plugins.yaml"), "oops: [");
  expect(textOf(await tools.call("read", { path: "." }))).toContain("files is disabled");
});

test("the key of a plugin that has not run is redacted, and a value that is no key is not", async () => {
  const { kernel, tools } = await kernelWith("idle: { apiKey: sesame-1, sortKey: created }");
  writeFiles(kernel.home, { "workspace/a": "sesame-1 created" });
  expect(textOf(await tools.call("read", { path: "a", plain: true }))).toBe("[redacted] created\n");
});
