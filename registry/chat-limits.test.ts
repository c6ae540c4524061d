import { createCipheriv, createHmac, hash } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { contextOf } from "../tests/platforms/unsandboxed.ts";
import { callback as fromFeishu } from "./feishu/callback.ts";
import { callback as fromLine } from "./line/events.ts";
import { callback as fromQq, signatureOf } from "./qq/callback.ts";
import { assertFromWeChat } from "./wechat/envelope.ts";
import { callback as fromWhatsApp } from "./whatsapp/webhook.ts";

const KEY = "a-key";
const SENT = 1_700_000_000_000;
const SECONDS = String(SENT / 1000);
const [MINUTE, DAY] = [60_000, 86_400_000];
const ctx = contextOf({ appSecret: KEY, encryptSecret: KEY, channelSecret: KEY }, { me: "bot" });
const bodyOf = (value) => Buffer.from(JSON.stringify(value));
const hmacOf = (body, encoding) => createHmac("sha256", KEY).update(body).digest(encoding);

function qq() {
  const body = bodyOf({ op: 1, d: 1 });
  const headers = {
    "x-signature-timestamp": SECONDS,
    "x-signature-ed25519": signatureOf(KEY, SECONDS, body),
  };
  return fromQq({ headers, body }, ctx);
}

function wechat() {
  return assertFromWeChat({ token: KEY }, { timestamp: SECONDS }, hash("sha1", SECONDS + KEY));
}

function feishu() {
  const iv = Buffer.alloc(16);
  const cipher = createCipheriv("aes-256-cbc", hash("sha256", KEY, "buffer"), iv);
  const event = bodyOf({ event: { message: { create_time: String(SENT) } } });
  const body = bodyOf({
    encrypt: Buffer.concat([iv, cipher.update(event), cipher.final()]).toString("base64"),
  });
  const headers = {
    "x-lark-request-timestamp": "1",
    "x-lark-request-nonce": "n",
    "x-lark-signature": hash("sha256", `1n${KEY}${body}`),
  };
  return fromFeishu({ headers, body }, ctx);
}

function line() {
  const message = { id: "1", type: "text", text: "Hi" };
  const body = bodyOf({ events: [{ type: "message", timestamp: SENT, source: { userId: "ada" }, message }] });
  return fromLine({ headers: { "x-line-signature": hmacOf(body, "base64") }, body }, ctx);
}

function whatsapp() {
  const messages = [{ id: "1", from: "1", type: "text", timestamp: SECONDS }];
  const body = bodyOf({ entry: [{ changes: [{ field: "messages", value: { messages } }] }] });
  const headers = { "x-hub-signature-256": `sha256=${hmacOf(body, "hex")}` };
  return fromWhatsApp({ method: "POST", headers, body }, ctx);
}

async function after(ms, deliver) {
  vi.setSystemTime(SENT + ms);
  onTestFinished(() => vi.useRealTimers());
  return deliver();
}

test.each([
  ["QQ", 5, qq],
  ["WeChat", 5, wechat],
  ["Feishu", 1440, feishu],
  ["LINE", 1440, line],
])("a callback from %s may be %i minutes old", async (_, minutes, deliver) => {
  await after(minutes * MINUTE, deliver);
  await expect(after(minutes * MINUTE + 1, deliver)).rejects.toThrow(`over ${minutes} minutes`);
});

test("a message from WhatsApp is left out once it is 28 days old", async () => {
  expect((await after(28 * DAY - 1, whatsapp)).messages).toHaveLength(1);
  expect((await after(28 * DAY, whatsapp)).messages).toEqual([]);
});
