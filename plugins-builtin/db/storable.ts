import { KernelError } from "agent-kernel/sdk";

const MAX_NAME_LENGTH = 500;

/** Text for a key column, which any SQL database gives back as it was. */
export function checkedName(what: string, name: unknown): string {
  const fits = typeof name === "string" && name !== "" && name.length <= MAX_NAME_LENGTH;
  if (fits && name.isWellFormed() && !name.includes("\0")) return name;
  throw new KernelError("INVALID_INPUT", `${what} must be text of 1 to ${MAX_NAME_LENGTH} characters`, {
    hint: "NUL and unpaired surrogates do not count as text.",
  });
}

/** A value as JSON, for a text column. */
export function checkedJson(what: string, value: unknown): string {
  const json: string | undefined = JSON.stringify(value, function (this: Record<string, unknown>, key, item) {
    if (!(this[key] instanceof Uint8Array)) return item;
    throw new KernelError("INVALID_INPUT", `${what} cannot hold bytes`, {
      hint: "Give them as base64, or keep them in a file in ctx.dataDir.",
    });
  });
  if (json === undefined) throw new KernelError("INVALID_INPUT", `${what} must be a JSON value`);
  if (Buffer.byteLength(json) <= 1024 * 1024) return json;
  throw new KernelError("LIMIT_EXCEEDED", `${what} may be 1 MB of JSON`, {
    hint: "Keep larger data in a file in ctx.dataDir.",
  });
}
