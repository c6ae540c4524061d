import { didYouMean, type Json, KernelError } from "agent-kernel/sdk";
import type { Entry } from "./catalogue.ts";

/** What every command takes, unless it has a flag of that name itself. */
export const SHARED_FLAGS = {
  json: "Print the result as JSON, a line for each item of a stream",
  verbose: "Show the stack trace of an error",
  help: "Show this help",
};

/** The part of a property's schema that shapes the command line. */
interface Property {
  type?: string | string[];
  description?: string;
  /** In capitals, it stands for a flag's value in the help. Generated schemas have titles of other kinds. */
  title?: string;
  enum?: Json[];
  default?: Json;
  /** The command whose items, by their `id` or `name`, complete it. Only a built-in's is heeded. */
  suggest?: string;
  /** It is never taken from an argument, which other users and the shell's history would see. */
  writeOnly?: boolean;
}

/** One property of a command's input, as it is typed. */
export interface Parameter extends Property {
  key: string;
  /** `FOLDER` for a positional, `--dry-run` for a flag. */
  label: string;
  isRequired: boolean;
}

/** What was typed. Values are still text: the schema says what they mean. */
interface CommandLine {
  values: Map<string, unknown>;
  shared: Set<string>;
}

export function parametersOf({ data }: Entry): { positionals: Parameter[]; flags: Parameter[] } {
  const { properties = {}, required = [] } = (data.input ?? {}) as {
    properties?: Record<string, Property>;
    required?: string[];
  };
  const parameter = (key: string, label: string): Parameter => ({
    ...properties[key],
    key,
    label,
    isRequired: required.includes(key) && properties[key]?.default === undefined,
  });
  const byPosition = data.positionals ?? [];
  return {
    positionals: byPosition.map((key) => parameter(key, kebab(key).toUpperCase())),
    flags: Object.keys(properties)
      .filter((key) => !byPosition.includes(key) && !properties[key]?.writeOnly)
      .map((key) => parameter(key, `--${kebab(key)}`)),
  };
}

export function usageOf(command: Entry): string {
  const { positionals, flags } = parametersOf(command);
  const shown = positionals.map(({ label, type, isRequired }) => {
    const word = type === "array" ? `${label}...` : label;
    return isRequired ? word : `[${word}]`;
  });
  const needed = flags.filter(({ isRequired }) => isRequired).map(flagUsage);
  return ["kernel", command.fullName, ...shown, ...needed, "[options]"].join(" ");
}

export function flagUsage({ label, type, title = "", default: preset }: Parameter): string {
  if (type === "boolean") return preset === true ? `--no-${label.slice(2)}` : label;
  return `${label} ${/^[A-Z][A-Z=_-]*$/.test(title) ? title : label.slice(2).toUpperCase()}`;
}

/** An error in what was typed, with the usage as its hint. */
export function misuse(command: Entry, message: string, advice?: string): KernelError {
  const { example } = command.data;
  const lines = [advice, `Usage: ${usageOf(command)}`, example && `Example: ${example}`];
  return new KernelError("INVALID_INPUT", message, { hint: lines.filter(Boolean).join("\n") });
}

/** Sorts the arguments that follow a command's name into its properties. */
export async function parse(command: Entry, args: string[]): Promise<CommandLine> {
  const line: CommandLine = { values: new Map(), shared: new Set() };
  const { positionals, flags } = parametersOf(command);
  const hasFlags = args.some((arg) => arg.startsWith("-"));
  const operands = hasFlags ? await takeFlags(command, flags, args, line) : [...args];

  for (const { key, type } of positionals) {
    if (operands.length > 0) line.values.set(key, type === "array" ? operands.splice(0) : operands.shift());
  }
  if (operands.length === 0 || line.shared.has("help")) return line;
  // They are not repeated, as someone may have typed a secret there.
  const advice = command.data.stdin && !positionals.some(({ key }) => key === command.data.stdin);
  throw misuse(
    command,
    `Too many arguments: ${command.fullName} takes ${positionals.length || "none"}`,
    advice
      ? `It reads the ${command.data.stdin} from standard input.`
      : "Put quotes around text with spaces.",
  );
}

/** Puts the flags into `line`, and gives the other arguments. */
async function takeFlags(
  command: Entry,
  flags: Parameter[],
  args: string[],
  { values, shared }: CommandLine,
): Promise<string[]> {
  const { Command, Option } = await import("commander");
  const parser = new Command().exitOverride().configureOutput({ outputError: () => {} });
  const known: string[] = [];
  const accept = (spelling: string, take: (value: string) => unknown): void => {
    const option = new Option(spelling);
    if (known.includes(`--${option.name()}`)) return;
    known.push(`--${option.name()}`);
    parser.addOption(option).on(`option:${option.name()}`, take);
  };

  for (const { key, label, type } of flags) {
    const earlier = (): unknown[] => (values.get(key) as unknown[] | undefined) ?? [];
    if (type === "boolean") {
      accept(label, () => values.set(key, true));
      accept(`--no-${label.slice(2)}`, () => values.set(key, false));
    } else {
      accept(`${label} <value>`, (value) =>
        values.set(key, type === "array" ? [...earlier(), value] : value),
      );
    }
  }
  for (const name of Object.keys(SHARED_FLAGS)) {
    accept(name === "help" ? "-h, --help" : `--${name}`, () => shared.add(name));
  }

  let parsed: { operands: string[]; unknown: string[] };
  try {
    parsed = parser.parseOptions(args);
  } catch {
    // All that commander refuses here is a last flag that lacks its value.
    throw misuse(command, `${args.at(-1)} needs a value`);
  }
  const [stray] = parsed.unknown[0]?.split("=") ?? [];
  if (stray === undefined || shared.has("help")) return parsed.operands;
  if (known.includes(stray)) throw misuse(command, `${stray} takes no value`);
  const advice = didYouMean(stray, known) ?? "If that is text and not an option, put -- before it.";
  throw misuse(command, `${command.fullName} has no option ${stray}`, advice);
}

function kebab(key: string): string {
  return key
    .replace(/([a-z\d])([A-Z])/g, "$1-$2")
    .replaceAll("_", "-")
    .toLowerCase();
}
