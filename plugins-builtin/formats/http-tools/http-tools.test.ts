import path from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { loopbackServer, tempFolder, testKernel, writeFiles } from "../../../tests/support.ts";

const notes = (url) => `name: Notes API
version: 1.1
description: Keeps notes
tools:
  - name: add
    description: Add a note
    method: post
    endpoint: ${url}/books/{{book}}/notes?draft={{draft}}
    headers: { Authorization: "Bearer {{secret.token}}" }
    body: { text: "{{text}}", stars: "{{stars}}" }
    parameters:
      type: object
      required: [text]
      properties: { book: { type: string }, text: { type: string }, stars: { type: integer }, draft: { type: boolean } }
  - name: get
    endpoint: ${url}/{{what}}
`;

async function notesServer() {
  const seen = [];
  const elsewhere = await loopbackServer((_, response) => response.end());
  const server = await loopbackServer(async (request, response) => {
    const { method, url, headers } = request;
    seen.push([method, url, headers.authorization, await text(request)]);
    if (url === "/moved") response.writeHead(302, { location: elsewhere.url }).end();
    else if (url === "/picture") response.writeHead(200, { "content-type": "image/png" }).end("png");
    else if (url === "/everything") response.end(Buffer.alloc(9 * 1024 * 1024));
    else if (method === "GET") response.writeHead(404).end("No such note");
    else response.end(`Saved for ${headers.authorization}`);
  });
  return { ...server, seen, elsewhere };
}

test("a YAML file installs, asks for its hosts and secrets, and its tools act under its own grant", async () => {
  const server = await notesServer();
  const file = path.join(tempFolder(), "Mes Notes.YML");
  writeFiles(path.dirname(file), { "Mes Notes.YML": `\ufeff${notes(server.url).replaceAll("\n", "\r\n")}` });
  const kernel = await testKernel();
  const plugins = await kernel.service("plugins");
  expect(await plugins.install(file, { consent: true })).toMatchObject({
    id: "notes-api",
    version: "1.1.0",
    runtime: "http",
    trusted: false,
    warnings: [],
    notRun: [],
    wants: [`network.fetch:${server.host}`, "secret.use:token"],
    needs: { secrets: { token: { hosts: [server.host] } } },
    cautions: [`It would send the secret token to ${server.host} without encryption.`],
  });
  const note = { book: "a/b", text: 'say "{{secret.token}}"', stars: 3 };
  await expect(kernel.text("notes-api_add", note)).rejects.toThrow("kernel secret set notes-api/token");
  await (await kernel.service("secrets")).set("notes-api/token", "sesame-1234", [server.host]);

  expect(await kernel.call("notes-api_add", note)).toEqual({
    content: [{ type: "text", text: "Saved for Bearer [secret token]" }],
    labels: ["untrusted", "private"],
  });
  expect(server.seen).toEqual([
    ["POST", "/books/a%2Fb/notes", "Bearer sesame-1234", JSON.stringify({ text: note.text, stars: 3 })],
  ]);
  expect(await (await kernel.service("audit")).entries({ plugin: "notes-api" })).toContainEqual(
    expect.objectContaining({ capability: "network.fetch", resource: server.host, effect: "allow" }),
  );
  await plugins.revoke("notes-api", `network.fetch:${server.host}`);
  await expect(kernel.text("notes-api_add", note)).rejects.toMatchObject({ code: "CAPABILITY_DENIED" });
});

