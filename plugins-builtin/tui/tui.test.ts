import { visibleWidth } from "@mariozechner/pi-tui";
import { wordsOf } from "agent-kernel/sdk";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { contextWith, runKernel, tempFolder } from "../../tests/support.ts";
import { chat } from "./chat.ts";
import { Completer } from "./completer.ts";
import { skinCalled } from "./skins/loading.ts";
import { obey } from "./slash.ts";
import { Picker } from "./view/dialogs.ts";
import { Theme } from "./view/theme.ts";
import { Transcript } from "./view/transcript.ts";

const PIECES = [..."a 你🎉\t\n\r|->#*`[]()\x07\x9b\u202e", "\x1b[2J", "\x1b]0;", "```js\n", "&#27;", "\n\n"];
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 60 }).map((pieces) => pieces.join(""));

test("with no terminal, kernel alone prints its help, and chat says what to use", async () => {
  const home = tempFolder();
  expect((await runKernel([], { home })).stdout).toContain("Usage: kernel");
  expect(await runKernel(["chat"], { home })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("kernel run"),
  });
});

test("a chat with an agent that is not there does not open", async () => {
  const { ctx } = await contextWith(["service.use:agents"]);
  const streams = [process.stdin, process.stdout].map((stream) => [stream, stream.isTTY]);
  for (const [stream] of streams) stream.isTTY = true;
  onTestFinished(() => {
    for (const [stream, isTTY] of streams) stream.isTTY = isTTY;
  });
  await expect(chat(ctx, { agent: "nope" })).rejects.toThrow("There is no agent nope");
});

test("no text is obeyed by the terminal, and no line is too wide", () => {
  const property = fc.property(
    hostile,
    fc.integer({ min: 2, max: 60 }),
    fc.boolean(),
    (text, width, isUnfolded) => {
      const theme = new Theme();
      const transcript = new Transcript(theme, () => {});
      const call = { id: "a", name: text, arguments: JSON.stringify({ path: text }) };
      const edit = {
        id: "b",
        name: "edit",
        arguments: JSON.stringify({ edits: [{ after: text, newText: text }] }),
      };
      for (const type of ["text", "reasoning", "notice", "remark"]) transcript.show({ type, text });
      for (const each of [call, edit]) transcript.show({ type: "tool-call", call: each });
      transcript.show({ type: "tool-result", call, result: { content: [{ type: "text", text }] } });
      if (isUnfolded) transcript.toggleFolding();
      const picker = new Picker(theme, { title: text, detail: text, from: text }, [
        { value: 1, label: text, description: text },
      ]);
      for (const line of [...transcript.render(width), ...picker.render(width)]) {
        expect(visibleWidth(line)).toBeLessThanOrEqual(width);
        // Ours are the reset after a line that was cut, and links.
        expect(line.replaceAll("\x1b[0m", "").replace(/\p{Cc}\]8;;\P{Cc}*\p{Cc}\\/gu, "")).not.toMatch(
          /[\p{Cc}\u202e]/u,
        );
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a long reply looks the same whether it came at once or in pieces", () => {
  const text = Array.from(
    { length: 60 },
    (_, i) => `Part ${i} ${"word ".repeat(20)}\n\n\`\`\`\na\n\nb\n\`\`\`\n\n1. x\n\n2. y\n\n`,
  ).join("");
  const [whole, inPieces] = [[text], text.match(/.{1,7}/gs)].map((pieces) => {
    const transcript = new Transcript(new Theme(), () => {});
    for (const piece of pieces) transcript.show({ type: "text", text: piece });
    return transcript.render(80);
  });
  expect(inPieces).toEqual(whole);
});

test("↑ and Enter, which would resend a prompt, allows nothing", () => {
  const picker = new Picker(
    new Theme(),
    { title: "Allow this?" },
    [false, true, "always"].map((value) => ({ value, label: "x" })),
  );
  picker.onDone = vi.fn();
  for (const key of ["\x1b[A", "\r"]) picker.handleInput(key);
  expect(picker.onDone).toHaveBeenCalledWith(false);
});

test("a suggestion that is behind the typing does not take its place", () => {
  const applied = (line) =>
    new Completer(undefined).applyCompletion([line], 0, line.length, { value: "/undo", label: "undo" }, "/u")
      .lines;
  expect([applied("/un"), applied("/usage")]).toEqual([["/undo "], ["/usage"]]);
});

test("code too long for one block stays code, and loses no line", () => {
  const transcript = new Transcript(new Theme(), () => {});
  const lines = Array.from({ length: 3000 }, (_, i) => `# **line ${i}**`);
  for (const line of ["````", "```", ...lines, "````"]) transcript.show({ type: "text", text: `${line}\n` });
  expect(transcript.render(80).filter((line) => line.includes("line"))).toEqual(
    lines.map((line) => `  ${line}`),
  );
});

test("a flag's value may be quoted", () => {
  expect(wordsOf(`log --format="%h %s" it's 'a b'`)).toEqual(["log", "--format=%h %s", "it's", "a b"]);
});

test("a skin of over 64 kB is refused", async () => {
  const contributions = {
    list: async () => [{ fullName: "p:large", data: { name: "large" } }],
    read: async () => Buffer.alloc(64 * 1024 + 1),
  };
  const ctx = { contributions, resources: { stat: async () => ({ exists: false }) } };
  await expect(skinCalled(ctx, "p:large")).rejects.toThrow("over 64 kB");
});

test("a command that exists only on the command line says so", async () => {
  const faces = {
    serve: ["cli"],
    "profile list": ["cli"],
    "cron add": ["cli", "slash"],
    "cron tick": ["cli"],
  };
  const commands = Object.entries(faces).map(([fullName, faces]) => ({
    builtin: true,
    fullName,
    data: { faces },
  }));
  const ctx = { contributions: { list: async () => commands, invoke: async () => [] } };
  for (const [typed, message, hint] of [
    ["/serve", "/serve works only on the command line", "kernel serve"],
    ["/profile", "/profile works only", "kernel profile"],
    ["/cron tick now", "/cron tick works only", "kernel cron tick"],
    ["/cron odd", "There is no command /cron odd", "/cron add"],
  ])
    await expect(obey({ ctx }, typed)).rejects.toMatchObject({
      message: expect.stringContaining(message),
      hint,
    });
});

test.runIf(process.env.FULL_SIZE)("@ looks among 20,000 files", async () => {
  const names = Array.from({ length: 20_001 }, (_, i) => `f${i}.txt`);
  const files = Object.fromEntries(names.map((name) => [name, ""]));
  const { ctx } = await contextWith(["resource.read", "resource.search"], { files });
  const search = vi.fn(ctx.resources.search);
  const { items } = await new Completer({ resources: { search } }).getSuggestions(["@f1"], 0, 3);
  expect(items).toHaveLength(200);
  expect(search.mock.settledResults[0].value.matches).toHaveLength(20_000);
});
