import type { AgentContext, PermissionOption, RequestPermissionResponse } from "@agentclientprotocol/sdk";
import type { Ask, Context, ToolCall } from "agent-kernel/sdk";

type Choice = Omit<PermissionOption, "optionId"> & { answer: string | boolean };

const LASTING = new Map([
  ["session", "Allow for this session"],
  ["always", "Always allow"],
]);

/** Puts a turn's questions to the editor, for as long as `ctx` lives. */
export async function attend(
  ctx: Context,
  client: AgentContext,
  sessionId: string,
  running: ReadonlyMap<string, ToolCall>,
): Promise<void> {
  const asks = ctx.service("asks");
  async function put(ask: Ask): Promise<string | boolean | null> {
    const choices = choicesOf(ask);
    if (choices.length === 0) return null;
    // With several calls under way, nothing says which of them asks.
    const [only, another] = running.keys();
    const text = `${ask.plugin} asks: ${[ask.title, ask.detail].filter(Boolean).join("\n")}`;
    const { outcome } = await client.request<RequestPermissionResponse>("session/request_permission", {
      sessionId,
      toolCall: {
        ...(only && !another ? { toolCallId: only } : { toolCallId: ask.id, title: ask.title }),
        content: [{ type: "content", content: { type: "text", text: text.replace(/^/gm, "    ") } }],
      },
      options: choices.map(({ name, kind }, i) => ({ optionId: String(i), name, kind })),
    });
    return (
      choices.find((_, i) => outcome.outcome === "selected" && outcome.optionId === String(i))?.answer ?? null
    );
  }

  try {
    for await (const event of await asks.watch({ trace: ctx.origin.trace })) {
      if (event.type !== "asked") continue;
      const answer = put(event.ask).catch(() => null);
      answer.then((given) => asks.answer(event.ask.id, given)).catch(() => {});
    }
  } catch {
    // The turn is over, or `asks` is disabled. Either way nobody can be asked.
  }
}

/** A question that takes free text has none, and is dismissed: the model then asks in its reply. */
function choicesOf({ kind, choices = [] }: Ask): Choice[] {
  if (kind === "choice") return choices.map((answer) => ({ name: answer, kind: "allow_once", answer }));
  if (kind !== "approval" && kind !== "confirm") return [];
  return [
    { name: kind === "approval" ? "Allow once" : "Yes", kind: "allow_once", answer: true },
    ...choices.map(
      (answer): Choice => ({ name: LASTING.get(answer) ?? answer, kind: "allow_always", answer }),
    ),
    { name: kind === "approval" ? "Refuse" : "No", kind: "reject_once", answer: false },
  ];
}
