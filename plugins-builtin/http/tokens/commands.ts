import { randomBytes } from "node:crypto";
import {
  assertOwner,
  type Context,
  defineCommand,
  didYouMean,
  formatTable,
  KernelError,
} from "agent-kernel/sdk";
import { type Issued, keyOf, PREFIX } from "./holders.ts";

const DAY_MS = 86_400_000;
const MAX_TOKENS = 1000;
const NAME = { type: "string", maxLength: 64, pattern: "^[\\p{L}\\p{N}][\\p{L}\\p{N}_.@-]*$" } as const;

const create = defineCommand({
  path: ["token", "create"],
  description: "Make a token for the HTTP API. It is shown once, and only its hash is kept",
  example: "kernel token create ada --role member --days 90",
  faces: ["cli", "http"],
  input: {
    type: "object",
    required: ["name"],
    properties: {
      name: { ...NAME, description: "What to know it by" },
      role: {
        enum: ["owner", "member", "visitor"],
        default: "visitor",
        description: "How far it is trusted",
      },
      user: {
        ...NAME,
        description: "Whose sessions and memory it has, unless it is the owner's. By default its name",
      },
      days: {
        type: "number",
        exclusiveMinimum: 0,
        description: "After how long it expires. By default never",
      },
    },
  },
  positionals: ["name"],
  async run({ name, role = "visitor", user, days }, ctx) {
    const tokens = [...(await all(ctx)).values()];
    if (tokens.some((each) => each.name === name))
      throw new KernelError("CONFLICT", `There is a token ${name} already`, {
        hint: `Give it another name, or first: kernel token revoke ${name}`,
      });
    if (tokens.length >= MAX_TOKENS)
      throw new KernelError("LIMIT_EXCEEDED", `There may be ${MAX_TOKENS} tokens`, { hint: "Revoke some." });
    if (user && role === "owner")
      throw new KernelError("INVALID_INPUT", "An owner's token acts as you, so it takes no user");
    const token = `akt_${randomBytes(24).toString("base64url")}`;
    const createdAt = Date.now();
    const issued: Issued = { name, role, createdAt, ...(user && { user }) };
    await ctx.store.set(keyOf(token), days ? { ...issued, expiresAt: createdAt + days * DAY_MS } : issued);
    return { name, role, token };
  },
  render: ({ name, role, token }) => ({
    out: `${token}\n`,
    err: `✓ Made the token ${name}, with the role ${role}. It cannot be shown again.\n`,
  }),
});

const list = defineCommand({
  path: ["token", "list"],
  description: "List the tokens that kernel token create has made",
  example: "kernel token list",
  faces: ["cli", "http"],
  readOnly: true,
  run: async (_, ctx) => [...(await all(ctx)).values()].sort((a, b) => a.createdAt - b.createdAt),
  render(tokens) {
    if (tokens.length === 0) return { err: "There are none. To make one: kernel token create NAME\n" };
    // Enough days lead past the last date that there is, whose JSON is null.
    const day = (time = Infinity): string => new Date(time).toJSON()?.split("T")[0] ?? "never";
    return formatTable([
      ["NAME", "ROLE", "ACTS AS", "MADE", "EXPIRES"],
      ...tokens.map(({ name, role, user = name, createdAt, expiresAt }) => [
        ...[name, role, role === "owner" ? "owner" : `user:${user}`],
        ...[day(createdAt), day(expiresAt)],
      ]),
    ]);
  },
});

const revoke = defineCommand({
  path: ["token", "revoke"],
  description: "Void a token, and end the streams that it has open",
  example: "kernel token revoke ada",
  faces: ["cli", "http"],
  input: {
    type: "object",
    required: ["name"],
    properties: { name: { type: "string", description: "The token's name", suggest: "token list" } },
  },
  positionals: ["name"],
  async run({ name }, ctx) {
    const tokens = [...(await all(ctx))];
    const found = tokens.filter(([, each]) => each.name === name);
    for (const [key] of found) await ctx.store.delete(key);
    if (found.length > 0) return { name };
    const names = tokens.map(([, each]) => each.name);
    const hint = didYouMean(name, names) ?? "To see them: kernel token list";
    throw new KernelError("NOT_FOUND", `There is no token ${name}`, { hint });
  },
  render: ({ name }) => `✓ Revoked ${name}`,
});

export const tokenCommands = [create, list, revoke];

async function all({ origin, store }: Context): Promise<Map<string, Issued>> {
  assertOwner(origin, "work on tokens");
  const tokens = new Map<string, Issued>();
  for (const key of await store.keys(PREFIX)) {
    const issued = await store.get<Issued>(key);
    if (issued) tokens.set(key, issued);
  }
  return tokens;
}
