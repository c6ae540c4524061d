import assert from "node:assert/strict";
import type { Settings } from "./options.ts";

const CALLS_PER_SAMPLE = 300;

/** Measures something in an empty folder of its own, and throws if a result is wrong. */
export type Scenario = (folder: string, settings: Settings) => Promise<Row[]>;

export interface Pair<T> {
  kernel: T;
  bare: T;
}

export interface Row extends Pair<number[]> {
  name: string;
  unit: string;
  /** What the bare figure is of. */
  baseline: string;
}

/** Takes turns, and changes who goes first, so that a busy moment or a warm cache favours neither side. */
export async function interleave<T>(repeats: number, sides: Pair<() => Promise<T>>): Promise<Pair<T[]>> {
  const samples: Pair<T[]> = { kernel: [], bare: [] };
  for (let i = 0; i < repeats; i++) {
    for (const side of i % 2 ? (["kernel", "bare"] as const) : (["bare", "kernel"] as const))
      samples[side].push(await sides[side]());
  }
  return samples;
}

/** Times calls that give their text back, one after another, so that collecting their garbage is included. */
export function meanOfCalls(call: (text: string) => Promise<string>): () => Promise<number> {
  return async () => {
    const start = performance.now();
    for (let i = 0; i < CALLS_PER_SAMPLE; i++) assert.equal(await call(`call ${i}`), `call ${i}`);
    return (performance.now() - start) / CALLS_PER_SAMPLE;
  };
}

/** One figure of each sample. */
export function pick<Key extends string>(samples: Pair<Record<Key, number>[]>, key: Key): Pair<number[]> {
  return { kernel: samples.kernel.map((each) => each[key]), bare: samples.bare.map((each) => each[key]) };
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] as number) + (sorted[Math.ceil(middle)] as number)) / 2;
}

export function markdownTable(rows: Row[]): string {
  const figure = (value: number): string => (value >= 100 ? value.toFixed(0) : value.toPrecision(3));
  const cell = (values: number[], unit: string): string =>
    `${figure(median(values))} ${unit} (${figure(Math.min(...values))}–${figure(Math.max(...values))})`;
  const lines = rows.map(({ name, unit, kernel, bare, baseline }) => {
    const ratio = `${(median(kernel) / median(bare)).toFixed(2)}×`;
    return [name, cell(kernel, unit), cell(bare, unit), ratio, kernel.length, baseline];
  });
  const head = ["median (range) of", "kernel", "baseline", "ratio", "samples", "the baseline is"];
  return [head, head.map(() => "---"), ...lines].map((line) => `| ${line.join(" | ")} |`).join("\n");
}
