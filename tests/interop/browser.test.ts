import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { createKernel } from "agent-kernel";
import { textOf } from "agent-kernel/sdk";
import { describe, expect, onTestFinished, test } from "vitest";
import { loopbackServer, runKernel, tempFolder, writeFiles } from "../support.ts";
import { ownerOf } from "../working.ts";
import { fromDebian } from "./toolchains.ts";

const form = (elsewhere) => `<title>Order</title>
  <img src="${elsewhere}/picture"><img src="/away"><iframe src="${elsewhere}/frame"></iframe>
  <script>
    fetch("${elsewhere}/fetch", { method: "POST", body: "x" });
    new WebSocket("${elsewhere.replace("http", "ws")}/socket");
    new Worker(URL.createObjectURL(new Blob(['fetch("${elsewhere}/worker")'])));
  </script>
  <form method="post" action="/order" onsubmit="return confirm('Sure?')">
    <label>Name <input name="name"></label>
    <label>Size <select name="size"><option>Small<option value="l">Large</select></label>
    <label><input type="checkbox" name="gift"> Gift</label>
    <button>Send</button>
  </form>`;

async function shop(elsewhere) {
  const orders = [];
  const server = await loopbackServer(async (request, response) => {
    const { url, headers } = request;
    const page = (html) => response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(html);
    if (url === "/") return page(form(elsewhere));
    if (url === "/away") return response.writeHead(302, { location: `${elsewhere}/redirected` }).end();
    if (url === "/receipt.txt")
      return response.writeHead(200, { "content-type": "text/plain" }).end(`Paid: ${headers.cookie}`);
    if (url === "/thanks")
      return page(`<p>Cookies: ${headers.cookie ?? "none"}</p><a href="/receipt.txt">Receipt</a>
        <a href="/thanks" target="_blank">Again</a>`);
    if (url !== "/order") return response.writeHead(404).end();
    orders.push(Object.fromEntries(new URLSearchParams(await text(request))));
    const cookies = ["order=7; Expires=Fri, 01 Jan 2100 00:00:00 GMT", "who=ada; HttpOnly"];
    response.writeHead(303, { location: "/thanks", "set-cookie": cookies }).end();
  });
  return { ...server, orders };
}

const refOf = (snapshot, element) => new RegExp(`${element}.*?\\[ref=(\\w+)\\]`).exec(snapshot)[1];

const member = (id) => ({ principals: [{ kind: "user", id, role: "member" }], labels: ["session:a"] });

/** A kernel with the plugin, installed by name, and let reach this site. */
async function installed(site, config = {}) {
  await fromDebian("chromium", "/usr/bin/chromium");
  const home = tempFolder();
  writeFiles(home, { "config.yaml": config });
  for (const args of [
    ["install", "browser", "--yes"],
    ["grant", "browser", `network.fetch:${site.host}`],
  ]) {
    const env = { ...process.env, KERNEL_HOME: home };
    const { code, stderr } = await runKernel(["plugin", ...args], { home, env });
    expect(code, stderr).toBe(0);
  }
  const kernel = await createKernel({ home, workspace: tempFolder() });
  onTestFinished(() => kernel.close());
  const call = async (tool, input = {}, origin = { labels: ["session:a"] }) =>
    (await kernel.service("tools", { origin })).call(`browser_${tool}`, input);
  const say = async (...args) => textOf(await call(...args));
  return { kernel, call, say, folders: () => fs.readdirSync(path.join(home, "data", "browser")) };
}

