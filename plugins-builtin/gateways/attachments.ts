import {
  type Attachment,
  imageTypeOf,
  KernelError,
  MAX_IMAGE_BYTES,
  stageContent,
  type TurnRequest,
} from "agent-kernel/sdk";
import { call } from "./adapters.ts";
import type { Exchange } from "./conversing.ts";
import { quoted } from "./text/dialects.ts";
import { hear, isAudio } from "./voice-notes.ts";

const MAX_BYTES = 25 * 1024 * 1024;
const MAX_IMAGES = 20;
/** Hearing one may take minutes, or cost money. */
const MAX_RECORDINGS = 3;
const MAX_TRANSCRIPT = 100_000;

interface Attached {
  images: NonNullable<TurnRequest["images"]>;
  /** For the prompt: where each file is, or why it is not. */
  notes: string[];
  hasFiles: boolean;
  /** Words were heard in a recording, so the answer may be spoken. */
  isHeard: boolean;
  /** For the reply: why a recording was not heard. */
  failures: string[];
}

/** Each becomes a session file of the sender's. One that cannot be fetched costs only itself. */
export async function attachmentsOf(exchange: Exchange): Promise<Attached> {
  const { ctx, received } = exchange;
  const all: Attached = { images: [], notes: [], hasFiles: false, isHeard: false, failures: [] };
  const { attachments = [] } = received.message;
  const recordings = attachments.filter(isAudio).slice(0, MAX_RECORDINGS);
  for (const attachment of attachments) {
    try {
      const bytes = await contentOf(exchange, attachment);
      const { filePath } = await stageContent(ctx, attachment.name, bytes);
      all.notes.push(`[Attached: ${filePath}]`);
      const mimeType = imageTypeOf(bytes);
      if (mimeType && bytes.length <= MAX_IMAGE_BYTES && all.images.length < MAX_IMAGES)
        all.images.push({ type: "image", mimeType, data: bytes.toString("base64") });
      else all.hasFiles = true;
      if (recordings.includes(attachment)) await addWords(exchange, all, attachment.name, bytes);
    } catch (thrown) {
      ctx.signal.throwIfAborted();
      const name = JSON.stringify(attachment.name.slice(-50).toWellFormed());
      const why = await ctx.service("secrets").redact(KernelError.from(thrown).message);
      all.notes.push(`[${name} was attached, and could not be fetched: ${why}]`);
    }
  }
  return all;
}

/** They are quoted in a note, and never the message's text, which could be a command or the answer to a question. */
async function addWords(exchange: Exchange, all: Attached, name: string, content: Buffer): Promise<void> {
  const heard = await hear(exchange, { name, content });
  if (!heard) return;
  if ("failure" in heard) {
    all.notes.push("[It could not be transcribed, and the sender is told why]");
    all.failures.push(heard.failure);
  } else if (heard.words.trim()) {
    const words = heard.words.slice(0, MAX_TRANSCRIPT).toWellFormed();
    all.notes.push(`[Voice note, transcribed]\n${quoted(words)}`);
    all.isHeard = true;
  } else all.notes.push("[No words were heard in it]");
}

async function contentOf({ ctx, adapter }: Exchange, attachment: Attachment): Promise<Buffer> {
  const tooLarge = new KernelError("LIMIT_EXCEEDED", "it is over 25 MB");
  if ((attachment.size ?? 0) > MAX_BYTES) throw tooLarge;
  const { data } = attachment;
  const bytes =
    data === undefined
      ? Buffer.from(await call(ctx, adapter, "download", attachment))
      : Buffer.from(data, "base64");
  if (bytes.length > MAX_BYTES) throw tooLarge;
  return bytes;
}
