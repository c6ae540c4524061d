import { type FromSchema, KernelError } from "agent-kernel/sdk";

const STATES = ["todo", "doing", "review", "done", "cancelled"] as const;
const word = { type: "string", maxLength: 100 } as const;

export const ID = { type: "integer", minimum: 1, description: "The task's number" } as const;

/** What can be set. */
export const FIELDS = {
  title: { type: "string", minLength: 1, maxLength: 300, description: "What is to be done" },
  notes: { type: "string", maxLength: 20_000, description: "More about it" },
  state: { enum: STATES, description: "How far it is" },
  labels: { type: "array", maxItems: 20, items: word, description: "Words to find it by" },
  assignee: { ...word, description: "Who does it" },
  after: { type: "array", maxItems: 100, items: { type: "integer" }, description: "Tasks to finish first" },
} as const;

export type Changes = FromSchema<{ type: "object"; properties: typeof FIELDS }>;

export interface Task extends Required<Changes> {
  id: number;
  updatedAt: string;
  /** The labels of the calls that wrote it, such as `untrusted`. They go to whoever reads it. */
  provenance: string[];
}

export type Board = ReadonlyMap<number, Task>;

export function isOpen({ state }: Task): boolean {
  return state !== "done" && state !== "cancelled";
}

/** The tasks that it still waits for. */
export function blockersOf({ after }: Task, board: Board): number[] {
  return after.filter((id) => board.has(id) && isOpen(board.get(id) as Task));
}

export function find(board: Board, id: number | undefined): Task {
  const task = board.get(id ?? 0);
  if (task) return task;
  throw new KernelError("NOT_FOUND", id === undefined ? "Give the task's id" : `There is no task ${id}`, {
    hint: "List the tasks to see their numbers.",
  });
}

/** Throws unless `task` can be put on the board. */
export function assertFits(task: Task, board: Board): void {
  if (task.title === "") throw new KernelError("INVALID_INPUT", "A task needs a title");
  const reached = new Set(task.after.map((id) => (id === task.id ? id : find(board, id).id)));
  for (const id of reached) for (const earlier of board.get(id)?.after ?? []) reached.add(earlier);
  if (reached.has(task.id)) {
    throw new KernelError("INVALID_INPUT", `Task ${task.id} would wait for itself`, {
      hint: "One of the tasks in after already waits for it.",
    });
  }
  const blockers = blockersOf(task, board);
  const isAdvanced =
    task.state !== board.get(task.id)?.state && task.state !== "todo" && task.state !== "cancelled";
  if (isAdvanced && blockers.length > 0) {
    throw new KernelError("CONFLICT", `Task ${task.id} waits for ${blockers.join(", ")}`, {
      hint: "Finish or cancel that first, or take it out of after.",
    });
  }
}
