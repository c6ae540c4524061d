import { expect, onTestFinished, test, vi } from "vitest";
import { contextOf } from "../../tests/platforms/unsandboxed.ts";
import { listen } from "./events.ts";

const DAY = 86_400_000;
const messageOf = (id, more) => ({
  id: `${id}`,
  type: 0,
  author: { id: "1" },
  channel_id: "10",
  content: "Hi",
  mentions: [],
  attachments: [],
  ...more,
});

vi.mock("./socket.ts", () => ({
  async *eventsOf(ctx) {
    yield { t: "READY", d: { user: { id: "99" } } };
    for (const d of ctx.state) yield { t: "MESSAGE_CREATE", d };
  },
}));

test("after an outage it reads the first 1,000 messages of a channel, and none over 29 days old", async () => {
  vi.setSystemTime(29 * DAY + 2);
  onTestFinished(() => vi.useRealTimers());
  const missed = Array.from({ length: 1001 }, (_, i) => messageOf(i + 1, { timestamp: new Date(i + 1) }));
  async function fetch(url) {
    const after = Number(new URL(url).searchParams.get("after"));
    return Response.json(missed.slice(after, after + 100));
  }
  const ctx = contextOf({ apiUrl: "http://127.0.0.1", token: "t" }, [], { network: { fetch } });
  const { value } = await listen(ctx, [["10", "0", false]]).next();
  expect(value.messages.map(({ id }) => id)).toEqual(missed.slice(1, 1000).map(({ id }) => id));
});

test("it keeps its place in the 100 channels used last", async () => {
  const said = Array.from({ length: 101 }, (_, i) => messageOf(i, { channel_id: `${i}` }));
  const cursors = [];
  for await (const { cursor } of listen(contextOf({ token: "t" }, said, { network: {} })))
    cursors.push(cursor);
  expect(cursors.at(-1).map(([channel]) => channel)).toEqual(
    said.slice(1).map(({ channel_id }) => channel_id),
  );
});
