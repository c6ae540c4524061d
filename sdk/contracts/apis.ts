// What plugins for other people's HTTP APIs have in common. It all works in every sandbox.
import { type Context, type HttpRequest, isRecord, KernelError, parseJson } from "../core/index.ts";

/** A token is not used in its last minute, or in the second half of a shorter life. */
const SPARE_SECONDS = 60;

const MEDIA_TYPES: Record<string, string> = {
  png: "image/png",
  jpg: "image/jpeg",
  jpeg: "image/jpeg",
  gif: "image/gif",
  webp: "image/webp",
  mp3: "audio/mpeg",
  ogg: "audio/ogg",
  oga: "audio/ogg",
  opus: "audio/ogg",
  wav: "audio/wav",
  m4a: "audio/mp4",
  aac: "audio/aac",
  amr: "audio/amr",
  flac: "audio/flac",
  mp4: "video/mp4",
  webm: "video/webm",
  pdf: "application/pdf",
  txt: "text/plain",
};

/** How each kind of picture starts, in hex. */
const IMAGES: [RegExp, string][] = [
  [/^89504e470d0a1a0a/, "image/png"],
  [/^ffd8ff/, "image/jpeg"],
  [/^474946383[79]61/, "image/gif"],
  [/^52494646.{8}57454250/, "image/webp"],
];

/** A file in a form. */
export interface FormFile {
  name: string;
  content: Uint8Array;
  /** Its media type, which by default follows from its name. */
  type?: string;
}

/** A request for {@link callApi}. Give one of `json`, `form` and `body`, and the method is `POST` by default. */
export interface ApiRequest extends HttpRequest {
  query?: Record<string, string | number | boolean | undefined>;
  json?: unknown;
  /** URL-encoded, or {@link multipart} if it has a file. A list repeats its field. */
  form?: Record<string, string | FormFile | FormFile[] | undefined>;
}

/** A whole response, whatever its status. */
export interface ApiReply<Body = unknown> {
  status: number;
  ok: boolean;
  headers: Record<string, string>;
  bytes: Buffer;
  /** Empty unless the body is a JSON object or list. Nothing has checked its fields. */
  json: Partial<Body>;
}

