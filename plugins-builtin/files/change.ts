import { type Context, KernelError, type ResourceRef, type Resources } from "agent-kernel/sdk";
import { type GivenEdit, resolveEdits } from "./anchored-edits.ts";
import { refOf } from "./paths.ts";

/** As many edits of one file as may run at once, each of which can make the others start again. */
const MAX_TRIES = 10;
const MASKS = /\[redacted( [a-z ]+)?\]/g;

export async function write(
  { path, content }: { path: string; content: string },
  { resources }: Context,
): Promise<string> {
  const ref = refOf(path);
  if (masksIn(content).length > 0 && (await resources.stat(ref)).exists)
    assertNoNewMask(content, (await resources.read(ref)).content, path);
  await resources.write(ref, content);
  const bytes = Buffer.byteLength(content);
  return `Wrote ${bytes} ${bytes === 1 ? "byte" : "bytes"} to ${path}`;
}

export async function edit(
  { path, edits }: { path: string; edits: GivenEdit[] },
  { resources }: Context,
): Promise<string> {
  const ref = refOf(path);
  const before = await apply(resources, ref, edits, path);
  const { diffOf } = await import("./diff.ts");
  const diff = diffOf(before, (await resources.read(ref)).content);
  return `Made ${edits.length} ${edits.length === 1 ? "edit" : "edits"} in ${path}\n${diff}`;
}

/** Gives what the file held before. */
async function apply(
  resources: Resources,
  ref: ResourceRef,
  given: GivenEdit[],
  name: string,
): Promise<Buffer> {
  for (let tries = 1; ; tries++) {
    const { content, version } = await resources.read(ref);
    const edits = resolveEdits(content, given, name);
    for (const { newText } of given.filter(({ replace }) => replace)) assertNoNewMask(newText, content, name);
    try {
      await resources.edit(ref, edits, { expectedVersion: version });
      return content;
    } catch (thrown) {
      if (KernelError.from(thrown).code !== "CONFLICT" || tries === MAX_TRIES) throw thrown;
    }
  }
}

/** The model saw a mask where the file has a secret, and writing that back would lose the secret. */
function assertNoNewMask(text: string, before: Buffer, name: string): void {
  const mask = masksIn(text).find((each) => !before.includes(each));
  if (!mask) return;
  const message = `${mask} stands for something that you were not shown; ${name} is unchanged`;
  throw new KernelError("INVALID_INPUT", message, {
    hint: "Use edit with oldText, and leave that part as it is.",
  });
}

function masksIn(text: string): string[] {
  return [...new Set(text.match(MASKS))];
}
