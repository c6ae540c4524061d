import { createPrivateKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import { type Context, didYouMean, KernelError } from "agent-kernel/sdk";
import { publicKeyOf } from "./signatures.ts";

/** Private keys are the market's own secrets, which no other plugin can read. A file could be read by a tool. */
const PREFIX = "signing-key.";

export interface SigningKey {
  name: string;
  publicKey: string;
  privateKey: KeyObject;
}

function secretNameOf(ctx: Context, name: string): string {
  return `${ctx.pluginId}/${PREFIX}${name}`;
}

/** Never replaces a key: whoever pinned it would refuse all that the new one signs. */
export async function ensureKey(ctx: Context, name: string): Promise<{ publicKey: string; isNew: boolean }> {
  const isNew = !(await keyNames(ctx)).includes(name);
  if (isNew) {
    const pem = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
    await ctx.service("secrets").set(secretNameOf(ctx, name), String(pem));
  }
  return { publicKey: (await keyNamed(ctx, name)).publicKey, isNew };
}

export async function keyNamed(ctx: Context, name: string): Promise<SigningKey> {
  const names = await keyNames(ctx);
  if (!names.includes(name)) {
    throw new KernelError("NOT_FOUND", `There is no signing key ${name}`, {
      hint: didYouMean(name, names) ?? `To make it: kernel registry keygen ${name}`,
    });
  }
  const privateKey = ed25519In(await ctx.secrets.read(PREFIX + name));
  if (privateKey) return { name, privateKey, publicKey: publicKeyOf(privateKey) };
  throw new KernelError("INVALID_INPUT", `The signing key ${name} is not an Ed25519 private key`, {
    hint: `Store one as PEM, with no passphrase: kernel secret set ${secretNameOf(ctx, name)} < FILE`,
  });
}

/** The stored key that has this public half, if there is one. */
export async function keyFor(ctx: Context, publicKey: string): Promise<SigningKey | undefined> {
  for (const name of await keyNames(ctx)) {
    const key = await keyNamed(ctx, name).catch(() => undefined);
    if (key?.publicKey === publicKey) return key;
  }
  return undefined;
}

async function keyNames(ctx: Context): Promise<string[]> {
  const start = secretNameOf(ctx, "");
  const secrets = await ctx.service("secrets").list();
  return secrets.flatMap(({ name }) => (name.startsWith(start) ? [name.slice(start.length)] : []));
}

function ed25519In(pem: string): KeyObject | undefined {
  try {
    const key = createPrivateKey(pem.trim());
    return key.asymmetricKeyType === "ed25519" ? key : undefined;
  } catch {
    return undefined;
  }
}
