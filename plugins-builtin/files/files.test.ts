import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { docxOf, pdfOf } from "../../tests/documents.ts";
import { tempFolder, testKernel } from "../../tests/support.ts";
import { contentOf, saying } from "../../tests/working.ts";

const bare = (text) => text.replace(/(?<=^[ +>]*\d+)#\w{3}(?=\|)/gm, "");

/** A file, and the anchors that `read` gives for its lines, from index 1. */
async function anchoredFile(content) {
  const kernel = await testKernel({ files: { f: content } });
  const at = ["", ...(await kernel.text("read", { path: "f" })).match(/^\d+#\w{3}/gm)];
  return {
    kernel,
    at,
    edit: (...edits) => kernel.text("edit", { path: "f", edits }),
    now: () => contentOf(kernel, "f"),
  };
}

async function afterEdit(content, ...edits) {
  const kernel = await testKernel({ files: { f: content } });
  const result = await kernel.call("edit", {
    path: "f",
    edits: edits.map(([oldText, newText]) => ({ oldText, newText })),
  });
  return { result, bytes: fs.readFileSync(path.join(kernel.workspace, "f")) };
}

test("writes, reads and lists, in the workspace and in a mount", async () => {
  const notes = tempFolder();
  const kernel = await testKernel({ config: { mounts: { notes } } });
  await kernel.text("write", { path: "a b/é.txt", content: "one\ntwo\nthree\n" });
  await kernel.text("write", { path: "notes:n.md", content: "note" });

  expect(bare(await kernel.text("read", { path: "a b/é.txt" }))).toBe("1|one\n2|two\n3|three\n");
  expect(bare(await kernel.text("read", { path: "a b/é.txt", offset: 2, limit: 1 }))).toBe(
    "2|two\n[Lines 2-2. There are more: go on with offset 3]",
  );
  await expect(kernel.text("read", { path: "a b/é.txt", offset: 4 })).rejects.toThrow("only 3 lines");
  expect(await kernel.text("read", { path: "." })).toBe("a b/");
  expect(await kernel.text("list", { path: "notes:" })).toBe("n.md  4 B");
  expect(bare(await kernel.text("read", { path: path.join(notes, "n.md") }))).toBe("1|note\n");
  await expect(kernel.text("read", { path: "missing" })).rejects.toThrow("missing does not exist");
});

test("F1: an edit keeps the byte order mark and the line ends, by text or by anchor", async () => {
  const [before, after] = ["\ufeffa\r\nb\r\n", "\ufeffa\r\nc\r\n"];
  expect((await afterEdit(before, ["a\nb", "a\nc"])).bytes.toString()).toBe(after);
  const { at, edit, now } = await anchoredFile(before);
  await edit({ replace: at[2], newText: "c" });
  expect(now()).toBe(after);
});

test("F2: dollar signs in the new text are text", async () => {
  expect((await afterEdit("a X b", ["X", "$& $$ $' $1"])).bytes.toString()).toBe("a $& $$ $' $1 b");
});

test("F3: bytes that are not UTF-8 survive", async () => {
  expect((await afterEdit(Buffer.from("783d310ae90a", "hex"), ["x=1", "x=2"])).bytes.toString("hex")).toBe(
    "783d320ae90a",
  );
});

test.each([
  ["a trailing space is forgotten", "“q”  \nx \ny\n", "x\ny", "is not in the file"],
  ["the text is there twice", "x\nx\n", "x", "has 2 matches"],
  ["the text is empty", "x\nx\n", "", "is empty"],
])("F4, F5: an edit changes nothing when %s", async (_, content, oldText, message) => {
  const { result, bytes } = await afterEdit(content, [oldText, "z"]);
  expect(result.details.error.message).toContain(message);
  expect(bytes.toString()).toBe(content);
});

test("F6: an edit through a link keeps the link and the mode, and a link out of the mounts is refused", async () => {
  const kernel = await testKernel({ files: { "run.sh": "old" } });
  const at = (name) => path.join(kernel.workspace, name);
  const outside = path.join(tempFolder(), "new.txt");
  fs.chmodSync(at("run.sh"), 0o755);
  fs.symlinkSync("run.sh", at("link"));
  fs.symlinkSync(outside, at("out"));

  await kernel.text("edit", { path: "link", edits: [{ oldText: "old", newText: "new" }] });
  expect(fs.readlinkSync(at("link"))).toBe("run.sh");
  expect([fs.readFileSync(at("run.sh"), "utf8"), fs.statSync(at("run.sh")).mode & 0o777]).toEqual([
    "new",
    0o755,
  ]);
  await expect(kernel.text("write", { path: "out", content: "x" })).rejects.toMatchObject({
    code: "CAPABILITY_DENIED",
  });
  expect(fs.existsSync(outside)).toBe(false);
});

test("F7: two edits of one file both land, whether one reply holds them or two callers make them at once", async () => {
  const editsOf = (path) =>
    ["a", "b"].map((oldText) => ({ path, edits: [{ oldText, newText: oldText.toUpperCase() }] }));
  const kernel = await testKernel({
    files: { f: "a\nb\n", g: "a\nb\n" },
    model: [{ toolCalls: editsOf("f").map((input) => ({ name: "edit", input })) }, { text: "Done" }],
  });
  await saying(kernel, "Go");
  await Promise.all(editsOf("g").map((input) => kernel.text("edit", input)));
  expect([contentOf(kernel, "f"), contentOf(kernel, "g")]).toEqual(["A\nB\n", "A\nB\n"]);
});

test("F8: an image is known by its bytes, and a pipe is refused", async () => {
  const kernel = await testKernel({ files: { "x.txt": Buffer.from("89504e470d0a1a0a", "hex") } });
  expect((await kernel.call("read", { path: "x.txt" })).content).toEqual([
    { type: "image", mimeType: "image/png", data: "iVBORw0KGgo=" },
  ]);
  if (process.platform === "win32") return;
  execFileSync("mkfifo", [path.join(kernel.workspace, "pipe")]);
  await expect(kernel.text("read", { path: "pipe" })).rejects.toThrow("not a regular file");
});

test("reads a PDF by the page and a DOCX as Markdown, and says what is wrong with other bytes", async () => {
  const files = {
    "a.pdf": pdfOf("First page", "Second page"),
    "b.bin": docxOf("Plan", "Café &amp; more"),
    "cut.pdf": pdfOf("x").subarray(0, 30),
    "wide.txt": Buffer.from("\ufeffhi", "utf16le"),
  };
  const kernel = await testKernel({ files });
  expect(await kernel.text("read", { path: "a.pdf" })).toBe(
    "[Page 1]\nFirst page\n\n[Page 2]\nSecond page\n",
  );
  expect(await kernel.text("read", { path: "b.bin" })).toBe("# Plan\n\nCafé & more\n");
  await expect(kernel.text("read", { path: "cut.pdf" })).rejects.toThrow("cannot be read as a PDF");
  await expect(kernel.text("read", { path: "wide.txt" })).rejects.toThrow(/UTF-16.*iconv/s);
});

test("a long line is cut, and can be read by itself", async () => {
  const kernel = await testKernel({ files: { f: `${"é".repeat(5000)}end\nnext` } });
  expect(bare(await kernel.text("read", { path: "f" }))).toMatch(/^1\|é{2000}… \[cut\]\n2\|next\n.*limit 1/);
  expect(await kernel.text("read", { path: "f", limit: 1 })).toContain("éend\n");
});

test("a mask that the model was shown is not written over what it hides", async () => {
  const kernel = await testKernel({
    files: { f: "key = hunter2hunter2\n" },
    secrets: { key: "hunter2hunter2" },
  });
  const content = (await kernel.text("read", { path: "f" })).replace(/^.*\|/, "");
  await expect(kernel.text("write", { path: "f", content })).rejects.toThrow("[redacted] stands for");
  expect(contentOf(kernel, "f")).toBe("key = hunter2hunter2\n");

  await kernel.text("write", { path: "g", content: "[redacted token] = hunter2hunter2" });
  await expect(kernel.text("write", { path: "g", content: "[redacted token] = [redacted]" })).rejects.toThrow(
    "[redacted] stands for",
  );
});

describe("an edit by anchors", () => {
  test("replaces, deletes and inserts at once, and its diff has the anchors for the next", async () => {
    const { at, edit, now } = await anchoredFile("a\nb\nc\nd\ne\n");
    const result = await edit(
      { replace: at[2], through: at[3], newText: "B" },
      { before: at[1], newText: "top" },
      { replace: at[4], newText: "" },
      { after: `${at[5]}|e`, newText: "f\ng\n" },
      { oldText: "e", newText: "E" },
    );
    expect(now()).toBe("top\na\nB\nE\nf\ng\n");
    expect(bare(result)).toBe(
      "Made 5 edits in f\n@@ -1,5 +1,6 @@\n+1|top\n 2|a\n-b\n-c\n-d\n-e\n+3|B\n+4|E\n+5|f\n+6|g",
    );
    await edit({ replace: result.split("\n").at(-1), newText: "G" });
    expect(now()).toMatch(/f\nG\n$/);
  });

  test("keeps the byte order mark, the line ends and bytes that are not UTF-8", async () => {
    const { kernel, at, edit } = await anchoredFile(Buffer.from("efbbbf610d0a620d0ae90d0a", "hex"));
    await edit({ replace: at[2], newText: "c" }, { before: at[1], newText: "0\n1" });
    expect(fs.readFileSync(path.join(kernel.workspace, "f"), "hex")).toBe(
      "efbbbf300d0a310d0a610d0a630d0ae90d0a",
    );
  });

  test("is refused when stale, with the lines as they are now", async () => {
    const { at, edit, now } = await anchoredFile("if (a) {\n}\n\nif (b) {\n}\n");
    await edit({ before: at[1], newText: "if (z) {\n}\n\n" });
    const shifted = now();
    // Line 2 is a closing bracket again, but another.
    const refusal = await edit({ replace: at[2], newText: "x" }).catch((error) => error);
    expect([refusal.code, now()]).toEqual(["CONFLICT", shifted]);
    expect(bare(refusal.message)).toMatch(/stale anchor.*seems to be at 5 now.*4\|if \(a\) \{\n +5\|\}/s);
    await expect(edit({ after: "99#abc", newText: "x" })).rejects.toThrow("stale anchor 99#abc");
  });

  test("that is malformed says how to write it", async () => {
    const { at, edit, now } = await anchoredFile("a\nb\n");
    for (const [edits, message] of [
      [[{ newText: "x" }], "Give one of oldText"],
      [[{ before: at[1], after: at[1], newText: "x" }], "says it twice"],
      [[{ replace: "1", newText: "x" }], "as in 12#k3f"],
      [[{ replace: at[2], through: at[1], newText: "x" }], "ends before it starts"],
      [[{ replace: at[1], newText: `${at[1]}|A` }], "without ANCHOR|"],
      [
        [
          { replace: at[1], through: at[2], newText: "x" },
          { oldText: "b", newText: "y" },
        ],
        "overlap",
      ],
    ])
      await expect(edit(...edits)).rejects.toThrow(message);
    expect(now()).toBe("a\nb\n");
  });

  test("does to any file what a splice does to its lines, by the anchors of read and of grep alike", async () => {
    const kernel = await testKernel();
    const line = fc.constantFrom("", " ", "}", "a", "é b", "$&", "\t日本", "x".repeat(2100));
    const file = fc.record({
      lines: fc.array(line, { maxLength: 6 }),
      end: fc.constantFrom("\n", "\r\n"),
      mark: fc.constantFrom("", "\ufeff"),
      isClosed: fc.boolean(),
      index: fc.nat(),
      place: fc.constantFrom("replace", "before", "after"),
    });
    const holds = fc.asyncProperty(file, async ({ lines: some, end, mark, isClosed, index, place }) => {
      const lines = [...some, "and", "last"];
      const join = (all) => mark + all.join(end) + (isClosed ? end : "");
      fs.writeFileSync(path.join(kernel.workspace, "f"), join(lines));
      const anchorsOf = async (tool) =>
        (await kernel.text(tool, { path: "f", pattern: "^" })).match(/^\d+#\w{3}/gm);
      const anchors = await anchorsOf("read");
      expect(await anchorsOf("grep")).toEqual(anchors);
      const i = index % lines.length;
      await kernel.text("edit", { path: "f", edits: [{ [place]: anchors[i], newText: "new\nlines" }] });
      const spliced = lines.toSpliced(
        i + Number(place === "after"),
        Number(place === "replace"),
        "new",
        "lines",
      );
      expect(contentOf(kernel, "f")).toBe(join(spliced));
    });
    await fc.assert(holds, { seed: 6, numRuns: 60 });
  });
});

describe("grep and glob", () => {
  const FILES = {
    ".git/HEAD": "needle",
    ".gitignore": "dist/\n",
    ".env": "needle=secret",
    "dist/out.js": "needle",
    "node_modules/x/index.js": "needle",
    "private/diary.md": "needle",
    "src/a.ts": "one\ntwo\nNeedle\nfour\nfive\nsix\nneedle(\n",
    "src/é b.md": "needle",
    "src/data.bin": "needle\0",
  };
  const config = { policy: { rules: [{ effect: "deny", capability: "resource.read:workspace/private" }] } };

  test("show nothing that read would refuse, not even through a link", async () => {
    const kernel = await testKernel({ files: FILES, config });
    const outside = tempFolder();
    fs.writeFileSync(path.join(outside, "key"), "needle");
    fs.symlinkSync(outside, path.join(kernel.workspace, "out"), "junction");
    const names = async (input) =>
      (await kernel.text("grep", { pattern: "needle", ...input })).match(/^\D.*/gm);

    expect(await names({})).toEqual(["src/a.ts", "src/é b.md"]);
    expect(await names({ ignored: true })).toEqual(["dist/out.js", "src/a.ts", "src/é b.md"]);
    expect(await names({ glob: "{.env,*.md}" })).toEqual(["src/é b.md"]);
    expect(await kernel.text("glob", { pattern: "**/*" })).toBe(
      ".gitignore\nsrc/a.ts\nsrc/data.bin\nsrc/é b.md",
    );
    expect(await kernel.text("glob", { pattern: "*.ts", path: "src" })).toBe("src/a.ts");
    expect(await kernel.text("glob", { pattern: `${kernel.workspace}/src/*.ts` })).toBe(
      `${kernel.workspace}/src/a.ts`,
    );
    for (const path of [".env", "private", "out", outside, kernel.home])
      await expect(names({ path })).rejects.toMatchObject({ code: "CAPABILITY_DENIED" });
  });

  test("grep gives context, stops at its limit, and explains a bad pattern", async () => {
    const kernel = await testKernel({ files: FILES });
    const grep = async (input) => bare(await kernel.text("grep", { path: "src/a.ts", ...input }));
    expect(await grep({ pattern: "needle", ignoreCase: true, context: 1 })).toBe(
      "src/a.ts\n 2|two\n>3|Needle\n 4|four\n--\n 6|six\n>7|needle(",
    );
    expect(await grep({ pattern: "e$", limit: 2 })).toMatch(/^src.a.ts\n1\|one\n3\|Needle\n\[There are more/);
    expect(await grep({ pattern: "needle(", literal: true })).toContain("7|needle(");
    expect(await kernel.text("glob", { pattern: "e\u0301 *" })).toBe("src/é b.md");
    await kernel.text("write", { path: "mac.txt", content: "cafe\u0301" });
    expect(await grep({ pattern: "^café", path: "mac.txt" })).toContain("1|cafe");
    expect(await grep({ pattern: "--version" })).toMatch(/^\[No matches/);
    await expect(grep({ pattern: "needle(" })).rejects.toThrow(/unclosed group.*literally/s);
    await expect(grep({ pattern: "a", path: "nowhere" })).rejects.toThrow("nowhere does not exist");
  });
});
