import { KernelError, type ModelInfo, type ModelRole } from "agent-kernel/sdk";
import { agentModelOf } from "./agent-model.ts";
import { presetsWithKeys, type Server, serverNamed } from "./servers.ts";
import type { ModelEntry, ProviderEntry, Settings } from "./settings.ts";
import type { Call } from "./state.ts";

const ROLES: string[] = ["chat", "light", "heavy", "vision"] satisfies ModelRole[];

const SET_UP_A_MODEL = `Run: kernel setup
Or set a key such as ANTHROPIC_API_KEY or OPENAI_API_KEY, or name a server of your own:
  kernel config set models.providers.local.baseUrl http://127.0.0.1:8080/v1
  kernel config set agent.model local/MODEL`;

/** Where the requests for a model go. */
export interface Route extends ModelEntry {
  /** As `provider/model`. */
  name: string;
  /** What the provider calls the model, which may have slashes of its own. */
  model: string;
  server: Server;
  /** The longest reply that the owner allows, or that the model can give. */
  maxOutputTokens?: number;
}

/** `given` is `provider/model` or a role. With `entry`, that is used in place of the config's. */
export async function routeTo(ctx: Call, given: string, entry?: ProviderEntry): Promise<Route> {
  const name = ROLES.includes(given) ? await modelFor(ctx, given as ModelRole) : given;
  const [provider = "", ...rest] = name.split("/");
  const model = rest.join("/");
  if (!provider || !model) {
    const [known = "local"] = Object.keys(ctx.config.getAll<Settings>().providers);
    throw new KernelError("INVALID_INPUT", `"${name}" is not a model's full name`, {
      hint: `Write it as provider/model, such as ${known}/${provider || model || "MODEL"}, or as one of: ${ROLES.join(", ")}.`,
    });
  }
  const server = await serverNamed(ctx, provider, entry);
  const { models = {} } = server;
  const shared: ModelEntry = server;
  const own = Object.hasOwn(models, model) ? models[model] : undefined;
  const route: Route = {
    ...shared,
    ...own,
    name,
    model,
    server,
    options: { ...shared.options, ...own?.options },
  };
  // The catalogue is large, and knows only servers on the internet.
  if ((route.price && route.contextWindow) || !server.baseUrl?.startsWith("https:")) return route;
  const listed = (await import("./catalogue.ts")).lookUp(server.baseUrl, model);
  return {
    ...route,
    price: route.price ?? listed.price,
    contextWindow: route.contextWindow ?? listed.contextWindow,
  };
}

export function infoOf({ name, contextWindow, maxOutputTokens, price, vision }: Route): ModelInfo {
  return { name, contextWindow, maxOutputTokens, price, vision };
}

/** The roles that have a model of their own. With no `chat`, a key in the environment chooses one. */
export async function rolesOf(ctx: Call): Promise<Settings["roles"]> {
  const { roles } = ctx.config.getAll<Settings>();
  if (roles.chat) return roles;
  const preset = (await presetsWithKeys(ctx)).find(({ model }) => model);
  return preset ? { ...roles, chat: `${preset.name}/${preset.model}` } : roles;
}

/** The model or role that the agent uses, or an empty text if it has none. */
export async function modelInUse(ctx: Call): Promise<string> {
  return (await agentModelOf(ctx)) ?? (await rolesOf(ctx)).chat ?? "";
}

/** The provider's part of `provider/model`. */
export function providerOf(model: string): string {
  return model.split("/", 1)[0] ?? "";
}

/** `agent.model` comes before a key in the environment, so that side work goes to no server that the owner did not name. */
async function modelFor(ctx: Call, role: ModelRole): Promise<string> {
  const { roles } = ctx.config.getAll<Settings>();
  const named = roles[role] ?? roles.chat;
  if (named) return named;
  const agents = role === "chat" ? undefined : await agentModelOf(ctx);
  const name = agents?.includes("/") ? agents : (await rolesOf(ctx)).chat;
  if (name) return name;
  throw new KernelError("CONFIG_INVALID", "No model is configured", { hint: SET_UP_A_MODEL });
}
