import { harmless, type WorkflowRun } from "agent-kernel/sdk";
import { Bot, GitBranch, Hand, Split, Wrench } from "lucide-react";
import type { ReactNode } from "react";
import type { Step } from "../server/results.ts";
import { Badge, toneOf } from "../ui/layout.tsx";
import { termFor, words } from "../words.ts";

const KINDS = { prompt: Bot, tool: Wrench, if: GitBranch, parallel: Split, approval: Hand };
const TESTS = ["equals", "contains", "above", "below"] as const;

interface Props {
  steps: Step[];
  /** Colours the steps that it has reached. */
  run?: WorkflowRun;
}

/** Branches always join again, so nested lists are the graph, and the stylesheet draws its edges. */
export function Graph(props: Props): ReactNode {
  return (
    <section className="graph" aria-label={words.workflows.graph} tabIndex={0}>
      <Sequence {...props} />
    </section>
  );
}

function Sequence({ steps, run }: Props): ReactNode {
  return (
    <ol>
      {steps.map((step) => (
        <Node key={step.id} step={step} run={run} />
      ))}
    </ol>
  );
}

function Node({ step, run }: { step: Step; run?: WorkflowRun }): ReactNode {
  const kind = (Object.keys(KINDS) as (keyof typeof KINDS)[]).find((each) => each in step) ?? "prompt";
  const Icon = KINDS[kind];
  const state = run?.steps.find(({ id }) => id === step.id)?.state;
  const tests = TESTS.flatMap((test) => (test in step ? `${termFor(test)} ${step[test]}` : []));
  const text = harmless(
    [step.prompt ?? step.tool ?? step.approval ?? step.if ?? words.workflows.atOnce, ...tests].join(" "),
  );
  // An id from the file starts with a letter. The others are numbers, which errors name in this form too.
  const name = /^\d/.test(step.id) ? `${step.id} (${step.tool ?? kind})` : step.id;
  const branches: { label?: string; steps: Step[] }[] =
    kind === "if"
      ? [
          { label: words.yes, steps: step.then ?? [] },
          { label: words.no, steps: step.else ?? [] },
        ]
      : (step.parallel ?? []).map((each) => ({ steps: [each].flat() }));
  return (
    <li>
      <div className={`node ${toneOf(state)}`}>
        <p className="row title">
          <Icon size={15} />
          <span className="grow clip">{name}</span>
          {state && <Badge state={state} />}
        </p>
        <p className="muted small clamp" title={text}>
          {text}
        </p>
      </div>
      {branches.length > 0 && (
        <ul>
          {branches.map(({ label, steps }) => (
            <li key={label ?? steps[0]?.id}>
              {label && <span className="badge">{label}</span>}
              <Sequence steps={steps} run={run} />
            </li>
          ))}
        </ul>
      )}
    </li>
  );
}
