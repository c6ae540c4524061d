import { expect, test } from "vitest";
import { eventsIn, newHome, servingKernel, startServe } from "../../tests/serving.ts";
import { loopbackServer, writeFiles } from "../../tests/support.ts";
import { calling } from "../../tests/working.ts";
import { Journal } from "./journal.ts";

const asking = { model: [calling("read", { path: ".env" }), { text: "Done" }], files: { ".env": "A=1" } };

test("a run waits for its approval, and a dropped stream goes on from its last event", async () => {
  const { api, send, tokenFor } = await servingKernel(asking);
  const [status, { id }] = await api("/api/v1/runs", { prompt: "Go", session: "s" });
  const seen = [];
  for await (const event of eventsIn(await send(`/api/v1/runs/${id}/events`)))
    if (seen.push(event) && event.event === "asked") break;
  const { ask } = seen.at(-1).data;
  expect([status, (await api(`/api/v1/runs/${id}`))[1].state, (await api("/api/v1/approvals"))[1]]).toEqual([
    202,
    "waiting",
    [ask],
  ]);
  expect((await api(`/api/v1/runs/${id}`, undefined, await tokenFor("ada", "member")))[0]).toBe(404);

  await api(`/api/v1/approvals/${ask.id}`, { answer: true });
  const headers = { "last-event-id": seen.at(-1).id };
  for await (const event of eventsIn(await send(`/api/v1/runs/${id}/events`, { headers }))) seen.push(event);
  expect(seen.map(({ id, event }) => `${id} ${event}`).join()).toBe(
    "1 started,2 tool-call,3 asked,4 settled,5 tool-result,6 text,7 done",
  );
  expect(seen[4].data.result.isError).toBeUndefined();
  expect((await send(`/api/v1/runs/${id}/events`, { headers: { "last-event-id": "8" } })).status).toBe(400);
});

test("an unattended run is refused what would ask, and one that waits can be cancelled", async () => {
  const { api, kernel } = await servingKernel({ ...asking, model: [...asking.model, ...asking.model] });
  expect((await api("/api/v1/runs", { prompt: "Go", wait: true, unattended: true }))[1].outcome.text).toBe(
    "Done",
  );
  expect(kernel.modelRequests[1].messages.at(-1).isError).toBe(true);
  const [, { id }] = await api("/api/v1/runs", { prompt: "Go" });
  await expect.poll(async () => (await api(`/api/v1/runs/${id}`))[1].state).toBe("waiting");
  expect((await api(`/api/v1/runs/${id}/cancel`, {}))[1].state).toBe("cancelled");
  expect([
    (await api("/api/v1/approvals"))[1],
    (await api(`/api/v1/runs/${id}/steer`, { text: "x" }))[0],
  ]).toEqual([[], 409]);
  expect((await api("/api/v1/runs", { prompt: " " }))[0]).toBe(400);
});

test.skipIf(process.platform === "win32")(
  "on SIGTERM a turn is finished, and no new one is taken",
  async () => {
    const waiting = [];
    const { url } = await loopbackServer((_, response) => waiting.push(response));
    const home = newHome();
    const models = { providers: { p: { baseUrl: url } } };
    writeFiles(home, { "config.yaml": { http: { port: 0 }, agent: { model: "p/m" }, models } });
    const { send, token, child, closed, output } = await startServe(home);
    const reply = send("/api/v1/runs", token, { prompt: "Go", wait: true });
    await expect.poll(() => waiting.length).toBe(1);
    child.kill("SIGTERM");
    await expect.poll(output).toContain("Stopping");
    expect(await send("/api/v1/runs", token, { prompt: "More" })).toMatch(/^503/);
    const chunk = JSON.stringify({ choices: [{ delta: { content: "Late" }, finish_reason: "stop" }] });
    waiting[0]
      .writeHead(200, { "content-type": "text/event-stream" })
      .end(`data: ${chunk}\n\ndata: [DONE]\n\n`);
    expect([await reply, await closed]).toEqual([expect.stringMatching(/^200.*Late/), [0, null]]);
  },
);

test("what is said to a run reaches the model at its next step", async () => {
  const { api, kernel } = await servingKernel(asking);
  const [, { id }] = await api("/api/v1/runs", { prompt: "Go", session: "s" });
  await expect.poll(async () => (await api(`/api/v1/runs/${id}`))[1].state).toBe("waiting");
  const steered = api(`/api/v1/runs/${id}/steer`, { text: "Be brief" });
  const database = await (await kernel.service("db")).connect([]);
  await expect.poll(() => database.selectFrom("session_mail").selectAll().execute()).toHaveLength(1);
  await api(`/api/v1/approvals/${(await api("/api/v1/approvals"))[1][0].id}`, { answer: true });
  expect((await steered)[0]).toBe(200);
  await expect
    .poll(() => kernel.modelRequests[1]?.messages.at(-1).content)
    .toEqual([{ type: "text", text: "Be brief" }]);
});

test("a member may have 8 runs at once", async () => {
  let answer: (reply: object) => void;
  const held = new Promise((resolve) => (answer = resolve));
  const { api, tokenFor } = await servingKernel({ model: Array(8).fill(() => held) });
  const token = await tokenFor("ada", "member");
  const statuses = [];
  for (let i = 0; i < 9; i++) statuses.push((await api("/api/v1/runs", { prompt: "Go" }, token))[0]);
  answer({ text: "Done" });
  expect(statuses).toEqual([...Array(8).fill(202), 409]);
});

test("a reader that is over 4 million characters behind gets a gap", () => {
  const journal = new Journal();
  for (let i = 0; i < 4; i++) journal.add({ type: "text", text: "x".repeat(1_000_000) });
  expect(journal.batchAfter("0", Infinity).events.map(({ event }) => event)).toEqual([
    "gap",
    "text",
    "text",
    "text",
  ]);
});

test.runIf(process.env.FULL_SIZE)("the owner may have 500 runs at once", async () => {
  let answer: (reply: object) => void;
  const held = new Promise((resolve) => (answer = resolve));
  const config = { http: { requestsPerMinute: { owner: 9999 } } };
  const { api } = await servingKernel({ model: Array(500).fill(() => held), config });
  const statuses = [];
  for (let i = 0; i < 501; i++) statuses.push((await api("/api/v1/runs", { prompt: "Go" }))[0]);
  answer({ text: "Done" });
  expect(statuses).toEqual([...Array(500).fill(202), 409]);
});
