import {
  type Command,
  defineCommand,
  formatError,
  formatTable,
  formatTime,
  type Rendering,
  zoneOf,
} from "agent-kernel/sdk";
import type { Job } from "./listing.ts";
import type { Ctx } from "./state.ts";

const listing = (): Promise<typeof import("./listing.ts")> => import("./listing.ts");
const trying = (): Promise<typeof import("./trying.ts")> => import("./trying.ts");

const faces = ["cli", "slash", "http"] as const;
const text = (description: string): { type: "string"; description: string } => ({
  type: "string",
  description,
});
const NAME = { ...text("The job's name"), suggest: "cron list" } as const;
const TZ = text("A time zone. By default your chat's, or this machine's");
const TERMS = {
  tz: TZ,
  quiet: text("Hours in which it does not run, such as 22:00-07:00"),
  deliver: {
    type: "array",
    items: { type: "string" },
    description: "A chat that gets its output: home, a user's name, gateway:chat, or none",
  },
  agent: text("Who answers the prompt"),
  // Not `profile`, a flag that chooses the home.
  autonomy: {
    enum: ["read-only", "contained", "full"],
    description: "What it may do. By default as policy.unattended says",
  },
  dailyUsd: { type: "number", minimum: 0, description: "The most dollars that it may spend in a day" },
} as const;

const add = defineCommand({
  path: ["cron", "add"],
  faces,
  positionals: ["name", "prompt"],
  description: "Schedule a prompt, a text, a tool call or a workflow",
  example: 'kernel cron add news "Sum up the news" --cron "0 8 * * 1-5" --tz Europe/Paris',
  input: {
    type: "object",
    required: ["name"],
    properties: {
      name: text("What to know it by"),
      prompt: text("What the agent is to do"),
      cron: text('Minute, hour, day of the month, month and day of the week, such as "0 8 * * 1-5"'),
      every: text("An interval, such as 30m"),
      at: text('Once, such as 2027-06-01T09:00 or "tomorrow 09:00"'),
      in: text("Once, after a time such as 2h"),
      say: text("A text to deliver, with no model"),
      tool: text("A tool to call"),
      workflow: text("A workflow to run"),
      input: { type: "object", description: "The tool's or the workflow's, as JSON" },
      ...TERMS,
      missed: {
        enum: ["once", "skip"],
        default: "once",
        description: "Whether one run makes up for those missed",
      },
      retries: {
        type: "integer",
        minimum: 0,
        maximum: 10,
        default: 2,
        description: "How often a failed run is tried again",
      },
      timeoutSeconds: {
        type: "number",
        exclusiveMinimum: 0,
        maximum: 86_000,
        description: "How long a run may take. 900 by default",
      },
      replace: { type: "boolean", description: "Take the place of a job with that name" },
    },
  },
  run: async (wish, ctx: Ctx) => (await import("./adding.ts")).add(ctx, wish as never),
  render: (job) => added(job, `To try it, and allow what it needs: kernel cron run ${job.name}`),
});

const heartbeat = defineCommand({
  path: ["cron", "heartbeat"],
  faces,
  description: "Have the agent go through HEARTBEAT.md now and then, and speak up only if there is cause",
  example: "kernel cron heartbeat --every 1h --quiet 22:00-07:00",
  input: { type: "object", properties: { every: { ...text("The interval"), default: "30m" }, ...TERMS } },
  run: async (terms, ctx: Ctx) => (await trying()).setHeartbeat(ctx, terms),
  render: (job) => added(job, `Write what it is to look at in ${job.file}`),
});

const list = defineCommand({
  path: ["cron", "list"],
  faces,
  role: "member",
  readOnly: true,
  description: "List the jobs",
  example: "kernel cron list",
  input: {
    type: "object",
    properties: { all: { type: "boolean", description: "Also those that are done" } },
  },
  run: async ({ all }, ctx) => (await listing()).list(ctx, all),
  render(all) {
    if (all.length === 0) return { err: "There are no jobs.\n" };
    const isShared = new Set(all.map(({ user }) => user)).size > 1;
    const rows = all.map(({ id, name, user, schedule = "", state, nextAt, zone, does }) => [
      isShared && user !== "owner" ? `${name} (${id}, ${user})` : name,
      schedule,
      nextAt ? formatTime(nextAt, zone) : state,
      short(does),
    ]);
    return {
      out: `${formatTable([["NAME", "WHEN", "NEXT", "DOES"], ...rows])}\n`,
      err: all.map(({ name, reason }) => (reason ? `! ${name}: ${reason}\n` : "")).join(""),
    };
  },
});

