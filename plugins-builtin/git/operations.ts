import { didYouMean, KernelError } from "agent-kernel/sdk";

export type Operation = "read" | "write" | "fetch" | "push";

const READS = [
  "status",
  "log",
  "show",
  "diff",
  "blame",
  "shortlog",
  "describe",
  "range-diff",
  "cherry",
  "merge-base",
  "ls-files",
  "ls-tree",
  "rev-parse",
  "rev-list",
  "cat-file",
  "show-ref",
  "for-each-ref",
  "check-ignore",
];
const WRITES = [
  "add",
  "rm",
  "mv",
  "commit",
  "restore",
  "checkout",
  "switch",
  "reset",
  "clean",
  "init",
  "apply",
  "branch",
  "tag",
  "stash",
  "merge",
  "rebase",
  "cherry-pick",
  "revert",
];
const LISTS = /^(-[alrv]+|--(list|all|remotes|verbose|show-current|sort=.*|format=.*))$/;

/** The forms in which these only look. */
const LOOKING = new Map<string, (args: string[]) => boolean>([
  [
    "branch",
    (args) =>
      args.every((arg) => LISTS.test(arg)) || ["--list", "--contains", "--merged"].includes(args[0] ?? ""),
  ],
  ["tag", (args) => args.length === 0 || ["-l", "--list", "--contains"].includes(args[0] ?? "")],
  ["stash", ([verb]) => verb === "list" || verb === "show"],
  ["remote", ([verb = "-v"]) => verb === "-v" || verb === "get-url"],
  ["reflog", ([verb]) => !["expire", "delete", "drop"].includes(verb ?? "")],
  ["config", ([verb = ""]) => /^(--get.*|--list|-l)$/.test(verb)],
]);
const INSTEAD = new Map([
  ["pull", "Fetch, and then merge or rebase."],
  ["clone", "Run it with shell and network: true."],
  ["grep", "Use the tool grep."],
  ["config", "Git's config is read-only. Ask the user."],
  ["remote", "Git's config is read-only. Ask the user."],
]);

/** What is taken for a read runs where nothing can be written, so a mistake here changes nothing. */
export function operationOf([verb = "", ...args]: string[]): Operation {
  if (verb === "fetch" || verb === "push") return verb;
  if (READS.includes(verb) || LOOKING.get(verb)?.(args)) return "read";
  if (verb === "rebase" && args.some((arg) => /^(-[^-]*x|--ex)/.test(arg)))
    throw new KernelError("INVALID_INPUT", "git runs no other commands", {
      hint: "Use shell for rebase --exec.",
    });
  if (WRITES.includes(verb)) return "write";
  const known = [...READS, ...WRITES, "fetch", "push"];
  throw new KernelError(
    "INVALID_INPUT",
    `The tool git does not run ${JSON.stringify(verb.slice(0, 80))}${LOOKING.has(verb) ? " with these arguments" : ""}`,
    {
      hint:
        INSTEAD.get(verb) ??
        (verb.length > 3 ? didYouMean(verb, known) : undefined) ??
        `Give each word by itself. The first is one of: ${known.join(", ")}`,
    },
  );
}
