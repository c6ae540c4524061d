import fs from "node:fs";
import path from "node:path";
import { createKernel } from "agent-kernel";
import { expect, test } from "vitest";
import { zip } from "../archives.ts";
import { parts, user } from "../model-server.ts";
import { moduleOf } from "../modules.ts";
import { shelve, writeIndex } from "../registries.ts";
import { startServe } from "../serving.ts";
import { loopbackServer, tempFolder, writeFiles } from "../support.ts";
import { openConsole, scriptedModel } from "./chromium.ts";

const PLACES =
  "Chat,Plugins,Desk,Tasks,Memory,Knowledge,Skills,Agents,Schedule,Workflows,Chat apps,Usage,Audit,Logs,Settings";

const WEATHER = {
  "manifest.json": JSON.stringify({
    id: "weather",
    version: "1.0.0",
    description: "Keeps a note of the forecast for a city",
    capabilities: ["resource.write:workspace/weather/**", "contribute:pages"],
    config: {
      type: "object",
      properties: { units: { description: "Of temperatures", enum: ["C", "F"], default: "C" } },
    },
  }),
  "index.js": `export default { contributes: { pages: [{ name: "today", title: "Today's weather", folder: "pages" }] } };`,
  "tools/forecast.js": `
    export const description = "Give tomorrow's forecast for a city";
    export const parameters = { type: "object", required: ["city"], properties: { city: { type: "string" } } };
    export async function execute({ city }, ctx) {
      const text = city + ": 19 °" + ctx.config.get("units") + ", dry until evening";
      ctx.log.info("Looked up " + city);
      await ctx.resources.write("weather/" + city + ".txt", text);
      await ctx.resources.read("diary.txt").catch(() => {});
      return text;
    }`,
  "pages/today.html": `<h1>Today</h1><p id="said"></p><p id="reach"></p><script>
    kernel.call("forecast", { city: "Porto" }).then((text) => { said.textContent = text; });
    const tries = [() => parent.localStorage.token, () => localStorage.token, () => kernel.call("../read", {})];
    Promise.allSettled(tries.map(async (it) => it())).then((all) => { reach.textContent = all.map((it) => it.status).join(); });
  </script>`,
};

const WORKFLOW = `
description: Sums up the plans
steps:
  - { id: text, tool: read, input: { path: plans/lisbon.md, plain: true } }
  - id: urgent
    if: "{{ steps.text }}"
    contains: tram
    then:
      - { id: both, parallel: [{ id: summary, prompt: Sum it up }, { id: title, prompt: Give it a title }] }
  - { id: keep, approval: "Keep this?" }
`;

test("a new home: signing in, every page while it is empty, setting up a model, and signing out", async () => {
  const { url } = await scriptedModel();
  const { page, server, link, errors, dialog, go, look, press, sees } = await openConsole({
    variables: { OLLAMA_HOST: (await loopbackServer((_, response) => response.writeHead(404).end())).url },
  });
  await sees("The agent needs a model");
  expect(page.url()).not.toContain("code=");
  for (const place of PLACES.split(",")) {
    await go(place);
    await expect.poll(() => page.title()).toContain(place);
    await look(`empty ${place}`);
  }
  const session = await page.context().newCDPSession(page);
  const { installabilityErrors } = await session.send("Page.getInstallabilityErrors");
  expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);

  await go("Chat");
  await press("Set up a model");
  await dialog.waitFor();
  await look("set-up");
  await dialog.getByRole("button", { name: /^A server of my own/ }).click();
  await dialog.getByLabel("Your answer").fill(url);
  await page.keyboard.press("Enter");
  await sees("Enter if it needs none");
  await page.keyboard.press("Enter");
  await dialog.getByRole("button", { name: "m", exact: true }).click();
  await sees("did not call the tool", dialog);
  await press("Save it all the same");
  await sees("Enter for no cap");
  await page.keyboard.press("Enter");
  await sees("What can I do for you?");

  await go("Settings");
  await press("Sign out");
  await sees("Each link works once");
  await look("sign-in");
  await page.goto(link);
  await sees("This link has been used");
  expect(errors.splice(0)).toEqual([expect.stringContaining("403")]);
  await page.getByLabel("Or paste a link").fill((await server.kernel("console")).trim());
  await page.keyboard.press("Enter");
  await go("Settings");
  await page.getByLabel("Language").selectOption("zh");
  await page.getByRole("heading", { name: "设置" }).waitFor();
  await look("chinese");
});

