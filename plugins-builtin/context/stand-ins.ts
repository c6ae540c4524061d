import { isRecord, KernelError, parseJson, type Resolved, type ToolCall } from "agent-kernel/sdk";
import { CALL, type Described, SEARCH } from "./offer.ts";

/** Runs no tool: the agent makes the call that this gives, as it does any other. */
export async function resolve(call: ToolCall, tools: Described[]): Promise<Resolved> {
  const given = parsed(call.arguments);
  if (call.name === SEARCH.name) {
    if (typeof given?.query !== "string") throw misfit(SEARCH);
    const text = (await import("./search.ts")).search(tools, given.query);
    return { result: { content: [{ type: "text", text }] } };
  }
  const { name, input, arguments: alias, ...stray } = given ?? {};
  // Run without them, the tool might do something quite different.
  const isAmbiguous = Object.keys(stray).length > 0 || (input !== undefined && alias !== undefined);
  if (typeof name !== "string" || name === "" || isAmbiguous) throw misfit(CALL);
  // Models often call it `arguments`, or write it as JSON text.
  const inner = input ?? alias ?? {};
  return { call: { ...call, name, arguments: typeof inner === "string" ? inner : JSON.stringify(inner) } };
}

function parsed(json: string): Record<string, unknown> | undefined {
  const value = parseJson(json);
  return isRecord(value) ? value : undefined;
}

function misfit({ name, parameters }: Described): KernelError {
  return new KernelError("INVALID_INPUT", `${name} was not run: its arguments do not fit`, {
    hint: `Give one whole JSON object with no other keys than these: ${JSON.stringify(parameters)}`,
  });
}
