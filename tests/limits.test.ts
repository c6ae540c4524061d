// The kernel's own limits. Each input is tried at a size far above the usual, and one step past its limit.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { kernelSections } from "../schemas/config.ts";
import { contextWith, loopbackServer, runKernel, tempFolder, testKernel, writeFiles } from "./support.ts";
import { shown } from "./working.ts";

const MB = 1024 * 1024;
const x = (length) => "x".repeat(length);
const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const nested = (depth) => (depth === 0 ? 1 : { a: nested(depth - 1) });

async function expectLimits(rows) {
  for (const [name, attempt, large, past, words] of rows) {
    await attempt(large);
    await expect((async () => attempt(past))(), name).rejects.toThrow(words);
  }
}

test("what a plugin asks of the kernel", async () => {
  const { server, host, url } = await loopbackServer((request, response) => {
    const [, kind, count] = request.url.split("/");
    if (kind === "hops" && count !== "0") response.writeHead(302, { location: `/hops/${count - 1}` });
    request.resume().on("end", () => response.end(Buffer.alloc(kind === "bytes" ? Number(count) : 0)));
  });
  const capabilities = ["resource.read", "resource.write", `network.fetch:${host}`];
  const { kernel, ctx } = await contextWith(capabilities);
  const fetched = async (route, init?) => (await ctx.network.fetch(url + route, init)).arrayBuffer();
  new WebSocketServer({ server });
  const sent = async (n) => (await ctx.network.socket({ url: `ws://${host}` })).send(Buffer.alloc(n));
  function sparse(bytes) {
    writeFiles(kernel.workspace, { sparse: "" });
    fs.truncateSync(path.join(kernel.workspace, "sparse"), bytes);
    return "sparse";
  }
  await expectLimits([
    ["a read", (n) => ctx.resources.read(sparse(n)), 10 * MB, 64 * MB + 1, "64 MB"],
    ["a write", (n) => ctx.resources.write("f", Buffer.alloc(n)), 10 * MB, 64 * MB + 1, "64 MB"],
    ["a path", (n) => ctx.resources.stat("a/".repeat(n)), 200, 2049, "not a possible path"],
    ["a request", (n) => fetched("/", { method: "POST", body: x(n) }), 10 * MB, 64 * MB + 1, "64 MB"],
    ["its head", (n) => fetched("/", { headers: { a: x(n) } }), 10_000, 128 * 1024, "128 KB"],
    ["a response", (n) => fetched(`/bytes/${n}`), 10 * MB, 64 * MB + 1, "64 MB"],
    ["redirects", (n) => fetched(`/hops/${n}`), 10, 11, "over 10 times"],
    ["a socket's message", sent, MB, 16 * MB + 1, "16 MB"],
    ["a key", (n) => ctx.store.set(x(n), 1), 500, 501, "500 characters"],
    ["a value", (n) => ctx.store.set("a", x(n)), MB - 2, MB - 1, "1 MB"],
    ["what is remembered", (n) => ctx.config.set("a", x(n)), MB, 4 * MB, "4 MB"],
    ["labels", (n) => ctx.narrow({ labels: times(n, String) }), 99, 100, "1 to 100"],
    ["a label", (n) => ctx.narrow({ labels: [x(n)] }), 200, 201, "200 characters"],
    ["a copy", (n) => ctx.resources.copy(sparse(n), "copy"), 10 * MB, 1024 * MB + 1, "1 GB"],
  ]);
});

test("what the owner gives it", async () => {
  const reply = { text: "Yes" };
  const kernel = await testKernel({ model: [reply, reply, reply, reply] });
  const [secrets, schemas, agent, config] = await Promise.all(
    ["secrets", "schemas", "agent", "config"].map((name) => kernel.service(name)),
  );
  const image = { type: "image", mimeType: "image/png", data: "AA==" };
  await expectLimits([
    ["a secret", (n) => secrets.set("a", x(n)), 64 * 1024, 64 * 1024 + 1, "64 KB"],
    ["a value's depth", (n) => schemas.check({ type: "object" }, nested(n)), 100, 101, "100 deep"],
    ["a prompt", (n) => agent.run({ prompt: x(n) }), 20_000, 4 * MB + 1, "4 MB"],
    ["images", (n) => agent.run({ prompt: "See", images: times(n, () => image) }), 20, 21, "20 images"],
    ["names", (n) => config.missing({ variables: times(n, String), programs: [] }), 5000, 5001, "5,000"],
  ]);
});

