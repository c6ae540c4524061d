import { defineCommand, formatTable, oneLine } from "agent-kernel/sdk";

const byId = {
  input: {
    type: "object",
    required: ["id"],
    properties: { id: { type: "string", description: "The job's id" } },
  },
  positionals: ["id"],
} as const;

export const commands = [
  defineCommand({
    path: ["queue", "list"],
    description: "List the jobs that are waiting or running, and the dead letters",
    example: "kernel queue list --state dead",
    faces: ["cli", "http"],
    readOnly: true,
    input: {
      type: "object",
      properties: { state: { enum: ["waiting", "running", "dead"], description: "Only these" } },
    },
    run: ({ state }, ctx) => ctx.service("queue").list(state),
    render(jobs) {
      if (jobs.length === 0) return { err: "There are no jobs to list.\n" };
      const rows = jobs.map(({ id, state, handler, runAt, attempts, maxAttempts, error = "" }) => [
        id,
        state,
        handler,
        state === "running" ? "" : new Date(runAt).toISOString().replace(/\.\d+/, ""),
        `${attempts}/${maxAttempts}`,
        oneLine(error, 200),
      ]);
      return formatTable([["ID", "STATE", "HANDLER", "DUE", "TRIES", "LAST ERROR"], ...rows]);
    },
  }),
  defineCommand({
    path: ["queue", "work"],
    description: "Run the jobs that are due, as kernel serve would, and stop",
    example: "kernel queue work",
    run: (_, ctx) => ctx.service("queue").work(),
    render: ({ done, failed }) =>
      failed > 0
        ? { out: `✗ ${done} done, ${failed} failed. To see why: kernel queue list\n`, exitCode: 1 }
        : `✓ ${done} done`,
  }),
  defineCommand({
    path: ["queue", "retry"],
    description: "Make a job due now, with all its tries",
    example: "kernel queue retry 7",
    faces: ["cli", "http"],
    ...byId,
    async run({ id }, ctx) {
      await ctx.service("queue").retry(id);
      return `✓ Job ${id} is due`;
    },
  }),
  defineCommand({
    path: ["queue", "cancel"],
    description: "Remove a job, and stop it if it is running",
    example: "kernel queue cancel 7",
    faces: ["cli", "http"],
    ...byId,
    async run({ id }, ctx) {
      await ctx.service("queue").cancel(id);
      return `✓ Cancelled job ${id}`;
    },
  }),
];
