import { type Connection, type HttpResponse, isRecord, KernelError, parseJson } from "agent-kernel/sdk";
import { type ModelError, refused } from "./failure.ts";
import type { Server } from "./servers.ts";
import type { Call } from "./state.ts";

const MAX_COMPLAINT_BYTES = 64 * 1024;
const TIMEOUT_SECONDS = 900;
const IDLE_TIMEOUT_SECONDS = 300;

export interface Line extends Connection {
  /** How the last request was refused. What a provider throws for it may have lost that on the way. */
  refusal?: ModelError;
}

/** Lends a provider this plugin's right to reach one server. `subject` is how errors name it. */
export function connect(ctx: Call, server: Server, subject: string, apiKey = server.keys[0]): Line {
  const {
    name,
    preset,
    baseUrl,
    options,
    timeoutSeconds = TIMEOUT_SECONDS,
    idleTimeoutSeconds = IDLE_TIMEOUT_SECONDS,
  } = server;
  const line: Line = {
    settings: { name, preset, baseUrl, options, apiKey },
    async send({ url, method, headers, body }) {
      line.refusal = undefined;
      if (URL.parse(url)?.origin !== (URL.parse(baseUrl ?? "")?.origin ?? "")) {
        throw new KernelError(
          "CAPABILITY_DENIED",
          `A provider may send only to the host of models.providers.${name}.baseUrl`,
        );
      }
      ctx.state.sent?.keep(ctx, subject, body);
      // Not through the call's own ctx: a visitor may talk to the model, but may not use the network.
      const response = await (server.isUnsaved ? ctx : ctx.state.own).network.request({
        url,
        method,
        body,
        headers: { ...headers, ...server.headers },
        redirect: "manual",
        signal: ctx.signal,
        isOwnersAddress: server.isUnsaved,
        timeoutMs: timeoutSeconds * 1000,
        idleTimeoutMs: Math.ceil(idleTimeoutSeconds * 1000),
      });
      if (response.status < 300) return response;
      const {
        status,
        headers: { "retry-after": retryAfter },
      } = response;
      line.refusal = refused(subject, server, { status, retryAfter, message: await complaintIn(response) });
      throw line.refusal;
    },
  };
  return line;
}

/** The message in an error's body, and its code. Every server puts them somewhere else. */
async function complaintIn({ body, headers }: HttpResponse): Promise<string> {
  const pieces: Uint8Array[] = [];
  let bytes = 0;
  for await (const piece of body) {
    pieces.push(piece);
    bytes += piece.length;
    if (bytes > MAX_COMPLAINT_BYTES) break;
  }
  const text = new TextDecoder().decode(Buffer.concat(pieces));
  const [parsed] = [parseJson(text)].flat();
  const outer = isRecord(parsed) ? parsed : {};
  const inner = isRecord(outer.error) ? outer.error : outer;
  const isText = (value: unknown): value is string => typeof value === "string" && value !== "";
  const message = [inner.message, outer.error, outer.detail, text].find(isText) ?? "no reason given";
  const code = [inner.code, inner.type, inner.status, headers["x-amzn-errortype"]?.split(":")[0]].find(
    isText,
  );
  return code && !message.includes(code) ? `${message} [${code}]` : message;
}
