import type { ModelRequest, ToolCall } from "./models.ts";
import type { Note } from "./sessions.ts";
import type { ToolResult } from "./tools.ts";

declare module "../core/wiring.ts" {
  interface Services {
    context: ContextService;
  }
  interface Hooks {
    "context.summarising": { payload: Summarising; result: Summarising };
  }
}

/** A step's request as it would be with no limit on its size. */
export interface Draft {
  /** With the whole conversation, and every tool. */
  request: ModelRequest;
  /** The session's notes, oldest first. */
  notes: Note[];
  /** The index of the message that started the turn. That of the user's last by default. */
  prompt?: number;
  /** What the provider said, if it has just refused the fitted request as too large. */
  overflow?: string;
}

/** A conversation whose start is about to be summarised. If a tap adds to `say`, the model first gets a step with that. */
export interface Summarising {
  /** The names of the turn's tools. */
  tools: string[];
  say: string[];
}

/** The request to send. */
export interface Fitted {
  request: ModelRequest;
  /** To be added to the session, such as a summary. */
  notes?: Note[];
  /** For the user. */
  notices?: string[];
  /** The request's tools that stand in for others. A call to one goes to `resolve`. */
  standIns?: string[];
}

/** What a call to a stand-in comes to: another call, which is then made as if the model had, or its result. */
export type Resolved = { call: ToolCall } | { result: ToolResult };

/** Keeps requests within the model's window. The agent calls it before each step, and works without it. */
export interface ContextService {
  /** The same draft gives the same request, and a longer one the same start, unless it adds a note. */
  fit(draft: Draft): Promise<Fitted>;
  /** `tools` are the draft's. Only a provider that gives `standIns` is asked. What it throws, the model reads. */
  resolve(call: ToolCall, tools: NonNullable<ModelRequest["tools"]>): Promise<Resolved>;
}
