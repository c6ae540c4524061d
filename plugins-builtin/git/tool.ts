import { type Context, formatError, KernelError, shellWord, type ToolResult } from "agent-kernel/sdk";
import { operationOf } from "./operations.ts";
import { fetchFrom, pushTo } from "./remotes.ts";
import { git } from "./running.ts";

const MAX_CHARACTERS = 60_000;

/** What the jail's limits look like to git, and what can be done about each. */
const ADVICE: [sign: RegExp, advice: string][] = [
  [/not a git repository/, "The workspace must be the top folder of a repository. Nothing above it is seen."],
  [
    /can only add regular files|unsupported file type/,
    "Credential files are hidden from git. Name the files to add.",
  ],
  [/filter '.*' failed|smudge filter \S+ failed/, "This tool runs no filters. Use shell."],
];

export async function runGit(given: string[], ctx: Context): Promise<ToolResult> {
  const args = given[0] === "git" ? given.slice(1) : given;
  const operation = operationOf(args);
  if (operation === "fetch" || operation === "push") {
    const exchange = (operation === "fetch" ? fetchFrom : pushTo)(ctx, args.slice(1));
    // The server's words are in it, even in a refusal.
    return exchange.then(
      (text) => ({ ...resultOf(text, false), labels: ["untrusted"] }),
      (thrown) => {
        const error = KernelError.from(thrown);
        if (error.code !== "IO_FAILED") throw error;
        return { ...resultOf(formatError(error), true), labels: ["untrusted"] };
      },
    );
  }
  await ctx.authorize(`git.${operation}`, args[0], ["git", ...args].map(shellWord).join(" "));
  const { stdout, stderr, exitCode, reason } = await git(ctx, operation, args);
  const advice = ADVICE.flatMap(([sign, words]) => (sign.test(stderr) ? [words] : []));
  const ending =
    exitCode === 0
      ? ""
      : `[${[reason ? "It did not finish in time" : `Exit code ${exitCode}`, ...advice].join(". ")}]`;
  return resultOf(fitted(stdout) + fitted(stderr) + ending || "[Done]", exitCode !== 0);
}

function fitted(text: string): string {
  if (text.length <= MAX_CHARACTERS) return text;
  return `${text.slice(0, text.lastIndexOf("\n", MAX_CHARACTERS) + 1)}[Cut here. Narrow it with a path, --stat or -n]\n`;
}

function resultOf(text: string, isError: boolean): ToolResult {
  return { content: [{ type: "text", text }], isError };
}
