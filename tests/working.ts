// For the tests of tools that do work: an owner who answers, a model's calls, and real repositories.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { runKernel } from "./support.ts";

/** The owner gives these answers in order, and then says no. Gives the questions as they come. */
export async function ownerOf(kernel, answers = []) {
  const asks = await kernel.service("asks");
  const asked = [];
  const events = await asks.watch();
  (async () => {
    for await (const { ask } of events)
      if (ask && asked.push(ask)) await asks.answer(ask.id, answers.shift() ?? false);
  })().catch(() => {});
  return asked;
}

export const calling = (name: string, input = {}) => ({ toolCalls: [{ name, input }] });

/** The tool results that the scripted model has last been shown. */
export function resultsSeen(kernel) {
  const results = kernel.modelRequests.at(-1).messages.filter(({ role }) => role === "tool");
  return results.map(({ isError, content }) => ({ isError: !!isError, text: content[0].text }));
}

export const contentOf = (kernel, file: string) => fs.readFileSync(path.join(kernel.workspace, file), "utf8");

/** Runs git as a user would, outside any jail, with none of this machine's settings. */
export function gitIn(cwd: string, ...args: string[]) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: os.devNull, GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", args, { cwd, env, encoding: "utf8", stdio: "pipe" }).trim();
}

/** Makes a repository of a folder, with all that is in it committed. */
export function commitAll(folder: string) {
  gitIn(folder, "init", "--initial-branch=main");
  fs.appendFileSync(path.join(folder, ".git/config"), "[user]\n\tname = Test\n\temail = test@example.org\n");
  gitIn(folder, "add", "--all");
  gitIn(folder, "commit", "--allow-empty", "--message=First");
}

/** Every file under a folder, with its content. */
export function treeOf(folder: string) {
  const files = fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => path.join(parentPath, name));
  return Object.fromEntries(
    paths.map((file) => [path.relative(folder, file), fs.readFileSync(file, "latin1")]),
  );
}

export const person = (id: string, role = "member") => ({ kind: "user", id, role });

/** Runs the `kernel` command on a test kernel's home, and gives what it prints as JSON. It must succeed. */
export async function jsonFrom(kernel, ...args: string[]) {
  const { stdout, stderr, code } = await runKernel([...args, "--json"], {
    home: kernel.home,
    cwd: kernel.workspace,
  });
  if (code !== 0) throw new Error(stderr);
  return JSON.parse(stdout.trimEnd().split("\n").at(-1));
}

export const saying = async (kernel, prompt: string, more = {}, principals?) =>
  (await kernel.service("agent", { origin: principals && { principals } })).run({ prompt, ...more });

/** All that the scripted model was last sent. */
export const lastRequest = (kernel) => JSON.stringify(kernel.modelRequests.at(-1));

/** What a command would print, on either stream. */
export async function shown(kernel, ...words) {
  let text = "";
  for await (const { out = "", err = "" } of await (await kernel.service("commands")).stream(words))
    text += out + err;
  return text;
}
