import { once } from "node:events";
import { expect, test } from "vitest";
import { answering, delta, events } from "../../tests/model-server.ts";
import { runKernel, testKernel } from "../../tests/support.ts";

const textsOf = (messages) => messages.map(({ role, content }) => `${role}: ${content?.[0]?.text ?? ""}`);

async function logOf(kernel, name) {
  const sessions = await kernel.service("sessions");
  return textsOf(await sessions.read((await sessions.open({ name })).id));
}

/** A plugin whose tool `slow_wait` runs until it is cancelled, or `work` is done. */
const slow = (work) => ({
  id: "slow",
  contributes: {
    tools: [
      {
        name: "wait",
        execute: (_, ctx) => Promise.race([work(), once(ctx.signal, "abort")]).then(() => "waited"),
      },
    ],
  },
});

test("what is said during a step is taken up at the next, even if the model thought it was done", async () => {
  const taken = [];
  async function steer(text) {
    taken.push(agent.steer("s", text));
    const sessions = await kernel.service("sessions");
    const lock = { session: (await sessions.open({ name: "s" })).id, token: 1 };
    await expect.poll(() => sessions.mail(lock)).toHaveLength(1);
  }
  const model = [
    { toolCalls: [{ name: "slow_wait" }] },
    () => steer("and Zoë").then(() => ({ text: "Hi Ada" })),
    { text: "Hi both" },
  ];
  const kernel = await testKernel({ model, objects: [slow(() => steer("call me Ada"))] });
  const agent = await kernel.service("agent");

  expect(await agent.run({ prompt: "greet", session: "s" })).toMatchObject({ text: "Hi both", steps: 3 });
  expect([...(await Promise.all(taken)), await agent.steer("s", "late"), await agent.stop("none")]).toEqual([
    true,
    true,
    false,
    false,
  ]);
  expect(await logOf(kernel, "s")).toEqual([
    ...["user: greet", "assistant: ", "tool: waited", "user: call me Ada"],
    ...["assistant: Hi Ada", "user: and Zoë", "assistant: Hi both"],
  ]);
});

test("another process stops a tool at once, and another user cannot", async () => {
  let hasBegun = false;
  const objects = [slow(() => new Promise(() => (hasBegun = true)))];
  const kernel = await testKernel({
    model: [{ text: "On it", toolCalls: [{ name: "slow_wait" }] }],
    objects,
  });
  const turn = (await kernel.service("agent")).run({ prompt: "go", session: "s" }).catch((error) => error);
  await expect.poll(() => hasBegun).toBe(true);
  const member = await kernel.service("agent", {
    origin: { principals: [{ kind: "user", id: "ada", role: "member" }] },
  });
  expect(await member.stop("s")).toBe(false);
  expect((await runKernel(["session", "stop", "s"], { home: kernel.home })).stdout).toBe("✓ Stopped\n");
  expect(await turn).toMatchObject({ code: "CANCELLED", message: "The turn was stopped" });
  expect(await logOf(kernel, "s")).toEqual([
    "user: go",
    "assistant: On it",
    expect.stringContaining("Outcome unknown"),
  ]);
});

test("a stop hangs up on the model, and keeps its words so far", async () => {
  const { baseUrl, requests } = await answering([
    (response) => response.write(events(delta({ content: "Once upon" }))),
  ]);
  const kernel = await testKernel({
    config: { agent: { model: "a/m" }, models: { providers: { a: { baseUrl } } } },
  });
  const agent = await kernel.service("agent");
  const stops = [];
  const reading = async () => {
    for await (const event of await agent.stream({ prompt: "go", session: "s" }))
      if (event.type === "text") stops.push(agent.stop("s"));
  };
  await expect(reading()).rejects.toThrow("stopped");
  await Promise.all(stops);
  expect(await logOf(kernel, "s")).toEqual(["user: go", "assistant: Once upon"]);
  await expect.poll(() => requests[0].socket.destroyed).toBe(true);
});

test("a turn's settings come before its session's, and those before the agent's", async () => {
  const { baseUrl, bodies } = await answering([]);
  const config = {
    agent: { model: "a/usual", temperature: 1, maxOutputTokens: 9 },
    models: { providers: { a: { baseUrl } } },
  };
  const agent = await (await testKernel({ config })).service("agent");
  const turn = (more = {}) => agent.run({ prompt: "go", session: "s", ...more });
  await turn();
  await agent.configure("s", { model: "a/other" });
  await agent.configure("s", { temperature: 0 });
  await turn();
  await turn({ model: "a/once", temperature: 0.5 });
  await expect(agent.configure("s", { model: "b/m" })).rejects.toThrow("no model provider b");
  await expect(turn({ temperature: 7 })).rejects.toThrow("temperature");
  await agent.configure("s", null);
  await turn();
  expect(
    bodies.map((body) => `${body.model} ${body.temperature} ${body.max_tokens} ${body.messages.length}`),
  ).toEqual(["usual 1 9 2", "other 0 9 4", "once 0.5 9 6", "usual 1 9 8"]);
});

test("a tap can have the model go on, or halt it, and cannot pass for the user", async () => {
  const hooks = {
    "step.finished": (step) =>
      step.step === 1 ? { ...step, say: [{ text: "Check it" }] } : { ...step, stop: "Enough" },
  };
  const kernel = await testKernel({
    model: [{ text: "a" }, { text: "b" }],
    objects: [{ id: "coach", hooks }],
  });
  const seen = [];
  for await (const event of await (await kernel.service("agent")).stream({ prompt: "go" })) seen.push(event);
  expect(seen.filter(({ type }) => type === "remark" || type === "done")).toMatchObject([
    { text: "Check it", from: "a plugin" },
    { text: "b", stopped: "halted", why: "Enough" },
  ]);
});

test("a turn keeps its limits when one with the same id ends in another session", async () => {
  const tools = [{ name: "write", input: { path: "a", content: "" } }];
  const model = [
    () => agent.run({ prompt: "hi", session: "b", id: "1" }).then(() => ({ toolCalls: tools })),
    { text: "hi" },
    { text: "done" },
  ];
  const kernel = await testKernel({ model });
  const agent = await kernel.service("agent");
  await agent.run({ prompt: "go", session: "a", id: "1", tools: ["read"] });
  expect((await logOf(kernel, "a"))[2]).toContain("it is not offered in this turn");
});
