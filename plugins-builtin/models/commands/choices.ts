import type { Json, ModelRole, ModelTraits } from "agent-kernel/sdk";
import { AGENT_MODEL, agentModelOf } from "../agent-model.ts";
import { type Route, rolesOf } from "../route.ts";
import type { Settings } from "../settings.ts";
import type { Call } from "../state.ts";
import type { Saved } from "./events.ts";

/** Each model that the config has a use for, with that use: `agent`, a role, or `fallback`. */
export async function choicesOf(ctx: Call): Promise<{ use: string; model: string }[]> {
  const agent = await agentModelOf(ctx);
  return [
    ...(agent ? [{ use: "agent", model: agent }] : []),
    ...Object.entries(await rolesOf(ctx)).map(([use, model]) => ({ use, model })),
    ...ctx.config.getAll<Settings>().fallbacks.map((model) => ({ use: "fallback", model })),
  ];
}

/** Whether the budget counts dollars, and so refuses a model with no price. */
export async function hasCap(ctx: Call): Promise<boolean> {
  return /usd"/i.test(JSON.stringify((await ctx.service("config").get(["budget"])) ?? {}));
}

/** Gives the model its role, and keeps what has been learnt of it. */
export async function saveChoice(
  ctx: Call,
  route: Route,
  role: ModelRole,
  learnt: ModelTraits,
): Promise<Saved> {
  const saved: Saved = { type: "saved", model: route.name, role, notes: [], warnings: [] };
  const place = ["models", "providers", route.server.name, "models", route.model];
  const { contextWindow, price } = learnt;
  if (contextWindow) {
    await write(ctx, [...place, "contextWindow"], contextWindow);
    saved.notes.push(`Its context size is ${contextWindow.toLocaleString("en")} tokens, as its server says.`);
  }
  if (price) await write(ctx, [...place, "price"], { input: price.input, output: price.output });
  else if (!route.price && (await hasCap(ctx)))
    saved.warnings.push(
      `Your cap in dollars will refuse it until you set ${place.slice(0, 3).join(".")}.price.`,
    );
  await write(ctx, ["models", "roles", role], route.name);

  const overriding = role === "chat" && (await agentModelOf(ctx));
  if (!overriding) return saved;
  await ctx.service("config").unset(AGENT_MODEL);
  if (await agentModelOf(ctx))
    saved.warnings.push(`The agent stays with ${overriding}, as agent.model is set outside config.yaml.`);
  else saved.notes.push(`Removed agent.model (${overriding}), which would have come first.`);
  return saved;
}

/** Servers choose their models' names, and a `${…}` in one must not be filled in with a secret. */
export async function write(ctx: Call, keys: string[], value: Json): Promise<void> {
  const literal = typeof value === "string" ? value.replaceAll("${", () => "$${") : value;
  await ctx.service("config").set(keys, literal);
}
