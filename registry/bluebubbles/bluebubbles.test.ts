import { expect, test } from "vitest";
import { attached, checkAdapter } from "../../tests/platforms/adapters.ts";
import { answerWith, fieldsOf } from "../../tests/platforms/markup.ts";
import { loopbackServer } from "../../tests/support.ts";
import { download } from "./client.ts";
import { inboundOf } from "./messages.ts";
import { listen } from "./polling.ts";

const PASSWORD = "p&ss wörd+#";
const INFO = { detected_imessage: "Agent@example.org", detected_icloud: null };
const OWN = ["agent@example.org"];

const messageOf = (row, fields?) => ({
  originalROWID: row,
  guid: `m${row}`,
  text: "Hi",
  dateCreated: Date.now() + row,
  isFromMe: false,
  itemType: 0,
  handle: { address: "+15550101", service: "iMessage" },
  chats: [{ guid: "iMessage;-;+15550101", style: 45 }],
  ...fields,
});

/** As the server does, it sorts by date and not by row, and gives only the parts that are asked for. */
function queried(messages, { sort, limit, after = 0, where = [], with: parts = [] }) {
  return messages
    .filter(
      (each) => each.dateCreated >= after && where.every(({ args }) => each.originalROWID > args.startRowId),
    )
    .sort((a, b) => (a.dateCreated - b.dateCreated) * (sort === "ASC" ? 1 : -1))
    .slice(0, limit)
    .map((each) => ({
      ...each,
      ...Object.fromEntries(
        ["chats", "attachments", "attributedBody"].map((part) => [
          part,
          parts.includes(part) ? each[part] : undefined,
        ]),
      ),
    }));
}

test("keeps the contract", async () => {
  const [messages, files] = [[], []];
  let failures = 0;
  const add = (fields) => messages.push(messageOf(messages.length + 1, fields));
  const { url } = await loopbackServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, url);
    const [path, given] = [pathname.replace("/api/v1/", ""), await fieldsOf(request)];
    const answer = (data, status = 200) => void answerWith(response, { status, data }, status);
    if (searchParams.get("password") !== PASSWORD) return answer(null, 401);
    if (path === "server/info") return answer(INFO);
    if (path === "attachment/f1/download") return void response.end(attached.text);
    if (path === "message/query")
      return given.limit > 1000 ? answer(null, 400) : answer(queried(messages, given));
    if (!given.chatGuid || !given.tempGuid || !(given.message || given.name)) return answer(null, 400);
    if (failures-- > 0) return answer(null, 500);
    if (path === "message/attachment") files.push(await given.attachment.text());
    add({ isFromMe: true, text: given.message ?? "", chats: [{ guid: given.chatGuid }] });
    answer({ error: 0 });
  });
  function say(text, { byStranger, inGroup, file } = {}) {
    const address = byStranger ? "eve@example.org" : "+15550101";
    const runs = [{ range: [0, 5], attributes: { __kIMMentionConfirmedMention: OWN[0] } }];
    add({
      ...(inGroup === "mentioning"
        ? { text: `Agent ${text}`, attributedBody: [{ string: `Agent ${text}`, runs }] }
        : { text }),
      handle: { address, service: "iMessage" },
      chats: [
        inGroup ? { guid: "iMessage;+;chat7", style: 43 } : { guid: `iMessage;-;${address}`, style: 45 },
      ],
      attachments: file && [{ guid: "f1", transferName: file.name, mimeType: "text/plain", totalBytes: 5 }],
    });
  }
  const bluebubbles = { url, password: PASSWORD, pollSeconds: 0.05 };
  const passed = await checkAdapter({
    gateway: "bluebubbles",
    hasGroups: true,
    takesFiles: true,
    keepsMessages: true,
    say,
    options: { plugins: [import.meta.dirname], network: "real", config: { bluebubbles } },
    heard: () => messages.filter(({ isFromMe }) => isFromMe).map(({ text }) => text),
    files: () => files,
    redeliver: () =>
      add({ ...messages.findLast(({ isFromMe }) => !isFromMe), originalROWID: messages.length + 1 }),
    failOnce: () => (failures = 1),
    choose: () => say("1"),
  });
  expect(passed).toHaveLength(11);
  expect(messages.find(({ text }) => text === "Said group.").chats).toEqual([{ guid: "iMessage;+;chat7" }]);
});

