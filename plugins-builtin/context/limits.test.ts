import { expect, test } from "vitest";
import { summarise } from "./summarising.ts";

/** What the model is given to read of so many messages of a kilobyte, and what the user is told. */
async function summaryOf(length) {
  const pieces = [];
  async function complete({ messages }) {
    pieces.push(/<transcript>\n(.*)\n<\/transcript>/s.exec(messages[0].content[0].text)[1]);
    return { text: "Notes", notices: [] };
  }
  const messages = Array.from({ length }, (_, i) => ({
    role: "user",
    content: [{ type: "text", text: `#${i} ${"字".repeat(333)}` }],
  }));
  const ctx = { service: () => ({ roles: async () => ({}), complete }) };
  const { notices } = await summarise(ctx, { model: "a/m", modelTakes: 4000, messages, bytes: 1000 });
  return { count: pieces.length, read: pieces.join(""), notices };
}

test("a history is summarised in 32 pieces at most, and past that its middle is left out", async () => {
  const whole = await summaryOf(200);
  expect([whole.read.match(/#/g).length, whole.notices]).toEqual([200, []]);
  const { count, read, notices } = await summaryOf(240);
  expect([count, notices]).toEqual([32, [expect.stringContaining("leaves out the middle")]]);
  expect(read).toMatch(/^User: #0 .*bytes left out.*#239 /s);
});