test("what a plugin's folder holds", async () => {
  const kernel = await testKernel();
  const tool = (description) => ({
    "tools/a.js": `export const description = ${description}, execute = () => 1;`,
  });
  const tools = (n) => ({
    "index.js": `export default { contributes: { tools: Array.from({ length: ${n} }, (_, i) => ({ name: "t" + i, execute() {} })) } }`,
  });
  const declaring = (key, n) => ({
    "index.js": `export default { ${key}: { ${times(n, (i) => `"a${i}"() {}`)} } }`,
  });
  let count = 0;
  async function load(files) {
    const id = `p${count++}`;
    await kernel.writePlugin(id, files);
    const { error } = await (await kernel.service("plugins")).info(id);
    if (error) throw new Error(error.message);
  }
  await expectLimits([
    [
      "a manifest",
      (n) => load({ ...tool('"a"'), "manifest.yaml": `#${x(n - 1)}` }),
      100_000,
      4 * MB + 1,
      "4 MB",
    ],
    ["what it declares", (n) => load(tool(`"x".repeat(${n})`)), 10_000, 2 * MB, "2 MB"],
    ["contributions", (n) => load(tools(n)), 1000, 1001, "1000"],
    ["hooks", (n) => load(declaring("hooks", n)), 500, 501, "500"],
    ["services", (n) => load(declaring("provides", n)), 50, 501, "500"],
  ]);
});

test("what a manifest holds", async () => {
  const plugins = await (await testKernel()).service("plugins");
  const named = (n, value) => Object.fromEntries(times(n, (i) => [`n${i}`, value]));
  const fields = [
    [500, (n) => ({ capabilities: times(n, (i) => `resource.read:workspace/${i}`) })],
    [500, (n) => ({ needs: { mounts: named(n, "A folder") } })],
    [2000, (n) => ({ description: x(n) })],
    [40, (n) => ({ id: x(n) })],
    [2048, (n) => ({ limits: { memoryMb: n } })],
    [3600, (n) => ({ limits: { cpuSeconds: n } })],
    [86_400, (n) => ({ limits: { callSeconds: n } })],
    [1_000_000, (n) => ({ limits: { dataMb: n } })],
  ];
  function inspect(manifest) {
    const content = Buffer.from(JSON.stringify({ runtime: "none", ...manifest }));
    return plugins.inspect({ name: "p", source: "test", files: [{ path: "manifest.json", content }] });
  }
  await expectLimits(
    fields.map(([most, make]) => [
      Object.keys(make(1))[0],
      (n) => inspect(make(n)),
      most,
      most + 1,
      `${most}`,
    ]),
  );
  await expect(inspect({ runtime: "node", limits: { memoryMb: 65_537 } })).rejects.toThrow("65536");
});

test("what a plugin declares just past a limit is reported, in words that name the limit", async () => {
  const giving = (point, more) => ({ contributes: { [point]: [{ name: "a", ...more }] } });
  const [execute, run, handle] = times(3, () => () => "Done");
  const past = [
    ["16000", giving("tools", { execute, description: x(16_001) })],
    ["5", giving("tools", { execute, labels: times(6, String) })],
    ["40", giving("tools", { execute, labels: [x(41)] })],
    ["200", giving("commands", { run, name: x(201) })],
    ["0,4", giving("commands", { run, name: "a b c d e f" })],
    ["20", giving("commands", { run, positionals: times(21, String) })],
    ["500", giving("routes", { handle, path: `/${x(500)}` })],
  ];
  const kernel = await testKernel({ objects: past.map(([, plugin], i) => ({ id: `p${i}`, ...plugin })) });
  const plugins = await kernel.service("plugins");
  for (const [i, [limit]] of past.entries()) {
    const { error, warnings } = await plugins.info(`p${i}`);
    expect(`${error?.message} ${warnings}`, `p${i}`).toMatch(new RegExp(`\\b${limit}\\b`));
  }
});

