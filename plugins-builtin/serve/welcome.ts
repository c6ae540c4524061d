import os from "node:os";
import path from "node:path";
import { formatError, type PluginsService, type Rendering, shellWord } from "agent-kernel/sdk";

type About = Awaited<ReturnType<PluginsService["about"]>>;

/** The first thing that `serve` yields. */
export interface Started extends About {
  served: Awaited<ReturnType<PluginsService["serve"]>>;
}

export function welcome({ served, ...about }: Started): Rendering {
  const out = [
    `✓ agent-kernel ${about.version} is serving`,
    "",
    ...served.flatMap(({ plugin, lines }) => lines.map((line) => labelled(plugin, line))),
    labelled("plugins", `Drop a folder into ${about.plugins}`),
    "",
    "To install an example plugin and call it, with no model, paste this into a second terminal:",
    "",
    `  ${firstCall(about)}`,
    "",
    "The log follows. Ctrl-C stops the server.",
  ];
  const failures = served.flatMap(({ plugin, error }) =>
    error ? [`! ${formatError({ ...error, plugin })}\n`] : [],
  );
  return { out: `${out.join("\n")}\n`, err: failures.join("") };
}

function labelled(label: string, text: string): string {
  return `  ${label.padEnd(8)} ${text.replaceAll("\n", " ")}`;
}

/** It names Node and the script in full, because after a fresh clone `kernel` is not on the PATH. */
function firstCall({ home, installation, examples }: About): string {
  const kernel = [process.execPath, path.join(installation, "dist", "bin.js")];
  const commands = [
    [...kernel, "plugin", "install", path.join(examples, "words")],
    [...kernel, "tool", "call", "words_count", '{"text":"one two three"}'],
  ];
  const unusualHome = home === path.join(os.homedir(), ".kernel") ? undefined : home;
  return (os.platform() === "win32" ? forPowerShell : forShell)(commands, unusualHome);
}

function forShell(commands: string[][], home?: string): string {
  const variable = home ? `KERNEL_HOME=${shellWord(home)} ` : "";
  return commands.map((words) => variable + words.map(shellWord).join(" ")).join(" && ");
}

/** For version 7, which passes the quotes of JSON on to a program. */
function forPowerShell(commands: string[][], home?: string): string {
  const quoted = (word: string): string => (/^\w+$/.test(word) ? word : `'${word.replaceAll("'", "''")}'`);
  const variable = home ? `$env:KERNEL_HOME=${quoted(home)}; ` : "";
  return variable + commands.map((words) => `& ${words.map(quoted).join(" ")}`).join("; ");
}
