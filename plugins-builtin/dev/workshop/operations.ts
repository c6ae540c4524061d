// All that the agent and the routes can do to a plugin in development. None of it is consent.
import { type Context, KernelError, type PluginInfo } from "agent-kernel/sdk";
import { diagnose, type Execution, execute, type Status, statusOf, type Trail } from "../diagnostics.ts";
import { type TestReport, testPlugin } from "../testing/suite.ts";
import { Bench } from "./bench.ts";
import { type OperationName, type OperationRequest, REQUEST_PROPERTIES } from "./request.ts";

/** A folder in development. One that is no plugin yet is `empty`. */
export type Listing = { name: string } & (Status | { state: "empty" | "uninstalled" });

type Outcome =
  | Listing
  | (Listing & Trail)
  | { plugins: Listing[] }
  | { files: string[] }
  | { path: string; content: string }
  | TestReport
  | Execution;

type Operation = (ctx: Context, bench: Bench, request: OperationRequest) => Promise<Outcome>;

/** An operation that is one of the kernel's. */
const change =
  (verb: "reload" | "disable" | "reset"): Operation =>
  async (ctx, bench) =>
    listingOf(bench.name, await ctx.service("plugins")[verb]((await pluginOn(ctx, bench)).id));

const OPERATIONS: Record<Exclude<OperationName, "list">, Operation> = {
  async install(_, bench, request) {
    const write = await bench.prepare(required(request, "files"));
    await bench.remove();
    await write();
    return listingOf(bench.name, await bench.plugin());
  },

  async write(_, bench, request) {
    await (await bench.prepare(required(request, "files")))();
    return listingOf(bench.name, await bench.plugin());
  },

  async read(_, bench, { path }) {
    await assertExists(bench);
    return path === undefined ? { files: await bench.paths() } : { path, content: await bench.read(path) };
  },

  async test(ctx, bench) {
    return testPlugin(ctx, { path: bench.folder, given: bench.name, known: await pluginOn(ctx, bench) });
  },

  async call(ctx, bench, request) {
    return execute(ctx, await pluginOn(ctx, bench), required(request, "tool"), request.input);
  },

  diagnostics: async (ctx, bench) => ({
    name: bench.name,
    ...(await diagnose(ctx, await pluginOn(ctx, bench))),
  }),

  async enable(ctx, bench) {
    const { id, state, wants, pending } = await pluginOn(ctx, bench);
    // The owner may have switched it off to take back what it was allowed.
    if (state === "disabled" && wants.length > pending.length) {
      throw new KernelError("CAPABILITY_DENIED", `Enabling ${id} would give it capabilities again`, {
        hint: `The owner can run: kernel plugin enable ${id}`,
      });
    }
    return listingOf(bench.name, await ctx.service("plugins").enable(id, { consent: false }));
  },

  reload: change("reload"),
  disable: change("disable"),
  reset: change("reset"),

  async uninstall(_, bench) {
    await assertExists(bench);
    await bench.remove();
    return { name: bench.name, state: "uninstalled" };
  },
};

export async function operate(caller: Context, operation: OperationName, given: unknown): Promise<Outcome> {
  // The holder of the HTTP token counts as the owner in person, and must not here.
  const ctx = caller.narrow({ labels: ["delegated"] });
  if (operation === "list")
    return { plugins: (await Bench.all(ctx)).map(({ name, plugin }) => listingOf(name, plugin)) };
  const schema = { type: "object", properties: REQUEST_PROPERTIES };
  const { value: request, problems } = await ctx.service("schemas").check<OperationRequest>(schema, given);
  if (problems.length > 0) throw new KernelError("INVALID_INPUT", problems.join("; "));
  return OPERATIONS[operation](ctx, await Bench.named(ctx, required(request, "name")), request);
}

function listingOf(name: string, plugin?: PluginInfo): Listing {
  return { name, ...(plugin ? statusOf(plugin) : { state: "empty" }) };
}

async function pluginOn(ctx: Context, bench: Bench): Promise<PluginInfo> {
  await assertExists(bench);
  const plugin = await bench.plugin();
  if (plugin) return plugin;
  throw new KernelError(
    "INVALID_INPUT",
    `${bench.name} is not a plugin, or another in development has its id`,
    { hint: (await ctx.service("plugins").passedOver()).hint },
  );
}

async function assertExists(bench: Bench): Promise<void> {
  if (!(await bench.exists())) throw new KernelError("NOT_FOUND", `There is no ${bench.name} in development`);
}

function required<Key extends keyof OperationRequest>(
  request: OperationRequest,
  key: Key,
): NonNullable<OperationRequest[Key]> {
  const value = request[key];
  if (value === undefined) throw new KernelError("INVALID_INPUT", `${key} is required`);
  return value;
}
