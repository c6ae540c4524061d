import { type Context, didYouMean, KernelError } from "agent-kernel/sdk";

const JUDGING =
  "Others have answered this task, and some may be wrong. Weigh their answers, and give the one best answer, with no word of them.";

/** One sub-agent. */
export interface Member {
  agent?: string;
  model?: string;
  /** Its part of the work. */
  task?: string;
  tools?: string[];
}

/** Every kind of team comes to this: the members of a stage work at once, with what the stages before gave. */
export type Stages = Member[][];

export interface Team {
  description?: string;
  parallel?: (Member | string)[];
  sequential?: (Member | string)[];
  stages?: (Member | string)[][];
  mixture?: string[];
  judge?: string;
}

export function stagesOf({ parallel, sequential, stages, mixture, judge }: Team): Stages {
  const forms: (Team["stages"] | undefined)[] = [
    parallel && [parallel],
    sequential?.map((member) => [member]),
    stages,
    mixture && [mixture.map((model) => ({ model, tools: [] })), [{ model: judge, task: JUDGING, tools: [] }]],
  ];
  const [form, another] = forms.filter((each) => each !== undefined);
  if (!form || another)
    throw new KernelError(
      "INVALID_INPUT",
      "A team has exactly one of parallel, sequential, stages and mixture",
    );
  return form.map((stage) =>
    stage.map((member) => (typeof member === "string" ? { agent: member } : member)),
  );
}

/** An entry of `teams.defined` or `teams.groups`. */
export function configured<Entry>({ config }: Context, key: "defined" | "groups", name: string): Entry {
  const all = new Map(Object.entries(config.get<Record<string, Entry>>(key)));
  const found = all.get(name);
  if (found) return found;
  const known =
    all.size > 0
      ? `There are: ${[...all.keys()].join(", ")}`
      : `The user can add one under teams.${key} in config.yaml.`;
  throw new KernelError("NOT_FOUND", `There is no ${key === "groups" ? "group" : "team"} ${name}`, {
    hint: didYouMean(name, [...all.keys()]) ?? known,
  });
}
