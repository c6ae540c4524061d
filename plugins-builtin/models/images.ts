import { createHash } from "node:crypto";
import { type ContentPart, Incremental, KernelError, MAX_IMAGE_BYTES, type Message } from "agent-kernel/sdk";
import { keep, type Shelf } from "./keeping.ts";
import type { Settings } from "./settings.ts";
import type { Call } from "./state.ts";

/** In base64. */
const MAX_IMAGE_LENGTH = (MAX_IMAGE_BYTES * 4) / 3;
const DESCRIPTIONS: Shelf = { prefix: "image/", most: 1000 };
const DESCRIBE = "Describe this image for someone who cannot see it. Give any text in it word for word.";
/** Marks the call that describes an image, which must not ask for a description in its turn. */
const DESCRIBING = "describing-image";

type Image = Extract<ContentPart, { type: "image" }>;

const withImages = new Incremental<boolean>();

export function hasImages(messages: readonly Message[]): boolean {
  const hasOne = ({ content }: Message): boolean => content.some(({ type }) => type === "image");
  return withImages.over(messages, (has, added) => has || added.some(hasOne));
}

/** Puts words in the place of each image that the model cannot take. */
export async function withImagesFor(ctx: Call, messages: Message[], sees: boolean): Promise<Message[]> {
  if (!hasImages(messages)) return messages;
  const isUnfit = (part: ContentPart): part is Image =>
    part.type === "image" && (!sees || part.data.length > MAX_IMAGE_LENGTH);
  const fitted: Message[] = [];
  for (const message of messages) {
    const content: ContentPart[] = [];
    for (const part of message.content)
      content.push(isUnfit(part) ? { type: "text", text: await wordsFor(ctx, part) } : part);
    fitted.push(message.content.some(isUnfit) ? { ...message, content } : message);
  }
  return fitted;
}

/** A description is kept, so that it is paid for once and the start of the prompt stays the same. */
async function wordsFor(ctx: Call, image: Image): Promise<string> {
  if (image.data.length > MAX_IMAGE_LENGTH) return "(An image that is too large to be shown.)";
  if (ctx.origin.labels.includes(DESCRIBING))
    throw new KernelError("MODEL_FAILED", "The vision model cannot see this image");
  if (!ctx.config.getAll<Settings>().roles.vision) return "(An image, which this model cannot see.)";
  const key = DESCRIPTIONS.prefix + createHash("sha256").update(image.data).digest("hex");
  const known = await ctx.state.own.store.get<string>(key);
  if (known) return known;
  try {
    const { text } = await ctx
      .narrow({ labels: [DESCRIBING] })
      .service("models")
      .complete({
        model: "vision",
        messages: [{ role: "user", content: [image, { type: "text", text: DESCRIBE }] }],
        maxOutputTokens: 1000,
      });
    const words = `(An image, as another model describes it: ${text})`;
    await keep(ctx, DESCRIPTIONS, key, words);
    return words;
  } catch (thrown) {
    ctx.signal.throwIfAborted();
    ctx.log.warn(`An image was not described: ${KernelError.from(thrown).message}`);
    return "(An image, which could not be described.)";
  }
}
