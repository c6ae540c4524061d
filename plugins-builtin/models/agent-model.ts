import type { Call } from "./state.ts";

export const AGENT_MODEL = ["agent", "model"];

/** The model or role in `agent.model`, which the agent takes in place of the role `chat`. */
export async function agentModelOf(ctx: Call): Promise<string | undefined> {
  const config = ctx.service("config");
  const written = await config.get(AGENT_MODEL);
  if (typeof written !== "string") return undefined;
  // Another plugin's section can be had only as it was written.
  const [reference, name, fallback] = /\$\{(\w+)(?::-([^}]*))?\}/.exec(written) ?? [];
  const value = name && ((await config.variable(name)) || fallback);
  const model = reference && value ? written.replace(reference, () => value) : written;
  return model === "chat" ? undefined : model;
}
