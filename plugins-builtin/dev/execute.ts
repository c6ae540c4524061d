import { type Context, KernelError, type Rendering, shellWord, textOf } from "agent-kernel/sdk";
import { Project } from "./building/project.ts";
import { type Execution, execute, formatTrail } from "./diagnostics.ts";
import { type Subject, subjectNamed } from "./subject.ts";
import { castOf, inScratch } from "./testing/scratch.ts";
import { lines } from "./text.ts";

interface Request {
  plugin: string;
  tool: string;
  input?: string;
  build?: boolean;
}

/** Calls a tool in this kernel if the plugin is installed or linked, and otherwise in a temporary one. */
export async function executeTool(ctx: Context, request: Request): Promise<Execution & { notes: string[] }> {
  const input = parsed(request.input);
  const subject = await subjectNamed(ctx, request.plugin);
  const stale = await (await Project.of(ctx, subject, request.build))?.bringUpToDate();
  const notes = stale ? [stale] : [];
  const id = subject.known?.id ?? (await linkedAs(ctx, subject));
  const call = async (at: Context, id: string): Promise<Execution> =>
    execute(at, await at.service("plugins").info(id), request.tool, input);
  if (id) {
    await ctx.service("plugins").refresh();
    return { ...(await call(ctx, id)), notes };
  }

  const cast = await castOf(ctx, subject);
  const command = `kernel plugin dev ${shellWord(subject.given)}`;
  const isolated = `It ran in a temporary kernel, with no config, files, secrets or network. To give it yours, first: ${command}`;
  const hasTwin = (await ctx.service("plugins").list()).some((plugin) => plugin.id === subject.given);
  const twin = hasTwin
    ? ["That was the folder here. For the installed plugin with this id, use kernel tool call."]
    : [];
  try {
    const execution = await inScratch(ctx, cast, {}, (scratch) => call(scratch, cast.plugin.id));
    return { ...execution, notes: [...notes, ...(cast.plugin.wants.length > 0 ? [isolated] : []), ...twin] };
  } catch (thrown) {
    const { code, message } = KernelError.from(thrown);
    if (code !== "CONFIG_INVALID") throw thrown;
    // The kernel's own advice is to edit config.yaml, which a temporary kernel does not read.
    throw new KernelError(code, message, { hint: [isolated, ...twin].join("\n") });
  }
}

/** The result alone goes to standard output. */
export function formatExecution({ result, notes, ...trail }: Execution & { notes: string[] }): Rendering {
  const images = result.content.flatMap((part) =>
    part.type === "image" ? [`[${part.mimeType}; --json shows it]`] : [],
  );
  const text = lines(textOf(result).replace(/\n$/, ""), ...images);
  const aside = formatTrail(trail) + lines(...notes.map((note) => `! ${note}`));
  return result.isError ? { err: `✗ ${text}${aside}`, exitCode: 1 } : { out: text, err: aside };
}

/** The id under which the folder runs from `plugins-dev`, if it does. */
async function linkedAs(ctx: Context, subject: Subject): Promise<string | undefined> {
  const realPath = async (file: string): Promise<string> => (await ctx.resources.materialize(file)).filePath;
  for (const { id, isDev, folder } of await ctx.service("plugins").list()) {
    if (isDev && folder && (await ctx.can("resource.materialize", folder)))
      if ((await realPath(folder)) === (await realPath(subject.path))) return id;
  }
  return undefined;
}

function parsed(text = ""): unknown {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch (thrown) {
    throw new KernelError("INVALID_INPUT", `The input is not JSON: ${KernelError.from(thrown).message}`, {
      hint: `Put it in single quotes, as in '{"name": "Ada"}'.`,
    });
  }
}
