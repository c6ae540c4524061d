import { expect, test } from "vitest";
import { testKernel, writeFiles } from "../../tests/support.ts";
import { calling, lastRequest, saying } from "../../tests/working.ts";
import { masked, personalData, SECRETS } from "./masks.ts";

const ALL = [...SECRETS, ...personalData()];
const RANDOM = "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5";

test.each([
  [`key: sk-ant-api03-${RANDOM}.`, "key: [redacted key]."],
  [`"ghp_${RANDOM}"`, '"[redacted key]"'],
  [`AKIA${"A1".repeat(8)}`, "[redacted key]"],
  [`Bearer eyJ${RANDOM}.eyJ${RANDOM}.${RANDOM}`, "Bearer [redacted token]"],
  ["postgres://app:correct-horse@db:5432/x", "postgres://app:[redacted password]@db:5432/x"],
  [
    `1#aaa|-----BEGIN RSA PRIVATE KEY-----\n2#bbb|${RANDOM}${RANDOM}\n3#ccc|-----END RSA PRIVATE KEY-----`,
    "1#aaa|-----BEGIN RSA PRIVATE KEY-----[redacted key]-----END RSA PRIVATE KEY-----",
  ],
  ["Write to zoë.a+b@mail.example.org.", "Write to [redacted email]."],
  ["4111 1111 1111 1111 or GB82 WEST 1234 5698 7654 32", "[redacted card] or [redacted account]"],
  ["+44 20 7946 0958, (202) 555-0143, 078-05-1120", "[redacted phone], [redacted phone], [redacted id]"],
])("masks %s", (text, expected) => expect(masked(text, ALL)).toBe(expected));

test.each([
  "sk-learn-is-not-a-key-but-a-long-slug npm_config_local_prefix_and_more task-1234567890123456789012345678",
  "git@github.com:a/b.git react@18.2.0 https://user:${PASSWORD}@host http://localhost:8080/@scope",
  "4111 1111 1111 1112, 2026-12-29, 1767000000000, 10.0.0.1, +12345#abc|a diff",
  'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) return parse(pem, { format: "pkcs8", strict: true, more: 1 });',
])("leaves %s", (text) => expect(masked(text, ALL)).toBe(text));

test("a text made to be slow is not", () => {
  for (const piece of [
    "a",
    "a@",
    "1 ",
    "sk-",
    "://a:",
    "eyJa.",
    "-----BEGIN PRIVATE KEY-----",
    "+1(",
    "AB12",
  ])
    expect(masked(piece.repeat(500_000 / piece.length), ALL).length).toBeGreaterThan(0);
});

test.each([
  [{}, "sam@example.org"],
  [{ maskPersonalData: true }, "[redacted email]"],
])("with %j, a model is sent no secret, and the session keeps what was said", async (guardrails, address) => {
  const kernel = await testKernel({
    config: { guardrails },
    secrets: { wifi: "correct horse" },
    files: { "a.txt": `ghp_${RANDOM} sam@example.org` },
    model: [calling("read", { path: "a.txt" }), { text: "Done" }],
  });
  writeFiles(kernel.home, { "agents/main/persona.md": "The wifi is correct horse" });
  await (await kernel.service("agent")).run({ prompt: "It is correct horse", session: "s" });
  expect(kernel.modelRequests[0].system).toContain("The wifi is [redacted]");
  const [prompt, , result] = kernel.modelRequests[1].messages.map(({ content }) => content[0]?.text);
  expect([prompt, result.slice(6)]).toEqual(["It is [redacted]", `[redacted key] ${address}\n`]);
  const sessions = await kernel.service("sessions");
  expect((await sessions.read((await sessions.list())[0].id))[0].content[0].text).toBe("It is correct horse");
});

test("a secret that is stored between two turns leaves the system prompt and earlier results", async () => {
  const kernel = await testKernel({
    config: { agent: { systemPrompt: "The wifi is correct horse" } },
    files: { "a.txt": "correct horse" },
    model: [calling("read", { path: "a.txt" }), { text: "Done" }, { text: "Done" }],
  });
  await saying(kernel, "Read it", { session: "s" });
  expect(lastRequest(kernel).match(/correct horse/g)).toHaveLength(2);
  await (await kernel.service("secrets")).set("wifi", "correct horse", []);
  await saying(kernel, "And now?", { session: "s" });
  expect(lastRequest(kernel)).not.toContain("correct horse");
});
