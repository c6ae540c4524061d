import { type ProviderFailure, parseJson } from "agent-kernel/sdk";
import { asCount, asRecord, asText } from "../json.ts";

/** An error in a stream has no status, and Anthropic's library makes a 500 of nearly all. */
const STATUSES: Record<string, number> = {
  invalid_request_error: 400,
  validationException: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  rate_limit_error: 429,
  throttlingException: 429,
};

/** The server's words in what a library has thrown or streamed. `chunk` is the last one, as the server sent it. */
export function failureOf(error: unknown, chunk?: unknown): ProviderFailure {
  const { message, responseBody, statusCode, ...rest } = asRecord(error);
  const body = asRecord(parseJson(asText(responseBody)));
  const said = { ...rest, ...asRecord(body.error ?? asRecord(body.response).error ?? body) };
  const exception = Object.keys(asRecord(chunk)).find((key) => key.endsWith("Exception"));
  const code = exception ?? (asText(said.code) || asText(said.status) || asText(said.type));
  const status = Object.hasOwn(STATUSES, code) ? STATUSES[code] : asCount(statusCode);
  return {
    type: "failure",
    message: [wordsOf({ ...said, message }), code && `[${code}]`].filter(Boolean).join(" "),
    status: status && status >= 400 ? status : undefined,
  };
}

/** A chunk that a library cannot read comes wrapped in an account of its parser. */
function wordsOf({ name, message, text, value }: Record<string, unknown>): string {
  if (name === "AI_JSONParseError") return `it sent something that is not a reply: ${text}`;
  if (name === "AI_TypeValidationError")
    return `it sent something that is not a reply: ${JSON.stringify(value)}`;
  return asText(message) || "no reason given";
}
