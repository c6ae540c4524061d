import { type Context, KernelError } from "agent-kernel/sdk";

/**
 * "A plugin has an index.js, …", in the kernel's words, which follow its runtimes and formats. It says them of a
 * package with no files. Only the owner may show it one, so that is done in a temporary kernel.
 */
export function whatAPluginHas(ctx: Context): Promise<string | undefined> {
  const nothing = { name: "nothing", source: "nothing", files: [] };
  return ctx.service("plugins").scratch({ plugins: [], transport: () => Response.error() }, (scratch) =>
    scratch
      .service("plugins")
      .inspect(nothing)
      .then(
        () => undefined,
        (thrown) => KernelError.from(thrown).hint,
      ),
  );
}
