import {
  type Client,
  ProtocolError,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type Tool,
} from "@modelcontextprotocol/client";
import { type ContentPart, type JsonObject, KernelError, type ToolResult, textOf } from "agent-kernel/sdk";
import type { Caller } from "./connecting.ts";
import { partsOf, resultOf } from "./content.ts";
import { adviceOn, explained } from "./failures.ts";
import { linkTo } from "./link.ts";
import type { Offered } from "./offers.ts";
import { everyPage } from "./pages.ts";
import { type Server, toSet } from "./servers.ts";
import type { Ctx } from "./state.ts";

const SILENT_SECONDS = 120;
const MAX_CALL_MS = 3_600_000;
const METHOD_NOT_FOUND = -32601;

type Work<T> = (client: Client, options: RequestOptions) => Promise<T>;

export async function run(
  ctx: Ctx,
  server: Server,
  offered: Offered,
  input: JsonObject,
  show: Caller["show"],
): Promise<ToolResult> {
  const result = await request({ ctx, show, asked: 0, waiting: 0 }, server, async (client, options) => {
    if (offered.kind !== "tool")
      return { content: await (offered.kind === "resources" ? resources : prompts)(input)(client, options) };
    const { name, parameters } = offered.tool;
    // With no output schema in it, the SDK runs none of a stranger's expressions on our thread.
    const toolDefinition = { name, inputSchema: parameters } as Tool;
    return resultOf(await client.callTool({ name, arguments: input }, { ...options, toolDefinition }));
  });
  const advice = "isError" in result && result.isError && adviceOn(server, textOf(result));
  return advice ? { ...result, content: [...result.content, { type: "text", text: advice }] } : result;
}

/** A request is sent again only if the server has refused it unread, because it has forgotten the session. */
async function request<T>(caller: Caller, server: Server, work: Work<T>, isRetry = false): Promise<T> {
  const link = linkTo(caller.ctx, server);
  try {
    const result = await link.attend(caller, (client) =>
      untilSilent(caller, server, (options) => work(client, options)),
    );
    await link.listed();
    return result;
  } catch (thrown) {
    if (thrown instanceof SdkHttpError && [400, 404].includes(thrown.status) && link.wire?.hasSession?.()) {
      link.retire();
      if (!isRetry) return request(caller, server, work, true);
    }
    throw explained(server, thrown, link.wire);
  }
}

/** Gives up on a server that has been silent too long. Progress is news, and so is a question that waits. */
async function untilSilent<T>(
  caller: Caller,
  server: Server,
  work: (options: RequestOptions) => Promise<T>,
): Promise<T> {
  const seconds = server.timeoutSeconds ?? SILENT_SECONDS;
  const silence = new AbortController();
  let asked = caller.asked;
  const timer = setInterval(() => {
    if (caller.waiting === 0 && caller.asked === asked) silence.abort();
    asked = caller.waiting > 0 ? -1 : caller.asked;
  }, seconds * 1000);
  const onprogress: RequestOptions["onprogress"] = ({ progress, total, message }) => {
    timer.refresh();
    caller.show(
      [total ? `${progress}/${total}` : progress, message?.slice(0, 500)]
        .filter((each) => each !== undefined)
        .join(" "),
    );
  };
  const signal = AbortSignal.any([silence.signal, caller.ctx.signal]);
  try {
    return await work({ onprogress, timeout: MAX_CALL_MS, signal });
  } catch (thrown) {
    // The SDK gives an aborted request the same code as one that is late.
    const isLate = thrown instanceof SdkError && thrown.code === SdkErrorCode.RequestTimeout;
    if (isLate && !signal.aborted)
      throw new KernelError("DEADLINE_EXCEEDED", "it took over an hour, so the outcome is unknown");
    if (!silence.signal.aborted) throw thrown;
    throw new KernelError("DEADLINE_EXCEEDED", `it was silent for ${seconds} s, so the outcome is unknown`, {
      hint: server.plugin
        ? undefined
        : `To wait longer: ${toSet(server, "timeoutSeconds", String(Math.min(5 * seconds, 3600)))}`,
    });
  } finally {
    clearInterval(timer);
  }
}

const resources =
  ({ uri }: JsonObject): Work<ContentPart[]> =>
  async (client, options) => {
    if (typeof uri === "string" && uri) {
      const { contents } = await client.readResource({ uri }, { ...options, cacheMode: "bypass" });
      return contents.flatMap((resource) => partsOf({ type: "resource", resource }));
    }
    const templates = everyPage(client, "resources/templates/list", "resourceTemplates", options).catch(
      (thrown) =>
        thrown instanceof ProtocolError && thrown.code === METHOD_NOT_FOUND ? [] : Promise.reject(thrown),
    );
    const all = await Promise.all([everyPage(client, "resources/list", "resources", options), templates]);
    return asLines(all.flat(), ["uri", "uriTemplate", "name", "description", "mimeType"]);
  };

const prompts =
  ({ name, arguments: values }: JsonObject): Work<ContentPart[]> =>
  async (client, options) => {
    if (typeof name !== "string" || !name)
      return asLines(await everyPage(client, "prompts/list", "prompts", options), [
        "name",
        "description",
        "arguments",
      ]);
    const { messages } = await client.getPrompt(
      { name, arguments: values as Record<string, string> },
      options,
    );
    const isDialogue = messages.some(({ role }) => role !== "user");
    return messages.flatMap(({ role, content }) => [
      ...(isDialogue ? [{ type: "text", text: `${role}:` } as const] : []),
      ...partsOf(content),
    ]);
  };

function asLines(items: Record<string, unknown>[], keys: string[]): ContentPart[] {
  const lines = items.map((item) => JSON.stringify(Object.fromEntries(keys.map((key) => [key, item[key]]))));
  return [{ type: "text", text: [...new Set(lines)].join("\n") || "There are none." }];
}
