import { type HttpResponse, isRecord, KernelError, parseJson } from "agent-kernel/sdk";

// Servers differ in what they leave out, set to null or give another type, so their JSON is read field by field.

/** The object that a server has sent as `text`. */
export function recordIn(text: string): Record<string, unknown> {
  const value = parseJson(text);
  if (isRecord(value)) return value;
  throw new KernelError("MODEL_FAILED", `it sent something that is not a reply: ${text}`, {
    hint: "Try again. If it goes on, check the provider's baseUrl. For Chat Completions it usually ends in /v1.",
  });
}

export async function readRecord({ body }: HttpResponse): Promise<Record<string, unknown>> {
  const pieces: Uint8Array[] = [];
  for await (const piece of body) pieces.push(piece);
  return recordIn(new TextDecoder().decode(Buffer.concat(pieces)));
}

export function asRecord(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

export function asRecords(value: unknown): Record<string, unknown>[] {
  return Array.isArray(value) ? value.filter(isRecord) : [];
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function asCount(value: unknown): number | undefined {
  return typeof value === "number" && Number.isSafeInteger(value) && value >= 0 ? value : undefined;
}
