import { hash, randomBytes } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { type AuditEntry, type Context, type Json, type JsonObject, KernelError } from "agent-kernel/sdk";

const EVERY_MS = 1000;
const MAX_WAITING = 5000;
const [INTERNAL, CLIENT, ERROR] = [1, 3, 2];

/** Gives what takes events. They are sent in batches, and dropped if the collector does not take them. */
export function exporter(ctx: Context): (event: AuditEntry) => void {
  const waiting: JsonObject[] = [];
  let [isSending, isFailing] = [false, false];

  async function send(spans: JsonObject[]): Promise<void> {
    const resource = { attributes: attributesOf({ "service.name": "agent-kernel" }) };
    const { status, body } = await ctx.network.request({
      ...{ url: ctx.config.get<string>("tracesUrl"), method: "POST", timeoutMs: 10_000 },
      headers: { ...ctx.config.get<Record<string, string>>("headers"), "content-type": "application/json" },
      body: JSON.stringify({
        resourceSpans: [{ resource, scopeSpans: [{ scope: { name: "agent-kernel" }, spans }] }],
      }),
    });
    await buffer(body);
    if (status >= 300) throw new KernelError("NETWORK_FAILED", `It answered ${status}`);
  }

  ctx.setInterval(async () => {
    if (isSending || waiting.length === 0) return;
    isSending = true;
    const failure = await send(waiting.splice(0)).catch((thrown) => KernelError.from(thrown).message);
    if (failure && !isFailing)
      ctx.log.warn(`Traces are dropped until telemetry.tracesUrl takes them: ${failure}`);
    [isSending, isFailing] = [false, !!failure];
  }, EVERY_MS);

  return (event) => {
    const span = spanOf(event);
    if (span && waiting.length < MAX_WAITING) waiting.push(span);
  };
}

/** Named as OpenTelemetry's conventions for generative AI have it. No text of a conversation is in it. */
function spanOf({
  capability,
  resource,
  facts = {},
  labels = [],
  trace,
  time,
}: AuditEntry): JsonObject | undefined {
  const last = (kind: string): string | undefined =>
    labels.findLast((label) => label.startsWith(`${kind}:`))?.slice(kind.length + 1);
  const kinds: Record<
    string,
    [operation: string, subject: string, hasFailed: boolean, more: Record<string, Json | undefined>]
  > = {
    "turn.ended": [
      "invoke_agent",
      last("agent") ?? "main",
      /^[A-Z]/.test(String(facts.ending)),
      { "kernel.ending": facts.ending },
    ],
    "tool.ended": ["execute_tool", resource, !!facts.isError, { "gen_ai.tool.name": resource }],
    "model.called": [
      "chat",
      resource,
      facts.input === undefined,
      {
        "gen_ai.request.model": resource,
        "gen_ai.usage.input_tokens": facts.input,
        "gen_ai.usage.output_tokens": facts.output,
      },
    ],
  };
  const [operation, subject, hasFailed, more] = kinds[capability] ?? [];
  if (!operation) return undefined;
  // A turn's labels name the turns above it, and last of all itself.
  const turns = labels
    .filter((label) => label.startsWith("turn:"))
    .map((label) => hash("sha256", label).slice(0, 16));
  const spanId = (capability === "turn.ended" && turns.pop()) || randomBytes(8).toString("hex");
  const end = Date.parse(time);
  return {
    ...{ traceId: hash("sha256", trace).slice(0, 32), spanId, parentSpanId: turns.at(-1) ?? "" },
    ...{ name: `${operation} ${subject}`, kind: operation === "chat" ? CLIENT : INTERNAL },
    ...{ startTimeUnixNano: `${end - Number(facts.ms ?? 0)}000000`, endTimeUnixNano: `${end}000000` },
    attributes: attributesOf({
      "gen_ai.operation.name": operation,
      "gen_ai.conversation.id": last("session"),
      ...more,
    }),
    status: hasFailed ? { code: ERROR } : {},
  };
}

function attributesOf(values: Record<string, Json | undefined>): JsonObject[] {
  return Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({
      key,
      value: { [typeof value === "number" ? "intValue" : "stringValue"]: String(value) },
    }));
}
