import {
  assertOwner,
  type Context,
  defineCommand,
  formatTable,
  KernelError,
  type Rendering,
} from "agent-kernel/sdk";
import { sourceNow } from "./facts.ts";
import type { Found } from "./finding.ts";
import { FILES, Shelf } from "./shelf.ts";

const faces = ["cli", "slash", "http"] as const;
const WHOSE = {
  agent: { type: "string", description: "Whose memory: main's by default", suggest: "agent list" },
  user: { type: "string", description: "For the owner: of whom, such as ada or group:family" },
} as const;
const ids = { type: "array", minItems: 1, items: { type: "string" }, description: "The facts' ids" } as const;

async function shelfFor(ctx: Context, { agent, user }: { agent?: string; user?: string }): Promise<Shelf> {
  if (user === undefined) return Shelf.required(ctx, { agent });
  assertOwner(ctx.origin, "open another's memory");
  const shelf = await Shelf.required(ctx, { agent, user });
  // No turn is for plain `ada`, so nothing new is begun under that. What is there already can still be reached.
  if (user === "owner" || user.includes(":") || (await shelf.exists())) return shelf;
  return Shelf.required(ctx, { agent, user: `user:${user}` });
}

function publicly({ id, text, file, line, by, in: where, at }: Found): Found {
  return { id, text, file, line, by, in: where, at };
}

function table(facts: Found[], whenEmpty: string): string | Rendering {
  const rows = facts.map(({ id, file, by = "by hand", in: where = "", at = "", text }) => [
    id,
    file,
    by,
    where,
    at.slice(0, 10),
    text,
  ]);
  return rows.length > 0
    ? formatTable([["ID", "FILE", "BY", "IN", "ON", "FACT"], ...rows])
    : { err: `${whenEmpty}\n` };
}

const deciding = (verb: "approve" | "reject") =>
  defineCommand({
    path: ["memory", verb],
    description:
      verb === "approve"
        ? "Keep facts that are waiting for review"
        : "Drop facts that are waiting for review",
    example: `kernel memory ${verb} 5d41402a`,
    faces,
    input: { type: "object", required: ["ids"], properties: { ids } },
    positionals: ["ids"],
    run: async ({ ids }, ctx) =>
      (await (await import("./review.ts")).decide(ctx, ids, verb === "approve")).map(publicly),
    render: (facts) =>
      facts.map(({ text }) => `✓ ${verb === "approve" ? "Kept" : "Dropped"}: ${text}`).join("\n"),
  });