test.runIf(process.env.FULL_SIZE)("a build may look at 50,000 paths", async () => {
  const read = async (folder) => {
    for (const name of await folder.list("many")) await folder.stat(`many/${name}`);
  };
  const kernel = await testKernel({
    objects: [{ id: "f", contributes: { formats: [{ name: "nosy", read }] } }],
  });
  const files = Object.fromEntries(times(50_000, (i) => [`many/${i}`, ""]));
  await kernel.writePlugin("p", { ...files, "tools/a.js": "export const execute = () => 1" });
  expect((await (await kernel.service("plugins")).info("p")).error.message).toContain("50,000");
});

test("a source file may have .. in it 50,000 times", async () => {
  const kernel = await testKernel();
  await kernel.writePlugin("p", { "tools/a.js": `export const execute = () => "${"../".repeat(50_001)}"` });
  expect((await (await kernel.service("plugins")).info("p")).error.message).toContain("over 50000 times");
});

test("the lists in the config", async () => {
  const kernel = await testKernel();
  const config = await kernel.service("config");
  const named = (n, value, prefix = "n") => Object.fromEntries(times(n, (i) => [prefix + i, value]));
  const rule = { effect: "deny", capability: "tool.call:none" };
  // The long ones come late, since each edit reads all that is there.
  const lists = [
    ["context.pinnedTools", 128, (n) => times(n, String)],
    ["models.fallbacks", 20, (n) => times(n, (i) => `p/${i}`)],
    ["models.providers.p.apiKey", 100, (n) => times(n, String)],
    ["policy.rules", 2000, (n) => [{ ...rule, capability: `tool.call:${x(n - 10)}` }]],
    ["policy.rules", 100, (n) => [{ ...rule, except: times(n, (i) => `tool.call:n${i}`) }]],
    ["policy.rules", 500, (n) => [{ ...rule, reason: x(n) }]],
    ["shell.paths", 50, (n) => times(n, (i) => `/n${i}`)],
    ["agents.routes", 200, (n) => times(n, () => ({ agent: "main" }))],
    ["budget.users", 1000, (n) => named(n, { dailyUsd: 1 }, "user:")],
    ["budget.loops.ignore", 1000, (n) => times(n, String)],
    ["gateways.allow", 1000, (n) => times(n, (i) => ({ who: `telegram:${i}` }))],
    ["mcp.servers", 200, (n) => named(n, { command: "none" })],
    ["mcp.servers.n0.read", 40, (n) => times(n, (i) => `/n${i}`)],
    ["teams.defined.a.sequential", 20, (n) => times(n, () => "main")],
    ["teams.groups.a.agents", 20, (n) => times(n, (i) => `n${i}`)],
  ];
  await expectLimits(
    lists.map(([key, most, make]) => [
      key,
      (n) => config.set(key.split("."), make(n)),
      most,
      most + 1,
      `${most}`,
    ]),
  );
  const schemas = await kernel.service("schemas");
  const policy = { rules: Array(10_001).fill(rule), allow: { sources: times(10_001, String) } };
  for (const [key, value] of Object.entries(policy))
    expect((await schemas.check(kernelSections.policy, { [key]: value })).problems[0]).toContain("10000");
});