test("installed by name, it completes a form in real Chromium, and reaches only what its caller may", async () => {
  const other = await loopbackServer((_, response) => response.end());
  let connections = 0;
  other.server.on("connection", () => connections++);
  const site = await shop(other.url);
  const rules = [
    { effect: "allow", capability: `network.fetch:${site.host}`, user: "bo" },
    { effect: "ask", capability: `network.fetch:${site.host}`, label: "wary" },
  ];
  const { kernel, call, say, folders } = await installed(site, {
    policy: { rules },
    browser: { maxBrowsers: 2 },
  });

  const opened = await call("navigate", { url: site.url });
  const page = textOf(opened);
  expect(page).toContain("Page: Order");
  expect(page).toContain(`refused network.fetch:${other.host}`);
  expect(opened.labels).toEqual(["untrusted"]);
  await say("type", { ref: refOf(page, 'textbox "Name"'), text: "Zoë & <Ada>" });
  await say("select", { ref: refOf(page, 'combobox "Size"'), options: ["Large"] });
  await say("click", { ref: refOf(page, 'checkbox "Gift"') });
  expect(await say("press", { key: "Enter" })).toContain('was dismissed: "Sure?"');
  const thanks = await say("click", { ref: refOf(page, 'button "Send"'), confirm: true });
  expect(site.orders).toEqual([{ name: "Zoë & <Ada>", size: "l", gift: "on" }]);
  expect(thanks).toContain(`URL: ${site.url}/thanks`);
  expect(thanks).toContain("Cookies: order=7; who=ada");
  expect(await say("click", { ref: "e999" })).toContain("no element e999");

  const png = Buffer.from((await call("screenshot")).content[1].data, "base64");
  expect([png.toString("latin1", 1, 4), png.readUInt32BE(16)]).toEqual(["PNG", 1280]);
  const saved = await call("download", { ref: refOf(thanks, 'link "Receipt"') });
  const [{ label, filePath }] = saved.details.files;
  expect([label, fs.readFileSync(filePath, "utf8")]).toEqual(["receipt.txt", "Paid: order=7; who=ada"]);
  expect(await say("download", { url: `${site.url}/missing` })).toContain("answered 404");
  expect(await say("click", { ref: refOf(textOf(saved), 'link "Again"') })).toContain("newest of 2 tabs");
  expect(await say("back")).not.toContain("tabs");

  expect(await call("navigate", { url: `${site.url}/away` })).toMatchObject({
    details: { error: { code: "CAPABILITY_DENIED", message: expect.stringContaining(other.host) } },
  });
  expect(connections, "by a picture, frame, script, worker, socket or redirect").toBe(0);

  // The same browser, in a call whose origin has a label that the earlier ones had not.
  const asked = await ownerOf(kernel, [false]);
  const count = site.requests.length;
  const wary = { labels: ["session:a", "wary"] };
  expect(await say("navigate", { url: `${site.url}/thanks` }, wary)).toContain("said no");
  expect([asked[0].detail, site.requests.length]).toEqual([expect.stringContaining(site.host), count]);

  expect(await say("snapshot", {}, { labels: ["session:b"] })).toContain("No page is open");
  expect(await say("navigate", { url: `${site.url}/thanks` }, member("bo"))).toContain("Cookies: none");
  expect(await say("navigate", { url: site.url }, member("cy"))).toContain("All browsers are in use");

  expect([await say("close", {}, member("bo")), folders().length]).toEqual(["Closed", 1]);
  const config = await kernel.service("config");
  await config.set(["browser", "idleSeconds"], 0.05);
  expect(await say("navigate", { url: `${site.url}/thanks` })).toContain("Cookies:");
  await expect.poll(folders).toEqual([]);
  expect(await say("snapshot")).toContain("No page is open");

  await config.set(["browser", "program"], "/usr/bin/no-such-browser");
  expect(await say("navigate", { url: site.url })).toContain("sudo apt install chromium");
});