const next = defineCommand({
  path: ["cron", "next"],
  faces,
  role: "member",
  readOnly: true,
  positionals: ["expr"],
  description: "Show when a cron expression, an interval or a date comes, in UTC",
  example: 'kernel cron next "0 9 * * 1-5" --tz Europe/Paris --count 3',
  input: {
    type: "object",
    required: ["expr"],
    properties: {
      expr: text("Five fields, an interval such as 30d, or a date"),
      tz: TZ,
      from: text("An ISO time. By default now"),
      count: { type: "integer", minimum: 1, maximum: 1000, default: 5, description: "How many" },
    },
  },
  run: async ({ tz, ...given }, ctx) =>
    (await trying()).upcoming({ ...given, zone: tz ?? zoneOf(ctx.origin) }),
  render: (instants) => instants.join("\n"),
});

const run = defineCommand({
  path: ["cron", "run"],
  faces,
  positionals: ["name"],
  description:
    "Try a job now, with its own rights, and deliver nothing. What you allow always holds for this job alone",
  example: "kernel cron run news",
  input: { type: "object", required: ["name"], properties: { name: NAME } },
  run: async ({ name }, ctx) => (await trying()).trial(ctx, name),
  render: ({ output, error, refusals }) => ({
    out: output ? `${output.trimEnd()}\n` : "",
    err: [...refusals.map((refusal) => `! ${refusal}\n`), error ? `✗ ${formatError(error)}\n` : ""].join(""),
    exitCode: error ? 1 : 0,
  }),
});

const changing = (verb: "pause" | "resume" | "remove", description: string): Command =>
  defineCommand({
    path: ["cron", verb],
    faces,
    role: "member",
    positionals: ["name"],
    description,
    example: `kernel cron ${verb} news`,
    input: { type: "object", required: ["name"], properties: { name: NAME } },
    run: async ({ name }, ctx: Ctx) => (await import("./changing.ts")).change(ctx, name, verb),
    render: (job) => `✓ ${verb[0]?.toUpperCase()}${verb.slice(1)}d ${job.name}${nextOf(job)}`,
  }) as Command;

const history = defineCommand({
  path: ["cron", "history"],
  faces,
  role: "member",
  readOnly: true,
  positionals: ["name"],
  description: "Show a job's latest runs, or those of all",
  example: "kernel cron history news",
  input: {
    type: "object",
    properties: {
      name: NAME,
      limit: { type: "integer", minimum: 1, maximum: 10_000, default: 20, description: "How many" },
    },
  },
  run: async ({ name, limit }, ctx) => (await listing()).history(ctx, name, limit),
  render: (runs) =>
    runs.length === 0
      ? {
          err: "Nothing has run on schedule. Jobs run while kernel serve does. For trials: kernel workflow runs\n",
        }
      : formatTable([
          ["DUE", "JOB", "STATE", "NOTE"],
          ...runs.map(({ dueAt, job, state, note }) => [
            `${new Date(dueAt).toISOString().slice(0, 19)}Z`,
            job,
            state,
            short(note, 120),
          ]),
        ]),
});

export const commands = [
  add,
  heartbeat,
  list,
  next,
  run,
  history,
  changing("pause", "Keep a job from running"),
  changing("resume", "Go on with a job, from its next time"),
  changing("remove", "Remove a job and its history, and stop its run"),
];

const nextOf = ({ nextAt, zone }: Job): string => (nextAt ? `. Next run: ${formatTime(nextAt, zone)}` : "");

function added(job: Job & { warning?: string }, advice: string): Rendering {
  return {
    out: `✓ Added ${job.name}${nextOf(job)}\n`,
    err: `  Jobs run while kernel serve does. ${advice}\n${job.warning ? `! ${job.warning}\n` : ""}`,
  };
}

function short(words = "", length = 50): string {
  const line = words.replace(/\s+/g, " ");
  return line.length > length ? `${line.slice(0, length - 1).toWellFormed()}…` : line;
}