test("what built-ins keep or run for a caller", async () => {
  const jobs = { id: "p", contributes: { jobs: [{ name: "work", run() {} }] } };
  const kernel = await testKernel({ objects: [jobs] });
  const [queue, sessions, commands] = await Promise.all(
    ["queue", "sessions", "commands"].map((name) => kernel.service(name)),
  );
  const lock = await sessions.lock((await sessions.open()).id);
  const message = (text) => ({ role: "user", content: [{ type: "text", text }] });
  const append = (n) => sessions.append(lock, [message(x(n))]);
  async function run(line) {
    for await (const _ of await commands.stream(line));
  }
  const job = (flag) => (n) => run(`cron add j hi --every 1h --replace --${flag} ${n}`);
  await expectLimits([
    ["a job's payload", (n) => queue.add({ handler: "p/work", payload: x(n) }), MB / 2, MB, "1 MB"],
    ["its key", (n) => queue.add({ handler: "p/work", key: x(n) }), 500, 501, "not a job"],
    ["its tries", (n) => queue.add({ handler: "p/work", maxAttempts: n }), 100, 101, "not a job"],
    ["a stored message", append, MB, 32 * MB, "32 MB"],
    ["messages", (n) => sessions.append(lock, Array(n).fill(message("Hi"))), 1000, 1001, "1000 messages"],
    ["a session's name", (n) => sessions.open({ name: x(n) }), 200, 201, "1 to 200"],
    ["a token's name", (n) => run(`token create ${x(n)}`), 64, 65, "64 characters"],
    ["a job's time", job("timeout-seconds"), 86_000, 86_001, "86000"],
    ["its retries", job("retries"), 10, 11, "10"],
    ["a pairing code's life", (n) => run(`gateway pair --hours ${n}`), 168, 169, "168"],
    ["an agent's id", (n) => run(`agent new ${x(n)}`), 40, 41, "cannot name an agent"],
  ]);
});

test("there may be 1,000 tokens", async () => {
  const kernel = await testKernel();
  const db = await (await kernel.service("db")).connect([]);
  await shown(kernel, "token", "create", "first");
  const row = await db.selectFrom("db_store").selectAll().where("key", "like", "tokens/%").executeTakeFirst();
  await db
    .insertInto("db_store")
    .values(times(998, (i) => ({ ...row, key: row.key + i })))
    .execute();
  await shown(kernel, "token", "create", "last");
  await expect(shown(kernel, "token", "create", "extra")).rejects.toThrow("1000 tokens");
});

test("standard input", async () => {
  const { stderr, code } = await runKernel(["secret", "set", "a"], { input: x(16 * MB + 1) });
  expect([stderr, code]).toEqual([expect.stringContaining("16 MB"), 1]);
});

test("what is installed", async () => {
  const plugins = await (await testKernel()).service("plugins");
  const tool = { "tools/a.js": "export const execute = () => 1;" };
  function inspectWith(name, bytes) {
    const folder = tempFolder();
    writeFiles(folder, { ...tool, [name]: "" });
    fs.truncateSync(path.join(folder, name), bytes);
    return plugins.inspect(folder);
  }
  function inspectFiles(count) {
    const content = Buffer.from(tool["tools/a.js"]);
    const files = times(count, (i) => ({ path: i === 0 ? "tools/a.js" : `${i}.txt`, content }));
    return plugins.inspect({ name: "many", source: "test", files });
  }
  await expectLimits([
    ["its size", (n) => inspectWith("data.bin", n), 10 * MB, 512 * MB + 1, "512 MB"],
    ["its files", inspectFiles, 200, 100_001, "100,000 files"],
  ]);
  if (process.env.FULL_SIZE) await expect(inspectWith("index.js", 128 * MB + 1)).rejects.toThrow("128 MB");
});

test("a line of the log is cut at 16 KB, and its file at 100 MB", async () => {
  const { kernel, ctx } = await contextWith([]);
  const audit = await kernel.service("audit");
  const file = path.join(kernel.home, "logs/log", `${new Date().toISOString().slice(0, 10)}.jsonl`);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, "");
  fs.truncateSync(file, 100 * MB - 2);
  fs.appendFileSync(file, "\n");
  ctx.log.error(x(20_000));
  ctx.log.error("Too late");
  expect(await audit.logs({ limit: 1 })).toMatchObject([{ message: `${x(16 * 1024)}…` }]);
});

test.runIf(process.env.FULL_SIZE)(
  "a folder that is deleted",
  async () => {
    const { kernel, ctx } = await contextWith(["resource.write"]);
    function deleteFolderOf(count) {
      writeFiles(path.join(kernel.workspace, "many"), Object.fromEntries(times(count, (i) => [i, ""])));
      return ctx.resources.delete("many", { recursive: true });
    }
    await expectLimits([["its entries", deleteFolderOf, 10_000, 100_001, "over 100,000 entries"]]);
  },
  300_000,
);
