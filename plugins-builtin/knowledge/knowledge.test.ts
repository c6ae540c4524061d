import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { docxOf, pdfOf } from "../../tests/documents.ts";
import { loopbackServer, runKernel, tempFolder, testKernel, writeFiles } from "../../tests/support.ts";
import { jsonFrom, person } from "../../tests/working.ts";
import { piecesOf } from "./passages.ts";

const FILES = {
  "docs/é notes.MD": "\ufeff# House\r\n\r\n## Heating\r\nThe boiler is serviced\r\nin May.\r\n",
  "docs/manual.pdf": pdfOf("Cover", "Descale the kettle"),
  "docs/letter.docx": docxOf("Lease", "Rent is due monthly"),
  "docs/page.html": "<title>Garden</title><script>evil()</script><p>Prune the roses",
  "docs/wide.txt": Buffer.from("\ufeffWater the ferns", "utf16le"),
  "docs/broken.pdf": pdfOf("x").subarray(0, 40),
  "docs/.ssh/notes.txt": "boiler secret",
  "docs/photo.png": "not a document",
};

test("each kind of document is found and cited, one that is damaged stops no other, and only changes are indexed again", async () => {
  const kernel = await testKernel({ files: FILES });
  const { stdout, stderr, code } = await runKernel(["knowledge", "add", "docs"], {
    home: kernel.home,
    cwd: kernel.workspace,
  });
  expect([stdout, code]).toEqual(["✗ 5 added, 1 failed\n", 0]);
  expect(stderr).toMatch(/broken.pdf: That cannot be read as a PDF.*\[6\/6\] added/s);

  const search = (query) => kernel.text("knowledge", { action: "search", query });
  expect(await search("When is the boiler serviced?")).toBe(
    "[1] docs/é notes.MD:4-5 (House › Heating)\n  The boiler is serviced\n  in May.",
  );
  const cited = {
    kettle: "manual.pdf, page 2",
    rent: "letter.docx (Lease)",
    roses: "page.html (Garden)",
    ferns: "wide.txt:1",
  };
  for (const [word, citation] of Object.entries(cited))
    expect(await search(word)).toContain(`[1] docs/${citation}\n`);

  writeFiles(kernel.workspace, {
    "docs/é notes.MD": "The boiler is new",
    "docs/page.html": FILES["docs/page.html"],
  });
  for (const name of ["broken.pdf", "manual.pdf"]) fs.rmSync(path.join(kernel.workspace, "docs", name));
  expect(await jsonFrom(kernel, "knowledge", "refresh")).toMatchObject({
    added: 0,
    updated: 1,
    unchanged: 3,
    removed: 1,
    failed: 0,
  });
  expect([await search("serviced"), await search("kettle")]).toEqual(Array(2).fill("[Nothing was found]"));
  expect(await jsonFrom(kernel, "knowledge", "remove", "./docs/")).toEqual({ removed: 4 });
  expect([await search("boiler"), await jsonFrom(kernel, "knowledge", "list")]).toEqual([
    "[Nothing was found]",
    [],
  ]);
});

test("the tool adds only what read could open, a page stays untrusted, and no other user finds any of it", async () => {
  const outside = tempFolder();
  writeFiles(outside, { "diary.md": "Dear diary" });
  const site = await loopbackServer((_, response) => response.end("High tide at six"));
  const kernel = await testKernel({ files: { ".env": "KEY=1", "a.md": "Low tide" } });
  for (const source of [outside, ".env", site.url])
    await expect(kernel.text("knowledge", { action: "add", source })).rejects.toThrow("CAPABILITY_DENIED");
  expect(await kernel.text("knowledge", { action: "add", source: "a.md" })).toMatch(/^1 added/);
  expect((await kernel.call("knowledge", { action: "search", query: "tide" })).labels).toEqual(["private"]);

  expect(await jsonFrom(kernel, "knowledge", "add", outside, site.url)).toMatchObject({ added: 2 });
  expect((await kernel.call("knowledge", { action: "search", query: "tide" })).labels).toContain("untrusted");
  const theirs = await kernel.service("tools", { origin: { principals: [person("ada")] } });
  expect((await theirs.call("knowledge", { action: "search", query: "tide diary" })).content[0].text).toBe(
    "[Nothing was found]",
  );
});

test("the graph is walked in both directions, a step at a time, and ends in a circle", async () => {
  const kernel = await testKernel();
  const graph = (action, input) => kernel.text("graph", { action, ...input });
  const relations = [
    "Ada knows Bob",
    "bob runs Mill",
    "Cy visits Mill",
    "Cy knows Dee",
    "ADA Knows bob",
    "Dee knows Cy",
  ].map((each) => each.split(" "));
  await graph("add", { relations: relations.map(([from, relation, to]) => ({ from, relation, to })) });
  expect(await graph("walk", { entity: "ada" })).toBe("Ada —knows→ Bob\nbob —runs→ Mill");
  expect((await graph("walk", { entity: "Mill", depth: 4 })).split("\n")).toHaveLength(5);
  expect(await graph("remove", { entity: "Bob" })).toBe("Removed 2.");
  expect(await graph("walk", { entity: "Ada" })).toMatch(/^\[No relations/);
});

test("cutting a document into passages loses no word, and none is long", () => {
  const line = fc.oneof(
    fc.constantFrom("", "```", "| --- |", "[Page 2]"),
    fc.nat(3000).map((length) => "word. 字".repeat(length / 7)),
    fc.constant("### Title"),
  );
  const keepsAll = fc.property(fc.array(line, { maxLength: 12 }), (lines) => {
    const pieces = piecesOf(lines.join("\n"));
    const count = (text) => text.split("字").length;
    expect([
      count(pieces.map(({ text }) => text).join()),
      pieces.filter(({ text }) => text.length > 950),
    ]).toEqual([count(lines.join()), []]);
  });
  fc.assert(keepsAll, { seed: 7, numRuns: 300 });
});
