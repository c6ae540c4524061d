import { parentPort } from "node:worker_threads";
import { type Extractable, KernelError } from "agent-kernel/sdk";
import { textIn } from "./documents.ts";
import type { Answer } from "./thread.ts";

// The parsers print warnings, and standard output is for the agent's answer.
for (const level of ["log", "info", "warn", "error"] as const) console[level] = () => {};

parentPort?.on("message", async (document: Extractable) => {
  const answer: Answer = await textIn(document).then(
    (text) => ({ text }),
    (thrown) => ({ error: KernelError.from(thrown).toJSON() }),
  );
  parentPort?.postMessage(answer);
});
