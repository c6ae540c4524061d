import { expect, test } from "vitest";
import { setUp } from "../../tests/asking.ts";
import { delta, piece, sse } from "../../tests/model-server.ts";
import { testKernel } from "../../tests/support.ts";

const times = (length, make) => Array.from({ length }, (_, i) => make(i));

test("100 messages may wait for a running turn, which takes them all up at once", async () => {
  const taken = [];
  async function flood() {
    const sessions = await kernel.service("sessions");
    const lock = { session: (await sessions.open({ name: "s" })).id, token: 1 };
    taken.push(...times(100, (i) => agent.steer("s", `Also ${i}`)));
    await expect.poll(() => sessions.mail(lock)).toHaveLength(100);
    return { text: await agent.steer("s", "One more").catch(({ message }) => message) };
  }
  const kernel = await testKernel({ model: [flood, { text: "Done" }] });
  const agent = await kernel.service("agent");
  await agent.run({ prompt: "Go", session: "s" });
  const [, refusal, ...heard] = kernel.modelRequests[1].messages;
  expect([refusal.content[0].text, heard.length]).toEqual(["100 messages are waiting for that turn", 100]);
  expect(await Promise.all(taken)).toEqual(Array(100).fill(true));
});

test("each of 256 calls in one reply gets its result, and one more fails the reply", async () => {
  const calling = (count) =>
    sse(
      ...times(count, (index) => piece("p_echo", `{"n":${index}}`, { index, id: `c${index}` })),
      delta({}, "tool_calls"),
    );
  const echo = { name: "echo", readOnly: true, execute: ({ n }) => `Got ${n}` };
  const { kernel, bodies } = await setUp([calling(257), calling(256)], {
    objects: [{ id: "p", contributes: { tools: [echo] } }],
  });
  const agent = await kernel.service("agent");
  await expect(agent.run({ prompt: "Go" })).rejects.toThrow("over 256 tool calls");
  await agent.run({ prompt: "Go" });
  expect(bodies[2].messages.slice(3).map(({ content }) => content)).toEqual(times(256, (i) => `Got ${i}`));
});

test("a turn with 100 messages waiting can still be stopped", async () => {
  async function flood() {
    const sessions = await kernel.service("sessions");
    const lock = { session: (await sessions.open({ name: "s" })).id, token: 1 };
    for (let i = 0; i < 100; i++) agent.steer("s", `Also ${i}`).catch(() => {});
    await expect.poll(() => sessions.mail(lock)).toHaveLength(100);
    await agent.stop("s");
    return { text: "Too late" };
  }
  const kernel = await testKernel({ model: [flood] });
  const agent = await kernel.service("agent");
  await expect(agent.run({ prompt: "Go", session: "s" })).rejects.toMatchObject({ code: "CANCELLED" });
});
