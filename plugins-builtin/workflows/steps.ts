// What a workflow's file may hold.
import type { Json, JsonObject, JsonSchema } from "agent-kernel/sdk";

export const KINDS = ["prompt", "tool", "if", "parallel", "approval"] as const;
export const TESTS = ["equals", "contains", "above", "below"] as const;

/** It has one of {@link KINDS}. */
export interface Step extends Partial<Record<(typeof TESTS)[number], string | number | boolean>> {
  /** After checking, every step has one: if the file gives none, its number. */
  id: string;
  prompt?: string;
  agent?: string;
  model?: string;
  tools?: string[];
  tool?: string;
  input?: JsonObject;
  if?: string;
  then?: Step[];
  else?: Step[];
  /** Each branch is a step, or a list of them. */
  parallel?: (Step | Step[])[];
  approval?: string;
}

export interface Workflow {
  description?: string;
  inputs?: Record<string, { description?: string; default?: Json }>;
  steps: Step[];
  /** By default that of the last step. */
  output?: string;
}

export const branchesOf = (step: Step): Step[][] => [
  step.then ?? [],
  step.else ?? [],
  ...(step.parallel ?? []).map((each) => [each].flat()),
];

export const flattened = (steps: Step[]): Step[] =>
  steps.flatMap((step) => [step, ...branchesOf(step).flatMap(flattened)]);

/** An id from the file starts with a letter. */
export const isNumber = (id: string): boolean => /^\d/.test(id);

/** For people, to whom a number alone says little: `summary`, `6 (approval)`, `7 (write)`. */
export function nameOf(step: Step): string {
  const does = step.tool ?? KINDS.find((kind) => step[kind] !== undefined);
  return does && isNumber(step.id) ? `${step.id} (${does})` : step.id;
}

const text = { type: "string", minLength: 1, maxLength: 100_000 };

const step = { $ref: "#/definitions/step" };
const steps = { type: "array", minItems: 1, items: step };

export const SCHEMA: JsonSchema = {
  type: "object",
  required: ["steps"],
  additionalProperties: false,
  properties: {
    description: text,
    output: text,
    steps,
    inputs: {
      type: "object",
      additionalProperties: {
        type: "object",
        additionalProperties: false,
        properties: { description: text, default: {} },
      },
    },
  },
  definitions: {
    step: {
      type: "object",
      additionalProperties: false,
      properties: {
        id: { type: "string", pattern: "^[A-Za-z][\\w-]{0,39}$" },
        prompt: text,
        agent: text,
        model: text,
        tools: { type: "array", items: text },
        tool: text,
        input: { type: "object" },
        approval: text,
        if: text,
        ...Object.fromEntries(TESTS.map((test) => [test, { type: ["string", "number", "boolean"] }])),
        ...Object.fromEntries(["then", "else"].map((branch) => [branch, steps])),
        parallel: {
          type: "array",
          minItems: 1,
          maxItems: 20,
          // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword
          items: { if: { type: "array" }, then: steps, else: step },
        },
      },
    },
  },
};
