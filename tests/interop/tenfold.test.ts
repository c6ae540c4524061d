// The terminal, and the optional plugins that take a user's text and files, at ten times the usual size.
// The rest is in ../tenfold.test.ts.
import fs from "node:fs";
import { strFromU8, unzipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { keysIn, prose, TIMES } from "../sizes.ts";
import { loopbackServer, modelServer, runKernel, tempFolder, testKernel, writeFiles } from "../support.ts";
import { contentOf, shown } from "../working.ts";
import { terminalIn } from "./tmux.ts";
import { fromDebian } from "./toolchains.ts";

const keys = (usual) => Array.from({ length: usual * TIMES }, (_, i) => `key${i}`);

async function kernelWith(id, files = {}) {
  const kernel = await testKernel({ files });
  const env = { ...process.env, KERNEL_HOME: kernel.home };
  const { code, stderr } = await runKernel(["plugin", "install", id, "--yes"], { home: kernel.home, env });
  expect(code, stderr).toBe(0);
  await (await kernel.service("plugins")).refresh();
  return kernel;
}

describe.runIf(process.env.FULL_SIZE)("at ten times the usual size", () => {
  test("a report and a table become documents that lose nothing", async () => {
    const [paragraphs, rows] = [keys(40), keys(50)];
    const kernel = await kernelWith("documents", {
      "report.md": paragraphs.map((key) => `**${key}** ${"Some words of a report. ".repeat(8)}\n\n`).join(""),
      "table.md": `|Item|Price|Note|\n|-|-|-|\n${rows.map((key, i) => `|${key}|${i}|Some words|\n`).join("")}`,
    });
    const extract = await kernel.service("extract");
    const readers = {
      pdf: (bytes) => extract.text({ bytes }),
      docx: (bytes) => strFromU8(unzipSync(bytes)["word/document.xml"]),
      xlsx: (bytes) => strFromU8(unzipSync(bytes)["xl/sharedStrings.xml"]),
    };
    for (const [path, formats, wanted] of [
      ["report.md", ["pdf", "docx", "html"], paragraphs],
      ["table.md", ["pdf", "docx", "html", "xlsx", "csv"], rows],
    ])
      for (const format of formats) {
        const file = (await kernel.text("documents_create", { format, path })).replace("Made ", "");
        const text = await (readers[format] ?? String)(fs.readFileSync(file));
        expect(keysIn(text), `${path} as ${format}`).toEqual(wanted);
      }
  });

  test("the virtual shell goes through every line of a file, and every file of a folder", async () => {
    const [lines, names] = [keys(1000), keys(30)];
    const kernel = await kernelWith("virtual-shell", {
      "lines.txt": `${lines.toReversed().join("\n")}\n`,
      ...Object.fromEntries(names.map((key) => [`folder/${key}`, `${key}\n`])),
    });
    const command =
      "sed s/key// lines.txt | sort -n | awk '{ print \"key\" $1 }' > a; grep -rh key folder > b";
    await kernel.text("virtual-shell_bash", { command });
    expect(keysIn(contentOf(kernel, "a"))).toEqual(lines);
    expect(keysIn(contentOf(kernel, "b")).sort()).toEqual(names.sort());
  });

  test("the browser gives all the links of a long page, once its many scripts have run", async () => {
    const [links, scripts] = [keys(200), keys(10)];
    const { url, host } = await loopbackServer((request, response) => {
      if (request.url !== "/") return response.end("document.title = Number(document.title) + 1");
      const tags = [
        ...scripts.map((key) => `<script src="/${key}"></script>`),
        ...links.map((key) => `<p><a href="/">${key}</a> Some words</p>`),
      ];
      response.writeHead(200, { "content-type": "text/html" }).end(tags.join(""));
    });
    await fromDebian("chromium", "/usr/bin/chromium");
    const kernel = await kernelWith("browser");
    await shown(kernel, "plugin", "grant", "browser", `network.fetch:${host}`);
    let text = await kernel.text("browser_navigate", { url });
    expect(text).toContain(`Page: ${scripts.length}\n`);
    const parts = Number(/\[Part 1 of (\d+)/.exec(text)[1]);
    for (let part = 2; part <= parts; part++) text += await kernel.text("browser_snapshot", { part });
    expect(keysIn(text)).toEqual(links);
  });

  test("all that is pasted into the terminal reaches the model", async () => {
    const [home, cwd, pasted, asked] = [tempFolder(), tempFolder(), prose(200 * TIMES), []];
    const { url } = await modelServer((messages) => asked.push(messages.at(-1)) && { content: "Got it all" });
    const providers = { p: { baseUrl: url, contextWindow: 10_000_000 } };
    writeFiles(home, { "config.yaml": { agent: { model: "p/m" }, models: { providers } } });
    writeFiles(cwd, { pasted });
    const { tmux, press, sees, enter } = await terminalIn(cwd, { KERNEL_HOME: home });
    await enter("kernel", "p/m");
    tmux("load-buffer", "pasted", ";", "paste-buffer", "-p");
    await sees("[paste #1");
    press("Enter");
    await sees("Got it all");
    expect(asked[0].content).toContain(pasted);
  });
});
