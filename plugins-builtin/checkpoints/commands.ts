import path from "node:path";
import { defineCommand, formatTable } from "agent-kernel/sdk";
import { find, list } from "./catalogue.ts";
import { describeRestored } from "./wording.ts";
import type { Call } from "./workspace.ts";

const faces = ["cli", "slash", "http"] as const;
const id = { type: "string", description: "The checkpoint's id, or its start" } as const;

const listCommand = defineCommand({
  path: ["checkpoint", "list"],
  description: "List the earlier states of this folder, newest first",
  example: "kernel checkpoint list",
  readOnly: true,
  faces,
  run: async (_, ctx) =>
    (await list(ctx)).map(({ id, time, label }) => ({ id, time: new Date(time).toISOString(), label })),
  render(checkpoints) {
    if (checkpoints.length === 0)
      return { err: "None yet. One is made before a turn changes files in this folder.\n" };
    const rows = checkpoints.map(({ id, time, label }) => [
      id.slice(0, 8),
      time.replace(/\.\d+/, ""),
      label.replace(/\s+/g, " "),
    ]);
    return formatTable([["ID", "TIME", "BEFORE"], ...rows]);
  },
});

const diffCommand = defineCommand({
  path: ["checkpoint", "diff"],
  description: "Show what has changed since a checkpoint, by default the newest",
  example: "kernel checkpoint diff 3f2a",
  readOnly: true,
  faces,
  input: { type: "object", properties: { id } },
  positionals: ["id"],
  async run({ id }, ctx: Call) {
    const { workspace, before } = await find(ctx, id);
    const { snapshot, withShadow } = await import("./workspace.ts");
    const patch = await withShadow(ctx, workspace, async (shadow) =>
      shadow.patch(before, await snapshot(ctx, shadow, before)),
    );
    return { patch: await ctx.service("secrets").redact(patch) };
  },
  render: ({ patch }) => (patch ? { out: patch } : { err: "Nothing has changed.\n" }),
});

const restoreCommand = defineCommand({
  path: ["checkpoint", "restore"],
  description: "Put files back as they were at a checkpoint, after making one of how they are",
  example: "kernel checkpoint restore 3f2a src/app.js",
  faces,
  input: {
    type: "object",
    required: ["id"],
    properties: {
      id: { ...id, minLength: 1 },
      paths: { type: "array", items: { type: "string" }, description: "Only these files or folders" },
    },
  },
  positionals: ["id", "paths"],
  async run({ id, paths = [] }, ctx: Call) {
    const checkpoint = await find(ctx, id);
    const { restore, withShadow } = await import("./workspace.ts");
    const starts = paths.map((each) => relativeTo(checkpoint.workspace, each));
    const isWanted = ({ path }: { path: string }): boolean =>
      starts.length === 0 || starts.some((start) => start === "" || `${path}/`.startsWith(`${start}/`));
    return withShadow(ctx, checkpoint.workspace, (shadow) =>
      restore(ctx, shadow, checkpoint, async (all) => all.filter(isWanted)),
    );
  },
  render: describeRestored,
});

function relativeTo(workspace: string, given: string): string {
  return path.relative(workspace, path.resolve(workspace, given)).replaceAll(path.sep, "/");
}

export const commands = [listCommand, diffCommand, restoreCommand];