describe.runIf(process.env.FULL_SIZE)("at its limits", () => {
  const MOST = 32 * 2 ** 20;
  const serving = (html) =>
    loopbackServer(({ url }, response) =>
      response.writeHead(200, { "content-type": "text/html" }).end(html(url)),
    );

  test("a download of 32 MB is whole, and one byte more is refused, from a server or from a script", async () => {
    const bytes = randomBytes(MOST + 1);
    const site = await loopbackServer(({ url }, response) => {
      if (url !== "/") return response.end(bytes.subarray(0, Number(url.slice(1))));
      response.writeHead(200, { "content-type": "text/html" }).end(`<script>
        function save(size) {
          const href = URL.createObjectURL(new Blob([new Uint8Array(size)]));
          Object.assign(document.createElement("a"), { href, download: size + ".bin" }).click();
        }</script>
        <button onclick="save(${MOST})">Most</button><button onclick="save(${MOST + 1})">More</button>
        <button onclick="save(1); save(${MOST + 1}); save(2)">Three</button>`);
    });
    const { call, say } = await installed(site);
    const contentOf = ({ details }) => fs.readFileSync(details.files[0].filePath);
    const refusal = { code: "LIMIT_EXCEEDED", message: expect.stringContaining("32 MB") };
    const page = await say("navigate", { url: site.url });
    const button = (name) => ({ ref: refOf(page, `button "${name}"`) });

    expect((await call("download", { url: `${site.url}/${MOST + 1}` })).details.error).toMatchObject(refusal);
    const served = contentOf(await call("download", { url: `${site.url}/${MOST}` }));
    expect(served.equals(bytes.subarray(0, MOST))).toBe(true);
    expect((await call("download", button("More"))).details.error).toMatchObject(refusal);
    expect(contentOf(await call("download", button("Most"))).equals(Buffer.alloc(MOST))).toBe(true);

    const three = await call("download", button("Three"));
    expect(three.details.files.map(({ label }) => label).sort()).toEqual(["1.bin", "2.bin"]);
    expect(textOf(three)).toMatch(new RegExp(`${MOST + 1}.bin was not downloaded.*32 MB`));
  });

  test("a fifth browser takes the place of its user's least recently used, and never of another's", async () => {
    const site = await serving((url) => `<title>${url}</title>`);
    const rules = [{ effect: "allow", capability: `network.fetch:${site.host}`, user: "bo" }];
    const { say, folders } = await installed(site, { policy: { rules } });
    const session = (n) => ({ labels: [`session:${n}`] });
    for (const n of [1, 2, 3, 4]) await say("navigate", { url: `${site.url}/${n}` }, session(n));
    expect(await say("navigate", { url: site.url }, member("bo"))).toContain("All browsers are in use (4)");
    expect(await say("snapshot", {}, session(1))).toContain("Page: /1");

    await say("navigate", { url: `${site.url}/5` }, session(5));
    expect(await say("snapshot", {}, session(2))).toContain("No page is open");
    for (const n of [1, 3, 4, 5]) expect(await say("snapshot", {}, session(n))).toContain(`Page: /${n}`);
    expect(folders()).toHaveLength(4);
  });

  test("a ninth tab closes the oldest", async () => {
    const site = await serving(
      (url) => `<title>${url}</title><a href="/${Number(url.slice(1)) + 1}" target="_blank">Next</a>`,
    );
    const { say } = await installed(site);
    let page = await say("navigate", { url: `${site.url}/1` });
    for (let n = 2; n <= 9; n++) {
      page = await say("click", { ref: refOf(page, 'link "Next"') });
      expect(page).toMatch(new RegExp(`^Page: /${n}\\n.*\\nThis is the newest of ${Math.min(n, 8)} tabs`));
    }
    for (let n = 8; n >= 2; n--) expect(await say("back")).toContain(`Page: /${n}\n`);
    expect(await say("back")).toContain("Page: /2\n");
  });

  test("an action is given up after 15 s and a request after 60 s, and the page still works", async () => {
    const site = await loopbackServer(({ url }, response) => {
      if (url === "/silent") return;
      response.writeHead(200, { "content-type": "text/html" });
      if (url === "/unfinished") return response.write("<p>It begins");
      response.end(
        `<button disabled>Never</button><button onclick="document.title = 'Clicked'">Now</button>`,
      );
    });
    const { call, say } = await installed(site);
    const sessions = ["a", "b", "c"].map((name) => ({ labels: [`session:${name}`] }));
    const pages = [];
    for (const session of sessions) pages.push(await say("navigate", { url: site.url }, session));
    const late = [
      ["click", { ref: refOf(pages[0], 'button "Never"') }, /15000ms.*not enabled/],
      ["navigate", { url: `${site.url}/silent` }, /60 s/],
      ["navigate", { url: `${site.url}/unfinished` }, /60 s/],
    ];
    await Promise.all(
      late.map(async ([tool, input, words], i) => {
        expect((await call(tool, input, sessions[i])).details.error).toMatchObject({
          code: "DEADLINE_EXCEEDED",
          message: expect.stringMatching(words),
        });
        const ref = refOf(pages[i], 'button "Now"');
        expect(await say("click", { ref }, sessions[i])).toContain("Page: Clicked");
      }),
    );
  });
});