/** Sends a request, and reads all of the answer. It throws only if there is none. */
export async function callApi<Body = unknown>(
  ctx: Context,
  { query = {}, json, form, ...request }: ApiRequest,
): Promise<ApiReply<Body>> {
  const url = new URL(request.url);
  for (const [key, value] of Object.entries(query))
    if (value !== undefined) url.searchParams.set(key, String(value));
  const { type, body } = contentOf({ json, form, body: request.body });
  const response = await ctx.network.request({
    method: body === undefined ? "GET" : "POST",
    ...request,
    url: url.href,
    body,
    headers: { ...(type && { "content-type": type }), ...request.headers },
  });
  const { status, headers } = response;
  const chunks: Uint8Array[] = [];
  for await (const chunk of response.body) chunks.push(chunk);
  const bytes = Buffer.concat(chunks);
  const isJson = /^\s*[[{]/.test(bytes.subarray(0, 100).toString());
  return { status, ok: status >= 200 && status < 300, headers, bytes, json: (isJson && parsed(bytes)) || {} };
}

/** A `multipart/form-data` body, and the content type that goes with it. */
export function multipart(fields: NonNullable<ApiRequest["form"]>): { type: string; body: Buffer } {
  const boundary = crypto.randomUUID();
  const quoted = (text: string): string => `"${text.replace(/["\\\r\n]/g, encodeURIComponent)}"`;
  const pairs = Object.entries(fields).flatMap(([key, values = []]) =>
    [values].flat().map((value) => ({ key, value })),
  );
  const parts = pairs.flatMap(({ key, value }) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(key)}`;
    if (typeof value === "string") return [`${head}\r\n\r\n${value}\r\n`];
    const type = value.type?.replace(/[^ -~]/g, "") ?? mediaTypeOf(value.name);
    return [
      `${head}; filename=${quoted(value.name)}\r\nContent-Type: ${type}\r\n\r\n`,
      value.content,
      "\r\n",
    ];
  });
  const body = Buffer.concat(
    [...parts, `--${boundary}--\r\n`].map((part) => (typeof part === "string" ? Buffer.from(part) : part)),
  );
  return { type: `multipart/form-data; boundary=${boundary}`, body };
}

/** The media type of the pictures, sounds and few other files that platforms treat apart, by a name's ending. */
export function mediaTypeOf(name: string): string {
  const ending = name.slice(name.lastIndexOf(".") + 1).toLowerCase();
  return Object.hasOwn(MEDIA_TYPES, ending) ? (MEDIA_TYPES[ending] as string) : "application/octet-stream";
}

/** No model is shown a larger image. It is the lowest of the providers' limits: 5 MB as base64. */
export const MAX_IMAGE_BYTES = 3_932_160;

/** The media type of a picture that models take, by its first bytes. What a sender calls it is often wrong. */
export function imageTypeOf(content: Uint8Array): string | undefined {
  const start = Buffer.from(content.subarray(0, 12)).toString("hex");
  return IMAGES.find(([signature]) => signature.test(start))?.[1];
}

/** Resolves after that long, or never if `ctx` dies first. */
export function pause(ctx: Context, ms: number): Promise<void> {
  return new Promise((resolve) => ctx.setTimeout(resolve, ms));
}

/** A token that an API gives out for a while. Keep one in the plugin's state. */
export class AccessToken {
  #latest?: Promise<{ token: string; until: number }>;

  /** Does `work` with a token. If the API says that it has expired, gets another and does it once more. */
  async use<T>(steps: {
    obtain(): Promise<{ token: string; seconds: number }>;
    work(token: string): Promise<T>;
    isExpired(result: T): boolean;
  }): Promise<T> {
    const token = await this.#other(steps.obtain);
    const result = await steps.work(token);
    return steps.isExpired(result) ? steps.work(await this.#other(steps.obtain, token)) : result;
  }

  /** Calls that overlap share one request, as some APIs void a token when they give out the next. */
  async #other(obtain: () => Promise<{ token: string; seconds: number }>, than?: string): Promise<string> {
    const seen = this.#latest;
    const known = await seen?.catch(() => undefined);
    if (known && known.token !== than && known.until > Date.now()) return known.token;
    if (!this.#latest || this.#latest === seen)
      this.#latest = obtain().then(({ token, seconds }) => ({
        token,
        until: Date.now() + 1000 * Math.max(seconds - SPARE_SECONDS, seconds / 2),
      }));
    return (await this.#latest).token;
  }
}

/** Compares in a time that does not show where two secrets differ. An empty or missing one matches nothing. */
export function isSameSecret(given: unknown, wanted: string | undefined): boolean {
  if (typeof given !== "string" || !wanted) return false;
  let difference = given.length ^ wanted.length;
  for (let i = 0; i < given.length; i++)
    difference |= given.charCodeAt(i) ^ wanted.charCodeAt(i % wanted.length);
  return difference === 0;
}

/** Throws `CAPABILITY_DENIED` unless a callback's signature or token is the one that its sender would have made. */
export function assertSigned(given: unknown, wanted: string | undefined): void {
  if (!isSameSecret(given, wanted))
    throw new KernelError("CAPABILITY_DENIED", "Its signature is missing or wrong");
}

/** Throws `CAPABILITY_DENIED` unless a signed time, in milliseconds, is near this machine's. That keeps out old replays. */
export function assertRecent(time: number, minutes = 5): void {
  if (!(Math.abs(Date.now() - time) <= minutes * 60_000))
    throw new KernelError(
      "CAPABILITY_DENIED",
      `Its timestamp is over ${minutes} minutes from this machine's time`,
    );
}

/** A callback's body. Throws `INVALID_INPUT` unless it is a JSON object. Nothing checks its fields. */
export function objectIn<Body = unknown>(body: Buffer | string): Partial<Body> {
  const value = parsed(body);
  if (isRecord(value)) return value as Partial<Body>;
  throw new KernelError("INVALID_INPUT", "Its body is not a JSON object");
}

function contentOf({ json, form, body }: Partial<ApiRequest>): { type?: string; body?: string | Uint8Array } {
  if (form) return encoded(form);
  return json === undefined ? { body } : { type: "application/json", body: JSON.stringify(json) };
}

function encoded(form: NonNullable<ApiRequest["form"]>): { type: string; body: string | Buffer } {
  const fields = Object.entries(form).filter(([, value]) => value !== undefined);
  if (fields.some(([, value]) => typeof value !== "string")) return multipart(form);
  return {
    type: "application/x-www-form-urlencoded",
    body: String(new URLSearchParams(fields as [string, string][])),
  };
}

function parsed(body: Buffer | string): object | undefined {
  return parseJson(body.toString().replace(/^\ufeff/, "")) as object | undefined;
}
