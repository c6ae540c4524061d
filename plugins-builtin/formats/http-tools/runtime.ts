import { legacyHookDecode, normalizeEncoding } from "@exodus/bytes/encoding.js";
import {
  type Context,
  type HttpResponse,
  instantiate,
  type JsonObject,
  KernelError,
  type Launch,
  type PluginInstance,
  type Tool,
  type ToolResult,
} from "agent-kernel/sdk";
import { fill } from "./filling.ts";
import { secretsOf, type Template } from "./template.ts";
import type { HttpTool } from "./tool.ts";

const MAX_RESPONSE_BYTES = 8 * 1024 * 1024;
const IMAGE = /^image\/(png|jpeg|gif|webp)\b/;
const CHARSET = /;\s*charset="?([^\s";,]+)/i;

/** There is no code to confine: each tool is one request, made with its own plugin's `ctx`. */
export function start({ code }: Launch): PluginInstance {
  const described: HttpTool[] = JSON.parse(new TextDecoder().decode(code));
  const secrets = [...new Set(described.flatMap(({ template }) => secretsOf(template)))];
  const tools = described.map(
    ({ template, ...description }): Tool<JsonObject> => ({
      ...description,
      execute: (input, ctx) => send(template, input, secrets, ctx),
    }),
  );
  return instantiate({ contributes: { tools } });
}

async function send(
  template: Template,
  input: JsonObject,
  names: string[],
  ctx: Context,
): Promise<ToolResult> {
  const secrets = new Map(names.map((name) => [name, ctx.secrets.ref(name)]));
  const response = await ctx.network.request(fill(template, input, secrets));
  const bytes = await bodyOf(response);
  const { status, headers } = response;
  const contentType = headers["content-type"] ?? "";
  const [mimeType] = IMAGE.exec(contentType) ?? [];
  if (mimeType && status < 300)
    return { content: [{ type: "image", mimeType, data: bytes.toString("base64") }] };

  // Where a server repeats a secret the kernel puts its placeholder, which the model has no use for.
  const text = [...secrets].reduce(
    (rest, [name, placeholder]) => rest.replaceAll(placeholder, `[secret ${name}]`),
    legacyHookDecode(bytes, normalizeEncoding(CHARSET.exec(contentType)?.[1] ?? "") ?? undefined),
  );
  if (status < 300) return { content: [{ type: "text", text: text || `HTTP ${status}` }] };
  return { content: [{ type: "text", text: `HTTP ${status}\n${text}`.trimEnd() }], isError: true };
}

async function bodyOf({ body }: HttpResponse): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > MAX_RESPONSE_BYTES)
      throw new KernelError("LIMIT_EXCEEDED", "The answer to an HTTP tool may be 8 MB", {
        hint: "Ask for less at a time.",
      });
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
