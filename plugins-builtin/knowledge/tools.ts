import { type Context, defineTool, KernelError, provenanceIn, type ToolResult } from "agent-kernel/sdk";
import { isUrl } from "./documents.ts";

const name = { type: "string", maxLength: 200 } as const;

export const knowledgeTool = defineTool({
  name: "knowledge",
  description:
    "Search the documents that the user has added, and cite what you use. Or add a file, folder or URL, or list them.",
  labels: ["private"],
  parameters: {
    type: "object",
    required: ["action"],
    properties: {
      action: { enum: ["search", "add", "list"] },
      query: { type: "string" },
      source: { type: "string", maxLength: 4000, description: "What to add" },
    },
  },
  async execute({ action, query = "", source = "" }, ctx) {
    if (action === "add") return added(ctx, source);
    if (action === "list") {
      const roots = await (await import("./indexing.ts")).list(ctx);
      return (
        roots.map(({ source, documents }) => `${JSON.stringify(source)}: ${documents}`).join("\n") ||
        "[Nothing has been added]"
      );
    }
    const { find, citedText } = await import("./finding.ts");
    const { passages, notice } = await find(ctx, query, 6);
    const content = [citedText(passages) || "[Nothing was found]", notice && `[${notice}]`]
      .filter(Boolean)
      .join("\n");
    return { content, labels: passages.some(({ source }) => isUrl(source)) ? ["untrusted"] : [] };
  },
});

async function added(ctx: Context, source: string): Promise<ToolResult> {
  const lines: string[] = [];
  let isError = false;
  for await (const event of (await import("./indexing.ts")).add(ctx, [source])) {
    if (event.type === "document" && event.error && lines.length < 20)
      lines.push(`${JSON.stringify(event.source)}: ${event.error}`);
    if (event.type !== "done") continue;
    const { added, updated, unchanged, removed, failed, notice = "" } = event;
    lines.push(
      `${added} added, ${updated} updated, ${unchanged} unchanged, ${removed} removed, ${failed} failed. ${notice}`.trim(),
    );
    isError = failed > 0 && added + updated + unchanged === 0;
  }
  return {
    content: [{ type: "text", text: lines.join("\n") }],
    isError,
    labels: isUrl(source.trim()) && isError ? ["untrusted"] : [],
  };
}

export const graphTool = defineTool({
  name: "graph",
  description:
    "A lasting graph of people, places, projects and their relations. Add or remove relations, or walk from an entity.",
  labels: ["private"],
  parameters: {
    type: "object",
    required: ["action"],
    properties: {
      action: { enum: ["add", "walk", "remove"] },
      relations: {
        type: "array",
        maxItems: 100,
        items: {
          type: "object",
          required: ["from", "relation", "to"],
          properties: { from: name, relation: name, to: name },
        },
      },
      entity: name,
      depth: { type: "integer", minimum: 1, maximum: 4 },
    },
  },
  async execute({ action, relations = [], entity, depth = 2 }, ctx) {
    const { edgesText, link, unlink, walk } = await import("./graph.ts");
    if (action === "walk") {
      const walked = await walk(ctx, entity, depth);
      return {
        content: edgesText(walked) || "[No relations. Walk with no entity to see what there is]",
        labels: provenanceIn(walked.edges.flatMap(({ labels }) => labels)),
      };
    }
    if (relations.length === 0 && (action === "add" || !entity))
      throw new KernelError("INVALID_INPUT", "Give relations, each with from, relation and to");
    if (action === "add") return link(ctx, relations).then(() => "Added.");
    if (ctx.origin.labels.includes("untrusted"))
      throw new KernelError(
        "CAPABILITY_DENIED",
        "This session has read text from outside, so it may not remove relations",
      );
    return `Removed ${await unlink(ctx, relations, entity)}.`;
  },
});
