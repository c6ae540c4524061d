import { isRecord, KernelError, type Question } from "agent-kernel/sdk";

const KINDS: unknown[] = ["confirm", "approval", "text", "secret", "choice"];
const MAX_TITLE = 500;
const MAX_DETAIL = 32_000;
const MAX_CHOICES = 100;
const MAX_ANSWER = 64_000;
const DEFAULT_TIMEOUT_MS = 5 * 60_000;
const MAX_TIMEOUT_MS = 60 * 60_000;

/** A question from any plugin, with its known fields only. */
export function checkQuestion(given: unknown): Question & { timeoutMs: number } {
  const {
    kind,
    title,
    detail,
    choices,
    timeoutMs = DEFAULT_TIMEOUT_MS,
  } = isRecord(given) ? given : ({} as never);
  if (!KINDS.includes(kind)) refuse(`A question's kind is one of ${KINDS.join(", ")}`);
  if (!isText(title, MAX_TITLE)) refuse(`A question's title is text of 1 to ${MAX_TITLE} characters`);
  if (detail && !isText(detail, MAX_DETAIL))
    refuse(`A question's detail is text of up to ${MAX_DETAIL} characters`);
  if (typeof timeoutMs !== "number" || !(timeoutMs > 0)) refuse("A question's timeoutMs is a number above 0");
  const question = {
    kind: kind as Question["kind"],
    title,
    detail: isText(detail, MAX_DETAIL) ? detail : undefined,
    timeoutMs: Math.min(timeoutMs, MAX_TIMEOUT_MS),
  };
  if (kind === "approval")
    return { ...question, choices: ["session", "always"].filter((each) => [choices].flat().includes(each)) };
  if (kind !== "choice") return question;
  const offered = Array.isArray(choices) && choices.length <= MAX_CHOICES ? [...choices] : [];
  if (offered.length === 0 || !offered.every((choice) => isText(choice, MAX_TITLE))) {
    refuse(`A choice has 1 to ${MAX_CHOICES} choices, each of 1 to ${MAX_TITLE} characters`);
  }
  return { ...question, choices: offered };
}

/** Throws unless the answer is of the kind that was asked for: the text "no" must never count as a yes. */
export function checkAnswer({ kind, choices }: Question, answer: unknown): string | boolean {
  if (kind === "approval" || kind === "confirm") {
    const answers = [true, false, ...(choices ?? [])];
    return (
      answers.find((each) => each === answer) ??
      refuse(`Answer with one of ${answers.map((each) => JSON.stringify(each)).join(", ")}`)
    );
  }
  if (answer !== "" && !isText(answer, MAX_ANSWER))
    refuse(`Answer with text of up to ${MAX_ANSWER} characters`);
  if (choices && !choices.includes(answer)) refuse(`Answer with one of ${choices.join(", ")}`);
  return answer;
}

function isText(value: unknown, maxLength: number): value is string {
  return typeof value === "string" && value !== "" && value.length <= maxLength;
}

function refuse(message: string): never {
  throw new KernelError("INVALID_INPUT", message);
}
