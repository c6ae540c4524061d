import { callApi, stageContent, wordsOf } from "agent-kernel/sdk";
import { expect, test } from "vitest";

test("an opening quote that is never closed ends at the next, so no line is searched again and again", () => {
  expect(wordsOf("„a „b c“")).toEqual(["„a", "b c"]);
  expect(wordsOf("„ ".repeat(200_000))).toHaveLength(200_000);
});

test("an API's JSON may start with a byte order mark", async () => {
  const request = async () => ({ status: 200, headers: {}, body: [Buffer.from('\ufeff{"a":1}')] });
  expect((await callApi({ network: { request } }, { url: "http://127.0.0.1" })).json).toEqual({ a: 1 });
});

test("a staged file's name does not start with a dot, even once it is cut", async () => {
  const done = async () => {};
  const ctx = { dataDir: "", resources: { write: done, delete: done }, stageFile: async (file) => file };
  const rest = "a".repeat(49);
  expect((await stageContent(ctx, `report.${rest}`, "")).filePath.split("/").at(-1)).toBe(rest);
});
