import { type Context, unlessAbsent } from "../core/index.ts";

declare module "../core/wiring.ts" {
  interface Services {
    mask: MaskService;
  }
}

/** Masks text as it is masked on its way to a model. For trusted plugins only, as it would confirm a guess. */
export interface MaskService {
  apply(text: string): Promise<string>;
}

/** Needs `service.use` for `mask` and `secrets`. With no provider of the first, stored secrets still go. */
export async function withoutSecrets(ctx: Context, text: string): Promise<string> {
  const masked = await ctx.service("mask").apply(text).catch(unlessAbsent());
  return masked ?? ctx.service("secrets").redact(text);
}
