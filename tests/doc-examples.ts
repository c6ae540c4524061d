import { exec } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { expect } from "vitest";
import {
  BIN,
  callingOnce,
  modelServer,
  NODE_COMPILE_CACHE,
  PROJECT,
  tempFolder,
  writeFiles,
} from "./support.ts";

export const readPage = (page) => fs.readFileSync(path.join(PROJECT, page), "utf8");

/**
 * A block with a title is saved under that name. In a console block each `$` line must succeed, and print the
 * lines below it, in which `…` stands for anything. `more` is what a toolchain needs in the environment,
 * and `files` what the page takes the reader to have. `server` stands in for the model server of the page.
 */
export async function runPage(page, more = {}, files = {}, server?) {
  const cwd = tempFolder();
  const { url } = server ?? (await modelServer(callingOnce("words_count", { text: "one two" })));
  writeFiles(cwd, { ...files, "node_modules/.bin/.keep": "" });
  fs.symlinkSync(PROJECT, path.join(cwd, "node_modules/agent-kernel"));
  fs.symlinkSync(BIN, path.join(cwd, "node_modules/.bin/kernel"));
  const programs = [path.join(cwd, "node_modules/.bin"), path.dirname(process.execPath)];
  const PATH = [...programs, more.PATH ?? process.env.PATH].join(":");
  const env = {
    HOME: cwd,
    ...more,
    PATH,
    NODE_COMPILE_CACHE,
    KERNEL_HOME: path.join(cwd, "home"),
    API_KEY: "an-example-key",
  };

  const text = readPage(page).replaceAll("http://127.0.0.1:8080", url);
  for (const [, language, title, body] of text.matchAll(/^```(\w+)(?: title="(.+)")?\n([\s\S]*?)^```$/gm)) {
    if (title) writeFiles(cwd, { [title]: body });
    else expect(["console", "sh"], "a block that nothing runs").toContain(language);
    for (const step of language === "console" ? body.split(/^\$ /m).slice(1) : []) {
      const [command, ...lines] = step.trimEnd().split("\n");
      const running = promisify(exec)(command, { cwd, env });
      running.child.stdin.end();
      const { stdout } = await running;
      const pattern = lines
        .join("\n")
        .replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")
        .replaceAll("…", "[^]*");
      if (lines.length > 0) expect(stdout.trimEnd(), command).toMatch(new RegExp(`^${pattern}$`));
    }
  }
}