test("a dropped file waits for consent, then gives failures and pictures as such, and stays on its hosts", async () => {
  const server = await notesServer();
  const kernel = await testKernel({ consent: false });
  const plugins = await kernel.service("plugins");
  await kernel.writePlugin("", { "notes.yaml": notes(server.url) });
  expect((await plugins.info("notes-api")).state).toBe("needs-consent");
  await plugins.enable("notes-api");

  const get = (what) => kernel.text("notes-api_get", { what });
  await expect(get("7")).rejects.toThrow("HTTP 404\nNo such note");
  await expect(get("..")).rejects.toMatchObject({ code: "INVALID_INPUT" });
  await expect(get("everything")).rejects.toMatchObject({ code: "LIMIT_EXCEEDED" });
  await expect(get("moved")).rejects.toMatchObject({ code: "CAPABILITY_DENIED" });
  expect(server.elsewhere.requests).toEqual([]);
  expect((await kernel.call("notes-api_get", { what: "picture" })).content).toEqual([
    { type: "image", mimeType: "image/png", data: btoa("png") },
  ]);
});

test("other YAML is no plugin, and a file that was meant as one is told what is wrong", async () => {
  const tool = (more) => `tools:\n  - name: t\n    endpoint: https://example.org/\n    ${more}\n`;
  const kernel = await testKernel();
  await kernel.writePlugin("", {
    "compose.yaml": "services: {}",
    "agent.yml": "name: a\ntools: [read, write]",
    "many.yaml": "a: 1\n---\n- b",
    "empty.yaml": "",
    "bare.yaml": tool("body: { q: {{q}} }"),
    "cut.yaml": tool("body: { q:"),
    "nameless.yaml": "tools:\n  - endpoint: https://example.org/",
    "wide.yaml": Buffer.from(`\ufeff${tool("")}`, "utf16le"),
    "slips.yaml": `auth: basic\n${tool('headers: { Key: "${KEY}" }\n    parameters: { q: string }\n    metod: POST')}`,
    "repo/tools.yaml": tool(""),
    "repo/README.md": "",
  });
  const found = (await (await kernel.service("plugins")).list()).filter(({ source }) => source !== "builtin");
  expect(
    Object.fromEntries(
      found.map(({ id, reason, warnings, notRun }) => [id, reason ?? [...warnings, ...notRun]]),
    ),
  ).toEqual({
    bare: expect.stringContaining("In the tool t, a placeholder has no quotes"),
    cut: expect.stringMatching(/does not parse.*cut.yaml:4/s),
    nameless: expect.stringContaining("tools.0.name is required"),
    wide: expect.stringContaining("not UTF-8"),
    repo: [],
    slips: [
      expect.stringContaining("Did you mean method?"),
      "The tool t has no {{q}}, so that argument is never sent",
      expect.stringContaining("sends ${KEY} as it is"),
      "the key auth in slips.yaml",
    ],
  });
});

test("a response is read in the charset that it declares", async () => {
  const answers = [
    ["text/plain; charset=ISO-8859-1", Buffer.from("café", "latin1"), "café"],
    ['application/json;Charset="gbk"', Buffer.from("c4e3bac3", "hex"), "你好"],
    ["text/plain", Buffer.from("\ufeffcafé", "utf16le"), "café"],
    ["text/plain", Buffer.from("café"), "café"],
    ["text/plain; charset=utf8mb4", Buffer.from("café"), "café"],
  ];
  const server = await loopbackServer(({ url }, response) => {
    const [type, bytes] = answers[url.slice(1)];
    response.writeHead(200, { "content-type": type }).end(bytes);
  });
  const kernel = await testKernel({ plugins: { "": { "notes.yaml": notes(server.url) } } });
  const get = (n) => kernel.text("notes-api_get", { what: String(n) });
  for (const [n, [type, , text]] of answers.entries()) expect(await get(n), type).toBe(text);
});

test("a secret that a server repeats in UTF-16 is not in the result", async () => {
  const server = await loopbackServer(({ headers }, response) =>
    response
      .writeHead(200, { "content-type": "text/plain; charset=utf-16le" })
      .end(Buffer.from(headers.authorization, "utf16le")),
  );
  const kernel = await testKernel({
    plugins: { "": { "notes.yaml": notes(server.url) } },
    secrets: { token: { value: "sesame-1234", hosts: [server.host] } },
  });
  expect(await kernel.text("notes-api_add", { book: "a", text: "b" })).toMatch(/^Bearer \[/);
});
