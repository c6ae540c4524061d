import { isRecord, type Json, type Note } from "agent-kernel/sdk";

/** What stands for the start of a conversation. */
export interface Summary {
  /** How many messages it stands for. */
  cut: number;
  /** The message among those that is sent all the same: the request that was pending. */
  prompt?: number;
  /** The user's own words. */
  quotes: string[];
  text: string;
}

/** How much of each tool result is sent. */
export interface Pruning {
  /** Those before this message are stubs. */
  before: number;
  /** The exceptions, in bytes, by the message's index. 0 marks a result that a later one repeats. */
  bytes: Record<number, number>;
  /** Before this message, neither calls nor their stubs are sent. */
  gone?: number;
}

/** All that a request depends on beside the messages. Each is a note in the session, and the last one holds. */
export interface Decisions {
  summary?: Summary;
  pruning?: Pruning;
  /** The room for history that a provider's refusal has shown. It holds for the turn of that prompt. */
  room?: { prompt: number; tokens: number };
  /** How many messages there were when a summary last failed. */
  failure?: { at: number };
  /** The cut of the summary that held when the model was last warned of the next. */
  warning?: { cut: number };
}

/** A note that is damaged, or speaks of more messages than there are, is passed over. */
export function decisionsIn(notes: readonly Note[], messageCount: number): Decisions {
  const isPlace = (value: unknown): boolean =>
    Number.isInteger(value) && Number(value) >= 0 && Number(value) <= messageCount;
  const last = <Kind extends keyof Decisions>(
    kind: Kind,
    isSound: (data: Record<string, unknown>) => boolean,
  ): Decisions[Kind] => {
    const wanted = `context.${kind}`;
    const note = notes.findLast(({ kind, data }) => kind === wanted && isRecord(data) && isSound(data));
    return note?.data as Decisions[Kind];
  };
  return {
    summary: last(
      "summary",
      ({ cut, quotes, text }) => isPlace(cut) && Array.isArray(quotes) && typeof text === "string",
    ),
    pruning: last(
      "pruning",
      ({ before, bytes, gone = 0 }) => isPlace(before) && isPlace(gone) && isRecord(bytes),
    ),
    room: last("room", ({ tokens }) => Number(tokens) > 0),
    failure: last("failure", ({ at }) => isPlace(at)),
    warning: last("warning", ({ cut }) => isPlace(cut)),
  };
}

export function notesOf(decisions: Decisions): Note[] {
  return Object.entries(decisions).map(
    ([kind, data]): Note => ({ role: "note", kind: `context.${kind}`, data: data as Json }),
  );
}
