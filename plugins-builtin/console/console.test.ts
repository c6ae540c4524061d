import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { watchIntervals } from "../../tests/deadlines.ts";
import { eventsIn, servingKernel } from "../../tests/serving.ts";
import { hasJail, modelServer, runKernel, writeFiles } from "../../tests/support.ts";
import { fieldsOf, objectOf, textOf, valueOfText } from "./web/ui/fields.ts";

const NO_TOKEN = { authorization: "" };

test("a link signs the owner in once, however many try it at the same time", async () => {
  const { api, send } = await servingKernel();
  const code = new URL((await api("/api/v1/console", {}))[1].link).hash.replace("#code=", "");
  const signIn = (code) =>
    send("/console/sign-in", { method: "POST", headers: NO_TOKEN, body: JSON.stringify({ code }) });
  const replies = await Promise.all([code, code, code, "guess"].map(signIn));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 403, 403, 403]);
  const { token } = await replies.find(({ ok }) => ok).json();
  expect((await api("/api/v1/token/list", undefined, token))[1]).toMatchObject([{ role: "owner" }]);
  expect(await runKernel(["console"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("kernel serve"),
  });
});

test("the console's files take no token and allow no other script, and a stranger cannot open a route so", async () => {
  const index = `export default { contributes: { routes: [{ path: "/x", isPublic: true, handle: () => "secret" }] } };`;
  const { send, api } = await servingKernel({ plugins: { sly: { "index.js": index } } });
  const page = await send("/", { headers: NO_TOKEN });
  expect(page.headers.get("content-security-policy")).toContain("default-src 'none'; script-src 'self';");
  expect((await send(/src="([^"]+)"/.exec(await page.text())[1], { headers: NO_TOKEN })).status).toBe(200);
  expect((await api("/console/constructor"))[0]).toBe(404);
  expect((await send("/api/plugins/sly/x", { headers: NO_TOKEN })).status).toBe(401);
  expect(await (await send("/api/plugins/sly/x")).text()).toBe("secret");
});

test("the desk saves over no change that it has not seen, stays in the workspace, and reports changes", async () => {
  const { api, send, kernel } = await servingKernel({ files: { "a.txt": "one", "b.txt": "" } });
  const version = (await send("/api/v1/desk/file?path=a.txt")).headers.get("x-version");
  const save = async (query) =>
    (await send(`/api/v1/desk/file?${new URLSearchParams(query)}`, { method: "PUT", body: "mine" })).status;
  const changes = eventsIn(await send("/api/v1/desk/changes", { method: "POST", body: '{"folders": [""]}' }));
  await changes.next();
  writeFiles(kernel.workspace, { "a.txt": "theirs" });
  expect((await changes.next()).value.data).toBe("");
  await changes.return();
  expect([await save({ path: "a.txt", version }), await save({ path: "a.txt", version: "absent" })]).toEqual([
    409, 409,
  ]);
  expect(await save({ path: "../out.txt" })).toBe(403);
  expect((await api("/api/v1/desk/move", { path: "b.txt", to: "a.txt" }))[0]).toBe(409);
  expect(fs.readFileSync(path.join(kernel.workspace, "a.txt"), "utf8")).toBe("theirs");
});

test("the desk and the chat take files of 25 MB, and the desk lists 2,000 entries and watches 100 folders", async () => {
  const most = 25 * 1024 * 1024;
  const many = Object.fromEntries(Array.from({ length: 2001 }, (_, i) => [`many/${i}`, ""]));
  const { api, send, kernel } = await servingKernel({ files: many });
  const status = async (route, method, bytes) => {
    const response = await send(`/api/v1/${route}`, { method, body: bytes && Buffer.alloc(bytes) });
    await response.arrayBuffer();
    return response.status;
  };
  for (const [route, method] of [
    ["desk/file?path=large", "PUT"],
    ["console/staged?name=large", "POST"],
  ])
    expect([await status(route, method, most), await status(route, method, most + 1)]).toEqual([200, 413]);
  expect(await status("desk/file?path=large")).toBe(200);
  fs.appendFileSync(path.join(kernel.workspace, "large"), "x");
  expect((await api("/api/v1/desk/file?path=large"))[1].error.message).toBe("large is over 25 MB");

  const [, { items, hasMore }] = await api("/api/v1/desk/list?path=many");
  expect([items.length, hasMore]).toEqual([2000, true]);
  const [, { error }] = await api("/api/v1/desk/changes", { folders: Array(101).fill("") });
  expect(error.message).toMatch(/folders.*100/);
});

test("a page calls the tools of its own plugin and no other", async () => {
  const tool = { "tools/run.js": "export const execute = (_, ctx) => ctx.pluginId;" };
  const index = `export default { contributes: { pages: [{ name: "main", title: "Main", folder: "pages" }] } };`;
  const { api } = await servingKernel({
    plugins: { mine: { ...tool, "index.js": index, "pages/main.html": "<p>Hi" }, other: tool },
  });
  const call = (tool) => api("/api/v1/console/pages/mine:main/call", { tool });
  expect(await api("/api/v1/console/pages/mine:main")).toEqual([200, "<p>Hi"]);
  expect((await call("run"))[1].content[0].text).toBe("mine");
  for (const name of ["other_run", "read"]) expect((await call(name))[0]).toBe(404);
});

test("a run that is sent again with its id runs once, and its exact request can be read until its session is deleted", async () => {
  const { url, requests } = await modelServer(() => ({ content: "Hello" }));
  const { api } = await servingKernel({
    config: { agent: { model: "p/m" }, models: { providers: { p: { baseUrl: url } } } },
  });
  const wish = { id: "my-own-id", prompt: "Hi there", session: "s", wait: true };
  const replies = await Promise.all([api("/api/v1/runs", wish), api("/api/v1/runs", wish)]);
  expect(replies.map(([, { outcome }]) => outcome.text)).toEqual(["Hello", "Hello"]);
  expect(requests.filter(({ method }) => method === "POST")).toHaveLength(1);
  const sent = async () => (await api("/api/v1/model/requests?turn=my-own-id"))[1];
  expect(await sent()).toMatchObject([{ model: "p/m", body: expect.stringContaining("Hi there") }]);
  await api("/api/v1/session/delete", { name: "s" });
  expect(await sent()).toEqual([]);
});

test("the exact requests of the latest 30 turns are kept, and no more", async () => {
  const { url } = await modelServer(() => ({ content: "Hello" }));
  const { api } = await servingKernel({
    config: { agent: { model: "p/m" }, models: { providers: { p: { baseUrl: url } } } },
  });
  for (let n = 0; n <= 30; n++)
    await api("/api/v1/runs", { id: `my-turn-${n}`, prompt: "Hi", session: "s", wait: true });
  const kept = async (n) => (await api(`/api/v1/model/requests?turn=my-turn-${n}`))[1].length;
  expect(await Promise.all([0, 1, 30].map(kept))).toEqual([0, 1, 1]);
});

test.skipIf(!hasJail)(
  "the terminal obeys the shell's policy, and runs nothing in a folder that is gone",
  async () => {
    const { send, kernel } = await servingKernel({
      config: { policy: { rules: [{ effect: "deny", capability: "shell.run:touch *" }] } },
    });
    const run = (command, folder?) =>
      send("/api/v1/shell/terminal", { method: "POST", body: JSON.stringify({ command, folder }) });
    expect((await run("touch a")).status).toBe(403);
    expect(await (await run("echo $((6 * 7))", "gone")).text()).toMatch(
      /nothing was run(?!.*42).*"exitCode":1/s,
    );
    expect(await (await run(`test -t 0 && cat '${kernel.home}/plugins.yaml'`)).text()).toContain(
      "No such file",
    );
  },
);

test.skipIf(!hasJail)("a command in the terminal is stopped after an hour", async () => {
  const deadlines = watchIntervals();
  const { send } = await servingKernel();
  const body = JSON.stringify({ command: "sleep 1000" });
  const shown = send("/api/v1/shell/terminal", { method: "POST", body }).then((response) => response.text());
  await deadlines.pass(3_600_000);
  expect(await shown).toMatch(/"type":"exit".*timeout/);
});

test("a form's texts give back the values that they were made from, whatever the schema", () => {
  const properties = {
    on: { type: "boolean" },
    level: { enum: [1, "1"] },
    hosts: { type: "array", items: { type: "string" } },
    inner: { properties: { size: { type: "integer" }, free: true } },
    odd: { properties: 5, description: {} },
  };
  const values = [false, "1", ["a", "b c"], 0, { x: [null] }, "text"];
  const entries = fieldsOf({ properties }).map((field, i) => [
    field.path,
    valueOfText(field, textOf(field, values[i])),
  ]);
  expect(objectOf(entries)).toEqual({
    on: false,
    level: "1",
    hosts: ["a", "b c"],
    inner: { size: 0, free: { x: [null] } },
    odd: "text",
  });
});
