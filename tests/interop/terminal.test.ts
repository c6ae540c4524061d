import fs from "node:fs";
import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { loopbackServer, runKernel, tempFolder, writeFiles } from "../support.ts";
import { terminalIn } from "./tmux.ts";

const MARKDOWN = "# Plan\n\n你好 \x1b]2;taken\x07 **bold**\n\n```js\nconst a = 1;\n```";

/** Calls the tool that the prompt names, waits for `release` if it says "hold", and otherwise says `MARKDOWN`. */
async function setUp(config = {}, variables = {}) {
  const model = { bodies: [], release: () => {} };
  const { url } = await loopbackServer(async (request, response) => {
    if (request.method === "GET")
      return response.end(JSON.stringify({ data: [{ id: "m" }, { id: "other" }] }));
    const { role, content } = model.bodies[model.bodies.push(await json(request)) - 1].messages.at(-1);
    const send = (delta, more = {}) =>
      response.write(
        `data: ${JSON.stringify({ choices: [{ delta, finish_reason: more.usage && "stop" }], ...more })}\n\n`,
      );
    const [, name, input] = /^call (\S+) (.*)/.exec(content) ?? [];
    if (role === "tool") send({ content: "That is done." });
    else if (name)
      send({
        tool_calls: [{ index: 0, id: `c${model.bodies.length}`, function: { name, arguments: input } }],
      });
    else if (content.startsWith("hold")) {
      send({ content: `The start of ${content}` });
      await new Promise((resolve) => Object.assign(model, { release: resolve }));
    } else send({ content: MARKDOWN });
    send({}, { usage: { prompt_tokens: 9000, completion_tokens: 1000 } });
    response.end();
  });
  const [home, cwd] = [tempFolder(), tempFolder()];
  const models = { m: { contextWindow: 100_000, price: { input: 100, output: 100 } } };
  if (config)
    writeFiles(home, {
      "config.yaml": {
        agent: { model: "p/m" },
        models: { providers: { p: { baseUrl: url, models } } },
        ...config,
      },
    });
  writeFiles(cwd, { ".env": "COLOUR=teal", "my 文件.txt": "a\nb\nc\nd\ne\nf\nlast line\n" });
  return { home, cwd, url, model, ...(await terminalIn(cwd, { KERNEL_HOME: home, ...variables })) };
}

test("a conversation: Markdown, an approval, a diff, steering, an interrupt, and going on later", async () => {
  const { cwd, model, tmux, screen, press, type, sees, enter, idle } = await setUp();
  await enter("kernel", "p/m");
  await enter("Hello", "p/m · 10K/100K (10%) · $1.00");
  expect(screen()).toContain("你好 \\x1b]2;taken\\x07 bold");
  expect(tmux("display", "-p", "#{pane_title}")).not.toContain("taken");
  await sees("\x1b[35mconst", "-e");

  await enter("/plugin disable asks", "Disabled asks");
  await enter("/plugin enable asks", "Enabled asks");
  await enter('call read {"path":".env"}', /workspace\/\.env.*Allow this\?\n→ No/s);
  expect(JSON.stringify(model.bodies)).not.toContain("teal");
  press("Down", "Enter");
  await sees(/● read \.env\n.*COLOUR=teal/);
  await idle();

  await enter('call read {"path":"my 文件.txt"}', "… 4 more");
  expect(screen()).not.toContain("last line");
  press("C-o");
  await sees("last line");
  await idle();
  await enter(
    'call edit {"path":"my 文件.txt","edits":[{"oldText":"b","newText":"B"}]}',
    "● edit my 文件.txt\n  - b\n  + B",
  );
  await idle();
  await enter("/undo", "Took back");
  expect(fs.readFileSync(`${cwd}/my 文件.txt`, "utf8")).toContain("a\nb\n");

  await enter("hold one", "The start of hold one");
  await enter("hold two", "↳ hold two");
  model.release();
  await sees("The start of hold two");
  await enter("not taken", "↳ not taken");
  await enter("/new", "↳ /new");
  press("C-c");
  await sees(/Interrupted\.\n\n─+\nnot taken\n\/new/);
  press("C-c");

  type("@文");
  await sees("→ my 文件.txt");
  press("Tab");
  await sees('@"my 文件.txt"');
  // tmux tells the program of a size a little later, and until it has drawn again the old wide rule is still there.
  tmux("resize-window", "-x", "5");
  await sees(/^start\nof$/m);
  for (const width of ["31", "100"]) tmux("resize-window", "-x", width);
  await sees(/^─{100}$/m);
  press("C-c", "C-d");
  await sees(/To go on: kernel chat --session \S+\s+\$/);
  await enter("clear; kernel chat --continue", "The start of hold two");
});

