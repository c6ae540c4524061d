import { EventEmitter } from "node:events";
import { expect, test, vi } from "vitest";
import { listen } from "./mailbox.ts";

const MOST = 36 * 2 ** 20;
const asked = [];

// A mailbox with two mails, which only say that they are large.
vi.mock("imapflow", () => ({
  ImapFlow: class extends EventEmitter {
    usable = true;
    connect() {}
    mailboxOpen = () => ({ uidValidity: 1, uidNext: 1 });
    fetchAll = () => [MOST, MOST + 1].map((size, i) => ({ uid: i + 1, size }));
    fetchOne(_, { source }) {
      asked.push(source);
      return { source: Buffer.from("From: ada@example.org\r\n\r\nHello") };
    }
  },
}));

test("of a mail over 36 MB only the start is fetched, and that is said", async () => {
  const settings = { address: "agent@example.org", imap: "127.0.0.1", checkedBy: "none" };
  const ctx = { config: { getAll: () => settings }, authorize() {}, onClose() {}, setInterval() {} };
  const texts = [];
  for await (const { messages = [] } of listen(ctx))
    if (texts.push(...messages.map(({ text }) => text)) === 2) break;
  expect(texts).toEqual(["Hello", expect.stringMatching(/^Hello\n.*over 36 MB/)]);
  expect(asked).toEqual([true, { maxLength: 256 * 1024 }]);
});
