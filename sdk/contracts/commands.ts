import type { Awaitable, Context, FromSchema, JsonSchema, Listed, LogEntry, Role } from "../core/index.ts";

declare module "../core/wiring.ts" {
  interface Services {
    commands: CommandsService;
  }
  interface Points {
    commands: Command;
  }
}

/** Commands with the face `slash`, for chats and other places where people type them. For plugins in process. */
export interface CommandsService {
  /** Those that the origin's role may run. */
  list(): Promise<{ name: string; description: string }[]>;
  /** Whether a command starts with this word, or with its singular. */
  has(word: string): Promise<boolean>;
  /** Runs a line with no slash before it, and gives what it shows. `given` fills what the line leaves out. */
  run(line: string, given?: { session?: string }): Promise<string>;
  /** For the owner in person, who has a shell's commands too: runs a line or its words, and gives what it shows. */
  stream(line: string | string[]): Promise<AsyncIterable<Rendering>>;
}

/** Where a command is offered. */
export type Face = "cli" | "slash" | "http";

/** What a terminal shows for a result. A plain string is `out` with a line end. */
export interface Rendering {
  /** For standard output, as it is. */
  out?: string;
  /** For standard error, as it is: progress, warnings, next steps. */
  err?: string;
  /** The last one given stands, even if the command is then interrupted. Otherwise that gives 130. */
  exitCode?: number;
}

/** What `run` gives, or one item of it if that is a stream. */
export type CommandItem<Output> = Output extends AsyncIterable<infer Item> ? Item : Output;

/** Something that a person can run. It is written once; each face derives its parsing and help from it. */
export interface Command<Input = unknown, Output = unknown, State = unknown> {
  /** The words that name it, after the plugin's id. In `commands/`, the file's name by default. */
  path?: readonly string[];
  description?: string;
  /** A whole command line, shown in the help. */
  example?: string;
  /** An object schema. Each property is a flag, unless it is among `positionals` or is `writeOnly`. */
  input?: JsonSchema;
  /** The properties that are given by position. An array may come last. */
  positionals?: readonly string[];
  /** The property that takes standard input, when that is piped and the property was not given. */
  stdin?: string;
  /** `cli` alone by default. */
  faces?: readonly Face[];
  /** The least role that may run it: `owner`, unless its plugin holds `contribute:routes`. The policy still judges it. */
  role?: Role;
  /** It changes nothing, so its HTTP face takes `GET` as well as `POST`. */
  readOnly?: boolean;
  /** For a built-in that draws on the terminal, and shows the questions for the owner itself. */
  ownsTerminal?: boolean;
  /** Returns data, or a stream of data. `--json` prints it as it is. */
  run(input: Input, ctx: Context<State>): Awaitable<Output>;
  /** In a terminal, runs on SIGTERM, and `run` is cancelled only when this has returned. */
  windDown?(input: Input, ctx: Context<State>): Awaitable<unknown>;
  /** Turns the result, or each item of a stream, into text. By default text stays and the rest is JSON. */
  render?(item: CommandItem<Output>, ctx: Context<State>): Awaitable<string | Rendering>;
}

/** Gives a command its types: the input of `run` is inferred from `input`, and that of `render` from `run`. */
export function defineCommand<
  const Schema extends JsonSchema = { type: "object" },
  Output = unknown,
  State = unknown,
>(
  command: Command<FromSchema<Schema>, Output, State> & { input?: Schema },
): Command<FromSchema<Schema>, Output, State> {
  return command;
}

/** The least role that may run a command. Opening one to others takes the same consent as having a route. */
export function roleOf({ builtin, grant, data }: Listed<"commands">): Role {
  return ((builtin || grant.includes("contribute:routes")) && data.role) || "owner";
}

/** Spells out what a terminal would obey: control characters, and those that reorder text. */
export function harmless(text: string): string {
  return text.replace(/\r(?=\n|$)/g, "").replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (char) => {
    const hex = char.charCodeAt(0).toString(16);
    return hex.length > 2 ? `\\u${hex}` : `\\x${hex.padStart(2, "0")}`;
  });
}

/** Text with no line break, cut to a length. A stranger's words must not start a line, where they could pass for ours. */
export function oneLine(text: string, maxLength = 2000): string {
  const flat = text.replace(/\s+/g, " ").trim();
  return flat.length > maxLength ? `${flat.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, "")}…` : flat;
}

/** The words of a line typed after a slash. Phones curl quotes and join hyphens. An apostrophe in a word is no quote. */
export function wordsOf(line: string): string[] {
  return [...line.matchAll(/(-[\w-]+=)?(?:["“„]([^"“”„]*)["“”]|'([^']*)'(?=\s|$))|(\S+)/g)].map(
    ([, flag = "", double, single, bare]) => bare?.replace(/^[—–](?=\w)/, "--") ?? flag + (double ?? single),
  );
}

/** Lines up rows of text in columns, for a command's `render`. The last column may be of any width. */
export function formatTable(rows: readonly (readonly string[])[]): string {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  const pad = (cell: string, column: number): string => cell.padEnd(widths[column] ?? 0);
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

/** A log entry as one line of text. Further lines of its message are indented, so none passes for an entry. */
export function formatLogEntry({ time, level, plugin, message, details }: LogEntry): string {
  const text = details === undefined ? message : `${message} ${JSON.stringify(details)}`;
  return `${time.replace(/\.\d+/, "")} ${level.padEnd(5)} ${plugin}: ${text.replaceAll("\n", "\n  ")}`;
}

/** A size for a person to read, such as `12 kB` or `3.4 MB`. */
export function formatSize(bytes: number): string {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
