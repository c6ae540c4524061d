import { formatTable } from "agent-kernel/sdk";
import type { Shown } from "./board.ts";

export function tableOf(tasks: Shown[]): string {
  const rows = tasks.map((task) => [
    String(task.id),
    stateOf(task),
    task.assignee,
    task.labels.join(","),
    task.title,
  ]);
  return formatTable([["ID", "STATE", "ASSIGNEE", "LABELS", "TITLE"], ...rows]);
}

export function sheetOf(task: Shown): string {
  const { id, title, assignee, labels, after, notes } = task;
  const facts = Object.entries({
    state: stateOf(task),
    assignee,
    labels: labels.join(", "),
    after: after.join(", "),
  });
  const sheet = formatTable(facts.filter(([, value]) => value).map(([key, value]) => [`  ${key}`, value]));
  return `Task ${id}: ${title}\n${sheet}${notes && `\n\n${notes}`}`;
}

function stateOf({ state, blockedBy }: Shown): string {
  return state === "todo" && blockedBy.length > 0 ? `waits for ${blockedBy.join(",")}` : state;
}
