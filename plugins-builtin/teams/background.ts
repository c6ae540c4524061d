import type { Context, JobHandler, Json } from "agent-kernel/sdk";
import { advance, isOver, type Run, resultOf } from "./stages.ts";

/** `session` is the name of the one that gets the result. */
interface Queued {
  run: Run;
  session: string;
}

export function enqueue(ctx: Context, queued: Queued): Promise<string> {
  const unique = `${queued.session}/${queued.run.answers.length}`;
  return ctx
    .service("queue")
    .add({ handler: "stage", payload: queued as unknown as Json, unique, maxAttempts: 2 });
}

/** One stage a job, so that a crash costs no more than that. */
export const backgroundJob: JobHandler<Queued> = {
  name: "stage",
  timeoutSeconds: 3600,
  async run(queued, ctx) {
    const run = await advance(ctx, queued.run);
    if (!isOver(run)) return enqueue(ctx, { ...queued, run });
    const sessions = ctx.service("sessions");
    const lock = await sessions.lock((await sessions.open({ name: queued.session })).id);
    const parts = (text = ""): { type: "text"; text: string }[] => [{ type: "text", text }];
    await sessions
      .append(
        lock,
        [
          { role: "user", content: parts(run.task), labels: run.labels },
          { role: "assistant", content: parts(resultOf(run).text) },
        ],
        { durable: true },
      )
      .finally(() => sessions.unlock(lock));
  },
};
