import { KernelError, type Question, unlessAbsent } from "agent-kernel/sdk";
import type { Call } from "../../state.ts";

/** People go away to make an account and a key. */
const TIMEOUT_MS = 3_600_000;

export function givenUp(): KernelError {
  return new KernelError("CANCELLED", "Nothing was saved", { hint: "To start again: kernel setup" });
}

/** Gives nothing only if there is nobody to ask, so that no default is taken for someone who has walked away. */
async function ask(ctx: Call, question: Question): Promise<string | undefined> {
  const outcome = await ctx
    .service("asks")
    .ask({ ...question, timeoutMs: TIMEOUT_MS })
    .catch(unlessAbsent());
  if (outcome?.answered) return String(outcome.answer);
  if (!outcome || outcome.reason === "nobody") return undefined;
  throw givenUp();
}

/** The value whose label is chosen. The cursor starts on the first. */
export async function choose<T>(ctx: Call, title: string, options: [string, T][]): Promise<T | undefined> {
  const answer = await ask(ctx, { kind: "choice", title, choices: options.map(([label]) => label) });
  return options.find(([label]) => label === answer)?.[1];
}

/** Asks until `read` takes the answer. What it throws is shown with the next try. */
export async function enter<T>(
  ctx: Call,
  question: Pick<Question, "title" | "detail"> & { kind?: "secret" },
  read: (answer: string) => T,
): Promise<T | undefined> {
  for (let { detail } = question; ; ) {
    const answer = await ask(ctx, { kind: "text", ...question, detail });
    try {
      return answer === undefined ? undefined : read(answer.trim());
    } catch (thrown) {
      const { message, hint = "" } = KernelError.from(thrown);
      detail = `${message}. ${hint}`.trim();
    }
  }
}

/** For what has to be asked, where there is nobody to ask. */
export function missing(what: string, hint: string): never {
  throw new KernelError("INVALID_INPUT", `${what}, and there is no terminal to ask in`, { hint });
}
