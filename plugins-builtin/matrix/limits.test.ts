import { expect, test } from "vitest";
import { contextOf } from "../../tests/platforms/unsandboxed.ts";
import { listen } from "./sync.ts";

test("after an outage it reads the latest 1,000 events of a room", async () => {
  const events = Array.from({ length: 1001 }, (_, i) => ({
    type: "m.room.message",
    event_id: `$${i}`,
    sender: "@ada:test",
    content: { msgtype: "m.text", body: `${i}` },
  }));
  function answerTo({ pathname, searchParams }) {
    if (pathname.endsWith("/members")) return { chunk: [] };
    if (pathname.endsWith("/sync"))
      return {
        rooms: {
          join: { room: { timeline: { events: events.slice(901), limited: true, prev_batch: "901" } } },
        },
      };
    const from = Number(searchParams.get("from"));
    const end = Math.max(0, from - Number(searchParams.get("limit")));
    return { chunk: events.slice(end, from).reverse(), end: `${end}` };
  }
  const request = async ({ url }) => ({
    status: 200,
    headers: {},
    body: [Buffer.from(JSON.stringify(answerTo(new URL(url))))],
  });
  const ctx = contextOf({ homeserver: "http://127.0.0.1" }, { me: "@bot:test" }, { network: { request } });
  const { value } = await listen(ctx, { me: "@bot:test", since: "0" }).next();
  expect(value.messages.map(({ id }) => id)).toEqual(events.slice(1).map(({ event_id }) => event_id));
});
