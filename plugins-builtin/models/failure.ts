import { KernelError, type ProviderFailure } from "agent-kernel/sdk";
import { classify, type Failure, type FailureKind } from "./classify.ts";
import type { Server } from "./servers.ts";

const MAX_MESSAGE_LENGTH = 1000;
/** Anything shorter is a placeholder for a local server, and hiding it would garble the message. */
const MIN_SECRET_LENGTH = 6;

/** A failure that is the model's or its server's, and so may be recovered from. */
export class ModelError extends KernelError {
  readonly failure: Failure;

  constructor(failure: Failure, message: string, hint: string) {
    super(failure.kind === "overflow" ? "CONTEXT_OVERFLOW" : "MODEL_FAILED", message, { hint });
    this.failure = failure;
  }
}

/** What a server said. `subject` is the model's name, or the provider's. */
export function refused(subject: string, server: Server, said: Omit<ProviderFailure, "type">): ModelError {
  const { status } = said;
  const failure = classify({ ...said, message: String(said.message) }, Date.now());
  const words = withoutCredentials(String(said.message), server).replace(/\s+/g, " ").trim();
  const message = `The server of ${subject} ${status ? `answered ${status}` : "failed"}: ${words}`;
  return new ModelError(failure, message.slice(0, MAX_MESSAGE_LENGTH), remedyFor(failure, server, status));
}

/** Whatever a provider threw. An error that is not about the server or the way there keeps its code. */
export function thrownBy(subject: string, server: Server, thrown: unknown): KernelError {
  if (thrown instanceof ModelError) return thrown;
  const error = KernelError.from(thrown);
  const message = withoutCredentials(error.message, server).slice(0, MAX_MESSAGE_LENGTH);
  const key = `models.providers.${server.name}`;
  const broken = (kind: FailureKind, hint: string): ModelError =>
    new ModelError({ kind }, `${subject} gave no whole reply. ${message}`, hint);
  if (error.code === "NETWORK_FAILED")
    return broken("overload", `Check that the server is running, and that ${key}.baseUrl is right.`);
  if (error.code === "DEADLINE_EXCEEDED")
    return broken(
      "stalled",
      `Try again. If the server is just slow, raise timeoutSeconds or idleTimeoutSeconds in ${key}.`,
    );
  // An address from the environment is no grant, and one in the config is.
  if (error.code === "CAPABILITY_DENIED" && error.hint?.includes("grant models network.fetch"))
    return new KernelError(error.code, `${subject} is at a private address that the config does not name`, {
      hint: `To allow it: kernel config set ${key}.baseUrl ${server.baseUrl}`,
    });
  if (error.code === "MODEL_FAILED")
    return Object.assign(
      refused(subject, server, { message }),
      error.hint && { hint: withoutCredentials(error.hint, server) },
    );
  return KernelError.from({
    ...error.toJSON(),
    message,
    hint: error.hint && withoutCredentials(error.hint, server),
  });
}

function remedyFor({ kind, waitMs }: Failure, { name, api }: Server, status = 0): string {
  const key = `models.providers.${name}`;
  const when = waitMs === undefined ? "later" : timeOf(waitMs);
  const remedies: Record<FailureKind, string> = {
    auth: `Check the API key, and that it may use this model. It is ${key}.apiKey; to set it: kernel setup`,
    billing: "Add credit to your account with the provider, or raise its limit there.",
    "rate-limit": `You have reached the provider's rate limit. Try again ${when}, or use another model.`,
    overload: `The fault is the server's. Try again ${when}, or use another model.`,
    overflow: `The request is too large. If the model's window is smaller than was thought, set ${key}.contextWindow.`,
    refusal: "The provider does not allow that content. Put it another way, or start a new session.",
    stalled: "Try again.",
    "bad-request": `Check the settings under ${key}, or use another model.`,
  };
  if (status >= 300 && status < 400)
    return `It redirects, and a key is never sent on. Put the new address in ${key}.baseUrl.`;
  if (status === 404 && api === "ollama") return "Check the model's name. To download it: ollama pull MODEL";
  if (status === 404 || status === 405)
    return `Check the model's name, and ${key}.baseUrl, which usually ends in /v1.`;
  return remedies[kind];
}

function timeOf(waitMs: number): string {
  if (waitMs <= 120_000) return `in ${Math.ceil(waitMs / 1000)} s`;
  const time = new Date(Math.min(Date.now() + waitMs, 8.64e15));
  return `at ${time.toISOString().replace(/\.\d+/, "")}`;
}

/** Servers quote the key that they refuse. Cut a text only afterwards, or half a key might be left. */
function withoutCredentials(text: string, { keys, headers = {}, options = {} }: Server): string {
  const tokens = Object.values(headers).map((value) => value.replace(/^(Bearer|Basic) /i, "").trim());
  const credentials = Object.entries(options).flatMap(([name, value]) =>
    /(key|secret|token)$/i.test(name) && typeof value === "string" ? value.trim() : [],
  );
  return [...keys, ...tokens, ...credentials]
    .filter((each) => each.length >= MIN_SECRET_LENGTH)
    .reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
}