export const commands = [
  defineCommand({
    path: ["memory", "list"],
    description: "List what the agent remembers, with who said it, where and when",
    example: "kernel memory list",
    role: "member",
    readOnly: true,
    faces,
    input: {
      type: "object",
      properties: { ...WHOSE, all: { type: "boolean", description: "The archive too" } },
    },
    async run({ all, ...whose }, ctx) {
      const { facts, problems } = await (await shelfFor(ctx, whose)).all();
      if (problems[0]) throw new KernelError("IO_FAILED", problems.join("\n"));
      return facts
        .filter(({ file }) => file !== FILES.pending && (all || file !== FILES.archive))
        .map(publicly);
    },
    render: (facts) =>
      table(facts, 'Nothing yet. Tell the agent something, or run: kernel memory add "TEXT"'),
  }),
  defineCommand({
    path: ["memory", "search"],
    description: "Search the memory, its archive too",
    example: "kernel memory search birthday",
    role: "member",
    readOnly: true,
    faces,
    input: {
      type: "object",
      required: ["words"],
      properties: { words: { type: "array", items: { type: "string" }, description: "Any text" }, ...WHOSE },
    },
    positionals: ["words"],
    async run({ words, ...whose }, ctx) {
      const { find } = await import("./finding.ts");
      const { found } = await find(await shelfFor(ctx, whose), words.join(" "), 20);
      return found.map(publicly);
    },
    render: (facts) => table(facts, "Nothing was found."),
  }),
  defineCommand({
    path: ["memory", "add"],
    description: "Tell the memory something yourself",
    example: 'kernel memory add "I am allergic to walnuts" --kind profile',
    role: "member",
    faces,
    input: {
      type: "object",
      required: ["text"],
      properties: {
        text: { type: "string", maxLength: 2000, description: "The fact" },
        kind: { enum: ["fact", "profile", "journal"], default: "fact", description: "Where it goes" },
        ...WHOSE,
      },
    },
    positionals: ["text"],
    async run({ text, kind, ...whose }, ctx) {
      const { save, fileOf } = await import("./changing.ts");
      return { id: await save(await shelfFor(ctx, whose), fileOf(kind), text, sourceNow(ctx)) };
    },
    render: ({ id }) => `✓ Saved as ${id}`,
  }),
  defineCommand({
    path: ["memory", "edit"],
    description: "Correct a fact. With no arguments, say where the files are, to edit them as you like",
    example: 'kernel memory edit 5d41402a "I am allergic to hazelnuts"',
    role: "member",
    faces,
    input: {
      type: "object",
      properties: {
        id: { type: "string", description: "The fact's id" },
        text: { type: "string", maxLength: 2000, description: "What it should say" },
        ...WHOSE,
      },
    },
    positionals: ["id", "text"],
    async run({ id, text = "", ...whose }, ctx) {
      const shelf = await shelfFor(ctx, whose);
      if (id === undefined) return { folder: await shelf.prepared() };
      const { save } = await import("./changing.ts");
      return { id: await save(shelf, FILES.facts, text, sourceNow(ctx), id) };
    },
    render: ({ id, folder }) =>
      id
        ? `✓ It is ${id} now`
        : {
            out: `${folder}\n`,
            err: "Edit profile.md or facts.md there, a fact a line. The next turn reads what you save.\n",
          },
  }),
  defineCommand({
    path: ["memory", "forget"],
    description: "Take a fact out of the memory's files and index",
    example: 'kernel memory forget "door code"',
    role: "member",
    faces,
    input: {
      type: "object",
      required: ["fact"],
      properties: {
        fact: { type: "string", description: "Its id, or a part of its text" },
        all: { type: "boolean", description: "Every fact with that text" },
        ...WHOSE,
      },
    },
    positionals: ["fact"],
    async run({ fact, all, ...whose }, ctx) {
      const { forget } = await import("./changing.ts");
      const gone = await forget(await shelfFor(ctx, whose), fact, all ? "any" : "one");
      return gone.map(publicly);
    },
    render(facts) {
      const sessions = new Set(facts.flatMap((fact) => fact.in?.match(/(?<=session )\w+/g) ?? []));
      return {
        out: [...new Set(facts.map(({ text }) => `✓ Forgot: ${text}\n`))].join(""),
        err: [...sessions]
          .map(
            (id) =>
              `! The conversation in which it came up is still there. To delete that: kernel session delete ${id}\n`,
          )
          .join(""),
      };
    },
  }),
  defineCommand({
    path: ["memory", "review"],
    description: "List the facts that were saved after reading text from outside, and wait for you",
    example: "kernel memory review",
    readOnly: true,
    faces,
    run: async (_, ctx) =>
      (await (await import("./review.ts")).waiting(ctx)).map((fact) => ({
        ...publicly(fact),
        file: `${fact.folder}/${fact.for ?? FILES.facts}`,
      })),
    render: (facts) =>
      facts.length > 0
        ? {
            out: `${table(facts, "")}\n`,
            err: "To decide: kernel memory approve ID, or kernel memory reject ID\n",
          }
        : { err: "Nothing is waiting.\n" },
  }),
  deciding("approve"),
  deciding("reject"),
  defineCommand({
    path: ["memory", "consolidate"],
    description: "Have a model merge and thin out the profile and the facts now",
    example: "kernel memory consolidate",
    faces,
    input: { type: "object", properties: WHOSE },
    async run(whose, ctx) {
      const { consolidate } = await import("./consolidation.ts");
      const shelf = await shelfFor(ctx, whose);
      return [await consolidate(shelf, FILES.profile), await consolidate(shelf, FILES.facts)];
    },
    render(files) {
      const lines = files
        .filter(({ before, after }) => after !== before)
        .map(({ file, before, after }) => `✓ ${file}: from ${before} characters to ${after}\n`);
      return lines.length > 0
        ? `${lines.join("")}What has gone is in archive.md.`
        : "✓ Nothing was shortened";
    },
  }),
];
