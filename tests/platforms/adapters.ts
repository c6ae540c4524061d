// The gateway contract and, with FULL_SIZE=1, a second conversation at ten times the usual size.
import fs from "node:fs";
import { checkGateway, type Platform } from "agent-kernel/testing";
import { expect, onTestFinished } from "vitest";
import { servingKernel } from "../serving.ts";
import { keys, keysIn, many, prose, sentences, TIMES } from "../sizes.ts";
import { lastWords } from "./chatting.ts";

/** What a stand-in gives when an adapter fetches an attachment. */
export const attached = { text: "Hello" };

export async function checkAdapter(platform: Platform) {
  const passed = await checkGateway(platform);
  // After the test's own assertions about what the stand-in has seen, and before that closes.
  if (process.env.FULL_SIZE) onTestFinished(() => talkAtLength(platform), 20_000 * TIMES);
  return passed;
}

async function talkAtLength(platform: Platform) {
  const megabytes = many(TIMES * 2 ** 16, (i) => `${i}`.padStart(16)).join("");
  function model(request) {
    const words = lastWords(request);
    if (words.includes("write much")) return { text: prose(30 * TIMES) };
    if (words.includes("give file"))
      return { toolCalls: [{ name: "send_message", input: { files: ["note.txt"] } }] };
    return { text: "Yes" };
  }
  const sentFile = megabytes.slice(0, TIMES * 2 ** 18);
  const options = { ...platform.options, files: { "note.txt": sentFile }, model: Array(1000).fill(model) };
  const { kernel, url, api } = await servingKernel({ ...options, config: roomy(options.config) });
  try {
    await platform.onServing?.(url);
    const status = async () =>
      JSON.stringify(
        (await api("/api/v1/gateway/status", {}))[1].find(({ name }) => name === platform.gateway),
      );
    await expect.poll(status).toContain('"connected"');
    const before = (await platform.heard()).length;
    const heard = async () => (await platform.heard()).slice(before).join("\n");
    const seen = () => JSON.stringify(kernel.modelRequests.at(-1)?.messages ?? []);
    const patiently = (look) => expect.poll(look, { timeout: 2000 * TIMES, interval: 100 });
    await platform.say((await api("/api/v1/gateway/pair", {}))[1].code, {});
    await patiently(heard).toContain("Paired");

    const inARow = 3 * TIMES;
    for (const text of [...sentences(inARow), prose(3 * TIMES)]) await platform.say(text, {});
    await patiently(() => keysIn(seen())).toEqual([...keys(inARow), ...keys(3 * TIMES)]);

    await platform.say("write much", {});
    await patiently(async () => keysIn(await heard())).toEqual(keys(30 * TIMES));

    if (platform.takesFiles) {
      attached.text = megabytes;
      await platform.say("Keep it", { file: { name: "a b.txt", text: megabytes } });
      await patiently(seen).toContain("[Attached: ");
      const [, file] = /\[Attached: (.*)\]/.exec(lastWords(kernel.modelRequests.at(-1)));
      expect(fs.readFileSync(file, "utf8") === megabytes, "the attachment is whole").toBe(true);
    }
    if (platform.files) {
      await platform.say("give file", {});
      await patiently(async () => (await platform.files()).includes(sentFile)).toBe(true);
    }
  } finally {
    attached.text = "Hello";
    await kernel.close();
  }
}

const roomy = (config) => ({ ...config, models: { providers: { test: { contextWindow: 10_000_000 } } } });