/** A context whose requests `answer` answers, and in which each pause is a call of `onPause`. */
function contextWith(answer, onPause = () => {}) {
  const config = { url: "http://mac.invalid", password: "p", addresses: [], pollSeconds: 2 };
  async function request({ url, body }) {
    const { status = 200, headers = {}, data } = answer(new URL(url).pathname, body && JSON.parse(body));
    return { status, headers, body: [Buffer.from(JSON.stringify({ data }))] };
  }
  const setTimeout = (resume) => resume(onPause());
  return { config: { get: (key) => config[key], getAll: () => config }, network: { request }, setTimeout };
}

/** What is received while each of `changes` is made to `messages` between two polls. */
async function receivedDuring(messages, cursor, changes) {
  const steps = [...changes, () => {}, () => {}, () => {}];
  const answer = (path, body) => ({
    data: body ? queried(messages, body) : (messages.find(({ guid }) => path.endsWith(guid)) ?? INFO),
  });
  const received = [];
  for await (const arrival of listen(
    { cursor },
    contextWith(answer, () => steps.shift()()),
  )) {
    received.push(...(arrival.messages ?? []));
    if (steps.length === 0) return received;
  }
}

test("leaves history alone, even when iCloud adds to it, and waits for a message's files to be tied to it", async () => {
  const messages = [messageOf(1, { isFromMe: true, text: "Earlier" }), messageOf(2)];
  const received = await receivedDuring(messages, undefined, [
    () =>
      messages.push(
        messageOf(3, { dateCreated: Date.now() - 60_000 }),
        messageOf(4, { threadOriginatorGuid: "m1" }),
      ),
    () => (messages[3].attachments = [{ guid: "f", transferName: "a.txt" }]),
  ]);
  expect(received).toMatchObject([
    { id: "m4", attachments: [{ ref: "f" }], quote: "Earlier", isForBot: true },
  ]);
});

test("after an outage it reads the messages of 14 days", async () => {
  const oldest = Date.now() - 14 * 86_400_000;
  const messages = [
    messageOf(1, { dateCreated: oldest - 1 }),
    messageOf(2, { dateCreated: oldest + 60_000 }),
  ];
  expect(await receivedDuring(messages, { row: 0, since: 1 }, [])).toMatchObject([{ id: "m2" }]);
});

test("goes on when the rows start again on another Mac", async () => {
  const messages = [messageOf(1)];
  const received = await receivedDuring(messages, { row: 900, since: 1 }, [
    () => messages.push(messageOf(2)),
  ]);
  expect(received).toMatchObject([{ id: "m2" }]);
});

test.each([
  ["an SMS, whose sender may be forged", { handle: { address: "+15550101", service: "SMS" } }],
  ["the echo of a message to itself", { handle: { address: "AGENT@example.org", service: "iMessage" } }],
  ["a tapback", { associatedMessageGuid: "p:0/m0", text: "Liked “Hi”" }],
  ["a change to a group", { itemType: 2 }],
])("leaves out %s", (_, fields) => {
  expect(inboundOf(messageOf(1, fields), OWN)).toBeUndefined();
});

test("names voice notes and photos as the server will convert them", () => {
  const attachments = [
    { guid: "a", uti: "com.apple.coreaudio-format", mimeType: null, transferName: "Audio Message.caf" },
    { guid: "b", uti: "public.heic", mimeType: "image/heic", transferName: "IMG_1.HEIC" },
    { guid: "c", transferName: "x.pluginPayloadAttachment", hideAttachment: true },
  ];
  expect(inboundOf(messageOf(1, { text: "\ufffc", attachments }), OWN)).toMatchObject({
    text: "",
    attachments: [
      { name: "Audio Message.mp3", mimeType: "audio/mpeg" },
      { name: "IMG_1.jpeg", mimeType: "image/jpeg" },
    ],
  });
});

test("waits a while for a file that the Mac has yet to fetch, and passes no HEIC off as a JPEG", async () => {
  const file = { name: "a.jpeg", mimeType: "image/jpeg", ref: "a" };
  const statuses = [500, 500, 200];
  expect(
    String(
      await download(
        file,
        contextWith(() => ({ status: statuses.shift(), data: 1 })),
      ),
    ),
  ).toBe('{"data":1}');
  await expect(
    download(
      file,
      contextWith(() => ({ status: 500 })),
    ),
  ).rejects.toThrow("answered 500");
  await expect(
    download(
      file,
      contextWith(() => ({ headers: { "content-type": "image/heic" } })),
    ),
  ).rejects.toThrow("could not convert");
});
