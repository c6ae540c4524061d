import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { type Check, type Context, defineCommand, KernelError } from "agent-kernel/sdk";

const MIN_SAFE_LENGTH = 16;

export const tokenCheck: Check = {
  name: "http",
  isSecurity: true,
  run(_, ctx) {
    const { port, token } = ctx.config.getAll<{ port: number; token: string }>();
    if (token === "" || token.length >= MIN_SAFE_LENGTH)
      return `serve listens on 127.0.0.1:${port} only, behind a token`;
    const message = `http.token has ${token.length} characters, and any program on this machine can try to guess it`;
    return [{ message, fix: "To have a random one made: kernel config unset http.token" }];
  },
};

export const tokenCommand = defineCommand({
  path: ["http", "token"],
  description: "Print the token of the HTTP API",
  example: "kernel http token",
  run: (_, ctx) => tokenOf(ctx),
});

/** The config's token, or else the stored one. Deleting that secret makes a new one, and voids the old. */
export async function tokenOf(ctx: Context): Promise<string> {
  const configured = ctx.config.get<string>("token");
  if (configured) return configured;
  return ctx.secrets.read("token").catch(async (thrown) => {
    if (KernelError.from(thrown).code !== "NOT_FOUND") throw thrown;
    await ctx.service("secrets").set("http/token", randomBytes(24).toString("base64url"));
    return ctx.secrets.read("token");
  });
}

/** Compares digests, so that the time taken shows neither the token's text nor its length. */
export async function bearsToken(ctx: Context, authorization = ""): Promise<boolean> {
  const given = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return given !== undefined && timingSafeEqual(digest(given), digest(await tokenOf(ctx)));
}
