import { formatTable } from "agent-kernel/sdk";
import type { Entry } from "./catalogue.ts";
import { flagUsage, type Parameter, parametersOf, SHARED_FLAGS, usageOf } from "./syntax.ts";

const WIDTH = 100;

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

/** The commands that start with some words. At the top, those that share a first word share a line. */
export function groupHelp(group: string, members: Entry[]): string {
  const depth = group === "" ? 0 : group.split(" ").length;
  const rowsOf = (entries: Entry[]): string[][] => {
    const byWord = new Map<string, Entry[]>();
    for (const entry of entries) {
      const word = entry.fullName.split(" ")[depth] ?? "";
      byWord.set(word, [...(byWord.get(word) ?? []), entry]);
    }
    return [...byWord].map(([word, below]) => [word, summaryOf(below, depth + 1)]);
  };
  const [builtins, others] = [
    members.filter(({ builtin }) => builtin),
    members.filter(({ builtin }) => !builtin),
  ];
  const start = `kernel ${group}`.trim();
  const examples = members.flatMap(({ data }) => (data.example ? [[data.example]] : []));
  return page(
    `Usage: ${depth === 0 ? "kernel [--profile NAME]" : start} COMMAND [options]`,
    section("Commands", depth === 0 ? rowsOf(builtins).sort() : rowsOf(members)),
    depth === 0 ? section("From your plugins", rowsOf(others).sort()) : undefined,
    depth > 0 ? section("Examples", examples.slice(0, 3)) : undefined,
    `For one command's options and an example: ${start} COMMAND --help`,
  );
}

/** What a single command does, or the words that may follow. */
function summaryOf(entries: Entry[], depth: number): string {
  const itself = entries.find(({ fullName }) => fullName.split(" ").length === depth);
  const verbs = new Set(entries.map(({ fullName }) => fullName.split(" ")[depth]));
  const summary = itself ? (itself.data.description?.split(/\n|\. /)[0] ?? "") : [...verbs].join(", ");
  return summary.length > WIDTH ? `${summary.slice(0, WIDTH - 1)}…` : summary.replace(/\.$/, "");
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
