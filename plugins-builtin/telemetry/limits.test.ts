import { expect, test } from "vitest";
import { Metrics } from "./metrics.ts";
import { exporter } from "./traces.ts";

const callOf = (resource) => ({
  capability: "tool.ended",
  resource,
  trace: "t",
  time: new Date().toISOString(),
});

test("names after the first 500 count as other", async () => {
  const metrics = new Metrics();
  for (let i = 1; i <= 502; i++) metrics.count(callOf(`t${i}`));
  const counts = (await metrics.registry.metrics()).match(/(?<=^kernel_tool_call_seconds_count).*/gm);
  expect(counts.slice(499)).toEqual(['{tool="t500",outcome="ok"} 1', '{tool="other",outcome="ok"} 2']);
});

test("5,000 spans wait for the collector, which has 10 s, and later ones go on after it has been late", async () => {
  const [timers, warnings, batches] = [[], [], []];
  async function request({ body, timeoutMs }) {
    batches.push([JSON.parse(body).resourceSpans[0].scopeSpans[0].spans.length, timeoutMs]);
    throw new Error("It was late");
  }
  const trace = exporter({
    signal: new AbortController().signal,
    config: { get: (key) => ({ tracesUrl: "http://127.0.0.1" })[key] },
    log: { warn: (line) => warnings.push(line) },
    network: { request },
    setTimeout: (run) => timers.push(run),
  });
  for (const count of [5001, 1]) {
    for (let i = 0; i < count; i++) trace(callOf("read"));
    await timers.pop()();
  }
  expect(batches).toEqual([
    [5000, 10_000],
    [1, 10_000],
  ]);
  expect(warnings).toEqual([expect.stringMatching(/dropped.*It was late/)]);
});