test("plugins: dropping, consent, a chat that uses one, its settings, record and page, and the marketplace", async () => {
  const model = await scriptedModel({
    "Do I need an umbrella in Lisbon tomorrow?": [
      ["weather_forecast", { city: "Lisbon" }],
      "Not during the day. **Lisbon will be 19 °C and dry until evening**, so take one only if you will be out late.\n\nThe forecast is saved in `weather/Lisbon.txt`.",
    ],
  });
  const [shelf, downloads] = [tempFolder(), tempFolder()];
  const first = shelve(shelf, "recipes@1.0.0", { description: "Skills for the kitchen" });
  writeIndex(shelf, [first]);
  writeFiles(path.join(downloads, "weather"), WEATHER);
  fs.writeFileSync(
    path.join(downloads, "words.zip"),
    zip({ "words/tools/count.js": "export const execute = () => '3 words';" }),
  );
  const tools = [{ name: "ping", description: "Answers", inputSchema: { type: "object" } }];
  fs.writeFileSync(
    path.join(downloads, "pinger.wasm"),
    moduleOf((text) => ({ describe: `(call $output ${text({ tools })})`, call: "" })),
  );
  const { page, errors, dialog, drop, go, look, press, say, sees } = await openConsole({
    config: { ...model.config, market: { registries: { mine: { location: shelf } } } },
  });

  await go("Plugins");
  await sees("Drop a plugin here");
  await drop(path.join(downloads, "weather"));
  await sees("resource.write:workspace/weather/**", dialog);
  await look("consent");
  await press("Yes");
  await sees("What it may do");
  await look("plugin");

  await go("Chat");
  await say("Do I need an umbrella in Lisbon tomorrow?");
  await sees("Not during the day.");
  await page.locator("summary", { hasText: "weather_forecast" }).click();
  await sees("Lisbon: 19 °C, dry until evening");
  await press("Inspect this turn");
  await sees("weather/Lisbon.txt", page.getByRole("complementary"));
  await look("chat");
  await press("Request");
  await expect
    .poll(async () => JSON.parse(await page.locator("aside pre").textContent()))
    .toEqual(model.bodies[0]);

  await go("Plugins");
  await page.getByRole("link", { name: /^weather/ }).click();
  await press("Settings");
  await page.getByLabel("units").selectOption("F");
  await press("Save");
  await sees("Saved");
  await look("plugin settings");
  await press("Try a tool");
  await page.getByLabel("city").fill("Oslo");
  await press("Run");
  await sees("Oslo: 19 °F");
  await look("plugin trial");
  await press("Activity");
  await sees("weather/Oslo.txt");
  await sees("diary.txt", page.getByRole("region", { name: "Refused" }));
  await look("plugin activity");
  await press("Logs");
  await sees("Looked up Oslo");

  await go("Today's weather");
  await sees("Porto: 19 °F", page.frameLocator("iframe"));
  await sees("rejected,rejected,rejected", page.frameLocator("iframe"));
  expect(errors.splice(0)).toEqual([expect.stringContaining("404")]);
  await look("plugin page");
  const refusals = await page.frames()[1].evaluate(() => {
    const call = () => globalThis.kernel.call("forecast", { city: "Faro" });
    return Promise.all(Array.from({ length: 150 }, () => call().then(() => "", String)));
  });
  expect(refusals.slice(0, 100).join("")).toBe("");
  expect(refusals.join()).toContain("100 calls are waiting already");

  await go("Plugins");
  await sees("Drop a plugin here");
  for (const name of ["words.zip", "pinger.wasm"]) {
    await drop(path.join(downloads, name));
    await page.getByRole("heading", { name: name.split(".")[0] }).waitFor();
  }
  await press("Disable");
  await press("Enable");
  await press("Marketplace");
  await page.getByRole("link", { name: /^recipes/ }).click();
  await sees("What it will ask for");
  await press("Install");
  await sees("Installed recipes 1.0.0");
  writeIndex(shelf, [first, shelve(shelf, "recipes@1.1.0")], { serial: 2 });
  await press("Update");
  await sees("Installed recipes 1.1.0");
  await press("Roll back");
  await sees("Installed recipes 1.0.0");
  await look("marketplace");
});

