// All that can be known to be wrong with a workflow before it runs.
import { didYouMean, isRecord, type ToolInfo } from "agent-kernel/sdk";
import { branchesOf, flattened, isNumber, KINDS, nameOf, type Step, TESTS, type Workflow } from "./steps.ts";
import { isUnsafeIn, pathsIn } from "./templates.ts";

const MAX_STEPS = 200;
const KEYS: Record<(typeof KINDS)[number], readonly string[]> = {
  prompt: ["agent", "model", "tools"],
  tool: ["input"],
  parallel: [],
  approval: [],
  if: ["then", "else", ...TESTS],
};

export interface Surroundings {
  tools: ToolInfo[];
  agents: string[];
}

/** Gives each step with no id its number, and says what is wrong. */
export function problemsOf(workflow: Workflow, around: Surroundings, isLiteral = false): string[] {
  const all = flattened(workflow.steps);
  if (all.length > MAX_STEPS) return [`It may have ${MAX_STEPS} steps`];
  for (const [i, step] of all.entries()) step.id ??= String(i + 1);
  const problems = all
    .filter(({ id }, i) => all.findIndex((each) => each.id === id) < i)
    .map(({ id }) => `Two steps have the id ${id}`);

  function checkText(where: string, template: string, before: string[]): void {
    for (const [root, name = ""] of isLiteral ? [] : pathsIn(template)) {
      const known = root === "input" ? Object.keys(workflow.inputs ?? {}) : before;
      const named = known.filter((each) => !isNumber(each));
      if (root !== "input" && root !== "steps")
        problems.push(`${where}: {{ ${root} }} must start with input. or steps.`);
      else if (!known.includes(name))
        problems.push(
          `${where}: there is no ${root === "input" ? `input ${name}` : `step ${name} before it`}. ${didYouMean(name, named) ?? ""}`.trim(),
        );
    }
  }

  /** Gives the steps that may have run by the end of these. */
  function checkSteps(steps: Step[], earlier: string[]): string[] {
    let before = earlier;
    for (const step of steps) {
      const where = `Step ${nameOf(step)}`;
      problems.push(...faultsOf(step, around).map((fault) => `${where}: ${fault}`));
      const { prompt, approval, input, if: condition } = step;
      for (const [key, template] of textsIn({
        prompt,
        approval,
        condition,
        input,
        tests: TESTS.map((test) => step[test]),
      })) {
        checkText(where, template, before);
        if (!isLiteral && isUnsafeIn(key, template))
          problems.push(
            `${where}: in ${key}, a {{ … }} is quoted for you, so it must be a plain argument: in no quotes, not the program, and with no comment or substitution near`,
          );
      }
      const within = branchesOf(step).flatMap((branch) => checkSteps(branch, before));
      before = [...new Set(before.concat(within, step.id))];
    }
    return before;
  }
  checkText("output", workflow.output ?? "", checkSteps(workflow.steps, []));
  return problems;
}

function faultsOf(step: Step, { tools, agents }: Surroundings): string[] {
  const [kind, another] = KINDS.filter((each) => step[each] !== undefined);
  if (!kind || another) return [`it must have one of ${KINDS.join(", ")}`];
  const faults = Object.entries(step)
    .filter(([key, value]) => value !== undefined && !["id", kind, ...KEYS[kind]].includes(key))
    .map(([key]) => `${key} does not go with ${kind}`);
  const missing = (what: string, name: string, known: string[]): string[] =>
    known.includes(name) ? [] : [`there is no ${what} ${name}. ${didYouMean(name, known) ?? ""}`.trim()];
  if (step.agent) faults.push(...missing("agent", step.agent, agents));
  if (kind === "if" && !step.then && !step.else) faults.push("if needs then or else");
  if (!step.tool) return faults;
  const { required = [] } = tools.find(({ name }) => name === step.tool)?.parameters ?? {};
  const lacking = (required as string[]).filter((key) => step.input?.[key] === undefined);
  return [
    ...faults,
    ...missing(
      "tool",
      step.tool,
      tools.map(({ name }) => name),
    ),
    ...lacking.map((key) => `${step.tool} needs input.${key}`),
  ];
}

function textsIn(value: unknown, key = ""): [key: string, text: string][] {
  if (typeof value === "string") return [[key, value]];
  return isRecord(value) || Array.isArray(value)
    ? Object.entries(value).flatMap(([name, item]) => textsIn(item, name))
    : [];
}
