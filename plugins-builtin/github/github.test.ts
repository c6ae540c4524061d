import { expect, test } from "vitest";
import { hasJail, testKernel } from "../../tests/support.ts";
import { commitAll, gitIn, ownerOf } from "../../tests/working.ts";

async function start(answer, answers = []) {
  const sent = [];
  async function network(request) {
    sent.push({
      line: `${request.method} ${request.url}`,
      body: await request.text(),
      key: request.headers.get("authorization"),
    });
    return answer(request);
  }
  const kernel = await testKernel({ network, config: { github: { token: "token-of-the-test" } } });
  const asked = await ownerOf(kernel, answers);
  return {
    kernel,
    sent,
    asked,
    github: (action, input) => kernel.text("github", { action, repo: "o/r", ...input }),
  };
}

test("reads with no question, a page at a time, and keeps only what a person would read", async () => {
  const issue = {
    number: 7,
    title: "Bug",
    body: "Long",
    user: { login: "sam", id: 1 },
    labels: [{ name: "bug" }],
    node_id: "x",
  };
  const { github, sent, asked } = await start(() =>
    Response.json([issue], { headers: { link: '<x>; rel="next"' } }),
  );
  expect(await github("issue_list", { labels: ["bug", "a b"] })).toBe(
    '{"number":7,"title":"Bug","user":"sam","labels":["bug"]}\n[There are more: go on with page 2]',
  );
  const line = "GET https://api.github.com/repos/o/r/issues?per_page=30&labels=bug%2Ca+b";
  expect([sent, asked]).toEqual([[{ line, body: "", key: "Bearer token-of-the-test" }], []]);
});

test("a write shows the owner what would be sent, and is sent only after a yes", async () => {
  const { github, sent, asked } = await start(
    () => Response.json({ number: 8 }, { status: 201 }),
    [false, true],
  );
  await expect(github("issue_create", { title: "No" })).rejects.toThrow("said no");
  expect(await github("issue_create", { title: "Yes" })).toBe('{"number":8}');
  expect([sent.map(({ body }) => body), asked[1].detail]).toEqual([
    ['{"title":"Yes"}'],
    expect.stringContaining('"title": "Yes"'),
  ]);
});

test("no input leads to another path, and each error has its next step", async () => {
  const limited = { status: 403, headers: { "retry-after": "42" } };
  const { github, sent } = await start(({ url }) =>
    Response.json({ message: "No" }, url.includes("tags") ? limited : { status: 404 }),
  );
  await expect(github("release_get", { tag: "../../x?y" })).rejects.toThrow("Wait 42 s");
  await expect(github("label_list")).rejects.toThrow(/404: No.*private one looks missing/s);
  await expect(github("release_get", { tag: ".." })).rejects.toThrow("dots alone");
  await expect(github("pr_list", { repo: "o/.." })).rejects.toThrow("OWNER/NAME");
  await expect(github("pr_create", { title: "x" })).rejects.toThrow("needs head and base");
  expect(sent.map(({ line }) => line.split("/o/r/")[1])).toEqual([
    "releases/tags/..%2F..%2Fx%3Fy",
    "labels?per_page=30",
  ]);
});

test.skipIf(!hasJail)("the repository is the workspace's origin by default", async () => {
  const { kernel, github, sent } = await start(() => Response.json([]));
  commitAll(kernel.workspace);
  gitIn(kernel.workspace, "remote", "add", "origin", "git@github.com:some/thing.js.git");
  expect(await github("release_list", { repo: undefined })).toBe("[None]");
  expect(sent[0].line).toContain("/repos/some/thing.js/releases");
});
