import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { watchIntervals } from "../../tests/deadlines.ts";
import { hasJail, loopbackServer, tempFolder, testKernel, writeFiles } from "../../tests/support.ts";
import { commitAll, gitIn, ownerOf, treeOf } from "../../tests/working.ts";

const TOKEN = "token-of-the-test";

async function start(options = {}) {
  const kernel = await testKernel({ files: { a: "1\n" }, ...options });
  commitAll(kernel.workspace);
  return {
    kernel,
    git: (...args) => kernel.text("git", { args }),
    user: (...args) => gitIn(kernel.workspace, ...args),
  };
}

/** Git's own HTTP server, behind a token. */
async function remoteServer() {
  const root = tempFolder();
  gitIn(root, "init", "--bare", "--initial-branch=main", "r.git");
  const server = await loopbackServer(async (request, response) => {
    if (request.headers.authorization !== `Basic ${btoa(`x-access-token:${TOKEN}`)}`)
      return response.writeHead(401).end();
    const [PATH_INFO, QUERY_STRING = ""] = request.url.split("?");
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "test",
      PATH_INFO,
      QUERY_STRING,
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers["content-type"],
    };
    const backend = spawn("git", ["http-backend"], { env });
    request.pipe(backend.stdin);
    const answer = await buffer(backend.stdout);
    const type = /Content-Type: (.*)/.exec(String(answer))[1];
    response.writeHead(200, { "content-type": type }).end(answer.subarray(answer.indexOf("\r\n\r\n") + 4));
  });
  return { ...server, bare: path.join(root, "r.git") };
}

describe.skipIf(!hasJail)("the tool git", () => {
  test("changes the repository, and runs no hook, filter or fsmonitor", async () => {
    const { kernel, git, user } = await start();
    fs.writeFileSync(path.join(kernel.workspace, ".git/hooks/pre-commit"), "#!/bin/sh\ntouch ran", {
      mode: 0o755,
    });
    fs.appendFileSync(
      path.join(kernel.workspace, ".git/config"),
      '[core]\nfsmonitor = touch ran\n[filter "x"]\nclean = touch ran\n',
    );
    writeFiles(kernel.workspace, { a: "2\n", "b.secret": "plain", ".gitattributes": "*.secret filter=x" });
    await git("switch", "-c", "fix");
    expect(await git("diff")).toContain("-1\n+2");
    await git("git", "commit", "-am", "Fix $(it)");
    await expect(git("add", "b.secret")).rejects.toThrow("runs no filters");
    expect([
      user("log", "--format=%an: %s", "-1", "fix"),
      fs.existsSync(path.join(kernel.workspace, "ran")),
    ]).toEqual(["Test: Fix $(it)", false]);
  });

  test("lets a rule allow looking and refuse changing, and what looks cannot write", async () => {
    const { kernel, git } = await start({
      config: { policy: { rules: [{ effect: "deny", capability: "git.write" }] } },
    });
    const before = treeOf(kernel.workspace);
    expect([await git("branch", "-a"), await git("log", "--format=%s")]).toEqual(["* main\n", "First\n"]);
    for (const args of [["branch", "new"], ["tag", "v1"], ["stash"], ["fetch"]])
      await expect(git(...args)).rejects.toMatchObject({ code: "CAPABILITY_DENIED" });
    await expect(git("log", "--output=out")).rejects.toThrow("Read-only");
    await git("branch", "--list", "--no-list", "new").catch(() => {});
    expect(treeOf(kernel.workspace)).toEqual(before);
  });

  test("says what to do instead of what it does not run", async () => {
    const { git } = await start();
    for (const [args, hint] of [
      [["-c", "alias.x=!id", "x"], "The first is one of"],
      [["stauts"], "Did you mean status?"],
      [["config", "user.name", "x"], "read-only"],
      [["rebase", "-ix", "id"], "Use shell"],
      [["push", "--mirror"], "push takes a remote"],
      [["push"], "git remote -v"],
    ])
      await expect(git(...args)).rejects.toThrow(hint);
  });

  test("cuts its output at 60,000 characters", async () => {
    const fits = "123456789\n".repeat(6000);
    const { git } = await start({ files: { fits, over: `${fits}x` } });
    expect(await git("show", "HEAD:fits")).toBe(fits);
    expect(await git("show", "HEAD:over")).toBe(`${fits}[Cut here. Narrow it with a path, --stat or -n]\n`);
  });

  test("gives up on a server after 5 minutes", async () => {
    const { host, url, requests } = await loopbackServer(() => {});
    const { kernel, git, user } = await start();
    user("remote", "add", "origin", `${url}/r.git`);
    await (await kernel.service("plugins")).grant("git", `network.fetch:${host}`);
    const timers = watchIntervals();
    const outcome = git("fetch").catch((error) => error.message);
    await expect.poll(() => requests).toHaveLength(1);
    await timers.pass(300_000);
    expect(await outcome).toContain("did not finish in time");
  });

  test("pushes after a question, with a token that the repository's config cannot redirect, and fetches", async () => {
    const [remote, thief] = [await remoteServer(), await loopbackServer((_, response) => response.end())];
    const { kernel, git, user } = await start({
      config: { git: { hosts: { [remote.host]: { token: TOKEN } } } },
    });
    user("remote", "add", "origin", `${remote.url}/r.git`);
    user("config", `http.${remote.url}.proxy`, thief.url);
    await expect(git("fetch")).rejects.toThrow(`kernel plugin grant git network.fetch:${remote.host}`);
    await (await kernel.service("plugins")).grant("git", `network.fetch:${remote.host}`);
    const asked = await ownerOf(kernel, [false, true, true, true]);

    await expect(git("push")).rejects.toThrow("said no");
    expect([remote.requests, asked[0].detail]).toEqual([
      [],
      expect.stringMatching(/r\.git refs\/heads\/main\n│ \w+ First$/),
    ]);
    await git("push", "-u", "origin", "main");
    expect([gitIn(remote.bare, "rev-parse", "main"), user("rev-parse", "origin/main")]).toEqual(
      Array(2).fill(user("rev-parse", "HEAD")),
    );

    const theirs = gitIn(
      remote.bare,
      "-c",
      "user.name=T",
      "-c",
      "user.email=t@example.org",
      "commit-tree",
      "main^{tree}",
      "-p",
      "main",
      "-m",
      "Theirs",
    );
    gitIn(remote.bare, "update-ref", "refs/heads/main", theirs);
    await expect(git("push", "--force")).rejects.toThrow("stale info");
    expect((await kernel.call("git", { args: ["fetch"] })).labels).toContain("untrusted");
    await git("merge", "--ff-only", "origin/main");
    expect([user("log", "--format=%s", "-1"), thief.requests]).toEqual(["Theirs", []]);
  });
});
