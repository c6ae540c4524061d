import { Worker } from "node:worker_threads";
import { expect, onTestFinished, test, vi } from "vitest";
import { watchDeadlines } from "../../tests/deadlines.ts";
import { testKernel } from "../../tests/support.ts";

const times = (length, make) => Array.from({ length }, (_, i) => make(i));
const row = (tag, ...cells) => `<tr>${cells.map((cell) => `<${tag}>${cell}</${tag}>`).join("")}</tr>`;
const line = (...cells) => `| ${cells.join(" | ")} |`;

async function start() {
  const extract = await (await testKernel({ builtins: ["extract"] })).service("extract");
  return (html, more?) => extract.text({ bytes: Buffer.from(html), contentType: "text/html", ...more });
}

test.each([
  ["5,000 rows", "tbody", 5000, 2],
  ["5,000 columns", "tbody", 1, 5000],
  ["1,000 heading rows", "thead", 1000, 2],
])("a table of %s comes whole", async (_, section, height, width) => {
  const [head, ...body] = times(height + 1, (y) => times(width, (x) => `${y}x${x}`));
  const rows = row("th", ...head) + body.map((cells) => row("td", ...cells)).join("");
  const text = await (await start())(`<table><${section}>${rows}</${section}></table>`);
  expect(text.split("\n")).toEqual([head, head.map(() => "---"), ...body].map((cells) => line(...cells)));
});

test("a list is numbered from its start, and one within it from 1", async () => {
  const text = await (await start())(
    '<ol start="7"> <li>a</li> <li>b<ol><li>c</li></ol></li> <li>d</li> </ol>',
  );
  expect(text).toBe("7.  a\n8.  b\n    1.  c\n9.  d");
});

test("the latest document is parsed once, until it changes or has not been asked for in 30 s", async () => {
  const parse = await start();
  const deadlines = watchDeadlines();
  const parses = vi.spyOn(Worker.prototype, "postMessage");
  onTestFinished(() => parses.mockRestore());
  const [html, url] = ['<a href="b">One</a>', "https://example.org/"];
  for (let i = 0; i < 3; i++) expect(await parse(html, { url })).toBe(`[One](${url}b)`);
  expect(parses).toHaveBeenCalledTimes(1);
  await deadlines.pass(30_000);
  await parse(html, { url });
  expect(parses).toHaveBeenCalledTimes(2);

  expect(await parse(html.replace("One", "Two"), { url })).toBe(`[Two](${url}b)`);
  expect(await parse(html, { url })).toBe(`[One](${url}b)`);
  expect(await parse(html, { url: `${url}a/` })).toBe(`[One](${url}a/b)`);
  expect(await parse(html, { url: `${url}a/`, contentType: "text/plain" })).toBe(html);
});
