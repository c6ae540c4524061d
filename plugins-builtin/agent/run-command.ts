import {
  defineCommand,
  existingSession,
  isRecord,
  type Rendering,
  type TurnEvent,
  type TurnOutcome,
  textOf,
} from "agent-kernel/sdk";
import { SETTINGS_SCHEMA } from "./settings.ts";

const PROGRESS_WIDTH = 160;

/** The first call of a reply also carries what the model wrote before it. */
type RunEvent = TurnEvent & { preamble?: string };

export const runCommand = defineCommand({
  path: ["run"],
  description: "Ask the agent, which may use tools in the current folder",
  example: 'kernel run "Summarise notes.md" --session notes',
  input: {
    type: "object",
    required: ["prompt"],
    properties: {
      prompt: { type: "string", description: "What to ask" },
      words: { type: "array", items: { type: "string" }, description: "The rest of a prompt without quotes" },
      session: { type: "string", description: "The session to go on with or to start" },
      continue: { type: "boolean", description: "Go on with the session that was used last" },
      agent: { type: "string", description: "Who answers, in a new session", suggest: "agent list" },
      ...SETTINGS_SCHEMA,
    },
  },
  positionals: ["prompt", "words"],
  stdin: "prompt",
  async run({ prompt, words = [], continue: goesOn, ...rest }, ctx) {
    const session = goesOn ? (await existingSession(ctx, rest.session)).name : rest.session;
    return withPreambles(
      await ctx.service("agent").stream({ ...rest, session, prompt: [prompt, ...words].join(" ") }),
    );
  },
  render,
});

export const resumeCommand = defineCommand({
  path: ["session", "resume"],
  description: "Go on with a session that exists",
  example: 'kernel session resume notes "And the rest?"',
  input: {
    type: "object",
    required: ["name", "prompt"],
    properties: {
      name: {
        type: "string",
        description: "The session's name, or the start of its id",
        suggest: "session list",
      },
      prompt: { type: "string", description: "What to say" },
    },
  },
  positionals: ["name", "prompt"],
  stdin: "prompt",
  run: async ({ name, prompt }, ctx) =>
    withPreambles(
      await ctx.service("agent").stream({ prompt, session: (await existingSession(ctx, name)).name }),
    ),
  render,
});

/** Only the end of a reply shows whether its text was the answer, so no text can be printed as it comes. */
async function* withPreambles(events: AsyncIterable<TurnEvent>): AsyncIterable<RunEvent> {
  let text = "";
  for await (const event of events) {
    if (event.type === "text") text += event.text;
    yield event.type === "tool-call" && text.trim() ? { ...event, preamble: text.trim() } : event;
    if (["tool-call", "restart", "remark"].includes(event.type)) text = "";
  }
}

function render(event: RunEvent): Rendering {
  switch (event.type) {
    case "tool-call":
      return { err: line(event.preamble) + progress(`→ ${event.call.name} ${event.call.arguments}`) };
    case "tool-output":
      return { err: line(event.text.trimEnd().replace(/^/gm, "  │ ")) };
    case "tool-result": {
      const { isError, details } = event.result;
      // A command's output has been shown already, and its last line says how it ended.
      const lines = textOf(event.result)
        .split("\n")
        .slice(isRecord(details) && "exitCode" in details ? -1 : 0);
      return isError ? { err: progress(`✗ ${event.call.name}: ${lines.join(" ")}`) } : {};
    }
    case "notice":
      return { err: line(`! ${event.text}`) };
    case "remark":
      return { err: progress(`» ${event.from ?? "you"}: ${event.text}`) };
    case "done":
      return renderOutcome(event);
    default:
      return {};
  }
}

function renderOutcome({ text, stopped, steps, session, why }: TurnOutcome): Rendering {
  const goOn = `To go on, run again with --session ${JSON.stringify(session)}`;
  switch (stopped) {
    case "done":
    case "caller-tools":
      return text ? { out: line(text) } : { err: line("The model gave an empty answer.") };
    case "step-limit":
      return {
        err: line(`✗ Stopped at the limit of ${steps} steps (agent.maxSteps).\n  ${goOn}`),
        exitCode: 1,
      };
    case "halted":
      return { out: line(text), err: line(`✗ Stopped: ${why}\n  ${goOn}`), exitCode: 1 };
    case "output-limit":
      return {
        out: line(text),
        err: line(`✗ The reply was cut at the model's output limit.\n  ${goOn}`),
        exitCode: 1,
      };
    case "refusal":
      return { out: line(text), err: line("✗ The model or its provider refused to answer."), exitCode: 1 };
  }
}

function progress(text: string): string {
  const start = text.slice(0, PROGRESS_WIDTH).toWellFormed().replace(/\s+/g, " ");
  return line(text.length > PROGRESS_WIDTH ? `${start}…` : start);
}

function line(text = ""): string {
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}
