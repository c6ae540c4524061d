import fs from "node:fs";
import path from "node:path";
import { createKernel, definePlugin, textOf } from "agent-kernel";
import { expect, onTestFinished, test } from "vitest";
import {
  callingOnce,
  modelServer,
  PROJECT,
  pluginRunning,
  runNode,
  tempFolder,
  testKernel,
  writeFiles,
} from "./support.ts";

async function kernelWith(options) {
  const kernel = await createKernel(options);
  onTestFinished(() => kernel.close());
  return kernel;
}

test("a kernel leaves no global, handler, output or home behind, and lets the process exit", async () => {
  const { url } = await modelServer(callingOnce("words_count", { text: "a b" }));
  const script = `
    import assert from "node:assert";
    const marks = () => [Reflect.ownKeys(globalThis), Reflect.ownKeys(Reflect), process.eventNames()].flat().map(String);
    const before = marks();
    const { createKernel } = await import("agent-kernel");
    const config = { agent: { model: "p/m" }, models: { providers: { p: { baseUrl: "${url}" } } } };
    const kernel = await createKernel({ config, plugins: ["examples/words"] });
    assert.equal((await (await kernel.service("agent")).run({ prompt: "x" })).text, "It says: 2 words");
    assert.deepEqual(marks(), before);
    await kernel.close();`;
  const [home, temporary] = [tempFolder(), tempFolder()];
  const env = { HOME: home, TMPDIR: temporary, HTTP_PROXY: "not a proxy" };
  expect(await runNode(["--input-type=module", "-e", script], { cwd: PROJECT, home, env })).toEqual({
    stdout: "",
    stderr: "",
    code: 0,
  });
  expect([fs.readdirSync(home), fs.readdirSync(temporary)]).toEqual([[], []]);
});

test("two kernels share nothing, even one plugin object", async () => {
  const execute = async (_, ctx) => {
    await ctx.store.set("n", ((await ctx.store.get("n")) ?? 0) + 1);
    return `${++ctx.state.calls} ${await ctx.store.get("n")}`;
  };
  const counter = definePlugin({
    id: "c",
    activate: () => ({ calls: 0 }),
    contributes: { tools: [{ name: "run", execute }] },
  });
  const [one, two] = [await kernelWith({ plugins: [counter] }), await kernelWith({ plugins: [counter] })];
  const count = async (kernel) => textOf(await (await kernel.service("tools")).call("c_run"));
  expect([await count(one), await count(one), await count(two)]).toEqual(["1 1", "2 2", "1 1"]);
  await one.close();
  expect(await count(two)).toBe("2 2");
  await expect(count(one)).rejects.toThrow("closed");
});

test("loads only the built-ins that it is told to", async () => {
  const kernel = await kernelWith({ builtins: ["tools"] });
  expect((await (await kernel.service("plugins")).list()).map(({ id }) => id)).toEqual(["tools"]);
  await expect(kernel.service("agent")).rejects.toMatchObject({ code: "UNAVAILABLE" });
  await expect(createKernel({ builtins: ["tool"] })).rejects.toMatchObject({ hint: "Did you mean tools?" });
});

test("the embedder installs, grants and removes a plugin", async () => {
  const [source, workspace] = [path.join(tempFolder(), "peek"), tempFolder()];
  writeFiles(source, pluginRunning(`return (await ctx.resources.read("a")).content.toString()`));
  writeFiles(workspace, { a: "text" });
  const kernel = await kernelWith({ workspace });
  const [plugins, tools] = [await kernel.service("plugins"), await kernel.service("tools")];

  await plugins.install(source);
  expect(textOf(await tools.call("peek_run"))).toContain(
    "kernel plugin grant peek resource.read:workspace/a",
  );
  await plugins.grant("peek", "resource.read:workspace/a");
  expect(textOf(await tools.call("peek_run"))).toBe("text");
  await plugins.uninstall("peek");
  expect(textOf(await tools.call("peek_run"))).toContain("no tool");
});

test("the embedder answers asks", async () => {
  const kernel = await testKernel({
    config: { policy: { rules: [{ effect: "ask", capability: "resource.write" }] } },
  });
  const asks = await kernel.service("asks");
  const events = await asks.watch();
  const results = Promise.all(["yes", "no"].map((path) => kernel.call("write", { path, content: "" })));
  let left = 2;
  for await (const { type, ask } of events) {
    if (type !== "asked") continue;
    await asks.answer(ask.id, `${ask.title} ${ask.detail}`.includes("workspace/yes"));
    if (--left === 0) break;
  }
  await results;
  expect(fs.readdirSync(kernel.workspace)).toEqual(["yes"]);
});

test("an origin decides the workspace and the rights of a call", async () => {
  const workspace = tempFolder();
  const kernel = await testKernel();
  const origin = {
    principals: [{ kind: "user", id: "ada", role: "member" }],
    mounts: { workspace },
    trace: "t-1",
  };
  await (await kernel.service("tools", { origin })).call("write", { path: "a", content: "" });
  expect([fs.readdirSync(workspace), fs.readdirSync(kernel.workspace)]).toEqual([["a"], []]);
  expect((await (await kernel.service("audit")).entries({ trace: "t-1" })).at(-1)).toMatchObject({
    resource: "workspace/a",
    principals: ["user:ada"],
  });
  await expect((await kernel.service("plugins", { origin })).disable("files")).rejects.toMatchObject({
    code: "CAPABILITY_DENIED",
  });
  await expect((await kernel.service("tools", { origin: { principals: [] } })).list()).rejects.toMatchObject({
    code: "INVALID_INPUT",
  });
});

test.each(["a signal", "closing"])("%s cancels a call", async (how) => {
  const controller = new AbortController();
  const execute = () => new Promise(() => (how === "closing" ? kernel.close() : controller.abort()));
  const kernel = await kernelWith({
    plugins: [definePlugin({ id: "p", contributes: { tools: [{ name: "run", execute }] } })],
  });
  const tools = await kernel.service("tools", { signal: controller.signal });
  await expect(tools.call("p_run")).rejects.toMatchObject({ code: "CANCELLED" });
});

test("a stream lasts beyond its call when a signal was given", async () => {
  async function* body() {
    yield "piece";
  }
  const kernel = await kernelWith({
    plugins: [definePlugin({ id: "p", provides: { p: () => ({ get: async () => ({ body: body() }) }) } })],
  });
  const response = await (await kernel.service("p", { signal: new AbortController().signal })).get();
  expect(await response.body[Symbol.asyncIterator]().next()).toMatchObject({ value: "piece" });
});

test("a listener knows that it has been stopped by the time a closing kernel fails its calls", async () => {
  const seen = [];
  const listener = {
    id: "listener",
    serve(ctx) {
      const call = ctx.service("audit").follow();
      void call.then(async (lines) => {
        await lines[Symbol.asyncIterator]()
          .next()
          .catch(() => {});
        seen.push(ctx.signal.aborted);
      });
      return call.then(() => []);
    },
    manifest: { capabilities: ["service.use:audit", "kernel.inspect"] },
  };
  const kernel = await createKernel({ builtins: [], plugins: [listener] });
  await (await kernel.service("plugins")).serve();
  await kernel.close();
  expect(seen).toEqual([true]);
});

test("a service that was left out names its built-in", async () => {
  const kernel = await createKernel({ builtins: ["tools"] });
  await expect(kernel.service("store")).rejects.toMatchObject({ hint: "Add db to builtins." });
  await kernel.close();
});
