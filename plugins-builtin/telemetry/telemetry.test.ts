import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { servingKernel } from "../../tests/serving.ts";
import { loopbackServer } from "../../tests/support.ts";
import { calling } from "../../tests/working.ts";

test("a turn is counted, and traced with its calls under it and none of its text", async () => {
  const spans = [];
  const { url } = await loopbackServer(async (request, response) => {
    spans.push(...(await json(request)).resourceSpans[0].scopeSpans[0].spans);
    response.end("{}");
  });
  const model = [calling("read", { path: "kiwi.txt" }), { text: "kiwi" }];
  const { api, send } = await servingKernel({
    model,
    config: { telemetry: { tracesUrl: `${url}/v1/traces` } },
  });
  await api("/api/v1/runs", { prompt: "kiwi", wait: true });
  await expect.poll(() => spans.length).toBe(4);
  const turn = spans.at(-1);
  expect(spans.map(({ name, parentSpanId, status }) => [name, parentSpanId, status.code])).toEqual([
    ["chat test/scripted", turn.spanId, undefined],
    ["execute_tool read", turn.spanId, 2],
    ["chat test/scripted", turn.spanId, undefined],
    ["invoke_agent main", "", undefined],
  ]);
  expect(JSON.stringify(spans)).not.toContain("kiwi");
  const metrics = await (await send("/metrics")).text();
  expect(metrics).toContain('kernel_turn_seconds_count{ending="done"} 1');
  expect(metrics).toContain('kernel_tool_call_seconds_count{tool="read",outcome="error"} 1');
});
