// What is sent to each address on a request's way. Nothing here does any I/O.
import { type HttpRequest, isRecord, KernelError } from "../../sdk/core/index.ts";
import { KERNEL_VERSION } from "../plugins/manifest.ts";
import { attempt } from "../state/disk.ts";
import { hasPlaceholder } from "./secrets.ts";

export const MAX_BODY_BYTES = 64 * 1024 * 1024;
const MAX_HEAD_LENGTH = 128 * 1024;
/** With its own `host`, a request could reach another site than the granted one at the same address. */
const OURS_TO_SET = /^(host|content-length|transfer-encoding|connection|upgrade|expect|keep-alive|proxy-.*)$/;
const SAFE_ACROSS_HOSTS = /^(accept(-.*)?|content-type|user-agent|range)$/;

export interface Hop {
  url: URL;
  method: string;
  headers: [string, string][];
  body?: Buffer;
}

export function firstHop({ url, method = "GET", headers = {}, body }: HttpRequest): Hop {
  if (body !== undefined && body !== null && typeof body !== "string" && !(body instanceof Uint8Array)) {
    throw new KernelError("INVALID_INPUT", "A request's body must be text or bytes");
  }
  const bytes = Buffer.isBuffer(body)
    ? body
    : body === undefined || body === null
      ? undefined
      : Buffer.from(body);
  if (bytes && bytes.length > MAX_BODY_BYTES)
    throw new KernelError("LIMIT_EXCEEDED", "A request's body may be 64 MB");
  if (!isRecord(headers) || JSON.stringify([url, headers]).length > MAX_HEAD_LENGTH) {
    throw new KernelError(
      "INVALID_INPUT",
      "A request's headers must be an object, and with its URL under 128 KB",
    );
  }
  const given = Object.entries(headers).map(
    ([name, value]) => [name.toLowerCase(), String(value)] as [string, string],
  );
  const all = new Map([["user-agent", `agent-kernel/${KERNEL_VERSION}`], ...given]);
  return {
    url: httpUrl(url),
    method: method.toUpperCase(),
    headers: [...all].filter(([name]) => !OURS_TO_SET.test(name)),
    body: bytes,
  };
}

export function nextHop(from: Hop, status: number, location: string): Hop {
  const url = httpUrl(location, from.url);
  const becomesGet = status === 303 ? from.method !== "HEAD" : status < 303 && from.method === "POST";
  const isKept = ([name, value]: [string, string]): boolean =>
    (url.origin === from.url.origin || (SAFE_ACROSS_HOSTS.test(name) && !hasPlaceholder(value))) &&
    !(becomesGet && name === "content-type");
  return {
    url,
    method: becomesGet ? "GET" : from.method,
    headers: from.headers.filter(isKept),
    body: becomesGet ? undefined : from.body,
  };
}

function httpUrl(text: string, base?: URL): URL {
  const url = attempt(() => new URL(text, base));
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new KernelError("INVALID_INPUT", `${String(text).slice(0, 200)} is not an http or https URL`);
}

export function bodyEncoder({ headers }: Hop): (value: string) => string {
  const type = headers.find(([name]) => name === "content-type")?.[1] ?? "";
  if (type.includes("urlencoded")) return encodeURIComponent;
  return (value) => Buffer.from(type.includes("json") ? inJson(value) : value).toString("latin1");
}

export function inJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}
