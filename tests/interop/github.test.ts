import { expect, test } from "vitest";
import { testKernel } from "../support.ts";
import { emulator } from "./emulator.ts";

const TOKEN = "token-of-the-test";

test.runIf(process.platform === "linux")(
  "issues, labels, pull requests and releases work with the emulate package's GitHub",
  async () => {
    const url = await emulator("github", {
      tokens: { [TOKEN]: { login: "sam", scopes: ["repo", "user"] } },
      github: { users: [{ login: "sam" }], repos: [{ owner: "sam", name: "app", auto_init: true }] },
    });
    const rules = [{ effect: "allow", capability: "github.write" }];
    const kernel = await testKernel({ config: { github: { url, token: TOKEN }, policy: { rules } } });
    const text = (action, input?) => kernel.text("github", { action, repo: "sam/app", ...input });
    const github = async (action, input?) => JSON.parse((await text(action, input)).split("\n")[0]);

    await github("label_create", { name: "needs work/é", color: "ff0000" });
    const { number } = await github("issue_create", { title: "It breaks", body: "Often" });
    await github("label_add", { number, labels: ["needs work/é"] });
    await github("issue_comment", { number, body: "Seen it too" });
    expect(await github("issue_list", { labels: ["needs work/é"] })).toMatchObject({
      number,
      user: "sam",
      labels: ["needs work/é"],
    });
    await text("label_remove", { number, name: "needs work/é" });
    await github("issue_update", { number, state: "closed" });
    expect(await text("issue_get", { number })).toMatch(
      /"state":"closed".*"body":"Often".*\ncomments:\n.*Seen it too/,
    );
    expect([await text("issue_list"), await text("label_list")]).toEqual([
      "[None]",
      expect.stringContaining("ff0000"),
    ]);

    const pull = await github("pr_create", { title: "Fix", head: "fix", base: "main" });
    expect(await github("pr_list")).toMatchObject({ number: pull.number, head: "fix", base: "main" });
    await github("pr_review", { number: pull.number, event: "COMMENT", body: "Looks fine" });
    expect(await github("pr_merge", { number: pull.number, method: "squash" })).toMatchObject({
      merged: true,
    });
    expect(await text("pr_get", { number: pull.number })).toMatch(/"merged":true.*reviews:\n.*Looks fine/s);

    await github("release_create", { tag: "v1.0.0", title: "First", body: "Notes" });
    expect(await github("release_get", { tag: "v1.0.0" })).toMatchObject({ name: "First", body: "Notes" });
    expect(await github("release_list")).toMatchObject({ tag_name: "v1.0.0" });
    await expect(github("issue_get", { number: 99 })).rejects.toMatchObject({ code: "NOT_FOUND" });
  },
);
