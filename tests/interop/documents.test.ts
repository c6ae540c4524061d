import fs from "node:fs";
import { strFromU8, unzipSync } from "fflate";
import { expect, test } from "vitest";
import { runKernel, testKernel } from "../support.ts";
import { fromDebian } from "./toolchains.ts";

const FONT = "/usr/share/fonts/truetype/wqy/wqy-microhei.ttc";
const REPORT = `# Café report

**Bold**, *italic*, \`a < b\`, a [link](https://example.org/a), Привет, 你好.

<script>alert(1)</script> ![chart](https://example.org/c.png) [local](other.md)

3. three
   - nested

\`\`\`
run();
\`\`\`

## Sales

| Item | Price |
|---|--:|
| =1+1 | 1.50 |
| #N/A | \\_x0041\\_ |
`;

test("documents installs by name, and its files read back as they were written", async () => {
  await fromDebian("fonts-wqy-microhei", FONT);
  const kernel = await testKernel({
    config: { documents: { fonts: [FONT] } },
    files: { "my café.md": `\ufeff${REPORT.replaceAll("\n", "\r\n")}` },
  });
  const { code, stderr } = await runKernel(["plugin", "install", "documents", "--yes"], {
    home: kernel.home,
    env: { ...process.env, KERNEL_HOME: kernel.home },
  });
  expect(code, stderr).toBe(0);
  await (await kernel.service("plugins")).refresh();
  const made = async (format, source: object = { path: "my café.md" }) =>
    (await kernel.text("documents_create", { format, ...source })).replace("Made ", "");
  const readBack = async (format) => kernel.text("read", { path: await made(format), plain: true });
  const partsOf = async (format) => {
    const parts = unzipSync(fs.readFileSync(await made(format)));
    return (name) => strFromU8(parts[name]);
  };

  await expect(made("html", { markdown: "a", name: "a".repeat(201) })).rejects.toThrow("200 characters");
  const pdf = (await readBack("pdf")).replace(/\s+/g, " ");
  for (const text of [
    "Café report",
    "a < b",
    "Привет",
    "你好",
    "<script>alert(1)</script> [chart]",
    "three",
    "3.",
    "run();",
    "=1+1 1.50",
  ])
    expect(pdf).toContain(text);

  const docx = await readBack("docx");
  for (const text of [
    "# Café report",
    "**Bold**",
    "[link](https://example.org/a)",
    "你好",
    "alert(1)",
    "run();",
  ])
    expect(docx).toContain(text);
  expect(docx).toMatch(/\d\. +three\s+[-*] +nested.*=1\+1.*1\.50/s);

  const html = fs.readFileSync(await made("html"), "utf8");
  expect(html).toBe(fs.readFileSync(await made("html", { markdown: REPORT }), "utf8"));
  expect(html).toContain('<a href="https://example.org/c.png" rel="noreferrer">[chart]</a> local');
  expect(html).not.toMatch(/<script|<img/);

  const xlsx = await partsOf("xlsx");
  expect(xlsx("xl/workbook.xml")).toContain('name="Sales"');
  expect(xlsx("xl/sharedStrings.xml")).toMatch(/<t>=1\+1<\/t>.*_x005F_x0041_/);
  expect(xlsx("xl/worksheets/sheet1.xml")).toMatch(/<c r="B2" s="\d+"><v>1.5<\/v>.*#N\/A/);
  expect(xlsx("xl/worksheets/sheet1.xml")).not.toMatch(/<f[ >]|t="e"/);

  const csv = await made("csv");
  expect(csv).toMatch(/my café\.csv$/);
  expect(fs.readFileSync(csv, "utf8")).toBe("\ufeffItem,Price\r\n'=1+1,1.50\r\n#N/A,_x0041_\r\n");

  for (const [source, reason] of [
    [{ markdown: "नम" }, /these characters: न म.*kernel config set documents.fonts/s],
    [{ markdown: "שלום עולם" }, "right to left"],
    [{ markdown: `${"> ".repeat(200)}deep` }, "nested too deeply"],
    [{ markdown: " " }, "is empty"],
    [{ markdown: "a", path: "my café.md" }, "not both"],
    [{ path: "missing.md" }, "missing.md"],
  ] as const)
    await expect(made("pdf", source)).rejects.toThrow(reason);

  const row = (cells, text = "a") => `${`|${text}`.repeat(cells)}|\n`;
  const table = (columns, rows) => row(columns) + row(columns, "-") + row(columns).repeat(rows - 1);
  const list = (depth) => Array.from({ length: depth }, (_, i) => `${"  ".repeat(i)}- a`).join("\n");
  for (const [format, fitting, past, reason] of [
    ["csv", table(10, 2000), table(3, 6667), "over 20,000 cells"],
    ["html", list(9), list(10), "nested too deeply"],
    ["pdf", table(12, 2), table(13, 2), "12 columns"],
    ["xlsx", ...[32_767, 32_768].map((n) => table(1, 1) + row(1, "a".repeat(n))), "32,767 characters"],
  ]) {
    await made(format, { markdown: fitting });
    await expect(made(format, { markdown: past })).rejects.toThrow(reason);
  }
});
