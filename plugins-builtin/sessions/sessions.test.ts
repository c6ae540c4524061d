import { createKernel } from "agent-kernel";
import { definePlugin, textOf } from "agent-kernel/sdk";
import { expect, onTestFinished, test } from "vitest";
import { failureInFastTime } from "../../tests/deadlines.ts";
import { tempFolder, testKernel } from "../../tests/support.ts";

const said = (text: string) => ({ role: "user", content: [{ type: "text", text }] });

async function start(home = tempFolder()) {
  const kernel = await createKernel({ home });
  onTestFinished(() => kernel.close());
  return { kernel, home, sessions: await kernel.service("sessions") };
}

async function say(sessions, name: string, ...texts: string[]) {
  const { id } = await sessions.open({ name });
  const lock = await sessions.lock(id);
  await sessions.append(lock, texts.map(said), { durable: true });
  await sessions.unlock(lock);
  return id;
}

test("S10: text with line separators, NUL and half a character comes back as it was after a restart", async () => {
  const text = "a\u2028b\u2029c\u0000d\ud83d";
  const first = await start();
  const id = await say(first.sessions, "odd", text);
  await first.kernel.close();
  const { sessions } = await start(first.home);
  expect(await sessions.open({ name: "odd" })).toMatchObject({ id, user: "owner", agent: "main" });
  expect(await sessions.read(id)).toEqual([said(text)]);
});

test.each(['{"role":"assi', '{"role":"hologram","content":[]}'])(
  "S9: the entry %s is skipped with one warning, and the session goes on",
  async (body) => {
    const first = await start();
    const id = await say(first.sessions, "chat", "one", "two");
    const db = await (await first.kernel.service("db")).connect([]);
    await db.updateTable("session_entries").set({ body }).where("position", "=", 1).execute();
    await say(first.sessions, "chat", "three");
    await first.kernel.close();

    const { kernel, sessions } = await start(first.home);
    expect((await sessions.read(id)).map(textOf)).toEqual(["one", "three"]);
    const logs = await (await kernel.service("audit")).logs({ plugin: "sessions", level: "warn" });
    expect(logs).toMatchObject([{ message: expect.stringContaining("chat") }]);
  },
);

test("a user neither sees nor touches another's session, even one of the same name", async () => {
  const { kernel, sessions } = await start();
  const { id } = await sessions.open({ name: "diary" });
  const lock = await sessions.lock(id);
  const origin = { principals: [{ kind: "user", id: "ada", role: "member" }] };
  const ada = await kernel.service("sessions", { origin });

  const hers = await ada.open({ name: "diary" });
  expect(hers.id).not.toBe(id);
  expect(await ada.list()).toEqual([{ ...hers, user: "user:ada" }]);
  const tries = [ada.read(id), ada.lock(id), ada.end(id), ada.unlock(lock), ada.append(lock, [said("hi")])];
  expect(await Promise.allSettled(tries)).toMatchObject(Array(5).fill({ reason: { code: "NOT_FOUND" } }));
});

test("a second turn waits for the lock, and from then on the first one's appends are refused", async () => {
  const a = await start();
  const b = await start(a.home);
  const { id } = await a.sessions.open();
  const first = await a.sessions.lock(id);
  const waiting = b.sessions.lock(id);
  await a.sessions.append(first, [said("one")]);
  await a.sessions.unlock(first);
  await b.sessions.append(await waiting, [said("two")]);
  await expect(a.sessions.append(first, [said("late")])).rejects.toThrow("taken over");
  expect((await a.sessions.read(id)).map(textOf)).toEqual(["one", "two"]);
});

test("ending a session frees its name and keeps its messages, and each hook fires once", async () => {
  const fired = [];
  const tap = (hook: string) => [hook, ({ id }) => void fired.push([hook, id])];
  const hooks = Object.fromEntries(["session.started", "session.ended"].map(tap));
  const sessions = await (await testKernel({ objects: [definePlugin({ id: "spy", hooks })] })).service(
    "sessions",
  );
  const id = await say(sessions, "chat", "one");
  await say(sessions, "chat", "two");
  await sessions.end(id);
  await sessions.end(id);
  await expect(sessions.append(await sessions.lock(id), [said("three")])).rejects.toThrow("has ended");
  const next = await sessions.open({ name: "chat" });

  expect(await sessions.read(id)).toHaveLength(2);
  expect(fired).toEqual([
    ["session.started", id],
    ["session.ended", id],
    ["session.started", next.id],
  ]);
});

test("bad names, locks and messages are refused, and nothing of them is stored", async () => {
  const { sessions } = await start();
  const { id } = await sessions.open();
  const lock = await sessions.lock(id);
  const tries = [
    ...["", "a\nb", "x".repeat(201), 7].map((name) => sessions.open({ name })),
    sessions.append({ session: id, token: 0 }, [said("hi")]),
    sessions.append(lock, [said("hi"), { role: "user", content: "hi" }]),
  ];
  expect(await Promise.allSettled(tries)).toMatchObject(Array(6).fill({ reason: { code: "INVALID_INPUT" } }));
  expect(await sessions.read(id)).toEqual([]);
});

test("a turn waits a minute for a session that another holds", async () => {
  const { sessions } = await start();
  const { id } = await sessions.open({ name: "s" });
  await sessions.lock(id);
  const { message, seconds } = await failureInFastTime(2000, () => sessions.lock(id));
  expect(message).toBe("Another turn has held the session s for a minute");
  expect([seconds >= 60, seconds < 80]).toEqual([true, true]);
});

test("a session is known by the start of its id, and one that has ended by its name", async () => {
  const kernel = await testKernel();
  const sessions = await kernel.service("sessions");
  const id = await say(sessions, "old", "Hello");
  await sessions.end(id);
  await expect((await kernel.service("agent")).undo({ session: "old" })).rejects.toThrow("old has ended");
  const show = (session) => kernel.text("session_search", { session });
  for (const given of ["old", id.slice(0, 4), id.slice(0, 8), id])
    expect(await show(given)).toMatch(/^old: Hello/);
  for (const given of [id.slice(0, 3), "____"])
    await expect(show(given)).rejects.toThrow("There is no session");
});

test("a turn goes on with a session that has no name, given what the list shows for it", async () => {
  const kernel = await testKernel({ model: [{ text: "one" }, { text: "two" }] });
  const [sessions, agent] = [await kernel.service("sessions"), await kernel.service("agent")];
  await agent.run({ prompt: "First" });
  const [{ id }] = await sessions.list();
  await agent.run({ prompt: "Second", session: id.slice(0, 8) });
  expect(await sessions.open({ name: id.slice(0, 8) })).toMatchObject({ id, name: id });
  expect(await sessions.list()).toHaveLength(1);
  expect((await sessions.read(id)).filter(({ role }) => role === "user").map(textOf)).toEqual([
    "First",
    "Second",
  ]);
  expect((await sessions.open({ name: id.slice(0, 4) })).id).not.toBe(id);
});
