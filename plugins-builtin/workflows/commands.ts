import {
  type Context,
  defineCommand,
  formatError,
  formatTable,
  type Rendering,
  type WorkflowRun,
} from "agent-kernel/sdk";
import type { Ctx } from "./tables.ts";

const service = (): Promise<typeof import("./service.ts")> => import("./service.ts");
const definitions = (): Promise<typeof import("./definitions.ts")> => import("./definitions.ts");

const faces = ["cli", "slash", "http"] as const;
const NAME = {
  type: "string",
  description: "That of its file in workflows",
  suggest: "workflow list",
} as const;
const RUN = { type: "string", description: "The run's id", suggest: "workflow runs" } as const;
const ofRun = {
  faces,
  input: { type: "object", required: ["run"], properties: { run: RUN } },
  positionals: ["run"],
} as const;

const list = defineCommand({
  path: ["workflow", "list"],
  faces,
  readOnly: true,
  description: "List the workflows, and say what is wrong with any",
  example: "kernel workflow list",
  run: async (_, ctx: Context) => (await definitions()).loadAll(ctx),
  render(all) {
    if (all.length === 0)
      return { err: "There are none. Each is a YAML file in workflows, in the kernel's home.\n" };
    const rows = all.map(({ name, description = "", error }) => [name, error ? "✗ cannot run" : description]);
    return {
      out: `${formatTable(rows)}\n`,
      err: all.map(({ error }) => (error ? `! ${error}\n` : "")).join(""),
    };
  },
});

const check = defineCommand({
  path: ["workflow", "check"],
  faces,
  readOnly: true,
  positionals: ["name"],
  description: "Check a workflow, and run nothing",
  example: "kernel workflow check digest",
  input: { type: "object", required: ["name"], properties: { name: NAME } },
  run: async ({ name }, ctx: Context) => ({ name, ...(await (await definitions()).load(ctx, name)) }),
  render: ({ name }) => `✓ ${name} can run`,
});

const run = defineCommand({
  path: ["workflow", "run"],
  faces,
  positionals: ["name", "input"],
  description: "Run a workflow",
  example: `kernel workflow run digest '{"topic": "tides"}'`,
  input: {
    type: "object",
    required: ["name"],
    properties: {
      name: NAME,
      input: { type: "object", description: "Its inputs, as JSON" },
      background: { type: "boolean", description: "Leave it to kernel serve" },
      deliver: {
        type: "array",
        items: { type: "string" },
        description: "A chat that gets its output, such as home",
      },
    },
  },
  async run({ name, input, background, deliver = [] }, ctx: Ctx) {
    const addresses = await Promise.all(deliver.map((to) => ctx.service("gateways").resolve(to)));
    const warnings = await (await definitions()).strayInputs(ctx, name, input);
    const started = await (await service()).start(ctx, {
      workflow: name,
      input: input as never,
      deliver: addresses,
      isAttended: !background,
    });
    return { ...started, warnings };
  },
  render({ warnings, ...started }) {
    const { err = "", ...rest } = outcomeOf(started);
    return { ...rest, err: warnings.map((warning) => `! ${warning}\n`).join("") + err };
  },
});

const runs = defineCommand({
  path: ["workflow", "runs"],
  faces,
  readOnly: true,
  description: "List the latest runs, those of cron jobs and webhooks too, and all that wait for you",
  example: "kernel workflow runs",
  input: {
    type: "object",
    properties: {
      limit: { type: "integer", minimum: 1, maximum: 1000, default: 20, description: "How many" },
    },
  },
  run: async ({ limit }, ctx: Ctx) => (await service()).latest(ctx, limit),
  render: (all) =>
    all.length === 0
      ? { err: "Nothing has run.\n" }
      : formatTable([
          ["ID", "STARTED", "STATE", "TITLE"],
          ...all.map(({ id, startedAt, state, title }) => [
            id,
            `${new Date(startedAt).toISOString().slice(0, 19)}Z`,
            state,
            title,
          ]),
        ]),
});

const show = defineCommand({
  path: ["workflow", "show"],
  readOnly: true,
  ...ofRun,
  description: "Show a run's steps, and its output",
  example: "kernel workflow show 3f9a1c07d2",
  run: async ({ run: id }, ctx: Ctx) => (await service()).show(ctx, id),
  render(shown) {
    const start = (output: unknown): string =>
      String(output ?? "")
        .replace(/\s+/g, " ")
        .slice(0, 70)
        .toWellFormed();
    const steps = formatTable(
      shown.steps.map(({ id, state, output }) => [`  ${shown.names[id]}`, state, start(output)]),
    );
    const { out = "", err } = outcomeOf(shown);
    return { out: `${shown.title}: ${shown.state}\n${steps}\n${out}`, err };
  },
});

const deciding = (verb: "approve" | "reject", description: string): ReturnType<typeof defineCommand> =>
  defineCommand({
    path: ["workflow", verb],
    faces,
    description,
    positionals: ["run", "step"],
    example: `kernel workflow ${verb} 3f9a1c07d2`,
    input: {
      type: "object",
      required: ["run"],
      properties: { run: RUN, step: { type: "string", description: "By default the first that waits" } },
    },
    run: async ({ run: id, step }, ctx: Ctx) =>
      (await service()).decide(ctx, id, step, verb === "approve").then(() => ({ id })),
    render: () => (verb === "approve" ? "✓ Approved. It goes on while the kernel serves." : "✓ Rejected"),
  }) as never;

const retry = defineCommand({
  path: ["workflow", "retry"],
  ...ofRun,
  description: "Go on with a run from the step that failed or was interrupted",
  example: "kernel workflow retry 3f9a1c07d2",
  run: async ({ run: id }, ctx: Ctx) => (await service()).retry(ctx, id).then(() => ({ id })),
  render: () => "✓ It goes on while the kernel serves.",
});

const cancel = defineCommand({
  path: ["workflow", "cancel"],
  ...ofRun,
  description: "Stop a run",
  example: "kernel workflow cancel 3f9a1c07d2",
  run: async ({ run: id }, ctx: Ctx) => (await service()).cancel(ctx, id).then(() => ({ id })),
  render: () => "✓ Cancelled",
});

export const commands = [
  list,
  check,
  run,
  runs,
  show,
  retry,
  cancel,
  deciding("approve", "Say yes to the approval that a run waits for"),
  deciding("reject", "Say no to it, which ends the run"),
];

function outcomeOf({ id, state, output, error, refusals, steps }: WorkflowRun): Rendering {
  const refused = refusals.map((refusal) => `! ${refusal}\n`).join("");
  if (state === "done") return { out: output ? `${output.trimEnd()}\n` : "", err: refused };
  if (state === "running") return { err: `The run ${id} goes on while the kernel serves.\n` };
  const asked = steps.find((step) => step.state === "waiting")?.output;
  if (state === "waiting")
    return { err: `It waits for your approval: ${asked}\n  To give it: kernel workflow approve ${id}\n` };
  const again = state === "cancelled" ? "" : `  To go on from there: kernel workflow retry ${id}\n`;
  return { err: `${refused}✗ ${error ? formatError(error) : "It was cancelled"}\n${again}`, exitCode: 1 };
}