test("slash commands pick a model, a session and a skin, and run plugins' commands", async () => {
  const { home, cwd, model, press, type, sees, enter, idle } = await setUp();
  writeFiles(home, {
    "skins/Ember Glow.YAML": '\ufeffaccent: "Red"\r\n\r\n',
    "skins/bad.yaml": "accent: #ff0000\n",
    "plugins/look/manifest.yaml": { description: "A skin and a command" },
    "plugins/look/skins/sea.yaml": "accent: blue",
    "plugins/look/index.js": `export default { contributes: {
      skins: [{ name: "sea", folder: "skins" }],
      commands: [{ path: ["around"], description: "Sees the sea", run: () => "Only \\x1b[2J water" }] } }`,
  });
  await runKernel(["plugin", "enable", "look", "--yes"], { home });
  await enter("kernel", "p/m");
  await enter("/undo", "Nothing has been said");
  await enter("/model", "→ p/m");
  press("Down", "Enter");
  await sees("This session has p/other");
  for (const prompt of ["First", "Second"]) {
    await enter(prompt, `› ${prompt}\n\nPlan`);
    await idle();
  }
  expect(model.bodies.map((body) => body.model)).toEqual(["other", "other"]);
  await enter("/export all.md", "Saved as all.md");
  expect(fs.readFileSync(`${cwd}/all.md`, "utf8")).toContain("Second");
  await enter("/new", /^p\/m +\? for help/m);
  await enter("/sessions", "→ First");
  press("Enter");
  await sees(/^p\/other · /m);

  type("/loo");
  await sees(/→ look around +Sees the sea/);
  press("Enter");
  await sees("Only \\x1b[2J water");
  await enter("/task add Paint", "Task 1");
  await enter("/tasks", /To do \(1\) +Doing \(0\).*\n1 Paint/);
  await enter("/taks", "Did you mean task");
  await enter("/skin bad", "has no colour for accent");
  await enter("/skin look:sea", "✓ look:sea");
  await sees("\x1b[34m› ", "-e");
  await enter("/skin ember glow", "✓ ember glow");
  await enter("/quit", /To go on.*\s+\$/);
  await enter("clear; kernel", "p/m");
  await sees("\x1b[31magent-kernel", "-e");
});

test("the first run leads through set-up with the key hidden, in Chinese, and SIGTERM leaves the terminal as it was", async () => {
  const { url, tmux, screen, press, type, sees, enter } = await setUp(null, { LC_ALL: "zh_CN.UTF-8" });
  await enter("kernel", /需要先配置模型.*Where is your model/s);
  await enter("my own", "The server's address");
  await enter(url, "The API key");
  type("sk-hidden");
  await sees("> •••••••••");
  expect(screen("-S", "-")).not.toContain("sk-hidden");
  press("Enter");
  await sees("Which model?");

  const shell = tmux("display", "-p", "#{pane_pid}").trim();
  process.kill(
    Number(fs.readFileSync(`/proc/${shell}/task/${shell}/children`, "utf8").split(" ")[0]) || Number.NaN,
  );
  await sees(/^\$$/m);
  await enter("echo code $?", "code 143");
  expect(tmux("display", "-p", "#{cursor_flag}")).toBe("1\n");
});
