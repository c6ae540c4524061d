import type { ServerResponse } from "node:http";
import { definePlugin } from "agent-kernel/sdk";
import { expect, test } from "vitest";
import { KEY, replyTo, setUp } from "../../../tests/asking.ts";
import { watchDeadlines } from "../../../tests/deadlines.ts";
import { delta, events, OK, sse, user } from "../../../tests/model-server.ts";

const status =
  (code: number, body: string, headers = {}) =>
  (response: ServerResponse) =>
    response.writeHead(code, headers).end(body);
const error = (message: string) => JSON.stringify({ error: { message } });

test.each([
  ["401", status(401, error(`Bad key ${KEY}`)), "401: Bad key [redacted]", "models.providers.local.apiKey"],
  ["404", status(404, '{"error":"no such model"}'), "404: no such model", "model's name"],
  ["429", status(429, error("slow down"), { "retry-after": "7" }), "429: slow down", "in 7 s"],
  ["502", status(502, "<h1>Bad\ngateway</h1>"), "502: <h1>Bad gateway", "Try again"],
  ["a redirect", status(307, "", { location: "/elsewhere" }), "307", "baseUrl"],
  ["P10: an error in the stream", sse({ error: { code: 503, message: "busy" } }), "busy", "Try again"],
  ["P10: no events", "", "sent no reply", "Try again"],
  ["P10: [DONE] alone", sse(), "sent no reply", "Try again"],
  ["a web page", "<!doctype html>", "not a reply", "baseUrl"],
])("%s says what happened and what to do", async (_, answer, message, hint) => {
  const thrown = await replyTo(answer).catch((error) => error);
  expect(thrown).toMatchObject({
    code: "MODEL_FAILED",
    message: expect.stringContaining(message),
    hint: expect.stringContaining(hint),
  });
  expect(thrown.stack).not.toContain(KEY);
});

test("a refused connection names the setting", async () => {
  const { kernel, ask, host } = await setUp([
    (response) => {
      response.socket.server.close();
      response.setHeader("connection", "close").end(OK);
    },
  ]);
  await ask();
  await expect(ask()).rejects.toMatchObject({
    message: expect.stringContaining(host),
    hint: expect.stringContaining("models.providers.local.baseUrl"),
  });
  expect(JSON.stringify(await (await kernel.service("audit")).entries())).not.toContain(KEY);
});

test("an unknown provider, a bare model name and an unknown api each name the fix", async () => {
  const { ask } = await setUp([], { settings: { api: "telepathy" } });
  const hintFor = (model: string) => ask({ model }).catch(({ hint }) => hint);
  expect(await hintFor("locl/m")).toContain("Did you mean local?");
  expect(await hintFor("m")).toContain("local/m");
  expect(await hintFor("local/m")).toContain("openai-chat");
});

test("P20: silence in mid-reply hits the idle timeout, and silence before it only the whole one", async () => {
  const settings = { timeoutSeconds: 70, idleTimeoutSeconds: 0.1 };
  const stalling = (response) => response.write(events(delta({ content: "a" })));
  const { ask, requests } = await setUp([() => {}, stalling], { settings });
  const deadlines = watchDeadlines();
  const silent = ask().catch((error) => error);
  await expect.poll(() => requests).toHaveLength(1);
  // This takes as long as the idle timeout, which must leave the first alone.
  await expect(ask()).rejects.toThrow("fell silent");
  await deadlines.pass(70_000);
  expect((await silent).message).toContain("within 70 s");
});

test("leaving a reply early closes its connection, and what it used is still reported", async () => {
  const ends = [];
  const spy = definePlugin({ id: "spy", hooks: { "model.finished": (end) => void ends.push(end) } });
  const { kernel, requests } = await setUp(
    [(response) => response.write(events(delta({ content: "abcdef" })))],
    { objects: [spy] },
  );
  for await (const _ of await (await kernel.service("models")).stream({
    model: "local/m",
    messages: [user("hi")],
  }))
    break;
  await expect.poll(() => ends).toMatchObject([{ usage: { output: 2, estimated: true } }]);
  await expect.poll(() => requests[0].socket.destroyed).toBe(true);
});
