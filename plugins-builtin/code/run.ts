import { type Context, formatError, type Json, KernelError, type ToolResult } from "agent-kernel/sdk";
import { Calls } from "./calls.ts";

const MINUTES = 10;
const MAX_PRINTED = 60_000;

/** Runs inside the sandbox. Printing is sent at once, so that it survives a script that is stopped. */
const GLOBALS = `(call) => {
  const show = (value) => (typeof value === "string" ? value : value instanceof Error ? value.message : JSON.stringify(value));
  let room = ${MAX_PRINTED};
  const log = (...values) => {
    const text = values.map(show).join(" ").slice(0, room + 1);
    if (room >= 0) call("print", text).catch(() => {});
    room -= text.length + 1;
  };
  return {
    tools: new Proxy({}, { get: (_, name) => (name === "then" ? undefined : (input) => call("tool", name, input ?? {})) }),
    fetch: () => Promise.reject(new Error("A script has no fetch. Use tools.web_fetch({ url })")),
    require: () => { throw new Error("A script has no modules. Use tools.read, tools.write and tools.shell"); },
    console: { log, info: log, warn: log, error: log, debug: log },
  };
}`;

export async function run(code: string, outer: Context): Promise<ToolResult> {
  const ended = new AbortController();
  outer.setTimeout(() => ended.abort(), MINUTES * 60_000);
  const ctx = outer.narrow({ signal: ended.signal });
  const calls = new Calls(ctx);
  let printed = "";
  async function call(kind: Json, name: Json = "", input: Json = {}): Promise<unknown> {
    if (kind === "tool") return calls.make(String(name), input);
    printed = `${printed}${name}\n`.slice(0, MAX_PRINTED + 1);
  }

  const outcome = await ctx
    .service("scripts")
    .run({ code, globals: GLOBALS, call })
    .then(
      (value) => ({
        text: typeof value === "string" ? value : (JSON.stringify(value) ?? ""),
        isError: false,
      }),
      (thrown) => {
        outer.signal.throwIfAborted();
        const late = new KernelError("DEADLINE_EXCEEDED", `The script ran for over ${MINUTES} minutes`);
        const { code, message, hint } = ended.signal.aborted ? late : KernelError.from(thrown);
        const made = `It had made ${calls.count} tool ${calls.count === 1 ? "call" : "calls"}, whose effects stay.`;
        return {
          text: formatError({ code, message, hint: [hint, made].filter(Boolean).join("\n") }),
          isError: true,
        };
      },
    );
  const cut = printed.length > MAX_PRINTED ? "\n[It printed more, which is left out]\n" : "";
  const text = printed.toWellFormed() + cut + outcome.text || "[It printed and returned nothing]";
  return { content: [{ type: "text", text }], isError: outcome.isError, ...calls.consequences };
}