test("chat: hostile text, an approval, attachments, stopping, a restart, forks, search and 10,000 messages", async () => {
  const elsewhere = await loopbackServer((_, response) => response.end());
  const model = await scriptedModel({
    markup: [
      `<img src=x onerror="document.title='taken'"> ![logo](${elsewhere.url}/a.png) [link](javascript:alert(1))\n\n| a | b |\n| - | - |\n| 1 | 2 |\n\n\`\`\`js\nconst a = "one";\n\`\`\``,
    ],
    keys: [["read", { path: ".env" }], "I have read it."],
  });
  async function before(home) {
    const kernel = await createKernel({ home });
    const sessions = await kernel.service("sessions");
    const { id } = await sessions.open({ name: "long" });
    const pair = (_, i) => [
      { ...user(`Question ${i}`), turn: `t${i}` },
      { role: "assistant", content: parts(`Answer **${i}**\n\n- one\n- two`) },
    ];
    const lock = await sessions.lock(id);
    for (const all = Array.from({ length: 5000 }, pair).flat(); all.length > 0; )
      await sessions.append(lock, all.splice(0, 1000));
    await sessions.unlock(lock);
    await kernel.close();
  }
  const { page, server, home, errors, dialog, drop, look, press, say, sees } = await openConsole({
    config: model.config,
    files: { "workspace/.env": "COLOUR=teal" },
    before,
  });
  const transcript = page.getByRole("region", { name: "Conversation" });
  const idle = () => page.getByPlaceholder("Say what you need").waitFor();

  await say("markup");
  await sees("<img src=x", transcript);
  await idle();
  expect([await transcript.locator("img, a[href^=javascript]").count(), elsewhere.requests]).toEqual([0, []]);
  await say("keys");
  await sees("Yes, this once");
  expect(JSON.stringify(model.bodies)).not.toContain("teal");
  await look("approval");
  await press("Yes, this once");
  await sees("I have read it.");
  await idle();

  await press("local/m");
  await dialog.getByRole("button", { name: "local/other" }).click();
  await dialog.waitFor({ state: "detached" });
  const attachment = path.join(tempFolder(), "résumé 1.txt");
  fs.writeFileSync(attachment, "Hello");
  await drop(...Array(21).fill(attachment));
  await sees("A message takes 20 files");
  await drop(attachment);
  await page.getByRole("button", { name: "Remove résumé 1.txt" }).waitFor();
  await say("hold on");
  await sees("You said hold on");
  expect(model.bodies.at(-1).model).toBe("other");
  expect(
    fs.readFileSync(/\[Attached: (.*)\]/.exec(model.bodies.at(-1).messages.at(-1).content)[1], "utf8"),
  ).toBe("Hello");
  await press("Stop");
  await sees("Interrupted.");
  const [download] = await Promise.all([page.waitForEvent("download"), press("résumé 1.txt")]);
  expect(fs.readFileSync(await download.path(), "utf8")).toBe("Hello");

  await say("hold through a crash");
  await sees("You said hold through a crash");
  await page.getByLabel("Message", { exact: true }).fill("A draft");
  const calls = model.bodies.length;
  server.child.kill("SIGKILL");
  await sees("Trying again");
  await startServe(home);
  await expect.poll(() => model.bodies.length, { timeout: 60_000 }).toBe(calls + 1);
  await page.reload();
  await sees("You said hold through a crash");
  model.release();
  await sees("You said hold through a crash, and that is all.");
  await idle();
  expect(await page.getByLabel("Message", { exact: true }).inputValue()).toBe("A draft");
  expect(await transcript.getByText("hold through a crash", { exact: true }).count()).toBe(1);
  expect(errors.splice(0).filter((text) => !text.includes("net::ERR_"))).toEqual([]);

  await press("Fork from here");
  await page.getByRole("img", { name: "A fork" }).waitFor();
  await page.getByLabel("Search all chats").fill("Question 1234");
  await page
    .getByRole("link", { name: /Question.*1234/ })
    .first()
    .click();
  await sees("Question 1234", transcript);
  await press("To the latest");
  await sees("Question 4999", transcript);
  expect(await transcript.locator(".said").count()).toBeLessThan(100);
  await page.mouse.move(800, 400);
  await page.mouse.wheel(0, -3000);
  await page.getByRole("button", { name: "To the latest" }).waitFor();
  await look("long chat");
});

