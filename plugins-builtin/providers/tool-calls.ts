import { randomUUID } from "node:crypto";
import { isRecord, type JsonObject, KernelError, parseJson, type ToolCall } from "agent-kernel/sdk";
import { asCount, asRecord, asText } from "./json.ts";

export const MAX_CALLS = 256;
export const TOO_MANY_CALLS = `The model made over ${MAX_CALLS} tool calls in one reply`;

/** A piece of a call, or all its pieces so far. */
interface Draft {
  index?: number;
  id: string;
  name: string;
  arguments: string;
  extraContent?: JsonObject;
}

/** Puts tool calls together from their pieces. Neither `index` nor `id` can be relied on to tell calls apart. */
export class ToolCalls {
  readonly #drafts: Draft[] = [];

  add(delta: Record<string, unknown>): void {
    const piece = toDraft(delta);
    const draft = this.#latestFor(piece);
    if (draft && !startsAnother(draft, piece)) {
      draft.id ||= piece.id;
      draft.name ||= piece.name;
      draft.arguments += piece.arguments;
      draft.extraContent ??= piece.extraContent;
    } else if (this.#drafts.push(piece) > MAX_CALLS) throw new KernelError("MODEL_FAILED", TOO_MANY_CALLS);
  }

  /** The calls, each with an id of its own. `replayReasoning` is for when they are sent back. */
  end(replayReasoning = false): ToolCall[] {
    const drafts = this.#drafts.filter((draft) => draft.name || draft.arguments);
    return drafts.map(({ id, name, arguments: input, extraContent }, position) => {
      const isOwnId = id !== "" && drafts.findIndex((draft) => draft.id === id) === position;
      const call = { id: isOwnId ? id : randomUUID(), name, arguments: input };
      if (!extraContent && !replayReasoning) return call;
      return { ...call, providerData: { extraContent, replayReasoning } };
    });
  }

  #latestFor({ index, id }: Draft): Draft | undefined {
    const candidates = this.#drafts.filter((draft) => index === undefined || draft.index === index);
    return candidates.findLast((draft) => id !== "" && draft.id === id) ?? candidates.at(-1);
  }
}

function toDraft(delta: Record<string, unknown>): Draft {
  const { name, arguments: input } = asRecord(delta.function);
  return {
    index: asCount(delta.index),
    id: asText(delta.id),
    name: asText(name),
    arguments: isRecord(input) ? JSON.stringify(input) : asText(input),
    extraContent: isRecord(delta.extra_content) ? (delta.extra_content as JsonObject) : undefined,
  };
}

/** Only a piece with a name can start a call, though some servers repeat the name in every piece. */
function startsAnother(draft: Draft, piece: Draft): boolean {
  if (!piece.name || !draft.name) return false;
  if (piece.name !== draft.name || (piece.id && draft.id && piece.id !== draft.id)) return true;
  return piece.arguments.trimStart().startsWith("{") && isRecord(parseJson(draft.arguments));
}
