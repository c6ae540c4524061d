// Chromium on the console of a real `kernel serve`, with a scripted model. With SCREENSHOTS=FOLDER, each look is saved.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { json } from "node:stream/consumers";
import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { delta, events } from "../model-server.ts";
import { newHome, startServe } from "../serving.ts";
import { loopbackServer, writeFiles } from "../support.ts";
import { freePort } from "./packages.ts";
import { fromDebian } from "./toolchains.ts";

const AXE = fs.readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
const SIZES = { desktop: { width: 1280, height: 800 }, phone: { width: 390, height: 780 } };

export const CHROMIUM = "/usr/bin/chromium";
export const installChromium = () => fromDebian("chromium", CHROMIUM);

/**
 * For a prompt of `script`, gives its steps in order: a text, or a tool's name and input. Waits for `release` after
 * "hold", and otherwise repeats the prompt.
 */
export async function scriptedModel(script = {}) {
  const model = { bodies: [], release: () => {} };
  const { url } = await loopbackServer(async (request, response) => {
    if (request.method === "GET")
      return response.end(JSON.stringify({ data: [{ id: "m" }, { id: "other" }] }));
    const { messages } = model.bodies[model.bodies.push(await json(request)) - 1];
    const start = messages.findLastIndex(({ role }) => role === "user");
    const { content } = messages[start];
    const prompt = (content[0]?.text ?? content).split("\n")[0];
    const step = script[prompt]?.[messages.slice(start).filter(({ role }) => role === "tool").length];
    const call = {
      index: 0,
      id: `c${model.bodies.length}`,
      function: { name: step?.[0], arguments: JSON.stringify(step?.[1]) },
    };
    response.write(
      events(delta(Array.isArray(step) ? { tool_calls: [call] } : { content: step ?? `You said ${prompt}` })),
    );
    if (prompt.startsWith("hold")) {
      await new Promise((resolve) => Object.assign(model, { release: resolve }));
      response.write(events(delta({ content: ", and that is all." })));
    }
    response.end(events({ ...delta({}, "stop"), usage: { prompt_tokens: 2400, completion_tokens: 120 } }));
  });
  const models = { m: { contextWindow: 100_000, price: { input: 3, output: 15 } }, other: {} };
  const config = { agent: { model: "local/m" }, models: { providers: { local: { baseUrl: url, models } } } };
  return Object.assign(model, { url, config });
}

/** Serves a home on a port that a restart keeps, and opens the link that the server prints. */
export async function openConsole({
  config = {},
  files = {},
  before = async (_home) => {},
  variables = {},
  flags = [],
} = {}) {
  const home = newHome();
  writeFiles(home, { "config.yaml": { http: { port: await freePort() }, ...config }, ...files });
  await Promise.all([installChromium(), before(home)]);
  const [server, browser] = await Promise.all([
    startServe(home, { PATH: process.env.PATH, ...variables }),
    chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", ...flags] }),
  ]);
  const page = await (
    await browser.newContext({ locale: "en-GB", viewport: SIZES.desktop, reducedMotion: "reduce" })
  ).newPage();
  const errors = [];
  page.setDefaultTimeout(process.env.CI ? 60_000 : 20_000);
  page.on("pageerror", ({ message }) => errors.push(message));
  page.on(
    "console",
    (message) => message.type() === "error" && errors.push(`${message.text()} ${message.location().url}`),
  );
  const save = (name) =>
    process.env.SCREENSHOTS && page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}.png`) });
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") await save(`failed ${task.name.slice(0, 20)}`);
    await browser.close();
  });
  const link = /Console: (\S+)/.exec(server.output())[1];
  await page.goto(link);

  const dialog = page.getByRole("dialog").last();
  const press = (name, within = page) => within.getByRole("button", { name, exact: true }).last().click();
  const sees = (text, within = page) => within.getByText(text).first().waitFor();

  /** What is on the screen has no serious accessibility finding, fits a phone, and has logged no error. */
  async function look(name) {
    await page.locator(".waiting").first().waitFor({ state: "detached" });
    if (!(await page.evaluate("!!window.axe"))) await page.evaluate(AXE);
    const views = [
      ["phone", "dark"],
      ...(process.env.SCREENSHOTS
        ? [
            ["phone", "light"],
            ["desktop", "dark"],
          ]
        : []),
      ["desktop", "light"],
    ];
    for (const [size, colorScheme] of views) {
      await page.setViewportSize(SIZES[size]);
      await page.emulateMedia({ colorScheme });
      await save(`${name} ${size} ${colorScheme}`);
      if ((size === "phone") !== (colorScheme === "dark")) continue;
      const { violations } = await page.evaluate(
        "axe.run({ resultTypes: ['violations'], iframes: false, preload: false })",
      );
      const serious = violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .flatMap(({ id, nodes }) =>
          nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 150)} ${failureSummary}`),
        );
      expect.soft(serious, `${name}, ${size}`).toEqual([]);
      expect.soft(await page.evaluate("document.documentElement.scrollWidth"), name).toBe(SIZES[size].width);
    }
    expect.soft(errors.splice(0), name).toEqual([]);
  }

  return {
    page,
    server,
    home,
    link,
    errors,
    dialog,
    press,
    sees,
    look,
    go: (name) =>
      page.getByRole("navigation", { name: "Menu" }).getByRole("link", { name, exact: true }).click(),
    /** Fills in the form that a button opens. */
    async submit(button, fields, verb = "Add") {
      await press(button);
      for (const [label, value] of Object.entries(fields))
        await dialog.getByLabel(label, { exact: true }).fill(value);
      await dialog.getByRole("button", { name: verb, exact: true }).click();
    },
    async say(text) {
      await page.getByLabel("Message", { exact: true }).fill(text);
      await page.keyboard.press("Enter");
    },
    /** Drags files or a folder of this machine onto the page, as the system would. */
    async drop(...files) {
      const session = await page.context().newCDPSession(page);
      const data = { items: [], files, dragOperationsMask: 1 };
      for (const type of ["dragEnter", "dragOver", "drop"])
        await session.send("Input.dispatchDragEvent", { type, x: 800, y: 400, data });
    },
  };
}
