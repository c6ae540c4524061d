// The kinds of work in a soak. Each `step` does one piece, and `check` holds the server to what it acknowledged.

import path from "node:path";
import { expect } from "vitest";
import { withoutRepeats } from "../effects.ts";
import { pluginRunning, runKernel, tempFolder, writeFiles } from "../support.ts";

export const CHATS = 20;
const SESSIONS = 10;
const FIRST_JOB_CHAT = 1000;

/** `send` gives a reply's status and text. `api` gives its body, and nothing if the request failed in any way. */
export function traffic({ home, telegram, api, send }) {
  return {
    chats: chats(telegram),
    turns: turns(api),
    jobs: jobs(api, telegram),
    edits: edits(api, home),
    installs: installs(api, home),
    crashes: crashes(send, home),
    commands: commands(api),
  };
}

function chats(telegram) {
  const sent = Array.from({ length: CHATS }, () => []);
  return {
    everyMs: 700,
    async step(n) {
      sent[n % CHATS].push(`m-${n}`);
      await telegram.say(`task m-${n}`, { from: (n % CHATS) + 1 });
    },
    // Each is answered in its place, or its sender is told that it was not.
    check() {
      const tally = { answered: 0, declined: 0 };
      for (const [chat, names] of sent.entries()) {
        const heard = telegram.heard(chat + 1);
        const done = withoutRepeats(heard.flatMap((text) => /^Did (\S+)/.exec(text)?.[1] ?? []));
        expect(done).toEqual(names.filter((name) => done.includes(name)));
        const notices = heard.filter((text) => !text.startsWith("Did"));
        const missing = names.filter((name) => !done.includes(name));
        expect(notices.length, `${missing} in ${heard.join("\n")}`).toBeGreaterThanOrEqual(missing.length);
        tally.answered += done.length;
        tally.declined += missing.length;
      }
      expect(tally.declined).toBeLessThan(tally.answered / 5);
      return tally;
    },
  };
}

function turns(api) {
  const acknowledged = new Map();
  let sent = 0;
  const sessionOf = (n) => `s-${Math.floor(n / 500)}-${n % SESSIONS}`;
  return {
    everyMs: 700,
    async step(n) {
      sent++;
      const run = await api("runs", { prompt: `task t-${n}`, session: sessionOf(n), wait: true });
      if (run?.state === "done") acknowledged.set(n, sessionOf(n));
    },
    async check() {
      const logs = new Map();
      for (const name of new Set(acknowledged.values()))
        logs.set(name, JSON.stringify(await api("session/export", { name })));
      expect([...acknowledged].filter(([n, name]) => !logs.get(name)?.includes(`Did t-${n} `))).toEqual([]);
      expect(acknowledged.size).toBeGreaterThan(sent / 2);
      return { sent, acknowledged: acknowledged.size };
    },
  };
}

function jobs(api, telegram) {
  const acknowledged = [];
  let sent = 0;
  return {
    everyMs: 3000,
    async step(n) {
      sent++;
      const name = `job-${n}`;
      const work = n % 2 ? { prompt: `task ${name}` } : { tool: "act_run", input: { name } };
      const deliver = [`telegram:${FIRST_JOB_CHAT + n}`];
      if (await api("cron/add", { name, ...work, in: "3s", retries: 0, deliver })) acknowledged.push(n);
    },
    check() {
      const heard = acknowledged.map((n) => [n, withoutRepeats(telegram.heard(FIRST_JOB_CHAT + n))]);
      expect(heard.filter(([, texts]) => texts.length !== 1)).toEqual([]);
      expect(heard.length).toBeGreaterThan(sent / 2);
      return {
        acknowledged: heard.length,
        failed: heard.filter(([, [text]]) => text.startsWith("⚠")).length,
      };
    },
  };
}

function edits(api, home) {
  const save = (body) => writeFiles(path.join(home, "plugins/edited"), pluginRunning(body));
  let saved = 0;
  return {
    everyMs: 2000,
    async step(n) {
      try {
        save(n % 5 === 4 ? "return (;" : `return "edit ${n}"`);
        saved++;
      } catch (error) {
        if (error.code !== "ENOSPC") throw error;
      }
      await api("tools/edited_run");
    },
    async check() {
      save('return "the last edit"');
      await expect.poll(async () => JSON.stringify(await api("tools/edited_run"))).toContain("the last edit");
      return { saved };
    },
  };
}

/** From another process, as a user would. */
function installs(api, home) {
  const source = path.join(tempFolder(), "installed");
  const tally = { acknowledged: 0 };
  let latest = 0;
  return {
    everyMs: 12_000,
    async step(n) {
      writeFiles(source, pluginRunning(`return "${n}"`, { version: `1.0.${n}` }));
      const { code } = await runKernel(["plugin", "install", source, "--yes"], { home, cwd: source });
      if (code !== 0) return;
      latest = n;
      tally.acknowledged++;
    },
    async check() {
      const served = async () => Number((await api("tools/installed_run"))?.content[0].text);
      await expect.poll(served).toBeGreaterThanOrEqual(latest);
      return tally;
    },
  };
}

function crashes(send, home) {
  const ways = [
    "for (;;);",
    "for (const all = []; ; ) all.push(new Uint8Array(1e7));",
    "throw new Error('No');",
  ];
  const body = ways.map((way, i) => `if (input.way === ${i}) { ${way} }`).join("\n");
  const limits = { cpuSeconds: 1, memoryMb: 32 };
  writeFiles(path.join(home, "plugins/crashing"), pluginRunning(body, { limits }));
  const replies = [];
  return {
    everyMs: 10_000,
    step: async (n) => replies.push(await send("tools/crashing_run", { way: n % ways.length })),
    check() {
      for (const sign of [/CPU|comput/, /memory/, /: No\b|"No\b/]) expect(replies.join()).toMatch(sign);
      return { calls: replies.length };
    },
  };
}

/** Each leaves a process behind, which is the kernel's to end. */
function commands(api) {
  let ran = 0;
  return {
    everyMs: 4000,
    async step() {
      if (
        JSON.stringify(
          (await api("tools/shell", { command: "sleep 9999 & echo $((6 * 7))" })) ?? "",
        ).includes("42")
      )
        ran++;
    },
    check() {
      expect(ran, "commands that ran, which takes bubblewrap").toBeGreaterThan(0);
      return { ran };
    },
  };
}
