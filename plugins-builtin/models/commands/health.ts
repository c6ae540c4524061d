import { type Fault, KernelError } from "agent-kernel/sdk";
import { routeTo } from "../route.ts";
import { presetNamed } from "../servers.ts";
import type { Call } from "../state.ts";
import { choicesOf } from "./choices.ts";

const NO_MODEL = { message: "The agent has no model yet", fix: "Run: kernel setup", isWarning: true };

/** For `kernel doctor`. It asks no server. */
export async function checkModels(ctx: Call): Promise<Fault[] | string> {
  const choices = await choicesOf(ctx);
  const faults: Fault[] = choices.some(isForAgent) ? [] : [NO_MODEL];
  for (const { use, model } of choices) {
    await assertUsable(ctx, model).catch((thrown) => {
      const { message, hint = NO_MODEL.fix } = KernelError.from(thrown);
      faults.push({ message: `The ${use} model, ${model}: ${message}`, fix: hint });
    });
  }
  return faults.length > 0 ? faults : choices.map(({ use, model }) => `${model} (${use})`).join(", ");
}

/** For the first screen of `kernel serve`. */
export async function welcome(ctx: Call): Promise<string[]> {
  return (await choicesOf(ctx)).some(isForAgent) ? [] : [`${NO_MODEL.message}. ${NO_MODEL.fix}`];
}

function isForAgent({ use }: { use: string }): boolean {
  return use === "agent" || use === "chat";
}

async function assertUsable(ctx: Call, model: string): Promise<void> {
  const { name, api, preset, baseUrl, keys, headers } = (await routeTo(ctx, model)).server;
  const [variable] = (await presetNamed(ctx, preset))?.keyVariables ?? [];
  const refuse = (what: string, hint: string): never => {
    throw new KernelError("CONFIG_INVALID", `${name} has no ${what}`, { hint });
  };
  if (variable && keys.length === 0 && !headers) refuse("key", `Set ${variable}, or run: kernel setup`);
  // A stranger's adapter may know its server by itself.
  if (!baseUrl && (await ctx.contributions.find("providers", api))?.builtin) refuse("address", NO_MODEL.fix);
}
