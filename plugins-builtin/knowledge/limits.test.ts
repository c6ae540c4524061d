import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { testKernel } from "../../tests/support.ts";
import { jsonFrom, shown } from "../../tests/working.ts";
import { documentsOf } from "./documents.ts";

const times = (length, make) => Array.from({ length }, (_, i) => make(i));

test("a folder may have 20,000 documents, among fewer than 100,000 files", async () => {
  function documentsAmong(documents, files) {
    const matches = times(files, (i) => ({ filePath: i < documents ? `${i}.md` : "a.png" }));
    const resources = {
      stat: async () => ({ exists: true, isDirectory: true }),
      search: async (_, { limit }) => ({ matches: matches.slice(0, limit) }),
    };
    return documentsOf({ resources, origin: { principals: [{ kind: "owner" }], labels: [] } }, "docs");
  }
  expect((await documentsAmong(20_000, 99_999)).length).toBe(20_000);
  await expect(documentsAmong(20_001, 20_001)).rejects.toThrow("over 20,000 documents");
  await expect(documentsAmong(1, 100_000)).rejects.toThrow("100,000 files");
});

test.runIf(process.env.FULL_SIZE)(
  "thousands of documents are added one by one, and then as their folder",
  async () => {
    const kernel = await testKernel();
    const names = times(3000, (i) => `${i}.md`);
    for (const name of names) fs.writeFileSync(path.join(kernel.workspace, name), `About key${name}`);
    expect(await shown(kernel, "knowledge", "add", ...names)).toMatch(/✓ 3000 added\n$/);
    expect(await shown(kernel, "knowledge", "add", ".")).toBe("✓ 3000 unchanged\n");
    const listed = await jsonFrom(kernel, "knowledge", "list");
    expect(listed.map(({ documents }) => documents)).toEqual([3000, ...Array(3000).fill(1)]);
  },
  120_000,
);
