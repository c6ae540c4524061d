import { randomBytes } from "node:crypto";
import { type Check, type Context, defineCommand, KernelError } from "agent-kernel/sdk";
import { isLoopback, type Settings } from "../settings.ts";

export const MIN_SAFE_LENGTH = 16;

export const tokenCheck: Check = {
  name: "http",
  isSecurity: true,
  run(_, ctx) {
    const { host, port, token } = ctx.config.getAll<Settings>();
    if (!isLoopback(host)) {
      const message = `serve listens on ${host}:${port}, where other machines can reach it, and has no TLS of its own`;
      return [{ message, fix: "Put a proxy with TLS before it, and: kernel config unset http.host" }];
    }
    if (token === "" || token.length >= MIN_SAFE_LENGTH)
      return `serve listens on ${host}:${port} only, behind a token`;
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
