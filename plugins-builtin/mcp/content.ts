import { isDeepStrictEqual } from "node:util";
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { type ContentPart, parseJson, type ToolResult } from "agent-kernel/sdk";

/** Those that every provider takes. Another would have the request refused. */
const IMAGE = /^image\/(png|jpeg|gif|webp)$/;

const text = (words: string): ContentPart => ({ type: "text", text: words });

export function resultOf({ content = [], structuredContent, isError }: CallToolResult): ToolResult {
  const parts = content.flatMap(partsOf);
  // Servers are meant to give their data as text too. Not all do.
  if (structuredContent !== undefined && !parts.some((part) => repeats(part, structuredContent)))
    parts.push(text(JSON.stringify(structuredContent)));
  return { content: parts.length > 0 ? parts : [text("(No output)")], ...(isError && { isError }) };
}

export function partsOf(block: ContentBlock): ContentPart[] {
  switch (block.type) {
    case "text":
      return [text(block.text)];
    case "resource_link":
      return [text([`Resource ${block.uri}`, block.name, block.description].filter(Boolean).join(": "))];
    case "resource": {
      const { resource } = block;
      return [
        "text" in resource ? text(resource.text) : binary(resource.blob, resource.mimeType, resource.uri),
      ];
    }
    default:
      return [binary(block.data, block.mimeType, block.type)];
  }
}

function binary(data: string, mimeType = "application/octet-stream", what: string): ContentPart {
  if (IMAGE.test(mimeType)) return { type: "image", mimeType, data };
  const bytes = Buffer.from(data, "base64");
  if (/^text\/|[/+](json|xml)$/.test(mimeType)) return text(bytes.toString());
  return text(`[${what}: ${bytes.length} bytes of ${mimeType}, which cannot be shown]`);
}

/** Also where the data is only the text under one key, as servers wrap it to have an object. */
function repeats(part: ContentPart, data: unknown): boolean {
  if (part.type !== "text") return false;
  if (isDeepStrictEqual(Object.values(data ?? {}), [part.text])) return true;
  return data !== undefined && isDeepStrictEqual(parseJson(part.text), data);
}
