import { type ErrorData, KernelError } from "agent-kernel/sdk";

const STATUSES = new Map([
  ["INVALID_INPUT", 400],
  ["CONTEXT_OVERFLOW", 400],
  ["CAPABILITY_DENIED", 403],
  ["HOOK_REFUSED", 403],
  ["NOT_FOUND", 404],
  ["CONFLICT", 409],
  ["LIMIT_EXCEEDED", 413],
  ["MODEL_FAILED", 502],
  ["NETWORK_FAILED", 502],
  ["CANCELLED", 503],
  ["CONFIG_INVALID", 503],
  ["STORAGE_UNREACHABLE", 503],
  ["UNAVAILABLE", 503],
  ["DEADLINE_EXCEEDED", 504],
]);

const OPENAI_TYPES = new Map([
  [401, "authentication_error"],
  [403, "permission_error"],
  [429, "rate_limit_error"],
]);

/** An error whose code does not give its status. */
export class Refusal extends KernelError {
  readonly status: number;
  readonly headers: Record<string, string>;

  constructor(status: number, { code, message, hint }: ErrorData, headers: Record<string, string> = {}) {
    super(code, message, { hint });
    this.status = status;
    this.headers = headers;
  }
}

export function statusOf(code: string): number {
  return STATUSES.get(code) ?? 500;
}

/** Every error has the body `{ error: { code, message, hint } }`. Under `/v1/` it has OpenAI's keys too. */
export function errorResponse(error: KernelError, path = ""): Response {
  const isOpenAi = path.startsWith("/v1/");
  // There, a budget that is spent is a 429.
  const usual = isOpenAi && error.code === "LIMIT_EXCEEDED" ? 429 : statusOf(error.code);
  // Not under `/v1/`, where the turn may have begun.
  const waiting: Record<string, string> =
    error.code === "STORAGE_UNREACHABLE" && !isOpenAi ? { "retry-after": "1" } : {};
  const { status, headers } = error instanceof Refusal ? error : { status: usual, headers: waiting };
  if (!isOpenAi) return Response.json({ error }, { status, headers });
  const type = OPENAI_TYPES.get(status) ?? (status < 500 ? "invalid_request_error" : "server_error");
  const message = [error.message, error.hint].filter(Boolean).join("\n");
  return Response.json(
    { error: { ...error.toJSON(), message, type, param: null } },
    // OpenAI's SDKs try again by themselves, which would run a turn's tools twice.
    { status, headers: { ...headers, "x-should-retry": String("retry-after" in headers) } },
  );
}
