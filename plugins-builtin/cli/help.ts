import { formatTable, oneLine } from "agent-kernel/sdk";
import { type Entry, nounOf } from "./catalogue.ts";
import { flagUsage, type Parameter, parametersOf, SHARED_FLAGS, usageOf } from "./syntax.ts";

const WIDTH = 100;
const LINE = new RegExp(`\\S.{0,${WIDTH - 1}}(?= |$)|\\S+`, "g");

export function commandHelp(command: Entry): string {
  const { description, example, stdin } = command.data;
  const { positionals, flags } = parametersOf(command);
  const shared = Object.entries(SHARED_FLAGS)
    .map(([name, meaning]) => [`--${name}`, meaning])
    .filter(([spelling]) => !flags.some(({ label }) => label === spelling));
  const explain = (parameter: Parameter): string => explanationOf(parameter, parameter.key === stdin);
  return page(
    description,
    `Usage: ${usageOf(command)}`,
    section(
      "Arguments",
      positionals.map((each) => [each.label, explain(each)]),
    ),
    section("Options", [...flags.map((each) => [flagUsage(each), explain(each)]), ...shared]),
    example && `Example:\n  ${example}`,
  );
}

/** The commands that start with some words, or with none. */
export function groupHelp(group: string, members: Entry[]): string {
  if (group === "") return overview(members);
  const examples = members.flatMap(({ data }) => (data.example ? [[data.example]] : []));
  return page(
    `Usage: kernel ${group} COMMAND [options]`,
    section("Commands", rowsOf(members, group.split(" ").length)),
    section("Examples", examples.slice(0, 3)),
    `For one command's options and an example: kernel ${group} COMMAND --help`,
  );
}

function overview(commands: Entry[]): string {
  const sorted = commands.toSorted((a, b) => nounOf(a).localeCompare(nounOf(b)));
  const builtins = sorted.filter(({ builtin }) => builtin);
  const others = sorted.filter(({ builtin }) => !builtin);
  return page(
    "Usage: kernel [--profile NAME] COMMAND [options]",
    section("Commands", rowsOf(builtins, 0)),
    section("From your plugins", rowsOf(others, 0)),
    "For one command's options and an example: kernel COMMAND --help",
  );
}

/** Commands that share the word at `depth` share a row. */
function rowsOf(commands: Entry[], depth: number): string[][] {
  const wordOf = ({ fullName }: Entry): string => fullName.split(" ")[depth] ?? "";
  return [...new Set(commands.map(wordOf))].flatMap((word) => {
    const below = commands.filter((command) => wordOf(command) === word);
    return summaryOf(below, depth + 1).map((line, i) => [i === 0 ? word : "", line]);
  });
}

/** What a single command does, in a line, or all the words that may follow, in as many lines as they take. */
function summaryOf(entries: Entry[], depth: number): string[] {
  const itself = entries.find(({ fullName }) => fullName.split(" ").length === depth);
  if (itself) return [oneLine(itself.data.description?.split(/\n|\. |\.$/)[0] ?? "", WIDTH)];
  const verbs = new Set(entries.map(({ fullName }) => fullName.split(" ")[depth]));
  return [...verbs].join(", ").match(LINE) ?? [""];
}

function explanationOf(parameter: Parameter, takesStdin: boolean): string {
  const { description, enum: choices, default: preset, type, label } = parameter;
  const notes = [
    choices?.join(", "),
    preset !== undefined && type !== "boolean" && `default: ${JSON.stringify(preset)}`,
    type === "array" && label.startsWith("--") && "may be repeated",
    takesStdin && "or from standard input",
  ].filter(Boolean);
  return [description, notes.length > 0 && `(${notes.join("; ")})`].filter(Boolean).join(" ");
}

function section(title: string, rows: string[][]): string | undefined {
  return rows.length === 0 ? undefined : `${title}:\n${formatTable(rows).replace(/^/gm, "  ")}`;
}

function page(...parts: (string | undefined)[]): string {
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
