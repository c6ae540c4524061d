import { Readable } from "node:stream";
import { createKernel } from "agent-kernel";
import { vi } from "vitest";
import { tempFolder } from "./support.ts";

/**
 * As `runKernel`, with a new kernel for each command, but with no process to start. It borrows this process's standard
 * streams, so run one at a time.
 */
export async function runInProcess(
  args: string[],
  { home = tempFolder(), cwd = tempFolder(), input = "" } = {},
) {
  const printed = { stdout: "", stderr: "" };
  const kernel = await createKernel({ home, env: {}, watch: false });
  const spies = [
    vi.spyOn(process, "stdin", "get").mockReturnValue(Readable.from([Buffer.from(input)])),
    ...Object.keys(printed).map((name) =>
      vi.spyOn(process[name], "write").mockImplementation((text, written) => {
        printed[name] += text;
        written?.();
        return true;
      }),
    ),
  ];
  try {
    const cli = await kernel.service("cli", { origin: { mounts: { workspace: cwd } } });
    const code = await cli.main(args, new AbortController().signal);
    return { ...printed, code };
  } finally {
    for (const spy of spies) spy.mockRestore();
    await kernel.close();
  }
}
