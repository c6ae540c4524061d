import { KernelError } from "agent-kernel/sdk";
import { Refusal } from "./errors.ts";

const MAX_DEPTH = 64;

/** Counts as it reads, since a chunked body declares no length. */
export async function bodyOf(request: Request, megabytes = 4): Promise<Buffer> {
  const most = megabytes * 1024 * 1024;
  const tooLarge = (): KernelError =>
    new Refusal(413, { code: "LIMIT_EXCEEDED", message: `This request's body may hold ${megabytes} MB` });
  if (Number(request.headers.get("content-length")) > most) throw tooLarge();
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  // Cancelling would close the socket before the refusal is sent.
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    bytes += chunk.length;
    if (bytes > most) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** An empty body is an empty object. */
export function jsonIn(body: Uint8Array): unknown {
  let value: unknown;
  try {
    value = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(body).trim() || "{}");
  } catch (thrown) {
    throw new KernelError("INVALID_INPUT", `The body is not JSON: ${KernelError.from(thrown).message}`, {
      hint: 'Send an object, such as {"text": "hello"}.',
    });
  }
  if (nestsDeeperThan(value, MAX_DEPTH))
    throw new KernelError("INVALID_INPUT", `The body's JSON may nest ${MAX_DEPTH} deep`);
  return value;
}

function nestsDeeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((item) => nestsDeeperThan(item, depth - 1));
}
