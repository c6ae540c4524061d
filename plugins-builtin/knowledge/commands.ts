import { defineCommand, formatTable, type Rendering } from "agent-kernel/sdk";
import type { Progress } from "./indexing.ts";

const faces = ["cli", "slash", "http"] as const;
const indexing = (): Promise<typeof import("./indexing.ts")> => import("./indexing.ts");

function render(event: Progress): Rendering {
  if (event.type === "done") {
    const { type: _, notice, ...tally } = event;
    const counts = Object.entries(tally).flatMap(([outcome, count]) =>
      count > 0 ? [`${count} ${outcome}`] : [],
    );
    const out = `${event.failed > 0 ? "✗" : "✓"} ${counts.join(", ") || "There is nothing to index. It reads Markdown, text, HTML, PDF and DOCX"}\n`;
    return { out, err: notice && `! ${notice}\n`, exitCode: event.failed > 0 && counts.length === 1 ? 1 : 0 };
  }
  const { done, total } = event;
  if (event.type === "embedding")
    return done === total || done % 160 === 0 ? { err: `  Embedded ${done} of ${total} passages\n` } : {};
  const name = event.source.replace(/\p{Cc}/gu, " ");
  if (event.error) return { err: `! ${event.error.startsWith(name) ? "" : `${name}: `}${event.error}\n` };
  return event.outcome === "unchanged" ? {} : { err: `  [${done}/${total}] ${event.outcome} ${name}\n` };
}

export const commands = [
  defineCommand({
    path: ["knowledge", "add"],
    description: "Index files, folders or URLs. Of those added before, only what has changed",
    example: "kernel knowledge add ./notes https://example.org/manual.pdf",
    role: "member",
    faces,
    input: {
      type: "object",
      required: ["sources"],
      properties: {
        sources: {
          type: "array",
          maxItems: 10_000,
          items: { type: "string" },
          description: "Files, folders or URLs",
        },
      },
    },
    positionals: ["sources"],
    run: async ({ sources }, ctx) => (await indexing()).add(ctx, sources),
    render,
  }),
  defineCommand({
    path: ["knowledge", "refresh"],
    description: "Index what has changed in all that was added, and make any vectors that are missing",
    example: "kernel knowledge refresh",
    role: "member",
    faces,
    run: async (_, ctx) => (await indexing()).add(ctx),
    render,
  }),
  defineCommand({
    path: ["knowledge", "search"],
    description: "Find passages, and where they are from",
    example: 'kernel knowledge search "when is the boiler serviced?"',
    role: "member",
    readOnly: true,
    faces,
    input: {
      type: "object",
      required: ["words"],
      properties: {
        words: { type: "array", items: { type: "string" }, description: "Any text" },
        limit: { type: "integer", minimum: 1, maximum: 100, default: 5, description: "How many" },
      },
    },
    positionals: ["words"],
    run: async ({ words, limit }, ctx) => (await import("./finding.ts")).find(ctx, words.join(" "), limit),
    render: async ({ passages, notice }) => ({
      out: passages.length > 0 ? `${(await import("./finding.ts")).citedText(passages)}\n` : "",
      err: `${passages.length > 0 ? "" : "Nothing was found.\n"}${notice ? `! ${notice}\n` : ""}`,
    }),
  }),
  defineCommand({
    path: ["knowledge", "list"],
    description: "List what has been added",
    example: "kernel knowledge list",
    role: "member",
    readOnly: true,
    faces,
    run: async (_, ctx) => (await indexing()).list(ctx),
    render: (roots) =>
      roots.length > 0
        ? formatTable([
            ["DOCUMENTS", "SOURCE"],
            ...roots.map(({ documents, source }) => [String(documents), source]),
          ])
        : { err: "Nothing yet. To add something: kernel knowledge add PATH\n" },
  }),
  defineCommand({
    path: ["knowledge", "remove"],
    description: "Take a file, folder or URL out of the index",
    example: "kernel knowledge remove ./notes",
    role: "member",
    faces,
    input: {
      type: "object",
      required: ["source"],
      properties: { source: { type: "string", description: "As it was added" } },
    },
    positionals: ["source"],
    run: async ({ source }, ctx) => ({ removed: await (await indexing()).remove(ctx, source) }),
    render: ({ removed }) => `✓ ${removed} removed`,
  }),
  defineCommand({
    path: ["knowledge", "graph"],
    description: "Show the relations around an entity, or remove them",
    example: "kernel knowledge graph Ada --depth 2",
    role: "member",
    faces,
    input: {
      type: "object",
      properties: {
        entity: { type: "string", description: "Its name. With none, the first of all relations" },
        depth: { type: "integer", minimum: 1, maximum: 4, default: 2, description: "How many steps away" },
        forget: { type: "boolean", description: "Remove all of that entity's own" },
      },
    },
    positionals: ["entity"],
    async run({ entity, depth, forget }, ctx) {
      const { unlink, walk } = await import("./graph.ts");
      return forget ? { removed: await unlink(ctx, [], entity) } : walk(ctx, entity, depth);
    },
    render: async (result) =>
      "removed" in result
        ? `✓ ${result.removed} removed`
        : (await import("./graph.ts")).edgesText(result) || { err: "There are no such relations.\n" },
  }),
];
