import { isRecord, KernelError, parseJson } from "agent-kernel/sdk";

/** Of the hundred fields of an answer, those that a person would read. */
const FIELDS = [
  "number",
  "title",
  "name",
  "tag_name",
  "state",
  "draft",
  "prerelease",
  "merged",
  "mergeable",
  "user",
  "labels",
  "assignees",
  "head",
  "base",
  "color",
  "description",
  "path",
  "line",
  "message",
  "created_at",
  "html_url",
];

/** An answer as one line of JSON for each item. */
export function brief(answer: string, withText: "always" | "unless listed" | "never"): string {
  if (answer.trim() === "") return "[Done]";
  const value: unknown = parseJson(answer);
  if (value === undefined)
    throw new KernelError("NETWORK_FAILED", "GitHub's answer is not JSON", { hint: "Check github.url." });
  const showsText = withText === "always" || (withText === "unless listed" && !Array.isArray(value));
  const fields = showsText ? [...FIELDS, "body"] : FIELDS;
  const lines = [value]
    .flat()
    .filter(isRecord)
    .map((item) => {
      const kept = fields.map((key) => [key, nameOf(item[key])]).filter(([, each]) => `${each ?? ""}` !== "");
      return JSON.stringify({
        ...Object.fromEntries(kept),
        ...(isRecord(item.pull_request) && { isPullRequest: true }),
      });
    });
  return lines.join("\n") || "[None]";
}

export function complaintIn(answer: string): string {
  const value: unknown = parseJson(answer);
  const words = isRecord(value)
    ? `${value.message ?? ""} ${value.errors ? JSON.stringify(value.errors) : ""}`
    : answer;
  return words.trim().slice(0, 1000);
}

/** A person, label or branch, by its name. */
function nameOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(nameOf);
  return isRecord(value) ? (value.login ?? value.ref ?? value.name) : (value ?? undefined);
}