test("the desk, and the main action of each other page", async () => {
  const model = await scriptedModel();
  const { page, server, home, dialog, go, look, press, sees, submit } = await openConsole({
    config: { ...model.config, budget: { dailyUsd: 5 } },
    files: {
      "workspace/plans/lisbon.md": "\ufeff# Lisbon\r\n\r\nTake tram 28.\r\n",
      "workspace/large.log": "a".repeat(4 * 1024 * 1024 + 1),
      "workflows/digest.yaml": WORKFLOW,
    },
  });
  const inWorkspace = (name) =>
    fs.readFileSync(path.join(home, "workspace", name), { encoding: "utf8", flag: "a+" });

  await go("Desk");
  await page.getByRole("link", { name: "large.log" }).click();
  await sees("UTF-8 text of up to 4 MB");
  await press("plans");
  await page.getByRole("link", { name: "lisbon.md" }).click();
  await page.getByLabel("plans/lisbon.md").click();
  await page.keyboard.press("Control+End");
  await page.keyboard.type("Book early.\n");
  await page.keyboard.press("Control+s");
  await expect
    .poll(() => inWorkspace("plans/lisbon.md"))
    .toBe("\ufeff# Lisbon\r\n\r\nTake tram 28.\r\nBook early.\r\n");
  await press("Terminal");
  await page
    .getByLabel("Command")
    .fill('echo Name?; read name; echo "Hello $name" | tee "plans/50% #1?.txt"');
  await page.keyboard.press("Enter");
  await page.locator(".xterm-rows > div", { hasText: /^Name\?/ }).waitFor();
  await page.keyboard.type("Ada\n");
  await page.getByRole("link", { name: "50% #1?.txt" }).click();
  await sees("Hello Ada", page.locator(".editor"));
  await look("desk");
  await page.getByRole("link", { name: "Notes" }).click();
  await page.getByLabel("NOTES.md").pressSequentially("Buy milk");
  await sees("Saved as you type");
  expect(inWorkspace("NOTES.md")).toBe("Buy milk");

  await go("Tasks");
  for (const Title of ["Book the flights", "Renew the passport"]) await submit("New task", { Title });
  await page
    .getByRole("listitem")
    .filter({ hasText: "Book the flights" })
    .dragTo(page.getByRole("region", { name: "Doing" }));
  await sees("Book the flights", page.getByRole("region", { name: "Doing" }));
  await look("tasks");

  await go("Memory");
  await submit("New fact", { Text: "Prefers window seats" });
  await sees("Prefers window seats", page.getByRole("listitem"));
  await look("memory");

  await go("Knowledge");
  await submit("Add sources", { Sources: "plans" });
  await sees("2 documents");
  await page.getByRole("searchbox").fill("tram");
  await sees("Take tram 28.");
  await look("knowledge");

  await server.send("/api/v1/tools/skill_draft", server.token, {
    name: "rota",
    description: "Plans the rota",
    instructions: "Start with leave.",
  });
  await go("Skills");
  await sees("Waiting for you");
  await look("skills");
  await press("Approve");
  await page.getByText("Waiting for you").waitFor({ state: "detached" });
  expect(await server.send("/api/v1/skill/list")).toContain("rota");

  await go("Agents");
  await submit("New agent", { Name: "cook" });
  await sees("cook", page.getByRole("listitem"));
  await look("agents");

  await go("Schedule");
  await submit("New job", { Name: "briefing", Prompt: "What is on today?", "Cron expression": "0 8 * * *" });
  await press("Try now");
  await sees(/You said/);
  await press("Pause");
  await sees("Paused");
  await look("schedule");

  await go("Workflows");
  await press("Run");
  await dialog
    .or(page.getByRole("button", { name: "Approve" }))
    .first()
    .waitFor();
  await look("workflows");
  await press("Approve");
  await sees("Done", page.getByRole("region", { name: "digest" }));

  await go("Chat apps");
  await submit("Pair someone", { User: "ada" }, "Make a code");
  await sees("Whoever does is taken for ada");
  await look("pairing");
  await page.keyboard.press("Escape");

  await go("Usage");
  await sees("local/m", page.getByRole("table"));
  await look("usage");
  await go("Audit");
  await page.getByLabel("Plugin", { exact: true }).selectOption("console");
  await sees("NOTES.md");
  await look("audit");
  await go("Logs");
  await page.getByRole("searchbox").waitFor();
  writeFiles(home, { "plugins/broken/tools/x.js": "export const execute = (" });
  await sees("broken", page.getByRole("table"));
  await look("logs");

  await go("Settings");
  await page.getByRole("button", { name: /^Strict/ }).click();
  await expect.poll(() => fs.readFileSync(path.join(home, "config.yaml"), "utf8")).toContain("strict");
  await press("Config");
  await look("config");
  await press("Tokens");
  await submit("New token", { Name: "phone" });
  await sees("akt_", dialog);
  await look("tokens");
});
