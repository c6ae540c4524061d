// For the tests that crash servers: a tool with an effect that can be counted, and a model that calls it.
import { loopbackServer } from "./support.ts";

/** `effects` has the name given to each call of the plugin's tool that reached the world. */
export async function worldToActOn() {
  const effects: string[] = [];
  const world = await loopbackServer((request, response) => {
    effects.push(request.url.slice(1));
    setTimeout(() => response.end("done"), 20);
  });
  const capability = `network.fetch:${world.host}`;
  const plugin = {
    "manifest.json": { capabilities: [capability] },
    "tools/run.js": `export const execute = async ({ name }, ctx) => (await ctx.network.fetch("${world.url}/" + name)).text();`,
  };
  return { effects, plugin, policy: { rules: [{ effect: "allow", capability, role: "member" }] } };
}

/** For `modelServer`: does "task NAME" with `act_run`. Told that the outcome is unknown, it calls the tool again. */
export function stubborn(messages) {
  const task = messages.findLast(({ role, content }) => role === "user" && /task /.test(content));
  const name = /task (\S+)/.exec(task.content)[1];
  const { role, content } = messages.at(-1);
  if (/Your reply was cut/.test(content) || (role === "tool" && !content.startsWith("Outcome unknown")))
    return { content: `Did ${name} ${content === "done" ? "surely" : "perhaps"}` };
  const call = { name: "act_run", arguments: JSON.stringify({ name }) };
  return { tool_calls: [{ index: 0, id: `call-${name}-${messages.length}`, function: call }] };
}

/** A message that was being sent at a crash may be sent again. */
export const withoutRepeats = (texts) => texts.filter((text, i) => text !== texts[i - 1]);
