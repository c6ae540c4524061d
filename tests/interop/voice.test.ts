// The installed plugin, with the real espeak-ng and a stand-in for a transcription endpoint.
import { expect, test } from "vitest";
import { answerWith, fieldsOf } from "../platforms/markup.ts";
import { telegramServer } from "../platforms/telegram.ts";
import { loopbackServer, runKernel } from "../support.ts";
import { openConsole, scriptedModel } from "./chromium.ts";
import { fromDebian } from "./toolchains.ts";

const VISITOR = 2;

test("a voice note is heard and answered aloud, in the console and for a visitor in a chat", async () => {
  const endpoint = { files: [], isDown: true };
  const { url } = await loopbackServer(async (request, response) => {
    endpoint.files.push((await fieldsOf(request)).file);
    if (endpoint.isDown) answerWith(response, { error: { message: "Overloaded" } }, 503);
    else answerWith(response, { text: "/undo" });
  });
  const [model, telegram] = await Promise.all([
    scriptedModel({ "[Voice note] /undo": ["**Nothing** was undone, and all is as it was before."] }),
    telegramServer(),
    fromDebian("espeak-ng", "/usr/bin/espeak-ng"),
  ]);
  const { page, server, errors, press, sees } = await openConsole({
    config: {
      ...model.config,
      voice: { hearing: { url } },
      telegram: telegram.config,
      gateways: { allow: [{ who: `telegram:${VISITOR}`, role: "visitor" }] },
    },
    before: async (home) =>
      expect(await runKernel(["plugin", "install", "voice", "--yes"], { home })).toMatchObject({ code: 0 }),
    flags: ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"],
  });
  const button = (name) => page.getByRole("button", { name, exact: true });
  const command = async (name, input) =>
    expect(await server.send(`/api/v1/${name}`, undefined, input)).toMatch(/^200/);
  await page.clock.install();
  await page.evaluate(() => {
    const { play } = Audio.prototype;
    window.played = [];
    Audio.prototype.play = function () {
      return play.call(this).then(() => window.played.push(this.duration));
    };
    const { start } = MediaRecorder.prototype;
    MediaRecorder.prototype.start = function () {
      this.onstart = () => Object.assign(window, { recorder: this });
      start.call(this);
    };
  });

  await press("Record a voice note");
  await page.waitForFunction(() => window.recorder);
  await press("Send the voice note");
  await sees("503: Overloaded");
  expect(await page.evaluate(() => window.recorder.stream.active)).toBe(false);
  errors.length = 0;
  endpoint.isDown = false;
  await press("Send the voice note");
  await sees("was undone");
  expect(endpoint.files.map(({ name }) => name)).toEqual(["voice.webm", "voice.webm"]);
  await page.waitForFunction(() => window.played.length === 1);
  await button("Read aloud").click();
  await page.waitForFunction(() => window.played.length === 2);
  for (const seconds of await page.evaluate(() => window.played))
    expect(Math.abs(seconds - 3.5)).toBeLessThan(1.5);

  // A microphone that is forgotten goes off after 5 minutes, and its note waits to be sent.
  const isOn = () => page.evaluate(() => window.recorder.stream.active);
  await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 60_000);
  await press("Record a voice note");
  await expect.poll(isOn).toBe(true);
  await page.clock.fastForward(5 * 60_000 - 1);
  expect(await isOn()).toBe(true);
  await page.clock.fastForward(1);
  expect(await isOn()).toBe(false);
  await page.clock.resume();
  await button("Send the voice note").locator(".lucide-rotate-cw").waitFor();
  expect(endpoint.files).toHaveLength(2);
  await press("Send the voice note");
  await page.waitForFunction(() => window.played.length === 3);
  expect(endpoint.files).toHaveLength(3);
  expect(errors).toEqual([]);

  // It is Ogg where ffmpeg is installed, and otherwise WAV, which Telegram takes only as a file.
  const sounds = () => telegram.calls.filter(([name]) => /^send(Voice|Document)$/.test(name));
  telegram.files.set("v", "OggS");
  await telegram.say(undefined, { from: VISITOR, voice: { file_id: "v", mime_type: "audio/ogg" } });
  await expect.poll(sounds).toHaveLength(1);
  expect(JSON.stringify(model.bodies.at(-1))).toContain("> /undo");

  await command("config/set", { key: "voice.answerAloud", value: "false" });
  expect(await server.send("/api/v1/console/speak", undefined, { text: "Hi", isAnswer: true })).toBe("204 ");
  await command("config/set", { key: "voice.leastRole", value: "member" });
  await telegram.say(undefined, { from: VISITOR, voice: { file_id: "v", mime_type: "audio/ogg" } });
  await expect.poll(() => telegram.heard(VISITOR)[1]).toContain("could not be heard: CAPABILITY_DENIED");

  await command("plugin/disable", { id: "voice" });
  await page.evaluate(() => window.dispatchEvent(new Event("visibilitychange")));
  await button("Record a voice note").waitFor({ state: "detached" });
  expect(await button("Read aloud").count()).toBe(0);
});
